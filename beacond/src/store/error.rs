//! What can go wrong with the database, and which kind of trouble each error shows.

use std::path::PathBuf;

use sqlx::migrate::MigrateError;

const SQLITE_IOERR: i32 = 10;
const SQLITE_CORRUPT: i32 = 11;
const SQLITE_FULL: i32 = 13;
const SQLITE_CANTOPEN: i32 = 14;
const SQLITE_CONSTRAINT: i32 = 19;
const SQLITE_MISMATCH: i32 = 20;
const SQLITE_NOTADB: i32 = 26;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} was written by a newer release of Beacon, and is left as it is: upgrade Beacon", .0.display())]
    Newer(PathBuf),
    #[error("the database: {0}")]
    Sql(#[from] sqlx::Error),
    #[error("the database's migrations: {0}")]
    Migrate(#[from] MigrateError),
    #[error("the database holds an unknown {0}")]
    Unknown(&'static str),
    #[error("the database's file: {0}")]
    Io(#[from] std::io::Error),
    #[error("the database fails SQLite's check")]
    FailedCheck,
    #[error("the disk is full")]
    DiskFull,
}

impl Error {
    pub fn is_damage(&self) -> bool {
        matches!(self, Error::FailedCheck) || self.has_code(&[SQLITE_CORRUPT, SQLITE_NOTADB])
    }

    /// The disk refused, and may not later.
    pub(super) fn is_of_the_disk(&self) -> bool {
        matches!(self, Error::Io(_) | Error::DiskFull)
            || self.has_code(&[SQLITE_IOERR, SQLITE_FULL, SQLITE_CANTOPEN])
    }

    pub(super) fn is_refused_row(&self) -> bool {
        self.has_code(&[SQLITE_CONSTRAINT, SQLITE_MISMATCH])
    }

    /// SQLite often reports a full disk as an I/O error, or as a file that it cannot open.
    pub(super) fn with_cause(self, database: &std::path::Path) -> Error {
        let is_full = || database.parent().is_some_and(beacon_system::files::is_disk_full);
        if self.is_of_the_disk() && is_full() { Error::DiskFull } else { self }
    }

    fn has_code(&self, codes: &[i32]) -> bool {
        let (Error::Sql(error)
        | Error::Migrate(
            MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _),
        )) = self
        else {
            return false;
        };
        let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
        code.is_some_and(|code| codes.contains(&(code & 0xff)))
    }
}
