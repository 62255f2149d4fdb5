//! A git folder of Beacon's own, which borrows a repository's objects.
//!
//! It has none of that repository's settings, so it can run no filter or merge driver, and what it
//! writes stays out of the repository.

use std::fs;
use std::path::{Path, PathBuf};

use beacon_system::files;
use tempfile::TempDir;

use super::command::{Git, Oid, name_as_text, split_names};
use super::error::{Error, Result};
use super::repository::{Repository, Worktree};
use crate::base::blocking;

const SHA256_DIGITS: usize = 64;
const SHA256: &str = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
/// A fixed author and date give the same files the same commit.
const NOBODY: [(&str, &str); 6] = [
    ("GIT_AUTHOR_NAME", "Beacon"),
    ("GIT_AUTHOR_EMAIL", "beacon@localhost"),
    ("GIT_AUTHOR_DATE", "4000000000 +0000"),
    ("GIT_COMMITTER_NAME", "Beacon"),
    ("GIT_COMMITTER_EMAIL", "beacon@localhost"),
    ("GIT_COMMITTER_DATE", "4000000000 +0000"),
];

pub struct Shadow {
    folder: TempDir,
    /// Where new objects go.
    objects: PathBuf,
    borrowed: Vec<PathBuf>,
    common: PathBuf,
    /// It is read for its attributes.
    work_folder: PathBuf,
}

pub enum Merge {
    Clean(Oid),
    Conflicts(Vec<String>),
}

impl Shadow {
    /// It lies in `parent`, and goes when it is dropped.
    pub async fn of(repository: &Repository, worktree: &Worktree, parent: &Path) -> Result<Shadow> {
        let is_sha256 = worktree.head.as_ref().is_some_and(|id| id.len() == SHA256_DIGITS);
        let own_parent = parent.to_owned();
        let make = move || {
            files::create_private_dir(&own_parent)?;
            let folder = tempfile::tempdir_in(own_parent)?;
            for name in ["objects", "refs"] {
                fs::create_dir(folder.path().join(name))?;
            }
            fs::write(folder.path().join("HEAD"), "ref: refs/heads/none\n")?;
            fs::write(folder.path().join("config"), if is_sha256 { SHA256 } else { "" })?;
            Ok(folder)
        };
        let folder = blocking::patiently(parent, make).await?;
        let work_folder = if worktree.is_missing { folder.path() } else { &worktree.folder };
        Ok(Shadow {
            objects: folder.path().join("objects"),
            borrowed: Vec::new(),
            common: repository.common.clone(),
            work_folder: work_folder.to_owned(),
            folder,
        })
    }

    /// Lets it read what another has written, for as long as that one lasts.
    pub fn borrow_from(&mut self, other: &Shadow) {
        self.borrowed.push(other.objects.clone());
    }

    /// Has it write to a folder that outlasts it.
    pub fn keep_in(&mut self, objects: PathBuf) {
        self.objects = objects;
    }

    /// Lets it read these folders of objects.
    pub fn borrow(&mut self, folders: impl IntoIterator<Item = PathBuf>) {
        self.borrowed.extend(folders);
    }

    /// For files that go with it.
    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn git(&self) -> Git {
        let own = self.common.join("objects");
        let borrowed =
            Vec::from_iter([&own].into_iter().chain(&self.borrowed).map(|it| quoted(it)));
        let git = self.writing_here(Git::quiet(&self.work_folder));
        let git = git.variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", borrowed.join(":"));
        let git = NOBODY.into_iter().fold(git, |git, (name, value)| git.variable(name, value));
        git.variable("GIT_DIR", self.folder.path())
            .variable("GIT_WORK_TREE", &self.work_folder)
            .variable("GIT_SHALLOW_FILE", self.common.join("shallow"))
            .variable("GIT_CONFIG_GLOBAL", "/dev/null")
            .variable("GIT_CONFIG_NOSYSTEM", "1")
            .setting("core.quotePath", "false")
    }

    /// The same git, with its new objects kept out of the repository. It reads nothing that is
    /// borrowed from elsewhere, so what it writes outlasts that.
    pub(super) fn writing_here(&self, git: Git) -> Git {
        git.variable("GIT_OBJECT_DIRECTORY", &self.objects)
            .variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted(&self.common.join("objects")))
    }

    pub async fn commit(&self, tree: &str, parent: &str) -> Result<Oid> {
        self.git().run(&["commit-tree", "-m", "Snapshot", "-p", parent, tree]).await
    }

    /// Of two commits.
    pub async fn merge(&self, ours: &str, theirs: &str) -> Result<Merge> {
        let words = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];
        let merged = self.git().bytes(&[&words[..], &[ours, theirs]].concat(), &[]).await;
        let is_clean = merged.is_ok();
        let output = merged.or_else(Error::into_answer)?;
        let mut fields = split_names(&output).map(name_as_text);
        // It also exits with 1 for a commit that it cannot read, and then names no tree.
        let unread = || Error::Refused("git cannot compare those".to_owned(), "run `git fsck`");
        let tree = fields.next().ok_or_else(unread)?;
        Ok(if is_clean { Merge::Clean(tree) } else { Merge::Conflicts(fields.collect()) })
    }
}

/// As one of the folders in a list that git takes, whatever its name holds.
pub(super) fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}
