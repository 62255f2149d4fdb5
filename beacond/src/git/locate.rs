//! Finds the repository around a folder without running git, and so past no dead mount's guard.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use beacon_system::touch::{self, touch};

const MAX_LINE_BYTES: u64 = 8 << 10;

pub struct Location {
    /// The top of the worktree.
    pub top: PathBuf,
    /// Where git keeps that worktree's `HEAD`.
    pub private: PathBuf,
    /// Where it keeps all else, if this is a linked worktree.
    pub common: Option<PathBuf>,
}

/// It fails only if something on the way does not answer.
pub fn locate(folder: &Path) -> io::Result<Option<Location>> {
    unless_absent(touch::descend(folder))?;
    for top in folder.ancestors() {
        let git = top.join(".git");
        let private = match unless_absent(touch(&git, || git.metadata()))? {
            // A sandbox may leave an empty one.
            Some(it) if it.is_dir() => git.join("HEAD").exists().then_some(git),
            Some(_) => after(&git, "gitdir:")?.map(|private| top.join(private)),
            None => None,
        };
        let Some(private) = private else { continue };
        unless_absent(touch::descend(&private))?;
        let common = match after(&private.join("commondir"), "")?.map(|it| private.join(it)) {
            Some(common) => unless_absent(touch(&common, || common.canonicalize()))?,
            None => None,
        };
        return Ok(Some(Location { top: top.to_owned(), private, common }));
    }
    Ok(None)
}

impl Location {
    /// For a linked worktree, the top of the main one, or the bare repository.
    pub fn main_folder(&self) -> PathBuf {
        let Some(common) = &self.common else { return self.top.clone() };
        let is_hidden =
            common.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
        common.parent().filter(|_| is_hidden).unwrap_or(common).to_owned()
    }

    /// One that holds the home folder keeps dotfiles, and is no project of what lies below.
    pub fn is_project(&self) -> bool {
        let holds = |home: &Path| home.starts_with(&self.top);
        !std::env::home_dir()
            .is_some_and(|home| holds(&home) || home.canonicalize().is_ok_and(|it| holds(&it)))
    }
}

/// The branch that a rebase has left for the time being. `private` is the worktree's git folder.
pub fn rebased_branch(private: &Path) -> io::Result<Option<String>> {
    let named_in = |folder: &str| after(&private.join(folder).join("head-name"), "refs/heads/");
    Ok(named_in("rebase-merge")?.or(named_in("rebase-apply")?))
}

/// What one of git's files of a single line has after this start.
pub fn after(file: &Path, start: &str) -> io::Result<Option<String>> {
    let line = touch(file, || io::read_to_string(File::open(file)?.take(MAX_LINE_BYTES)));
    Ok(unless_absent(line)?.and_then(|line| Some(line.strip_prefix(start)?.trim().to_owned())))
}

/// Any failure is an answer, but for the lack of one.
fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(error),
        other => Ok(other.ok()),
    }
}
