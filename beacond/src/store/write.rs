//! Commits a batch of changes in one transaction.

use std::collections::{BTreeMap, BTreeSet};

use beacon_core::{
    Agent, Alert, AlertId, Hosting, Moment, Phase, ProcessId, Seat, Session, SessionId, Tracker,
    Turn, TurnId,
};
use beacon_proto::time;
use beacon_proto::v1::mute::Scope;
use beacon_proto::v1::{self, Finding};
use sqlx::{Connection, SqliteConnection, query};

use super::{EVENT_MEMORY, Error, Store};
use crate::alerts::Step;
use crate::config::Config;

/// What has changed since the last commit that worked.
#[derive(Debug, Default)]
pub struct Batch {
    /// Changed or removed.
    pub sessions: BTreeSet<SessionId>,
    pub earlier_turns: Vec<(SessionId, Turn)>,
    pub alerts: Vec<Alert>,
    pub delivered: Vec<AlertId>,
    pub events: Vec<String>,
    pub heard: BTreeMap<Agent, Moment>,
    pub sleeps: Vec<(Moment, Moment)>,
    /// All of them, if any has changed.
    pub mutes: Option<Vec<v1::Mute>>,
    /// `None` removes one, here and in `told`.
    pub mirrored: BTreeMap<String, Option<v1::Session>>,
    pub told: BTreeMap<Step, Option<Moment>>,
    pub new_boot: bool,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
            && self.earlier_turns.is_empty()
            && self.alerts.is_empty()
            && self.delivered.is_empty()
            && self.heard.is_empty()
            && self.sleeps.is_empty()
            && self.mutes.is_none()
            && self.mirrored.is_empty()
            && self.told.is_empty()
            && !self.new_boot
    }
}

impl Store {
    pub async fn commit(
        &mut self,
        batch: &Batch,
        tracker: &Tracker,
        previews: bool,
    ) -> Result<(), Error> {
        let result = self.write(batch, tracker, previews).await;
        match &result {
            Ok(()) => {
                for id in &batch.sessions {
                    if tracker.get(id).is_none_or(|session| !has_children(session)) {
                        self.with_children.remove(&id.0);
                    }
                }
                self.report_ok();
            }
            Err(error) => {
                let message = format!("cannot write to {}: {error}", self.path.display());
                let fix = "free some space, check the file's permissions, and close programs that hold it open";
                self.health.set("storage", Finding::fault("storage", message, fix));
            }
        }
        result
    }

    async fn write(
        &mut self,
        batch: &Batch,
        tracker: &Tracker,
        previews: bool,
    ) -> Result<(), Error> {
        let now = crate::now().0;
        let mut transaction = self.connection.begin().await?;
        let db = &mut *transaction;
        for (id, turn) in &batch.earlier_turns {
            if let Some(session) = tracker.get(id) {
                write_turn(db, session, turn).await?;
            }
        }
        for id in &batch.sessions {
            let Some(session) = tracker.get(id) else {
                query("DELETE FROM turns WHERE scope = 'demo' AND id = (SELECT latest_turn FROM sessions WHERE id = ?)").bind(&id.0).execute(&mut *db).await?;
                query("DELETE FROM sessions WHERE id = ?").bind(&id.0).execute(&mut *db).await?;
                continue;
            };
            write_session(db, session, previews).await?;
            if has_children(session) || self.with_children.contains(&id.0) {
                self.with_children.insert(id.0.clone());
                write_children(db, session, previews).await?;
            }
        }
        for alert in batch.alerts.iter().filter(|alert| tracker.get(&alert.session).is_some()) {
            query("INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?, NULL)")
                .bind(&alert.id.0)
                .bind(&alert.session.0)
                .bind(alert.kind.word())
                .bind(alert.request.as_ref().map(|id| &id.0))
                .bind(alert.at.0)
                .execute(&mut *db)
                .await?;
        }
        for id in &batch.delivered {
            query("UPDATE alerts SET delivered_at = ? WHERE id = ?")
                .bind(now)
                .bind(&id.0)
                .execute(&mut *db)
                .await?;
        }
        if !batch.events.is_empty() {
            // One statement, as each is a trip to SQLite's thread.
            query("INSERT OR IGNORE INTO events SELECT value, ? FROM json_each(?)")
                .bind(now)
                .bind(serde_json::Value::from(&batch.events[..]).to_string())
                .execute(&mut *db)
                .await?;
        }
        for (agent, at) in &batch.heard {
            query("REPLACE INTO agents VALUES (?, ?)")
                .bind(agent.name())
                .bind(at.0)
                .execute(&mut *db)
                .await?;
        }
        write_surroundings(db, batch).await?;
        if batch.new_boot {
            query("DELETE FROM boot").execute(&mut *db).await?;
            query("INSERT INTO boot VALUES (?)")
                .bind(beacon_proto::process::boot_id())
                .execute(&mut *db)
                .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Gives the number of turns that were not so already.
    pub async fn mark_logged(
        &mut self,
        turns: &BTreeSet<TurnId>,
        logged: bool,
    ) -> Result<u64, Error> {
        let ids = serde_json::Value::from_iter(turns.iter().map(|id| id.0.as_str())).to_string();
        let mark = query(
            "UPDATE turns SET logged = ?1 WHERE logged != ?1 AND id IN (SELECT value FROM json_each(?2))",
        );
        Ok(mark.bind(logged).bind(ids).execute(&mut self.connection).await?.rows_affected())
    }

    /// Applies retention. It writes nothing if nothing is old enough.
    pub async fn prune(&mut self, config: &Config, now: Moment) -> Result<(), Error> {
        let statements = [
            ("DELETE FROM events WHERE received_at < ?", EVENT_MEMORY),
            ("DELETE FROM alerts WHERE delivered_at < ?", config.retention.history),
            ("DELETE FROM sleeps WHERE started_at < ?1 AND ended_at < ?1", config.retention.time),
            (
                "DELETE FROM turns WHERE started_at < ?1 AND phase = 'done' AND phase_at < ?1
                 AND id NOT IN (SELECT latest_turn FROM sessions WHERE latest_turn IS NOT NULL)",
                config.retention.time,
            ),
        ];
        for (sql, age) in statements {
            query(sql).bind((now - age).0).execute(&mut self.connection).await?;
        }
        Ok(())
    }

    /// Takes all private text out of the database and its write-ahead log.
    pub async fn scrub(&mut self) -> Result<(), Error> {
        let scrub = sqlx::raw_sql(
            "UPDATE sessions SET person_title = NULL, agent_title = NULL, first_prompt = NULL
             WHERE coalesce(person_title, agent_title, first_prompt) IS NOT NULL;
             UPDATE requests SET summary = NULL WHERE summary IS NOT NULL;
             PRAGMA wal_checkpoint(TRUNCATE);",
        );
        sqlx::Executor::execute(&mut self.connection, scrub).await?;
        Ok(())
    }
}

/// What belongs to none of this machine's sessions.
async fn write_surroundings(db: &mut SqliteConnection, batch: &Batch) -> Result<(), Error> {
    for (from, to) in &batch.sleeps {
        query("REPLACE INTO sleeps VALUES (?, ?)")
            .bind(from.0)
            .bind(to.0)
            .execute(&mut *db)
            .await?;
    }
    if batch.mutes.is_some() {
        query("DELETE FROM mutes").execute(&mut *db).await?;
    }
    for mute in batch.mutes.iter().flatten() {
        let (scope, name) = match &mute.scope {
            Some(Scope::Project(name)) => ("project", name.as_str()),
            Some(Scope::Session(name)) => ("session", name.as_str()),
            _ => ("everything", ""),
        };
        let insert = query("INSERT INTO mutes VALUES (?, ?, ?)").bind(scope).bind(name);
        insert.bind(mute.end_time.map(time::ms)).execute(&mut *db).await?;
    }
    for (id, session) in &batch.mirrored {
        let bytes = session
            .clone()
            .map(|session| prost::Message::encode_to_vec(&session.without_private_text()));
        let change = match bytes {
            Some(bytes) => query("REPLACE INTO mirrored VALUES (?, ?)").bind(id).bind(bytes),
            None => query("DELETE FROM mirrored WHERE id = ?").bind(id),
        };
        change.execute(&mut *db).await?;
    }
    for (Step { need, stage }, at) in &batch.told {
        let change = match at {
            Some(at) => query("REPLACE INTO told VALUES (?2, ?3, ?1)").bind(at.0),
            None => query("DELETE FROM told WHERE need = ? AND stage = ?"),
        };
        change.bind(need).bind(stage.word()).execute(&mut *db).await?;
    }
    Ok(())
}

fn has_children(session: &Session) -> bool {
    !session.requests.is_empty() || !session.tasks.is_empty()
}

async fn write_session(
    db: &mut SqliteConnection,
    session: &Session,
    previews: bool,
) -> Result<(), Error> {
    let pid = |process: Option<ProcessId>| process.map(|process| process.pid);
    let stamp = |process: Option<ProcessId>| process.map(|process| process.stamp as i64);
    let private = |text: &Option<String>| text.clone().filter(|_| previews);
    let (pane, folder) = (session.pane(), session.folder.as_ref());
    let server = pane.map(|pane| pane.server.process);
    // An upsert, because replacing the row would take its alerts with it.
    query(
        "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15,
             ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24, ?25, ?26)
         ON CONFLICT DO UPDATE SET session_id = ?3, cwd = ?4, project = ?5, log_path = ?6, hosting = ?7,
             process_pid = ?8, process_stamp = ?9, viewer_pid = ?10, viewer_stamp = ?11, socket = ?12,
             server_pid = ?13, server_stamp = ?14, pane = ?15, binding = ?16, latest_turn = ?17,
             unread_outcome = ?18, unread_at = ?19, changed_at = ?21, cleared_at = ?22, ended_at = ?23,
             person_title = ?24, agent_title = ?25, first_prompt = ?26",
    )
    .bind(&session.id.0)
    .bind(session.agent.name())
    .bind(&session.key)
    .bind(folder.map(|folder| &folder.cwd))
    .bind(folder.map(|folder| &folder.project))
    .bind(session.log.as_ref().and_then(|log| log.to_str()))
    .bind(session.hosting.word())
    .bind(pid(session.process))
    .bind(stamp(session.process))
    .bind(pid(session.viewer))
    .bind(stamp(session.viewer))
    .bind(pane.map(|pane| pane.server.socket.to_string_lossy().into_owned()))
    .bind(pid(server))
    .bind(stamp(server))
    .bind(pane.map(|pane| pane.id.0))
    .bind(match &session.seat {
        Seat::In { proof, .. } => proof.word(),
        Seat::None(why) => why.word(),
    })
    .bind(session.turn.as_ref().map(|turn| &turn.id.0))
    .bind(session.unread.map(|unread| unread.outcome.word()))
    .bind(session.unread.map(|unread| unread.at.0))
    .bind(session.created_at.0)
    .bind(session.changed_at.0)
    .bind(session.cleared_at.0)
    .bind(session.ended_at.map(|at| at.0))
    .bind(private(&session.titles.person))
    .bind(private(&session.titles.agent))
    .bind(private(&session.titles.first_prompt))
    .execute(&mut *db)
    .await?;
    match &session.turn {
        Some(turn) => write_turn(db, session, turn).await,
        None => Ok(()),
    }
}

async fn write_turn(
    db: &mut SqliteConnection,
    session: &Session,
    turn: &Turn,
) -> Result<(), Error> {
    let (phase, at, end) = match &turn.phase {
        Phase::Working => ("working", None, None),
        Phase::Closing(end) => ("closing", Some(end.at), Some(end)),
        Phase::Held { since } => ("held", Some(*since), None),
        Phase::Done(end) => ("done", Some(end.at), Some(end)),
    };
    let scope = match session.hosting {
        _ if session.is_demo() => "demo",
        Hosting::Nested => "nested",
        _ => "own",
    };
    query(
        "INSERT INTO turns (id, session, agent, project, scope, kind, agent_ids, started_at, phase,
             phase_at, outcome, presumed, failure_reason, waited_ms, asleep_ms)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
         ON CONFLICT DO UPDATE SET project = ?4, scope = ?5, kind = ?6, agent_ids = ?7, started_at = ?8,
             phase = ?9, phase_at = ?10, outcome = ?11, presumed = ?12, failure_reason = ?13,
             waited_ms = ?14, asleep_ms = ?15",
    )
    .bind(&turn.id.0)
    .bind(&session.id.0)
    .bind(session.agent.name())
    .bind(session.project())
    .bind(scope)
    .bind(turn.kind.word())
    .bind(turn.keys.join("\n"))
    .bind(turn.started_at.0)
    .bind(phase)
    .bind(at.map(|at| at.0))
    .bind(end.map(|end| end.outcome.word()))
    .bind(end.is_some_and(|end| end.presumed))
    .bind(end.and_then(|end| end.failure.as_ref()).map(|failure| &failure.reason))
    .bind(turn.waited.as_millis() as i64)
    .bind(turn.asleep.as_millis() as i64)
    .execute(db)
    .await?;
    Ok(())
}

async fn write_children(
    db: &mut SqliteConnection,
    session: &Session,
    previews: bool,
) -> Result<(), Error> {
    let id = &session.id.0;
    query("DELETE FROM requests WHERE session = ?").bind(id).execute(&mut *db).await?;
    query("DELETE FROM tasks WHERE session = ?").bind(id).execute(&mut *db).await?;
    for (request, position) in session.requests.iter().zip(0_u32..) {
        query("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(id)
            .bind(position)
            .bind(&request.id.0)
            .bind(request.ask.kind.word())
            .bind(&request.ask.tool)
            .bind(&request.call.id)
            // A short command could be guessed from its hash, which only a call with no id needs.
            .bind(
                request
                    .call
                    .fingerprint
                    .filter(|_| request.call.id.is_none())
                    .map(|bits| bits as i64),
            )
            .bind(&request.subagent)
            .bind(request.asked_at.0)
            .bind(request.seen)
            .bind(request.dismissed)
            .bind(request.ask.summary.as_ref().filter(|_| previews))
            .execute(&mut *db)
            .await?;
    }
    for (task, position) in session.tasks.iter().zip(0_u32..) {
        let insert = query("INSERT INTO tasks VALUES (?, ?, ?, ?)").bind(id).bind(position);
        insert.bind(&task.id).bind(task.kind.word()).execute(&mut *db).await?;
    }
    Ok(())
}
