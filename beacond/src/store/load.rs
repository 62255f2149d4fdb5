//! Loads the state. A row that this release cannot read is passed over, and stays as it is.

use std::collections::HashMap;
use std::time::Duration;

use beacon_core::{Agent, Moment, Session};
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection, query, query_as, query_scalar};

use super::ledger::{self, Ledger};
use super::{Error, Stored, TrustedClock, rows};
use crate::base::now;

/// The rows that were passed over.
#[derive(Clone, Debug, Default)]
pub struct Unreadable {
    pub count: u64,
    /// Of those that have one.
    pub ids: Vec<String>,
}

struct Loader<'a> {
    db: &'a mut SqliteConnection,
    unreadable: Unreadable,
}

pub async fn load(db: &mut SqliteConnection) -> Result<Stored, Error> {
    let clock = clock(db).await?;
    let mut loader = Loader { db, unreadable: Unreadable::default() };
    let alerts = "SELECT id, session, kind, request, raised_at FROM alerts
        WHERE delivered_at IS NULL ORDER BY raised_at";
    let events = "SELECT id, received_at FROM events ORDER BY rowid";
    let heard = loader.all("SELECT name, heard_at FROM agents", named_moment).await?;
    let boots = loader.all("SELECT id, 0 FROM boot", named_moment).await?;
    let boot_id = beacon_system::process::boot_id();
    let records = loader.all_if_migrated("SELECT * FROM worktree_records", ledger::record).await?;
    let approvals = loader.all_if_migrated("SELECT * FROM approvals", ledger::approval).await?;
    let mut ledger = Ledger::default();
    records.into_iter().chain(approvals).for_each(|entry| ledger.apply(entry));
    Ok(Stored {
        ledger,
        sessions: loader.sessions().await?,
        undelivered: loader.all(alerts, rows::alert).await?,
        mutes: loader.all("SELECT scope, name, ends_at FROM mutes", rows::mute).await?,
        worktrees: loader.all_if_migrated("SELECT cwd, root FROM worktrees", worktree).await?,
        mirrored: loader.all("SELECT session FROM mirrored", rows::mirrored).await?,
        sent_follow_ups: loader
            .all("SELECT need, stage, told_at FROM told", rows::follow_up)
            .await?,
        events: loader.all(events, named_moment).await?,
        heard: heard.into_iter().map(|(name, at)| (Agent::named(&name), at)).collect(),
        rebooted: boots.iter().all(|(id, _)| *id != boot_id),
        clock,
        unreadable: loader.unreadable,
    })
}

impl Loader<'_> {
    async fn all<T>(
        &mut self,
        sql: &'static str,
        read: fn(&SqliteRow) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut values = Vec::new();
        for row in query(sql).persistent(false).fetch_all(&mut *self.db).await? {
            match read(&row) {
                Ok(value) => values.push(value),
                Err(_) => {
                    self.unreadable.count += 1;
                    self.unreadable.ids.extend(row.try_get::<String, _>("id"));
                }
            }
        }
        Ok(values)
    }

    /// A database that a full disk keeps from being migrated lacks the later tables and columns.
    async fn all_if_migrated<T>(
        &mut self,
        sql: &'static str,
        read: fn(&SqliteRow) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        match self.all(sql, read).await {
            Err(error) if !error.is_damage() => Ok(Vec::new()),
            other => other,
        }
    }

    async fn sessions(&mut self) -> Result<Vec<Session>, Error> {
        let sql = "SELECT id, agent, session_id, cwd, project, log_path, hosting, process_pid,
        process_stamp, viewer_pid, viewer_stamp, socket, server_pid, server_stamp, pane, binding,
        unread_outcome, unread_at, created_at, changed_at, cleared_at, ended_at, person_title,
        agent_title, first_prompt FROM sessions";

        let sessions = self.all(sql, rows::session).await?.into_iter();
        let mut sessions: HashMap<_, _> = sessions.map(|one| (one.id.0.clone(), one)).collect();
        let sql = "SELECT id, name, parent, first_id, work_folder, branch, label_suffix,
        changed_files, added_lines, removed_lines, snoozed_until FROM sessions";

        for (id, details) in self.all_if_migrated(sql, rows::details).await? {
            sessions.entry(id).and_modify(|session| session.details = details);
        }
        let sql =
            "SELECT id, agent, context_size, limit_ends_at, limit_is_over, restore FROM sessions";
        for (id, later) in self.all_if_migrated(sql, rows::later_details).await? {
            if let Some(Session { details, .. }) = sessions.get_mut(&id) {
                details.context_size = later.context_size;
                details.limit = later.limit;
                details.restore_point = later.restore_point;
                details.cut_off = later.cut_off;
                details.start = later.start;
            }
        }
        let sql =
            "SELECT id, start, queued, lost_prompts, prompts_lost_at, blindness FROM sessions";
        for (id, later) in self.all_if_migrated(sql, rows::start_and_prompts).await? {
            if let Some(Session { details, .. }) = sessions.get_mut(&id) {
                details.start = later.start.or(details.start.take());
                details.queued = later.queued;
                details.lost_prompts = later.lost_prompts;
                details.blindness = later.blindness;
            }
        }
        let sql = "SELECT id, checks FROM sessions WHERE checks IS NOT NULL";
        for (id, checks) in self.all_if_migrated(sql, super::checks::decode).await? {
            sessions.entry(id).and_modify(|session| session.details.checks = checks);
        }
        let sql = "SELECT turns.* FROM sessions JOIN turns ON turns.id = last_turn";
        for record in self.all_if_migrated(sql, rows::turn_record).await? {
            let restore = |it: &mut Session| it.turn_before_housekeeping = Some(record.turn);
            sessions.entry(record.session).and_modify(restore);
        }
        let sql = "SELECT turns.* FROM sessions JOIN turns ON turns.id = latest_turn";

        for record in self.all(sql, rows::turn_record).await? {
            sessions.entry(record.session).and_modify(|session| session.turn = Some(record.turn));
        }
        let sql = "SELECT session, id, kind, tool, call_id, fingerprint, subagent, asked_at, seen,
        dismissed, summary FROM requests ORDER BY position";

        for (id, request) in self.all(sql, |row| Ok((owner(row)?, rows::request(row)?))).await? {
            sessions.entry(id).and_modify(|session| session.requests.push(request));
        }
        let sql = "SELECT session, id, kind FROM tasks ORDER BY position";
        for (id, task) in self.all(sql, |row| Ok((owner(row)?, rows::task(row)?))).await? {
            sessions.entry(id).and_modify(|session| session.tasks.push(task));
        }
        Ok(sessions.into_values().collect())
    }
}

fn owner(row: &SqliteRow) -> Result<String, Error> {
    Ok(row.try_get("session")?)
}

fn worktree(row: &SqliteRow) -> Result<(String, std::path::PathBuf), Error> {
    Ok((row.try_get("cwd")?, row.try_get::<String, _>("root")?.into()))
}

fn named_moment(row: &SqliteRow) -> Result<(String, Moment), Error> {
    Ok((row.try_get(0)?, Moment(row.try_get(1)?)))
}

/// With none stored, it starts from the newest turn, since the machine's clock may be wrong today.
async fn clock(db: &mut SqliteConnection) -> Result<TrustedClock, Error> {
    // A database that a full disk keeps from being migrated has no such table.
    let stored = query_as("SELECT counted_at, trial_ms, least_lead_ms FROM trusted_clock");
    match stored.fetch_one(&mut *db).await.map_err(Error::from) {
        Ok((counted, trial, least_lead)) => {
            let trial = Duration::from_millis(trial);
            Ok(TrustedClock { counted: Moment(counted), trial, least_lead })
        }
        Err(error) if error.is_damage() => Err(error),
        Err(_) => {
            let newest = query_scalar::<_, Option<i64>>("SELECT max(started_at) FROM turns");
            let newest = newest.fetch_one(db).await?;
            Ok(TrustedClock::starting_at(newest.map_or_else(now, Moment)))
        }
    }
}
