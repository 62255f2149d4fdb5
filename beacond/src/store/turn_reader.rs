//! Reads time records on a connection of its own, so that a long report holds up no hook.

use std::path::Path;

use beacon_core::{Moment, TurnId};
use sqlx::{ConnectOptions, Row, SqliteConnection, query, query_as, query_scalar};

use super::options::options;
use super::{Error, TurnQuery, TurnRecord, rows};

/// Each page is a read of its own, so a slow reader does not keep the write-ahead log from emptying.
const PAGE: u32 = 500;

pub struct TurnReader(SqliteConnection);

impl TurnReader {
    pub async fn open(path: &Path) -> Result<TurnReader, Error> {
        let options = options(path).read_only(true).row_buffer_size(PAGE as usize);
        let opened = async {
            let mut db = options.connect().await?;
            // SQLite opens its other files at the first read.
            query("PRAGMA user_version").execute(&mut db).await?;
            Ok(TurnReader(db))
        };
        opened.await.map_err(|error: Error| error.with_cause(path))
    }

    /// Newest first.
    pub async fn turns(&mut self, wanted: &TurnQuery) -> Result<Vec<TurnRecord>, Error> {
        macro_rules! select {
            ($sessions:literal) => {
                concat!(
                    "SELECT * FROM turns WHERE (started_at, id) < (?1, ?2) AND ",
                    $sessions,
                    " AND phase IN ('working', 'closing', 'held', 'done')
                     ORDER BY started_at DESC, id DESC LIMIT ?4"
                )
            };
        }
        // One statement for both would use no session's index.
        let sql =
            if wanted.session.is_some() { select!("session = ?3") } else { select!("?3 IS NULL") };
        let (before, id) = wanted.before.as_ref().map_or((i64::MAX, ""), |(at, id)| (at.0, id));
        let page = query(sql).bind(before).bind(id).bind(&wanted.session).bind(wanted.limit);
        page.fetch_all(&mut self.0).await?.iter().map(rows::reported_turn).collect()
    }

    /// No turn that began before this was still running at `at`.
    pub async fn earliest_start(&mut self, at: Moment) -> Result<Moment, Error> {
        let long = query_scalar::<_, Option<i64>>(
            "SELECT min(started_at) FROM turns INDEXED BY long_turns WHERE phase_at - started_at > 86400000 AND phase_at > ?",
        );
        let long = long.bind(at.0).fetch_one(&mut self.0).await?;
        Ok(Moment(at.0.saturating_sub(86_400_000).min(long.unwrap_or(i64::MAX))))
    }

    /// The next finished turns that count as work, each with its session's title if that is stored.
    pub async fn page(
        &mut self,
        (after, id): &(Moment, TurnId),
        until: Moment,
    ) -> Result<Vec<(TurnRecord, Option<String>)>, Error> {
        let page = query(
"SELECT turns.*, coalesce(person_title, agent_title, first_prompt) AS title
             FROM turns LEFT JOIN sessions ON sessions.id = session
             WHERE (started_at, turns.id) > (?, ?) AND started_at < ? AND phase = 'done' AND scope = 'own'
             ORDER BY started_at, turns.id LIMIT ?");
        let page =
            page.bind(after.0).bind(&id.0).bind(until.0).bind(PAGE).fetch_all(&mut self.0).await?;
        page.iter().map(|row| Ok((rows::reported_turn(row)?, row.try_get("title")?))).collect()
    }

    /// Each project of a turn that names its folder, with that folder.
    pub async fn folders(&mut self) -> Result<Vec<(String, String)>, Error> {
        let all = query_as("SELECT DISTINCT project, folder FROM turns WHERE folder IS NOT NULL");
        match all.fetch_all(&mut self.0).await.map_err(Error::from) {
            // A database that a full disk keeps from being migrated has no such column.
            Err(error) if !error.is_damage() => Ok(Vec::new()),
            other => other,
        }
    }

    pub async fn projects(&mut self) -> Result<Vec<String>, Error> {
        Ok(query_scalar("SELECT DISTINCT project FROM turns").fetch_all(&mut self.0).await?)
    }

    pub async fn sleeps(&mut self, from: Moment, to: Moment) -> Result<Vec<(i64, i64)>, Error> {
        let sleeps = query_as(
            "SELECT started_at, ended_at FROM sleeps
             WHERE started_at < ? AND ended_at > ? ORDER BY started_at",
        );
        Ok(sleeps.bind(to.0).bind(from.0).fetch_all(&mut self.0).await?)
    }

    pub async fn is_finished(&mut self, turn: &TurnId) -> Result<bool, Error> {
        let found = query("SELECT 1 FROM turns WHERE id = ? AND phase = 'done'").bind(&turn.0);
        Ok(found.fetch_optional(&mut self.0).await?.is_some())
    }
}
