//! Reads time records on a connection of its own, so that a long report holds up no hook.

use std::collections::BTreeSet;
use std::path::Path;

use beacon_core::{Moment, Start, TurnId};
use sqlx::{ConnectOptions, Row, SqliteConnection, query, query_as, query_scalar};

use super::options::options;
use super::write::json_list;
use super::{Error, Site, TurnGroup, TurnQuery, TurnRecord, rows, starts};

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

    /// Of the turns that count as work, finished or not.
    pub async fn groups(&mut self) -> Result<Vec<TurnGroup>, Error> {
        // A database that a full disk keeps from being migrated lacks some columns.
        let version: i64 = query_scalar("PRAGMA user_version").fetch_one(&mut self.0).await?;
        let sql = match version {
            ..4 => {
                "SELECT DISTINCT project, NULL, NULL, NULL, agent FROM turns WHERE scope = 'own'"
            }
            4 => {
                "SELECT DISTINCT project, folder, NULL, branch, agent FROM turns WHERE scope = 'own'"
            }
            _ => {
                "SELECT DISTINCT project, folder, cwd, branch, agent FROM turns WHERE scope = 'own'"
            }
        };
        let group = |(project, folder, cwd, branch, agent)| TurnGroup {
            site: Site { project, folder, cwd },
            branch,
            agent,
        };
        Ok(query_as(sql).fetch_all(&mut self.0).await?.into_iter().map(group).collect())
    }

    pub async fn sleeps(&mut self, from: Moment, to: Moment) -> Result<Vec<(i64, i64)>, Error> {
        let sleeps = query_as(
            "SELECT started_at, ended_at FROM sleeps
             WHERE started_at < ? AND ended_at > ? ORDER BY started_at",
        );
        Ok(sleeps.bind(to.0).bind(from.0).fetch_all(&mut self.0).await?)
    }

    /// How a conversation's agent was last started, if its session has left history.
    pub async fn past_start(&mut self, agent: &str, key: &str) -> Result<Option<Start>, Error> {
        let sql = "SELECT start FROM past_starts WHERE agent = ? AND session_id = ?";
        let found = query_scalar::<_, Option<String>>(sql).bind(agent).bind(key);
        Ok(found.fetch_optional(&mut self.0).await?.flatten().as_deref().map(starts::decode))
    }

    /// One of these that is the id of no finished turn.
    pub async fn first_unfinished(
        &mut self,
        turns: &BTreeSet<TurnId>,
    ) -> Result<Option<String>, Error> {
        let found = query_scalar(
            "SELECT value FROM json_each(?)
             WHERE NOT EXISTS (SELECT 1 FROM turns WHERE turns.id = value AND phase = 'done') LIMIT 1",
        );
        Ok(found.bind(json_list(turns.iter().map(|id| &id.0))).fetch_optional(&mut self.0).await?)
    }
}
