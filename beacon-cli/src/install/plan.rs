//! A set of edits to files: shown as a diff, or backed up and written.

use std::path::{Path, PathBuf};

use beacon_system::files::{self, Style};
use beacon_system::{Paths, text};
use serde_json::json;

use super::record::{Record, Written, sha256};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, paint, say, styles};

type Edited = std::result::Result<String, String>;

pub struct Plan<'a> {
    pub(super) paths: &'a Paths,
    pub(super) record: Record,
    edits: Vec<Edit>,
    /// Changes that are no edit to a text file, and so have no diff.
    others: Vec<(PathBuf, Change)>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Write,
    Remove,
}

struct Edit {
    path: PathBuf,
    /// `None` where there is no file.
    before: Option<String>,
    after: Option<String>,
    /// `before` has nothing of Beacon's in it, so an uninstall can bring it back.
    is_first: bool,
    backup: Option<PathBuf>,
}

impl<'a> Plan<'a> {
    pub fn new(paths: &'a Paths) -> Result<Plan<'a>> {
        paths.check_socket_length()?;
        Ok(Plan {
            paths,
            record: Record::load(paths),
            edits: Vec::new(),
            others: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// Adds to one of the user's files. `strip` takes out all that `add` could put in.
    pub(super) fn edit(
        &mut self,
        path: PathBuf,
        add: impl FnOnce(&str) -> Edited,
        strip: impl FnOnce(&str) -> Edited,
    ) -> Result {
        let before = read(&path)?;
        let text = before.as_deref().unwrap_or_default();
        let after = in_style(&path, text, add)?;
        let is_first = in_style(&path, text, strip)? == text;
        let after = if before.is_none() && after.is_empty() { None } else { Some(after) };
        self.push(Edit { path, before, after, is_first, backup: None });
        Ok(())
    }

    /// Puts a file back as it was, or, if someone has changed it since, takes Beacon out of it.
    pub(super) fn undo(&mut self, path: PathBuf, strip: impl FnOnce(&str) -> Edited) -> Result {
        let written = self.record.files.remove(&path);
        // A file with nothing of Beacon's in it need not even parse.
        let Some(before) = read(&path)?.filter(|text| text.contains("beacon-hook")) else {
            return Ok(());
        };
        let original = written
            .filter(|written| written.sha256 == sha256(&before))
            .map(|written| written.original);
        let after = match original.map(|backup| backup.map(std::fs::read_to_string).transpose()) {
            Some(Ok(original)) => original,
            _ => Some(in_style(&path, &before, strip)?),
        };
        self.push(Edit { path, before: Some(before), after, is_first: false, backup: None });
        Ok(())
    }

    /// Writes or deletes a file that is wholly Beacon's.
    pub fn write_own(&mut self, path: PathBuf, after: Option<String>) -> Result {
        self.push(Edit { before: read(&path)?, path, after, is_first: false, backup: None });
        Ok(())
    }

    /// Lists a change that the caller makes itself.
    pub(super) fn announce(&mut self, path: PathBuf, change: Change) {
        self.others.push((path, change));
    }

    /// Takes back an announced change that could not be made.
    pub(super) fn retract(&mut self, path: &Path, why: impl ToString) {
        self.others.retain(|(other, _)| other != path);
        self.warn(why);
    }

    fn push(&mut self, edit: Edit) {
        // Two accounts may link to one file.
        let real = |path: &Path| path.canonicalize().unwrap_or(path.to_owned());
        if edit.before != edit.after
            && self.edits.iter().all(|other| real(&other.path) != real(&edit.path))
        {
            self.edits.push(edit);
        }
    }

    pub fn changes(&self, path: &Path) -> bool {
        self.edits.iter().any(|edit| edit.path == path)
            || self.others.iter().any(|(other, _)| other == path)
    }

    pub fn note(&mut self, note: impl ToString) {
        self.notes.retain(|other| *other != note.to_string());
        self.notes.push(note.to_string());
    }

    pub fn warn(&mut self, warning: impl ToString) {
        self.warnings.push(warning.to_string());
    }

    pub fn apply(&mut self) -> Result {
        let stamp = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3fZ").to_string();
        for (edit, number) in self.edits.iter_mut().zip(1..) {
            let Some(before) = &edit.before else { continue };
            let name = edit.path.file_name().unwrap_or_default().to_string_lossy();
            let backup =
                self.paths.data.join("backups").join(format!("{name}.{stamp}-{number}.bak"));
            files::replace(&backup, before.as_bytes())
                .map_err(|error| Error::file(&backup, error))?;
            edit.backup = Some(backup);
        }
        let result = self.edits.iter().try_for_each(|edit| {
            edit.write()?;
            let last = self.record.files.remove(&edit.path);
            let untouched = last
                .filter(|last| Some(&last.sha256) == edit.before.as_deref().map(sha256).as_ref());
            let original =
                edit.is_first.then(|| edit.backup.clone()).or(untouched.map(|last| last.original));
            let written = original
                .zip(edit.after.as_deref())
                .map(|(original, after)| Written { sha256: sha256(after), original });
            self.record.files.extend(written.map(|written| (edit.path.clone(), written)));
            Ok(())
        });
        if self.record != Record::load(self.paths) {
            self.record.save(self.paths)?;
        }
        result
    }

    pub fn preview(&self, context: &Context, command: &str) {
        if context.json {
            return self.json(false);
        }
        for line in self
            .edits
            .iter()
            .flat_map(|edit| edit.diff().lines().map(text::printable).collect::<Vec<_>>())
        {
            say(match line.chars().next() {
                Some('+') => paint(styles::GOOD, &line),
                Some('-') => paint(styles::BAD, &line),
                _ => line,
            });
        }
        self.list_others("Would write", "Would remove");
        self.remarks();
        say(match self.edits.len() + self.others.len() {
            0 => "Nothing to change.".to_owned(),
            number => format!(
                "Nothing was written. Add --apply to `beacon {command}` to change {}.",
                text::count(number, "file")
            ),
        });
    }

    pub fn report(&self, context: &Context) {
        if context.json {
            return self.json(true);
        }
        for edit in &self.edits {
            say(text::printable(&match edit.after {
                Some(_) => format!("Wrote {}", edit.path.display()),
                None => format!("Removed {}", files::link_target(&edit.path).display()),
            }));
            if let Some(backup) = &edit.backup {
                say(text::printable(&format!("  backup: {}", backup.display())));
            }
        }
        self.list_others("Wrote", "Removed");
        if self.edits.is_empty() && self.others.is_empty() {
            say("Nothing to change.");
        }
        self.remarks();
    }

    fn list_others(&self, write: &str, remove: &str) {
        for (path, change) in &self.others {
            let verb = if *change == Change::Write { write } else { remove };
            say(text::printable(&format!("{verb} {}", path.display())));
        }
    }

    fn remarks(&self) {
        for note in &self.notes {
            say(text::printable(note));
        }
        for warning in &self.warnings {
            output::complain(&format!(
                "{} {}",
                paint(styles::NOTICE, "warning:"),
                text::printable(warning)
            ));
        }
    }

    fn json(&self, applied: bool) {
        let change = |edit: &Edit| json!({"path": edit.path.to_string_lossy(), "diff": edit.diff(), "backup": edit.backup.as_ref().map(|path| path.to_string_lossy())});
        let others = self
            .others
            .iter()
            .map(|(path, _)| json!({"path": path.to_string_lossy(), "diff": "", "backup": null}));
        let changes: Vec<_> = self.edits.iter().map(change).chain(others).collect();
        output::json(
            &json!({"applied": applied, "changes": changes, "notes": self.notes, "warnings": self.warnings}),
        );
    }
}

impl Edit {
    fn write(&self) -> Result {
        if read(&self.path)? != self.before {
            return Err(Error::new(
                format!(
                    "{} changed while Beacon worked on it, and is left as it is",
                    self.path.display()
                ),
                "run this again",
            ));
        }
        match &self.after {
            Some(after) => files::replace(&self.path, after.as_bytes()),
            None => files::remove_optional(&files::link_target(&self.path)),
        }
        .map_err(|error| Error::file(&self.path, error))
    }

    fn diff(&self) -> String {
        let name = |text: &Option<String>| {
            text.as_ref().map_or("/dev/null".into(), |_| self.path.to_string_lossy())
        };
        let plain = |text: &Option<String>| Style::split(text.as_deref().unwrap_or_default()).1;
        let before = plain(&self.before);
        let after = plain(&self.after);
        similar::TextDiff::from_lines(&before, &after)
            .unified_diff()
            .header(&name(&self.before), &name(&self.after))
            .to_string()
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    files::read_optional(path).map_err(|error| Error::file(path, error))
}

/// Edits the text as if it had no byte order mark and plain line ends, and puts those back.
fn in_style(path: &Path, text: &str, edit: impl FnOnce(&str) -> Edited) -> Result<String> {
    let (style, plain) = Style::split(text);
    let unreadable = |reason| {
        Error::new(
            format!("{}: {reason}", path.display()),
            "correct the file and run this again; nothing was written",
        )
    };
    Ok(style.apply(&edit(&plain).map_err(unreadable)?))
}
