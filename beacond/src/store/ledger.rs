//! What Beacon keeps of worktrees and repositories, apart from any session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use beacon_core::{Pane, PaneId, ProcessId, Server};
use serde::{Deserialize, Serialize};
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection, query};

use super::Error;
use crate::git::{Oid, Repository};

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub records: BTreeMap<String, Record>,
    /// The digest of the approved commands, by the repository's main folder.
    pub approvals: BTreeMap<PathBuf, String>,
}

#[derive(Clone, Debug)]
pub enum Entry {
    Record(Box<Record>),
    /// The id of a record that is no longer needed.
    Forgotten(String),
    Approval(PathBuf, String),
}

/// One worktree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub root: PathBuf,
    pub common: PathBuf,
    pub folder: PathBuf,
    /// The branch that it is to land on, if that is not the main one.
    pub base: Option<String>,
    pub group: Option<String>,
    pub ports: BTreeMap<String, u16>,
    pub phase: Phase,
    /// The tree of its work, and the commit that the base was about to move to for it.
    pub landing: Option<(Oid, Oid)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Making,
    /// With the pane that `setup` last ran in.
    SettingUp(Option<StoredPane>),
    Ready,
    /// It is where a landing is tried, and holds nobody's work.
    Scratch,
    Removing(Removal),
    Removed(Removal),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    /// In milliseconds from the epoch.
    pub at: i64,
    /// Where git kept its `HEAD` and its index.
    pub private: PathBuf,
    /// The branch that goes with it, and its last commit.
    pub branch: Option<(String, Oid)>,
    pub has_landed: bool,
    /// It had commits of its own, or got one as it landed.
    pub had_work: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredPane {
    socket: PathBuf,
    server_pid: u32,
    server_stamp: u64,
    id: u32,
}

impl Ledger {
    pub fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Record(record) => drop(self.records.insert(record.id.clone(), *record)),
            Entry::Forgotten(id) => drop(self.records.remove(&id)),
            Entry::Approval(root, digest) => drop(self.approvals.insert(root, digest)),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let records = self.records.values().cloned().map(Entry::from);
        records
            .chain(self.approvals.clone().into_iter().map(|(root, it)| Entry::Approval(root, it)))
    }

    /// That of the worktree which is in this folder now.
    pub fn record_of(&self, folder: &Path) -> Option<&Record> {
        self.records.values().find(|it| it.folder == folder && it.removal().is_none())
    }
}

impl Record {
    pub fn new(repository: &Repository, folder: PathBuf, phase: Phase) -> Record {
        Record {
            id: format!("{:016x}", fastrand::u64(..)),
            root: repository.root.clone(),
            common: repository.common.clone(),
            folder,
            base: None,
            group: None,
            ports: BTreeMap::new(),
            phase,
            landing: None,
        }
    }

    pub fn repository(&self) -> Repository {
        Repository { root: self.root.clone(), common: self.common.clone() }
    }

    pub fn removal(&self) -> Option<&Removal> {
        match &self.phase {
            Phase::Removing(removal) | Phase::Removed(removal) => Some(removal),
            _ => None,
        }
    }

    pub fn port_variables(&self) -> impl Iterator<Item = (String, String)> {
        self.ports.iter().map(|(name, port)| (name.clone(), port.to_string()))
    }
}

impl From<Record> for Entry {
    fn from(record: Record) -> Entry {
        Entry::Record(Box::new(record))
    }
}

impl From<&Pane> for StoredPane {
    fn from(Pane { server, id }: &Pane) -> StoredPane {
        let ProcessId { pid, stamp } = server.process;
        StoredPane { socket: server.socket.clone(), server_pid: pid, server_stamp: stamp, id: id.0 }
    }
}

impl From<&StoredPane> for Pane {
    fn from(pane: &StoredPane) -> Pane {
        let process = ProcessId { pid: pane.server_pid, stamp: pane.server_stamp };
        Pane { server: Server { socket: pane.socket.clone(), process }, id: PaneId(pane.id) }
    }
}

pub(super) fn record(row: &SqliteRow) -> Result<Entry, Error> {
    let record = serde_json::from_str(row.try_get("record")?);
    record.map(Entry::Record).map_err(|_| Error::Unknown("record"))
}

pub(super) fn approval(row: &SqliteRow) -> Result<Entry, Error> {
    Ok(Entry::Approval(row.try_get::<String, _>("root")?.into(), row.try_get("digest")?))
}

pub(super) async fn write(db: &mut SqliteConnection, entry: &Entry) -> Result<(), Error> {
    let change = match entry {
        Entry::Record(record) => query("REPLACE INTO worktree_records (id, record) VALUES (?, ?)")
            .bind(&record.id)
            .bind(serde_json::to_string(record).unwrap_or_default()),
        Entry::Forgotten(id) => query("DELETE FROM worktree_records WHERE id = ?").bind(id),
        Entry::Approval(root, digest) => {
            query("REPLACE INTO approvals (root, digest) VALUES (?, ?)")
                .bind(root.to_string_lossy().into_owned())
                .bind(digest)
        }
    };
    Ok(change.execute(db).await.map(drop)?)
}
