//! Opens the database, and opens it again after damage, deletion or a full disk.

use std::path::PathBuf;

use beacon_proto::v1::Finding;
use beacon_system::text;
use sqlx::{Connection, SqliteConnection};

use super::load::Unreadable;
use super::{Error, Store, Stored, connect, private_text, salvage};
use crate::base::health::Health;

impl Store {
    /// On a full disk it gives a store with no connection, which each commit tries to make.
    pub async fn open(path: PathBuf, health: Health) -> Result<(Store, Stored), Error> {
        let mut store = Store {
            flusher: super::flush::Flusher::spawn(path.clone()),
            path,
            connection: None,
            health,
            with_children: Default::default(),
            unreadable: Unreadable::default(),
            is_damaged: false,
            has_leftovers: false,
        };
        let stored = match store.connect().await {
            Ok(stored) => stored,
            Err(error) if error.is_of_the_disk() => match connect::peek(&store.path).await {
                Ok(stored) => stored,
                Err(error) if error.is_damage() => Stored::nothing(),
                Err(error) => return Err(error.with_cause(&store.path)),
            },
            Err(error) => return Err(error),
        };
        Ok((store, stored))
    }

    /// The next [`Store::reconnect`] salvages the database.
    pub fn mark_damaged(&mut self) {
        self.is_damaged = true;
    }

    /// Connects if it must. Returns whether it did, since the file may then lack what is in memory.
    pub async fn reconnect(&mut self) -> Result<bool, Error> {
        // SQLite goes on writing to a file that has been deleted.
        if self.connection.is_some() && !self.path.exists() {
            let message =
                "the database was deleted, so a new one was started with the sessions in memory";
            self.health.set("storage deleted", Finding::notice("storage", message));
        } else if self.connection.is_some() && !self.is_damaged {
            return Ok(false);
        }
        if let Some(connection) = self.connection.take() {
            let _ = connection.close().await;
        }
        self.connect().await.map(|_| true)
    }

    pub async fn close(self) {
        if let Some(mut connection) = self.connection {
            let _ = private_text::empty_wal(&mut connection).await;
            let _ = connection.close().await;
        }
    }

    pub(super) fn connection(&mut self) -> Result<&mut SqliteConnection, Error> {
        let closed = || Error::Io(std::io::Error::other("it is not open"));
        self.connection.as_mut().ok_or_else(|| closed().with_cause(&self.path))
    }

    async fn connect(&mut self) -> Result<Stored, Error> {
        let connected = self.connect_or_salvage().await;
        let (connection, stored) = self.reported(connected)?;
        self.connection = Some(connection);
        self.with_children = stored.sessions.iter().map(|session| session.id.0.clone()).collect();
        self.unreadable = stored.unreadable.clone();
        if self.unreadable.count > 0 {
            let rows = text::count(self.unreadable.count, "stored row");
            let message =
                format!("{rows} that this release cannot read: not shown, and left unchanged");
            self.health.set("storage unreadable", Finding::notice("storage", message));
        }
        Ok(stored)
    }

    async fn connect_or_salvage(&mut self) -> Result<(SqliteConnection, Stored), Error> {
        salvage::tidy_up(&self.path)?;
        if !(self.is_damaged && self.path.exists()) {
            match connect::writer(&self.path).await {
                Err(error) if error.is_damage() => self.is_damaged = true,
                other => return other.inspect(|_| self.is_damaged = false),
            }
        }
        salvage::run(&self.path).await?;
        self.is_damaged = false;
        connect::writer(&self.path).await
    }

    /// Tells `doctor` how the latest attempt to write went.
    pub(super) fn reported<T>(&self, result: Result<T, Error>) -> Result<T, Error> {
        let result = result.map_err(|error| error.with_cause(&self.path));
        let path = self.path.display();
        let fix =
            "free some space, check the file's permissions, and close programs that hold it open";
        let finding = match &result {
            Ok(_) => Finding::ok("storage", path.to_string()),
            Err(error) if self.is_damaged => Finding::fault(
                "storage",
                format!("{path} is damaged, and cannot be salvaged yet: {error}"),
                fix,
            ),
            Err(error) => {
                Finding::fault("storage", format!("cannot write to {path}: {error}"), fix)
            }
        };
        self.health.set("storage", finding);
        result
    }
}
