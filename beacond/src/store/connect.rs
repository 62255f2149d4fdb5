//! Connects to the database: refuses a newer one, and backs an older one up before it is migrated.

use std::path::Path;

use sqlx::sqlite::{SqliteJournalMode, SqliteLockingMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqliteConnection, query_scalar};

use super::copies::{self, Kind};
use super::load::load;
use super::migrations::{NEWEST_VERSION, migrate};
use super::options::{BUSY, options};
use super::{Error, Stored};

/// The connection that writes, and what is stored.
pub async fn writer(path: &Path) -> Result<(SqliteConnection, Stored), Error> {
    path.parent().map(beacon_system::files::create_private_dir).transpose()?;
    copies::remove(&copies::draft(path))?;
    if path.exists() {
        let mut look = options(path).read_only(true).connect().await?;
        let prepared = back_up_if_older(&mut look, path).await;
        look.close().await?;
        prepared?;
    }
    let options = options(path)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Normal)
        .busy_timeout(BUSY)
        // On macOS a plain fsync leaves the data in the drive's cache.
        .pragma("checkpoint_fullfsync", "ON")
        .pragma("secure_delete", "ON")
        .pragma("journal_size_limit", "4194304");
    let mut connection = options.connect().await?;
    let loaded = async {
        migrate(&mut connection).await?;
        load(&mut connection).await
    };
    match loaded.await {
        Ok(stored) => Ok((connection, stored)),
        Err(error) => {
            let _ = connection.close().await;
            Err(error)
        }
    }
}

/// Reads what is stored with no need for free space.
pub async fn peek(path: &Path) -> Result<Stored, Error> {
    if !path.exists() {
        return Ok(Stored::nothing());
    }
    // Either way SQLite makes no shared-memory file, but only the first reads the log.
    let options = if copies::beside(path, "-wal").exists() {
        options(path).locking_mode(SqliteLockingMode::Exclusive)
    } else {
        options(path).read_only(true).immutable(true)
    };
    let mut db = options.connect().await?;
    let stored = match version(&mut db, path).await {
        Ok(0) => Ok(Stored::nothing()),
        Ok(_) => load(&mut db).await,
        Err(error) => Err(error),
    };
    let _ = db.close().await;
    stored
}

async fn back_up_if_older(db: &mut SqliteConnection, path: &Path) -> Result<(), Error> {
    if (1..NEWEST_VERSION).contains(&version(db, path).await?) {
        copies::make(db, path, Kind::BeforeUpgrade).await?;
    }
    Ok(())
}

/// Zero if it has no tables yet.
async fn version(db: &mut SqliteConnection, path: &Path) -> Result<i64, Error> {
    let stamped: i64 = query_scalar("PRAGMA user_version").fetch_one(&mut *db).await?;
    let applied = query_scalar::<_, i64>("SELECT max(version) FROM _sqlx_migrations");
    let version = stamped.max(applied.fetch_one(db).await.unwrap_or_default());
    if version > NEWEST_VERSION { Err(Error::Newer(path.to_owned())) } else { Ok(version) }
}
