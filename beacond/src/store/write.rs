//! Commits a batch of changes in one transaction.

use std::collections::{BTreeMap, BTreeSet};

use beacon_core::{Agent, Alert, AlertId, Moment, Session, SessionId, Turn, TurnId};
use beacon_privacy::Screened;
use beacon_proto::time;
use beacon_proto::v1::mute::Scope;
use beacon_proto::v1::{self, Finding};
use sqlx::{Connection, SqliteConnection, query};

use super::sessions::{self, has_children};
use super::{EVENT_MEMORY, Error, Store};
use crate::config::Config;
use crate::follow_up::FollowUp;

/// What has changed since the last commit that worked.
#[derive(Debug, Default)]
pub struct Batch {
    /// Changed or removed.
    pub sessions: BTreeSet<SessionId>,
    pub earlier_turns: Vec<(SessionId, Screened<Turn>)>,
    pub corrected_projects: Vec<beacon_core::CorrectedProject>,
    pub alerts: Vec<Alert>,
    pub delivered: Vec<AlertId>,
    pub events: Vec<String>,
    pub heard: BTreeMap<Agent, Moment>,
    pub sleeps: Vec<(Moment, Moment)>,
    /// All of them, if any has changed.
    pub mutes: Option<Vec<v1::Mute>>,
    /// `None` removes one, here and in `sent_follow_ups`.
    pub mirrored: BTreeMap<String, Option<Screened<v1::Session>>>,
    pub sent_follow_ups: BTreeMap<FollowUp, Option<Moment>>,
    pub new_boot: bool,
    /// Private text has been taken out of rows, and must leave the write-ahead log too.
    pub empty_the_wal: bool,
}

/// The sessions that a batch names, less those that have been removed.
pub type Sessions = BTreeMap<SessionId, Screened<Session>>;

impl Batch {
    /// Every session that something in it belongs to.
    pub fn session_ids(&self) -> impl Iterator<Item = &SessionId> {
        let of_turns = self.earlier_turns.iter().map(|(id, _)| id);
        self.sessions.iter().chain(of_turns).chain(self.alerts.iter().map(|alert| &alert.session))
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
            && self.earlier_turns.is_empty()
            && self.alerts.is_empty()
            && self.delivered.is_empty()
            && self.heard.is_empty()
            && self.sleeps.is_empty()
            && self.mutes.is_none()
            && self.mirrored.is_empty()
            && self.sent_follow_ups.is_empty()
            && !self.new_boot
            && !self.empty_the_wal
    }
}

impl Store {
    pub async fn commit(&mut self, batch: &Batch, current: &Sessions) -> Result<(), Error> {
        let result = self.write(batch, current).await;
        match &result {
            Ok(()) => {
                for id in &batch.sessions {
                    if current.get(id).is_none_or(|session| !has_children(session)) {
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

    async fn write(&mut self, batch: &Batch, current: &Sessions) -> Result<(), Error> {
        let now = crate::now().0;
        let mut transaction = self.connection.begin().await?;
        let db = &mut *transaction;
        for id in batch.sessions.iter().filter(|id| current.get(id).is_none()) {
            let sample_turn = "DELETE FROM turns WHERE scope = 'demo'
                AND id = (SELECT latest_turn FROM sessions WHERE id = ?)";
            query(sample_turn).bind(&id.0).execute(&mut *db).await?;
            query("DELETE FROM sessions WHERE id = ?").bind(&id.0).execute(&mut *db).await?;
        }
        let changed = Vec::from_iter(batch.sessions.iter().filter_map(|id| current.get(id)));
        sessions::write(db, &changed).await?;
        let earlier =
            batch.earlier_turns.iter().filter_map(|(id, turn)| Some((current.get(id)?, &**turn)));
        let latest = changed.iter().filter_map(|session| Some((*session, session.turn.as_ref()?)));
        let turns = Vec::from_iter(earlier.chain(latest));
        sessions::write_turns(db, &turns).await?;
        for session in changed {
            if has_children(session) || self.with_children.contains(&session.id.0) {
                self.with_children.insert(session.id.0.clone());
                sessions::write_children(db, session).await?;
            }
        }
        let alerts = Vec::from_iter(
            batch.alerts.iter().filter(|alert| current.get(&alert.session).is_some()),
        );
        sessions::write_alerts(db, &alerts).await?;
        for corrected in &batch.corrected_projects {
            let correct = query("UPDATE turns SET project = ? WHERE session = ? AND project = ?");
            correct
                .bind(&corrected.project)
                .bind(&corrected.session.0)
                .bind(&corrected.guess)
                .execute(&mut *db)
                .await?;
        }
        if !batch.delivered.is_empty() {
            query(
                "UPDATE alerts SET delivered_at = ? WHERE id IN (SELECT value FROM json_each(?))",
            )
            .bind(now)
            .bind(json_list(batch.delivered.iter().map(|id| &id.0)))
            .execute(&mut *db)
            .await?;
        }
        if !batch.events.is_empty() {
            query("INSERT INTO events (id, received_at) SELECT value, ? FROM json_each(?)")
                .bind(now)
                .bind(json_list(&batch.events))
                .execute(&mut *db)
                .await?;
        }
        for (agent, at) in &batch.heard {
            query("REPLACE INTO agents (name, heard_at) VALUES (?, ?)")
                .bind(agent.name())
                .bind(at.0)
                .execute(&mut *db)
                .await?;
        }
        write_surroundings(db, batch).await?;
        if batch.new_boot {
            query("DELETE FROM boot").execute(&mut *db).await?;
            query("INSERT INTO boot (id) VALUES (?)")
                .bind(beacon_system::process::boot_id())
                .execute(&mut *db)
                .await?;
        }
        transaction.commit().await?;
        if batch.empty_the_wal {
            query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&mut self.connection).await?;
        }
        Ok(())
    }

    /// Gives the number of turns that were not so already.
    pub async fn mark_logged(
        &mut self,
        turns: &BTreeSet<TurnId>,
        logged: bool,
    ) -> Result<u64, Error> {
        let ids = json_list(turns.iter().map(|id| &id.0));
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
}

/// What belongs to none of this machine's sessions.
async fn write_surroundings(db: &mut SqliteConnection, batch: &Batch) -> Result<(), Error> {
    for (from, to) in &batch.sleeps {
        query("REPLACE INTO sleeps (started_at, ended_at) VALUES (?, ?)")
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
        let insert = query("INSERT INTO mutes (scope, name, ends_at) VALUES (?, ?, ?)")
            .bind(scope)
            .bind(name);
        insert.bind(mute.end_time.map(time::ms)).execute(&mut *db).await?;
    }
    for (id, session) in &batch.mirrored {
        let bytes = session.as_deref().map(prost::Message::encode_to_vec);
        let change = match bytes {
            Some(bytes) => {
                query("REPLACE INTO mirrored (id, session) VALUES (?, ?)").bind(id).bind(bytes)
            }
            None => query("DELETE FROM mirrored WHERE id = ?").bind(id),
        };
        change.execute(&mut *db).await?;
    }
    for (FollowUp { need, stage }, at) in &batch.sent_follow_ups {
        let change = match at {
            Some(at) => {
                query("REPLACE INTO told (told_at, need, stage) VALUES (?, ?, ?)").bind(at.0)
            }
            None => query("DELETE FROM told WHERE need = ? AND stage = ?"),
        };
        change.bind(need).bind(stage.word()).execute(&mut *db).await?;
    }
    Ok(())
}

fn json_list<'a>(ids: impl IntoIterator<Item = &'a String>) -> String {
    serde_json::Value::from_iter(ids.into_iter().map(String::as_str)).to_string()
}
