//! Commits a batch of changes in one transaction.

use std::collections::BTreeSet;

use beacon_core::TurnId;
use beacon_proto::time;
use beacon_proto::v1::mute::Scope;
use sqlx::{Connection, SqliteConnection, query};

use super::sessions::{self, has_children};
use super::{Batch, Error, Expired, Sessions, Store, ledger, private_text};
use crate::base::now;
use crate::store::follow_up::FollowUp;

const MAX_WORKTREES: u32 = 10_000;
const MAX_PAST_STARTS: u32 = 100_000;

impl Store {
    pub async fn commit(&mut self, batch: &Batch, current: &Sessions) -> Result<(), Error> {
        let written = self.write(batch, current).await;
        self.reported(written)?;
        self.flusher.committed();
        for id in &batch.sessions {
            if current.get(id).is_none_or(|session| !has_children(session)) {
                self.with_children.remove(&id.0);
            }
        }
        if batch.erase_private_text {
            self.has_leftovers = true;
            self.clear_leftovers().await;
        }
        Ok(())
    }

    async fn write(&mut self, batch: &Batch, current: &Sessions) -> Result<(), Error> {
        let now = now().0;
        let changed = Vec::from_iter(batch.sessions.iter().filter_map(|id| current.get(id)));
        let mut parents = changed.clone();
        parents
            .retain(|session| has_children(session) || self.with_children.contains(&session.id.0));
        self.with_children.extend(parents.iter().map(|session| session.id.0.clone()));
        let unreadable = json_list(&self.unreadable.ids);
        let mut transaction = self.connection()?.begin().await?;
        let db = &mut *transaction;
        for id in batch.sessions.iter().filter(|id| current.get(id).is_none()) {
            let sample_turn = "DELETE FROM turns WHERE scope = 'demo'
                AND id = (SELECT latest_turn FROM sessions WHERE id = ?)";
            query(sample_turn).bind(&id.0).execute(&mut *db).await?;
            keep_start(db, &id.0).await?;
            query("DELETE FROM sessions WHERE id = ?").bind(&id.0).execute(&mut *db).await?;
        }
        sessions::write(db, &changed).await?;
        let mut turns = Vec::from_iter(batch.turns.values());
        turns.retain(|row| row.scope != "demo" || current.contains_key(&row.session));
        sessions::write_turns(db, &turns).await?;
        let stored = |count: u64| i64::try_from(count).unwrap_or(i64::MAX);
        for (turn, usage) in &batch.usage {
            let sql = "UPDATE turns SET input_tokens = ?, output_tokens = ?,
                cost_micro_usd = coalesce(?, cost_micro_usd) WHERE id = ?";
            query(sql)
                .bind(stored(usage.input_tokens))
                .bind(stored(usage.output_tokens))
                .bind(usage.cost_micro_usd.map(stored))
                .bind(&turn.0)
                .execute(&mut *db)
                .await?;
        }
        for (turn, cost) in &batch.costs {
            let sql =
                "UPDATE turns SET cost_micro_usd = coalesce(cost_micro_usd, 0) + ? WHERE id = ?";
            query(sql)
                .bind(u32::try_from(*cost).unwrap_or(u32::MAX))
                .bind(&turn.0)
                .execute(&mut *db)
                .await?;
        }
        for session in parents {
            sessions::write_children(db, session, &unreadable).await?;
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
        if batch.erase_private_text {
            private_text::erase(db).await?;
        }
        Ok(transaction.commit().await?)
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
        let marked = mark.bind(logged).bind(ids).execute(self.connection()?).await?;
        self.flusher.committed();
        Ok(marked.rows_affected())
    }

    /// Deletes a few rows by their keys, so it takes no longer with a long history.
    pub async fn delete(&mut self, expired: &Expired) -> Result<(), Error> {
        for (sql, keys) in &expired.deletions {
            query(*sql).bind(keys).execute(self.connection()?).await?;
        }
        Ok(())
    }
}

/// For a session that is about to be removed.
async fn keep_start(db: &mut SqliteConnection, id: &str) -> Result<(), Error> {
    let keep = "REPLACE INTO past_starts (agent, session_id, start)
        SELECT agent, session_id, start FROM sessions
        WHERE id = ? AND session_id IS NOT NULL AND coalesce(start, log_path) IS NOT NULL";
    if query(keep).bind(id).execute(&mut *db).await?.rows_affected() > 0 {
        let trim = query("DELETE FROM past_starts WHERE rowid <= last_insert_rowid() - ?");
        trim.bind(MAX_PAST_STARTS).execute(db).await?;
    }
    Ok(())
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
    for (cwd, root) in &batch.worktrees {
        query("REPLACE INTO worktrees (cwd, root) VALUES (?, ?)")
            .bind(cwd)
            .bind(root.to_string_lossy().into_owned())
            .execute(&mut *db)
            .await?;
        query("DELETE FROM worktrees WHERE rowid <= last_insert_rowid() - ?")
            .bind(MAX_WORKTREES)
            .execute(&mut *db)
            .await?;
    }
    for entry in &batch.ledger {
        ledger::write(db, entry).await?;
    }
    if let Some(clock) = &batch.clock {
        query("REPLACE INTO trusted_clock (id, counted_at, trial_ms, least_lead_ms) VALUES (1, ?, ?, ?)")
            .bind(clock.counted.0)
            .bind(clock.trial.as_millis() as i64)
            .bind(clock.least_lead)
            .execute(&mut *db)
            .await?;
    }
    if batch.mutes.is_some() {
        query("DELETE FROM mutes WHERE scope IN ('everything', 'project', 'session')")
            .execute(&mut *db)
            .await?;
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

pub(super) fn json_list<'a>(ids: impl IntoIterator<Item = &'a String>) -> String {
    serde_json::Value::from_iter(ids.into_iter().map(String::as_str)).to_string()
}
