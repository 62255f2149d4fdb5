//! Lets one thing at a time change a repository, land in it, or work on one of its branches.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use beacon_system::{digest, files};
use tokio::sync::OwnedMutexGuard;

use super::Worktrees;
use crate::base::shell::Shell;
use crate::base::{blocking, lock};
use crate::git::{self, Git, Repository};

/// Nothing tells when a git that an earlier daemon started has ended.
const ORPHAN_POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Memory(Mutex<HashMap<Key, Weak<tokio::sync::Mutex<()>>>>);

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Changing(PathBuf),
    Landing(PathBuf),
    Branch(PathBuf, String),
    Record(String),
    Marks(PathBuf),
    Check(PathBuf),
    Rows(PathBuf),
    Ports,
}

pub type Held = OwnedMutexGuard<()>;

/// The person's git, and the right to change the repository with it.
pub struct Changing {
    pub git: Git,
    _held: Held,
}

impl Memory {
    fn of(&self, key: Key) -> Arc<tokio::sync::Mutex<()>> {
        let mut all = lock(&self.0);
        all.retain(|_, lock| lock.strong_count() > 0);
        let one = all.get(&key).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(key, Arc::downgrade(&one));
        one
    }
}

impl Worktrees {
    pub async fn lock_landing(&self, repository: &Repository) -> Held {
        self.memory.locks.of(Key::Landing(repository.common.clone())).lock_owned().await
    }

    /// For as long as its worktree is being made or finished.
    pub async fn lock_branch(&self, repository: &Repository, branch: &str) -> Held {
        self.memory.locks.of(branch_key(repository, branch)).lock_owned().await
    }

    pub fn is_branch_locked(&self, repository: &Repository, branch: &str) -> bool {
        self.memory.locks.of(branch_key(repository, branch)).try_lock().is_err()
    }

    pub(super) async fn lock_record(&self, id: &str) -> Held {
        self.memory.locks.of(Key::Record(id.to_owned())).lock_owned().await
    }

    pub(super) async fn lock_marks(&self, folder: &Path) -> Held {
        self.memory.locks.of(Key::Marks(folder.to_owned())).lock_owned().await
    }

    pub(super) async fn lock_check(&self, folder: &Path) -> Held {
        self.memory.locks.of(Key::Check(folder.to_owned())).lock_owned().await
    }

    pub(super) async fn lock_rows(&self, repository: &Repository) -> Held {
        self.memory.locks.of(Key::Rows(repository.common.clone())).lock_owned().await
    }

    pub(super) async fn lock_ports(&self) -> Held {
        self.memory.locks.of(Key::Ports).lock_owned().await
    }

    /// It also waits for any git that a daemon which was killed has left running.
    pub async fn change(&self, repository: &Repository, shell: &Shell) -> git::Result<Changing> {
        let held =
            self.memory.locks.of(Key::Changing(repository.common.clone())).lock_owned().await;
        let folder = self.data.join("locks");
        let path = folder.join(digest::of(&[&repository.common.to_string_lossy()]));
        let open = move || {
            files::create_private_dir(&folder)?;
            File::options().read(true).append(true).create(true).open(path)
        };
        let file = Arc::new(blocking::patiently(&self.data, open).await?);
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            tokio::time::sleep(ORPHAN_POLL).await;
        }
        Ok(Changing { git: Git::as_person(&repository.root, shell, file), _held: held })
    }
}

fn branch_key(repository: &Repository, branch: &str) -> Key {
    Key::Branch(repository.common.clone(), branch.to_owned())
}
