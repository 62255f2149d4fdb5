//! Builds a new database from what can be read of a damaged one, and sets that one aside.

use std::path::{Path, PathBuf};

use beacon_system::{files, text};
use futures_util::StreamExt;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, SqliteConnection, query, query_scalar};

use super::copies::{self, Kind, beside};
use super::options::options;
use super::pages::PageFile;
use super::{Error, migrations};

const ROWS_PER_INSERT: usize = 200;

/// The damaged file stays in place until the new one is whole, so a full disk or a kill loses nothing.
pub async fn run(path: &Path) -> Result<(), Error> {
    let (draft, aside) = (draft(path), Kind::Damaged.new_path(path));
    copies::remove(&draft)?;
    if let Err(error) = write_draft(path, &draft, &aside).await {
        copies::remove(&draft)?;
        return Err(error);
    }
    if beside(path, "-wal").exists() {
        std::fs::rename(beside(path, "-wal"), beside(&aside, "-wal"))?;
    }
    files::remove_optional(&beside(path, "-shm"))?;
    std::fs::rename(path, &aside)?;
    std::fs::rename(draft, path)?;
    Ok(Kind::Damaged.trim(path, &aside)?)
}

/// Finishes or clears away a salvage that was cut short.
pub fn tidy_up(path: &Path) -> std::io::Result<()> {
    let draft = draft(path);
    if draft.exists() && !path.exists() {
        std::fs::rename(&draft, path)?;
    }
    copies::remove(&draft)
}

fn draft(path: &Path) -> PathBuf {
    path.with_added_extension("salvaging")
}

async fn write_draft(path: &Path, draft: &Path, aside: &Path) -> Result<(), Error> {
    let mut new = options(draft).create_if_missing(true).connect().await?;
    let written = async {
        migrations::migrate(&mut new).await?;
        let mut transaction = new.begin().await?;
        let summary = save_rows(path, &mut transaction).await?;
        let note = query("REPLACE INTO salvages (file, summary) VALUES (?, ?)");
        note.bind(copies::name(aside)).bind(summary).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    };
    let written = written.await;
    new.close().await?;
    written
}

/// Gives a sentence on what was saved and lost.
async fn save_rows(path: &Path, new: &mut SqliteConnection) -> Result<String, Error> {
    let tables = "SELECT name FROM sqlite_schema
        WHERE type = 'table' AND name != '_sqlx_migrations' ORDER BY rowid";
    let tables: Vec<String> = query_scalar(tables).fetch_all(&mut *new).await?;
    // With this pragma SQLite reads a file that is cut short, or whose schema is damaged in part.
    let old = options(path).read_only(true).pragma("writable_schema", "ON");
    let mut old = old.connect().await?;
    let mut short = Vec::new();
    for table in tables {
        if !copy_table(&mut old, new, &table).await? {
            short.push(table);
        }
    }
    let indexed = query_scalar("SELECT count(started_at) FROM turns INDEXED BY turns_by_start");
    let mut expected: Option<u64> = indexed.fetch_one(&mut old).await.ok();
    old.close().await?;

    let read_all_turns = !short.iter().any(|table| table == "turns");
    if !read_all_turns || expected > Some(count_turns(new).await?) {
        copy_turns_from_pages(path, new).await?;
    }
    let saved = count_turns(new).await?;
    expected = expected.or(read_all_turns.then_some(saved));
    let lost = expected
        .map_or("an unknown number".to_owned(), |all| all.saturating_sub(saved).to_string());
    let mut summary = format!("{} saved and {lost} lost", text::count(saved, "time record"));
    short.retain(|table| table != "turns");
    if !short.is_empty() {
        summary += &format!("; rows may be missing from {}", short.join(", "));
    }
    Ok(summary)
}

async fn count_turns(db: &mut SqliteConnection) -> Result<u64, Error> {
    Ok(query_scalar("SELECT count(*) FROM turns").fetch_one(db).await?)
}

async fn columns(db: &mut SqliteConnection, table: &str) -> Result<Vec<String>, Error> {
    Ok(query_scalar("SELECT name FROM pragma_table_info(?)").bind(table).fetch_all(db).await?)
}

/// Reads from the start, and after a bad page from the end too. Gives whether it read every row.
async fn copy_table(
    old: &mut SqliteConnection,
    new: &mut SqliteConnection,
    table: &str,
) -> Result<bool, Error> {
    let Ok(present) = columns(old, table).await else { return Ok(false) };
    let mut names = columns(new, table).await?;
    names.retain(|name| present.contains(name));
    if names.is_empty() {
        return Ok(true);
    }
    let key = query_scalar(
        "SELECT coalesce(group_concat(name || ' DESC' ORDER BY pk), 'rowid DESC')
         FROM pragma_table_info(?) WHERE pk > 0",
    );
    let backwards: String = key.bind(table).fetch_one(&mut *new).await?;
    let quoted = Vec::from_iter(names.iter().map(|name| format!("quote({name})")));
    let select = format!("SELECT concat_ws(',', {}) FROM {table}", quoted.join(", "));
    let whole = copy_rows(old, new, format!("{select} NOT INDEXED"), table, &names).await?;
    if !whole {
        copy_rows(old, new, format!("{select} ORDER BY {backwards}"), table, &names).await?;
    }
    Ok(whole)
}

async fn copy_rows(
    old: &mut SqliteConnection,
    new: &mut SqliteConnection,
    select: String,
    table: &str,
    names: &[String],
) -> Result<bool, Error> {
    let rows = query_scalar::<_, String>(AssertSqlSafe(select)).fetch(old);
    let mut chunks = rows.chunks(ROWS_PER_INSERT);
    while let Some(chunk) = chunks.next().await {
        let read = chunk.len();
        let rows = Vec::from_iter(chunk.into_iter().map_while(Result::ok));
        insert(new, table, names, &rows).await?;
        if rows.len() < read {
            return Ok(false);
        }
    }
    Ok(true)
}

async fn copy_turns_from_pages(path: &Path, new: &mut SqliteConnection) -> Result<(), Error> {
    let names = columns(new, "turns").await?;
    let wal = PageFile::wal(&beside(path, "-wal")).ok().map(PageFile::without_stale_frames);
    for file in wal.into_iter().chain([PageFile::database(path)?]) {
        for turns in file.turns() {
            // A row has the columns of the release that wrote it.
            for alike in turns.chunk_by(|one, next| one.len() == next.len()) {
                let Some(names) = names.get(..alike[0].len()) else { continue };
                let rows = Vec::from_iter(alike.iter().map(|literals| literals.join(",")));
                insert(new, "turns", names, &rows).await?;
            }
        }
    }
    Ok(())
}

/// Each row is a list of SQL literals. One that the schema refuses is left out.
async fn insert(
    db: &mut SqliteConnection,
    table: &str,
    names: &[String],
    rows: &[String],
) -> Result<(), Error> {
    if rows.is_empty() || try_insert(db, table, names, &rows.join("),(")).await? {
        return Ok(());
    }
    for row in rows {
        try_insert(db, table, names, row).await?;
    }
    Ok(())
}

async fn try_insert(
    db: &mut SqliteConnection,
    table: &str,
    names: &[String],
    values: &str,
) -> Result<bool, Error> {
    let sql = format!("INSERT OR IGNORE INTO {table} ({}) VALUES ({values})", names.join(","));
    match query(AssertSqlSafe(sql)).persistent(false).execute(db).await.map_err(Error::from) {
        Err(error) if error.is_refused_row() => Ok(false),
        other => other.map(|_| true),
    }
}
