//! A set of edits to files: shown as a diff, or backed up and written.

use std::path::{Path, PathBuf};

use beacon_system::{Paths, files, text};
use serde_json::json;

use super::edit::{Edit, in_style, read};
use super::record::{Record, Written, sha256};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::folder;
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
    failures: Vec<Error>,
    pub(super) link: Option<Link>,
}

/// What is to become of the link that hooks look through.
pub(super) enum Link {
    To(PathBuf),
    Removed,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Write,
    Remove,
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
            failures: Vec::new(),
            link: None,
        })
    }

    /// Changes one of the user's files. `is_first` says that `before` has nothing of Beacon's.
    pub(super) fn edit(
        &mut self,
        path: PathBuf,
        before: Option<String>,
        after: String,
        is_first: bool,
    ) -> Result {
        let after = if before.is_none() && after.is_empty() { None } else { Some(after) };
        self.push(Edit { path, before, after, is_first, backup: None })
    }

    /// Puts a file back as it was, or, if someone has changed it since, takes Beacon out of it.
    pub(super) fn undo(&mut self, path: PathBuf, strip: impl FnOnce(&str) -> Edited) -> Result {
        let before = read(&path)?;
        let written = self.record.files.remove(&path);
        // A file with nothing of Beacon's in it need not even parse.
        let Some(before) = before.filter(|text| super::holds_beacon(text)) else {
            return Ok(());
        };
        let original = written
            .filter(|written| written.sha256 == sha256(&before))
            .map(|written| written.original);
        let after = match original.map(|backup| backup.map(std::fs::read_to_string).transpose()) {
            Some(Ok(original)) => original,
            _ => Some(in_style(&path, &before, strip)?),
        };
        self.push(Edit { path, before: Some(before), after, is_first: false, backup: None })
    }

    /// Writes or deletes a file that is wholly Beacon's.
    pub fn write_own(&mut self, path: PathBuf, after: Option<String>) -> Result {
        self.push(Edit { before: read(&path)?, path, after, is_first: false, backup: None })
    }

    /// Lists a change that the caller makes itself.
    pub(super) fn announce(&mut self, path: PathBuf, change: Change) {
        self.others.push((path, change));
    }

    pub(super) fn unannounce(&mut self, path: &Path) {
        self.others.retain(|(other, _)| other != path);
    }

    /// Takes back an announced change that could not be made.
    pub(super) fn retract(&mut self, path: &Path, why: impl ToString) {
        self.unannounce(path);
        self.warn(why);
    }

    fn push(&mut self, edit: Edit) -> Result {
        // Two accounts may link to one file.
        let is_same_file = |other: &Edit| folder::real(&other.path) == folder::real(&edit.path);
        if edit.before != edit.after && !self.edits.iter().any(is_same_file) {
            edit.check_writable()?;
            self.edits.push(edit);
        }
        Ok(())
    }

    /// Keeps a failure for the end, so that it stops nothing else. Gives whether all went well.
    pub fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result) -> bool {
        let failure = step(self).err();
        let went_well = failure.is_none();
        self.failures.extend(failure);
        went_well
    }

    /// Fails if any step did.
    pub fn outcome(self) -> Result {
        let told = Vec::from_iter(self.failures.iter().map(|failure| failure.message.as_str()));
        for passed_over in folder::silent_besides(&told) {
            output::warn(&passed_over.message);
        }
        Error::all(self.failures)
    }

    /// What a file is to hold, if it is already being edited.
    pub(super) fn planned_text(&mut self, path: &Path) -> Option<&mut String> {
        self.edits.iter_mut().find(|edit| edit.path == path)?.after.as_mut()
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
        self.warnings.retain(|other| *other != warning.to_string());
        self.warnings.push(warning.to_string());
    }

    pub fn apply(&mut self) -> Result {
        self.record_new_folders();
        let stamp = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3fZ").to_string();
        for (mut edit, number) in std::mem::take(&mut self.edits).into_iter().zip(1..) {
            if self.attempt(|plan| plan.apply_edit(&mut edit, &format!("{stamp}-{number}"))) {
                self.edits.push(edit);
            }
        }
        self.apply_link();
        if self.record != Record::load(self.paths) {
            self.record.save(self.paths)?;
        }
        Ok(())
    }

    fn apply_edit(&mut self, edit: &mut Edit, stamp: &str) -> Result {
        if let Some(before) = &edit.before {
            let name = edit.path.file_name().unwrap_or_default().to_string_lossy();
            let backup = self.paths.data.join("backups").join(format!("{name}.{stamp}.bak"));
            files::replace(&backup, before.as_bytes())
                .map_err(|error| Error::file(&backup, error))?;
            edit.backup = Some(backup);
        }
        edit.write()?;
        let last = self.record.files.remove(&edit.path);
        let untouched =
            last.filter(|last| Some(&last.sha256) == edit.before.as_deref().map(sha256).as_ref());
        let original =
            edit.is_first.then(|| edit.backup.clone()).or(untouched.map(|last| last.original));
        let written = original
            .zip(edit.after.as_deref())
            .map(|(original, after)| Written { sha256: sha256(after), original });
        self.record.files.extend(written.map(|written| (edit.path.clone(), written)));
        Ok(())
    }

    /// Every path that is to be written.
    pub(super) fn written(&self) -> impl Iterator<Item = &PathBuf> {
        let edited = self.edits.iter().filter(|edit| edit.after.is_some()).map(|edit| &edit.path);
        let others = self.others.iter().filter(|(_, change)| *change == Change::Write);
        edited.chain(others.map(|(path, _)| path))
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
            0 if !self.failures.is_empty() => return,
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
        if self.edits.is_empty() && self.others.is_empty() && self.failures.is_empty() {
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
            output::warn(warning);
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
