//! The copies that are kept beside the database: how they are made, named, bounded and reported.

use std::io;
use std::path::{Path, PathBuf};

use beacon_system::files;
use sqlx::sqlite::SqliteJournalMode;
use sqlx::{ConnectOptions, Connection, SqliteConnection, query};

use super::options::options;
use super::pages::PageFile;
use super::{Error, private_text};

/// Of each kind.
const MAX_COPIES: usize = 3;

#[derive(Clone, Copy)]
pub enum Kind {
    Damaged,
    BeforeUpgrade,
    BeforeSweep,
}

impl Kind {
    fn prefix(self, database: &Path) -> String {
        let word = match self {
            Kind::Damaged => "damaged",
            Kind::BeforeUpgrade => "before-upgrade",
            Kind::BeforeSweep => "before-sweep",
        };
        format!("{}.{word}-", name(database))
    }

    pub fn new_path(self, database: &Path) -> PathBuf {
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3fZ");
        database.with_file_name(format!("{}{time}", self.prefix(database)))
    }

    /// Oldest first.
    pub fn list(self, database: &Path) -> Vec<PathBuf> {
        let prefix = self.prefix(database);
        let is_copy = |path: &PathBuf| name(path).starts_with(&prefix) && name(path).ends_with('Z');
        let entries = database.with_file_name("").read_dir().into_iter().flatten().flatten();
        let mut copies: Vec<_> = entries.map(|entry| entry.path()).filter(is_copy).collect();
        copies.sort();
        copies
    }

    /// The largest stays, so that a run of small copies never pushes out the one that matters.
    pub fn trim(self, database: &Path, newest: &Path) -> io::Result<()> {
        let mut others = self.list(database);
        others.retain(|path| path != newest);
        let excess = (others.len() + 1).saturating_sub(MAX_COPIES);
        let size = |path: &&PathBuf| path.metadata().map_or(0, |file| file.len());
        let largest = others.iter().rev().max_by_key(size);
        others
            .iter()
            .filter(|path| Some(*path) != largest)
            .take(excess)
            .try_for_each(|path| remove(path))
    }
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// One of the files that SQLite keeps beside a database, such as `-wal`.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    path.with_file_name(name(path) + suffix)
}

pub fn remove(path: &Path) -> io::Result<()> {
    let suffixes = ["", "-wal", "-shm", "-journal"];
    suffixes.into_iter().try_for_each(|suffix| files::remove_optional(&beside(path, suffix)))
}

/// Where a copy is until it is whole and has no private text.
pub fn draft(database: &Path) -> PathBuf {
    database.with_added_extension("copying")
}

/// Copies the database, less its private text.
pub async fn make(db: &mut SqliteConnection, database: &Path, kind: Kind) -> Result<(), Error> {
    let draft = draft(database);
    remove(&draft)?;
    if let Err(error) = write_draft(db, &draft).await {
        remove(&draft)?;
        return Err(error);
    }
    let path = kind.new_path(database);
    std::fs::rename(draft, &path)?;
    Ok(kind.trim(database, &path)?)
}

async fn write_draft(db: &mut SqliteConnection, draft: &Path) -> Result<(), Error> {
    query("VACUUM INTO CAST(? AS TEXT)")
        .bind(draft.as_os_str().as_encoded_bytes())
        .execute(db)
        .await?;
    let options = options(draft).journal_mode(SqliteJournalMode::Off);
    let mut copy = options.pragma("secure_delete", "ON").connect().await?;
    let erased = private_text::erase(&mut copy).await;
    // A rule among the flags that release 0.2.0 stored may quote a secret. Release 0.1.0 has no such column.
    let rules = "UPDATE sessions SET restore = NULL WHERE restore ->> 'flags' LIKE '%(%'";
    let _ = query(rules).execute(&mut copy).await;
    copy.close().await?;
    erased?;
    let file = std::fs::File::open(draft)?;
    Ok(tokio::task::spawn_blocking(move || file.sync_all()).await.map_err(io::Error::other)??)
}

/// SQL cannot be run on a damaged file, so this works on its pages.
pub fn erase_private_text(database: &Path) -> io::Result<()> {
    for path in Kind::Damaged.list(database) {
        let wal = beside(&path, "-wal");
        let wal = wal.exists().then(|| PageFile::wal(&wal)).transpose()?;
        let files = Vec::from_iter(wal.into_iter().chain([PageFile::database(&path)?]));
        if files.iter().any(PageFile::has_records) {
            files.iter().try_for_each(PageFile::erase_private_text)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_copy_and_the_newest_two_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let database = folder.path().join("beacon.db");
        let copy = |number| folder.path().join(format!("beacon.db.before-sweep-{number}Z"));
        for (number, size) in [5, 90, 5, 5, 5, 5].into_iter().enumerate() {
            std::fs::write(copy(number), vec![0; size]).unwrap();
            Kind::BeforeSweep.trim(&database, &copy(number)).unwrap();
        }
        assert_eq!(Kind::BeforeSweep.list(&database), [1, 4, 5].map(copy));
    }
}
