//! SQLite. No other module speaks SQL.

mod open;
mod rows;
mod sessions;
mod turn_reader;
mod write;

use std::collections::HashSet;
use std::path::PathBuf;

use beacon_core::{Agent, Alert, Moment, Session, Turn};
use beacon_proto::v1;
use sqlx::SqliteConnection;

pub use turn_reader::TurnReader;
pub use write::{Batch, Sessions};

use crate::follow_up::FollowUp;
use crate::health::Health;

/// How long an event's id is kept against a repeat.
pub const EVENT_MEMORY: std::time::Duration = std::time::Duration::from_hours(1);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} was written by a newer release of Beacon, and is left as it is: upgrade Beacon", .0.display())]
    Newer(PathBuf),
    #[error("the database: {0}")]
    Sql(#[from] sqlx::Error),
    #[error("the database's migrations: {0}")]
    Migrate(#[from] sqlx::migrate::MigrateError),
    #[error("the database holds an unknown {0}")]
    Unknown(&'static str),
    #[error("the database's file: {0}")]
    Io(#[from] std::io::Error),
}

pub struct Store {
    path: PathBuf,
    connection: SqliteConnection,
    health: Health,
    /// Sessions that may have rows in `requests` or `tasks`. The rest need no deletes.
    with_children: HashSet<String>,
}

/// What the last run left.
#[derive(Debug, Default)]
pub struct Stored {
    pub sessions: Vec<Session>,
    pub undelivered: Vec<Alert>,
    pub events: Vec<(String, Moment)>,
    pub heard: Vec<(Agent, Moment)>,
    pub mutes: Vec<v1::Mute>,
    pub mirrored: Vec<v1::Session>,
    pub sent_follow_ups: Vec<(FollowUp, Moment)>,
    /// The machine has restarted since, so every stored process is gone.
    pub rebooted: bool,
}

#[derive(Debug)]
pub struct TurnRecord {
    pub turn: Turn,
    pub session: String,
    pub agent: String,
    pub project: String,
}

#[derive(Debug)]
pub struct TurnQuery {
    pub session: Option<String>,
    /// The start and id of the last turn on the page before.
    pub before: Option<(Moment, String)>,
    pub limit: u32,
}

impl Store {
    /// Newest first.
    pub async fn turns(&mut self, query: &TurnQuery) -> Result<Vec<TurnRecord>, Error> {
        let (before, id) = query.before.as_ref().map_or((i64::MAX, ""), |(at, id)| (at.0, id));
        let rows = sqlx::query(concat!(
            "SELECT ",
            rows::turn_columns!(),
            " FROM turns
             WHERE (started_at, id) < (?1, ?2) AND (?3 IS NULL OR session = ?3)
             ORDER BY started_at DESC, id DESC LIMIT ?4"
        ));
        let rows = rows.bind(before).bind(id).bind(&query.session).bind(query.limit);
        rows.fetch_all(&mut self.connection).await?.iter().map(rows::turn_record).collect()
    }

    pub async fn close(self) {
        let _ = sqlx::Connection::close(self.connection).await;
    }
}
