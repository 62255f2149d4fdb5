//! Worktrees as records of their own: their repositories' commands, their ports, how they stand,
//! their snapshots, checks and collisions, and what is kept of those that have been removed.

mod checks;
mod collisions;
mod locks;
mod overview;
mod ports;
mod pull_requests;
mod readings;
mod recipes;
mod removals;
mod rows;
mod snapshots;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use beacon_proto::v1;
use tokio::sync::watch;

use crate::base::api_error::Result;
use crate::base::shell::{FIRST_UMASK, Shell};
use crate::config::ConfigFile;
use crate::engine::Handle;
use crate::git::Folders;
use crate::places::{Caller, Places};
use crate::store::ledger::{Ledger, Record};

pub use locks::Changing;
pub use overview::Overview;
pub use pull_requests::gh;
pub use rows::Depth;
pub use snapshots::Marks;

pub struct Worktrees {
    pub engine: Handle,
    pub config: Arc<ConfigFile>,
    pub places: Arc<Places>,
    pub folders: Folders,
    pub ledger: watch::Receiver<Ledger>,
    /// Beacon's own folder.
    pub data: PathBuf,
    pub memory: Memory,
}

#[derive(Default)]
pub struct Memory {
    locks: locks::Memory,
    readings: readings::Memory,
    rows: rows::Memory,
    checks: checks::Memory,
    collisions: collisions::Memory,
    snapshots: snapshots::Memory,
    pull_requests: pull_requests::Memory,
}

impl Worktrees {
    pub fn record_of(&self, folder: &Path) -> Option<Record> {
        self.ledger.borrow().record_of(folder).cloned()
    }

    pub fn records(&self, is_wanted: impl Fn(&Record) -> bool) -> Vec<Record> {
        self.ledger.borrow().records.values().filter(|it| is_wanted(it)).cloned().collect()
    }

    pub async fn save(&self, record: &Record) -> Result {
        Ok(self.engine.enter(record.clone()).await?)
    }

    /// The caller's. One who gives no variables gets those of their server, over the daemon's own.
    pub async fn shell(&self, given: v1::Shell, caller: &Caller) -> Shell {
        let umask = given.umask.unwrap_or(*FIRST_UMASK);
        if !given.environment.is_empty() {
            return Shell { environment: given.environment.into_iter().collect(), umask };
        }
        let own =
            Shell { environment: beacon_proto::sender::environment().into_iter().collect(), umask };
        let server = self.places.server_of(caller).await.ok();
        let Some(server) = server.or(self.places.known_servers().into_iter().next()) else {
            return own;
        };
        let Ok(windows) = self.places.windows(&server) else { return own };
        own.with(windows.environment(&server, None).await.unwrap_or_default())
    }
}
