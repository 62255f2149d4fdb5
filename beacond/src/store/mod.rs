//! SQLite. No other module speaks SQL.

mod batch;
mod checks;
mod connect;
mod copies;
mod error;
mod flush;
pub mod follow_up;
pub mod ledger;
mod load;
mod migrations;
mod open;
mod options;
mod pages;
mod private_text;
mod restore;
mod rows;
mod salvage;
mod sessions;
mod starts;
mod survey;
mod trusted_clock;
mod turn_reader;
mod write;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use beacon_core::{Agent, Alert, Moment, Session, Turn};
use beacon_proto::v1;
use sqlx::SqliteConnection;

use crate::base::health::Health;
use crate::base::now;
use crate::store::follow_up::FollowUp;

pub use batch::{Batch, Sessions};
pub use error::Error;
pub use flush::flush;
pub use survey::{Cutoffs, Expired, Survey};
pub use trusted_clock::TrustedClock;
pub use turn_reader::TurnReader;

/// How long an event's id is kept against a repeat.
pub const EVENT_MEMORY: std::time::Duration = std::time::Duration::from_hours(1);

pub struct Store {
    path: PathBuf,
    /// `None` while the disk refuses to let the database be opened.
    connection: Option<SqliteConnection>,
    health: Health,
    /// Sessions that may have rows in `requests` or `tasks`. The rest need no deletes.
    with_children: HashSet<String>,
    unreadable: load::Unreadable,
    is_damaged: bool,
    has_leftovers: bool,
    flusher: flush::Flusher,
}

/// What the last run left.
#[derive(Debug, Default)]
pub struct Stored {
    pub sessions: Vec<Session>,
    pub undelivered: Vec<Alert>,
    pub events: Vec<(String, Moment)>,
    pub heard: Vec<(Agent, Moment)>,
    pub mutes: Vec<v1::Mute>,
    pub worktrees: Vec<(String, PathBuf)>,
    pub ledger: ledger::Ledger,
    pub mirrored: Vec<v1::Session>,
    pub sent_follow_ups: Vec<(FollowUp, Moment)>,
    /// The machine has restarted since, so every stored process is gone.
    pub rebooted: bool,
    pub clock: TrustedClock,
    unreadable: load::Unreadable,
}

impl Stored {
    fn nothing() -> Stored {
        Stored { rebooted: true, clock: TrustedClock::starting_at(now()), ..Stored::default() }
    }
}

#[derive(Debug)]
pub struct TurnRecord {
    pub turn: Turn,
    pub session: String,
    pub agent: String,
    pub project: String,
    pub branch: Option<String>,
    pub folder: Option<String>,
    pub cwd: Option<String>,
    pub usage: Option<v1::Usage>,
}

/// Where a turn ran. Release 0.1.0 stored only the project, and 0.2.0 no `cwd`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    /// What it was called then.
    pub project: String,
    /// The repository's main folder.
    pub folder: Option<String>,
    pub cwd: Option<String>,
}

/// What some turns have in common, and a filter can name.
pub struct TurnGroup {
    pub site: Site,
    pub branch: Option<String>,
    pub agent: String,
}

impl TurnRecord {
    pub fn site(&self) -> Site {
        Site { project: self.project.clone(), folder: self.folder.clone(), cwd: self.cwd.clone() }
    }
}

#[derive(Debug)]
pub struct TurnQuery {
    pub session: Option<String>,
    /// The start and id of the last turn on the page before.
    pub before: Option<(Moment, String)>,
    pub limit: u32,
}

impl Store {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_open(&self) -> bool {
        self.connection.is_some() && !self.is_damaged
    }
}
