//! Gathers what must be stored, commits it, and holds on to it while the disk refuses.

use std::collections::HashMap;
use std::time::Duration;

use beacon_core::{Omission, Session, SessionId, Turn};
use beacon_privacy::Previews;
use beacon_proto::v1::Finding;
use tokio::time::Instant;

use super::{Engine, Error};
use crate::base::now;
use crate::store::{self, Batch, Sessions, Stored};

pub(super) const RETRY: Duration = Duration::from_secs(2);
/// Commits that fail get at most this part of the loop's time, however much is waiting.
const FAILING_SHARE: u32 = 10;

/// Why the last commit failed, and when the next may be tried.
pub(super) struct Refusal {
    error: Error,
    until: Instant,
}

impl Engine {
    /// Call it straight after the tracker has settled.
    pub(super) fn gather_turns(&mut self, changed: &[SessionId], earlier: Vec<(SessionId, Turn)>) {
        let backdated = self.trusted_clock.contradicts(now());
        if !changed.is_empty() {
            self.uncommitted.worktrees.extend(self.folders.take_new_worktrees());
        }
        let removed = self.tracker.just_removed();
        let by_id: HashMap<_, _> = removed.iter().map(|session| (&session.id, session)).collect();
        for (id, turn) in earlier {
            if let Some(session) = self.tracker.get(&id).or_else(|| by_id.get(&id).copied()) {
                self.uncommitted.add_turn(session, turn, backdated, &self.folders);
            }
        }
        let finished = removed.iter().filter(|session| session.open_turn().is_none());
        for session in finished.chain(changed.iter().filter_map(|id| self.tracker.get(id))) {
            if let Some(turn) = &session.turn {
                self.uncommitted.add_turn(session, turn.clone(), backdated, &self.folders);
            }
        }
    }

    /// Whether something waits for the disk.
    pub(super) fn must_retry(&self) -> bool {
        !self.uncommitted.is_empty() || self.store.has_leftovers() || !self.store.is_open()
    }

    pub(super) async fn commit(&mut self) -> Result<(), Error> {
        if self.uncommitted.is_empty() && self.store.is_open() {
            self.store.clear_leftovers().await;
            return Ok(());
        }
        let began = Instant::now();
        if self.refusal.as_ref().is_none_or(|refusal| refusal.until <= began) {
            self.refusal = self.write_or_salvage().await.err().map(|error| Refusal {
                error: error.into(),
                until: Instant::now() + began.elapsed() * FAILING_SHARE,
            });
        }
        let Some(Refusal { error, .. }) = &self.refusal else {
            self.uncommitted = Batch::default();
            self.store.clear_leftovers().await;
            return Ok(());
        };
        let dropped = self.uncommitted.trim(|id| self.tracker.get(id).is_some());
        self.health.count("storage", "time records dropped while the disk refused them", dropped);
        if dropped > 0 {
            let message =
                "more time records waited for the disk than the limit, and the oldest were dropped";
            let fix = "free some space, and then run `beacon daemon restart`";
            self.health.set("storage limit", Finding::fault("storage", message, fix));
        }
        Err(error.clone())
    }

    async fn write_or_salvage(&mut self) -> Result<(), store::Error> {
        match self.write().await {
            Err(error) if error.is_damage() => {
                self.store.mark_damaged();
                self.write().await
            }
            other => other,
        }
    }

    async fn write(&mut self) -> Result<(), store::Error> {
        if self.store.reconnect().await? {
            self.store_everything();
        }
        let previews = self.config.previews();
        let named = self.uncommitted.session_ids().filter_map(|id| self.tracker.get(id));
        let current: Sessions =
            named.map(|session| (session.id.clone(), previews.screen(session.clone()))).collect();
        self.store.commit(&self.uncommitted, &current).await
    }

    pub(super) fn store_everything(&mut self) {
        let backdated = self.trusted_clock.contradicts(now());
        for session in self.tracker.sessions() {
            self.uncommitted.sessions.insert(session.id.clone());
            if let Some(turn) = &session.turn {
                self.uncommitted.add_turn(session, turn.clone(), backdated, &self.folders);
            }
        }
        self.uncommitted.ledger.extend(self.ledger.borrow().entries());
        self.uncommitted.new_boot = true;
        self.uncommitted.mutes = Some(self.mutes.current());
        self.uncommitted.clock = Some(self.trusted_clock);
        self.uncommitted.erase_private_text = self.config.previews() == Previews::Off;
        self.upkeep.files_changed();
    }
}

/// What must be written before anything else has happened.
pub(super) fn first_batch(stored: &Stored, previews: Previews) -> Batch {
    // Previews may have been switched off while no daemon ran.
    let holds_too_much = |session: &&Session| *previews.screen((*session).clone()) != **session;
    // Its row is still as release 0.2.0 wrote it, with flags that were not screened.
    let has_old_flags = |session: &&Session| {
        let start = session.details.start.as_ref();
        start.is_some_and(|start| start.omissions.contains(&Omission::Unrecorded))
    };
    let too_full = stored.sessions.iter().filter(|it| holds_too_much(it) || has_old_flags(it));
    Batch {
        sessions: too_full.map(|session| session.id.clone()).collect(),
        new_boot: stored.rebooted,
        clock: Some(stored.clock),
        erase_private_text: previews == Previews::Off,
        ..Batch::default()
    }
}
