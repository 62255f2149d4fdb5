//! OpenCode's SQLite file, which is only read. In WAL mode a reader holds up no writer.

use std::path::Path;
use std::time::Duration;

use beacon_core::{Fact, Moment, Prompter};
use beacon_system::touch::touch;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Result, Row};

use super::events::{Cause, Info, Part};
use crate::kit::events::typed_prompt;
use crate::kit::strays::Candidate;
use crate::kit::{facts, messages};
use crate::seam::{Content, Message};

/// The next step follows a call at once. If none has after this long, the call was rejected.
const MAX_STEP_GAP: Duration = Duration::from_secs(2);
const MAX_WAIT: Duration = Duration::from_millis(100);
const CONVERSATIONS: &str =
    "SELECT id, directory, time_created, time_updated, title FROM session WHERE parent_id IS NULL";

pub struct Database(Connection);

pub struct Conversation {
    pub candidate: Candidate,
    pub title: String,
}

pub struct MessageRow {
    pub id: String,
    pub data: String,
    pub is_subagents: bool,
}

/// `None` if the file cannot be read, or has changed its shape.
pub fn read<T>(path: &Path, query: impl FnOnce(&Database) -> Result<T>) -> Option<T> {
    let run = || {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(MAX_WAIT)?;
        query(&Database(connection))
    };
    touch(path, || run().map_err(std::io::Error::other)).ok()
}

impl Database {
    pub(crate) fn written_since(&self, since: Moment) -> Result<Vec<Conversation>> {
        let mut statement = self.0.prepare(&format!("{CONVERSATIONS} AND time_updated >= ?"))?;
        statement.query_map([since.0], conversation)?.collect()
    }

    pub fn conversation(&self, key: &str) -> Result<Option<Conversation>> {
        self.0.query_row(&format!("{CONVERSATIONS} AND id = ?"), [key], conversation).optional()
    }

    /// The start of a conversation's first turn.
    pub fn first_prompt(&self, key: &str) -> Result<Option<(Moment, Fact)>> {
        self.start(key, "ASC")
    }

    /// The start of a conversation's latest turn, and its end if it has one.
    pub(crate) fn last_turn(&self, key: &str, now: Moment) -> Result<Vec<(Moment, Fact)>> {
        let Some(start) = self.start(key, "DESC")? else { return Ok(Vec::new()) };
        let sql = "SELECT data FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1";
        let last: String = self.0.query_row(sql, [key], |row| row.get(0))?;
        let end = end(&serde_json::from_str(&last).unwrap_or_default(), now);
        let is_housekeeping = start.1 == Fact::HousekeepingStarted;
        let end = end.map(|(at, fact)| {
            (at, if is_housekeeping { Fact::HousekeepingFinished } else { fact })
        });
        Ok([start].into_iter().chain(end).collect())
    }

    /// The agent and the model, with its provider, that a conversation's last prompt went to.
    pub(crate) fn last_choice(&self, key: &str) -> Result<(String, String)> {
        let sql = "SELECT data ->> 'agent',
            (data ->> '$.model.providerID') || '/' || (data ->> '$.model.modelID')
            FROM message WHERE session_id = ? AND data ->> 'role' = 'user'
            ORDER BY time_created DESC LIMIT 1";
        self.0.query_row(sql, [key], |row| row.try_into())
    }

    /// Oldest first.
    pub(crate) fn last_messages(&self, key: &str, limit: u32) -> Result<Vec<Message>> {
        let sql = "SELECT id, time_created, data FROM message WHERE session_id = ?
                   ORDER BY time_created DESC, id DESC LIMIT ?";
        let mut parts = self.0.prepare(
            "SELECT data ->> 'text' FROM part WHERE message_id = ? AND data ->> 'type' = 'text'
             AND data ->> 'synthetic' IS NOT true ORDER BY id",
        )?;
        let mut statement = self.0.prepare(sql)?;
        let mut rows = statement.query((key, limit))?;
        let mut messages = Vec::new();
        while let Some(row) = rows.next()? {
            let texts =
                parts.query_map([row.get::<_, String>(0)?], |part| part.get::<_, String>(0))?;
            let text = Vec::from_iter(texts.flatten()).join("\n\n");
            let info: Info = serde_json::from_str(&row.get::<_, String>(2)?).unwrap_or_default();
            let content = match info.role.or_empty() {
                "user" => (!text.is_empty()).then_some(Content::Prompt(Some(text))),
                _ => messages::said(text, !info.is_answer()),
            };
            let at = Moment(row.get(1)?);
            messages.extend(content.map(|content| Message { at, content }));
        }
        messages.reverse();
        // The undone messages stay until the next prompt.
        let sql = "SELECT time_updated FROM session WHERE id = ? AND revert IS NOT NULL";
        let undone = self.0.query_row(sql, [key], |row| row.get(0)).ok();
        messages.extend(undone.map(|at| Message { at: Moment(at), content: Content::Undo }));
        Ok(messages)
    }

    /// Those of a conversation and of its subagents, and its own last few however old they are.
    pub(crate) fn messages_since(&self, key: &str, since: Moment) -> Result<Vec<MessageRow>> {
        let sql = "WITH RECURSIVE family (id) AS (
                SELECT ?1 UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
            SELECT id, data, session_id != ?1 FROM message
            WHERE session_id IN family AND time_updated >= ?2
            UNION ALL SELECT * FROM (SELECT id, data, false FROM message
            WHERE session_id = ?1 ORDER BY time_created DESC LIMIT 4)";
        let message = |row: &Row| {
            Ok(MessageRow { id: row.get(0)?, data: row.get(1)?, is_subagents: row.get(2)? })
        };
        self.0.prepare(sql)?.query_map((key, since.0), message)?.collect()
    }

    /// Gives each prompt and answer, until `each` returns false.
    pub fn texts(&self, key: &str, mut each: impl FnMut(&str) -> bool) -> Result<()> {
        let mut statement = self.0.prepare(
            "SELECT data ->> 'text' FROM part WHERE session_id = ? AND data ->> 'type' = 'text'
            AND data ->> 'synthetic' IS NOT true",
        )?;
        let texts = statement.query_map([key], |row| row.get::<_, String>(0))?;
        texts.flatten().find(|text| !each(text));
        Ok(())
    }

    fn start(&self, key: &str, order: &str) -> Result<Option<(Moment, Fact)>> {
        let sql = format!(
            "SELECT id, time_created FROM message WHERE session_id = ? AND data ->> 'role' = 'user'
             ORDER BY time_created {order} LIMIT 1"
        );
        let message =
            self.0.query_row(&sql, [key], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)));
        let Some((id, at)) = message.optional()? else { return Ok(None) };
        let mut parts = self.0.prepare("SELECT data FROM part WHERE message_id = ? ORDER BY id")?;
        let parts = parts.query_map([id], |row| row.get::<_, String>(0))?.flatten();
        let causes = parts.filter_map(|part| serde_json::from_str::<Part>(&part).ok()?.cause());
        let cause = causes.min_by_key(|cause| !matches!(cause, Cause::Prompt(_)));
        let fact = cause.map(|cause| match cause {
            Cause::Prompt(text) => facts::prompt(typed_prompt(&text)),
            Cause::Report => Fact::Prompted { by: Prompter::Task(None), text: None },
            Cause::Housekeeping => Fact::HousekeepingStarted,
        });
        Ok(fact.map(|fact| (Moment(at), fact)))
    }
}

fn conversation(row: &Row) -> Result<Conversation> {
    let candidate = Candidate {
        key: row.get("id")?,
        cwd: row.get("directory")?,
        began_at: Moment(row.get("time_created")?),
        written_at: Moment(row.get("time_updated")?),
    };
    Ok(Conversation { candidate, title: row.get("title")? })
}

fn end(last: &Info, now: Moment) -> Option<(Moment, Fact)> {
    let at = Moment(last.time.completed.0?);
    let fact = match &last.error.0 {
        Some(error) => error.failure().map_or(Fact::Interrupted, facts::failed),
        None if last.is_answer() => Fact::Stopped { subagents: None },
        None if now.since(at) > MAX_STEP_GAP => Fact::Interrupted,
        None => return None,
    };
    Some((at, fact))
}
