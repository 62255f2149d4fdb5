//! The one loop that owns the state: decide, commit, then publish and reply.
//!
//! It waits on nothing but SQLite's writes. Queries, panes, D-Bus and the agents' files are dealt
//! with elsewhere, and report back.

mod catch_up;
mod clocks;
mod handle;
mod mutes;
mod repeats;
mod storing;
mod upkeep;
mod watchers;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use beacon_core::{Agent, Alert, Changes, Fact, Input, Moment, Policy, SessionId, Tracker};
use beacon_privacy::Previews;
use beacon_proto::v1::Warnings;
use beacon_proto::v1::watch_response::Update;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use crate::base::health::Health;
use crate::base::now;
use crate::config::{self, Config};
use crate::git::Folders;
use crate::store::ledger::Ledger;
use crate::store::{Batch, Store, Stored, TrustedClock};
use handle::Command;

pub use handle::{Error, Handle, Received, RemoteChanges, channel};
pub use mutes::{MuteChange, MuteList, Mutes};
pub use watchers::{INSTANCE, MAX_WATCHERS, Reach, Stream};

const SWEEP: Duration = Duration::from_secs(30);
/// Commands that arrive together share a commit.
const MAX_BATCH: usize = 256;

/// What the engine sets in motion. No method may wait.
pub trait Effects: Send {
    fn after_commit(&self, tracker: &Tracker, committed: Committed);
    /// The settings or the warnings have changed.
    fn status_changed(&self);
    fn woke_from_sleep(&self);
    /// What is kept for a time may go. `aged` is now, less any step of the clock that is in doubt.
    fn swept(&self, aged: Moment);
}

/// What one batch changed.
#[derive(Default)]
pub struct Committed {
    /// Changed or removed.
    pub sessions: Vec<SessionId>,
    pub remote: RemoteChanges,
    pub alerts: Vec<Alert>,
}

/// What the engine alone changes, and the rest of the daemon has views of.
pub struct Lists {
    pub mutes: MuteList,
    pub ledger: watch::Sender<Ledger>,
}

pub struct Engine {
    tracker: Tracker,
    store: Store,
    effects: Box<dyn Effects>,
    health: Health,
    folders: Folders,
    mutes: MuteList,
    ledger: watch::Sender<Ledger>,
    /// What has come from other hosts in this batch.
    remote_changes: RemoteChanges,
    settings: config::Current,
    config: Arc<Config>,
    watchers: watchers::Watchers,
    conditions: Vec<handle::Condition>,
    repeats: repeats::Repeats,
    clocks: clocks::Clocks,
    trusted_clock: TrustedClock,
    upkeep: upkeep::Upkeep,
    refusal: Option<storing::Refusal>,
    uncommitted: Batch,
    undelivered: Vec<Alert>,
    heard: BTreeMap<Agent, Moment>,
    swept_at: Instant,
}

impl Engine {
    pub fn new(
        store: Store,
        stored: Stored,
        mut settings: config::Current,
        Lists { mutes, ledger }: Lists,
        health: Health,
        folders: Folders,
        effects: Box<dyn Effects>,
    ) -> Engine {
        let config = settings.borrow_and_update().clone();
        let uncommitted = storing::first_batch(&stored, config.previews());
        let mut tracker = Tracker::new(
            policy(&config, &ledger.borrow()),
            beacon_agents::traits(),
            fastrand::u64(..),
            stored.sessions,
            now(),
        );
        if stored.rebooted {
            tracker.apply(Input::Rebooted(catch_up::last_change(&tracker)), now());
        }
        let mut repeats = repeats::Repeats::default();
        for (id, at) in stored.events {
            repeats.is_new(&id, at);
        }
        Engine {
            watchers: watchers::Watchers::new(&tracker, stored.mirrored, mutes.current()),
            tracker,
            store,
            effects,
            health,
            folders,
            mutes,
            ledger,
            remote_changes: RemoteChanges::new(),
            settings,
            config,
            conditions: Vec::new(),
            repeats,
            clocks: clocks::Clocks::read(),
            trusted_clock: stored.clock,
            upkeep: upkeep::Upkeep::new(),
            refusal: None,
            uncommitted,
            undelivered: stored.undelivered,
            heard: stored.heard.into_iter().collect(),
            swept_at: Instant::now(),
        }
    }

    pub async fn run(mut self, mut receiver: mpsc::Receiver<Command>) {
        let mut commands = Vec::new();
        loop {
            self.start_survey_if_due();
            let due = self
                .tracker
                .next_deadline()
                .map(|due| Instant::now() + due.since(now()).min(SWEEP));
            let retry = self.must_retry().then(|| Instant::now() + storing::RETRY);
            let wake = due.into_iter().chain(retry).fold(self.swept_at + SWEEP, Instant::min);
            let mut surveyed = None;
            tokio::select! {
                _ = receiver.recv_many(&mut commands, MAX_BATCH) => {}
                Ok(()) = self.settings.changed() => self.settings.mark_changed(),
                found = self.upkeep.surveyed() => surveyed = Some(found),
                () = self.health.faults_changed() => {}
                () = tokio::time::sleep_until(wake) => {}
            }
            self.check_clocks();
            if self.settings.has_changed().unwrap_or(false) {
                self.reconfigure().await;
            }
            if let Some(found) = surveyed {
                self.finish_survey(found).await;
            }
            if let Some(stopped) = self.handle(commands.drain(..)).await {
                self.uncommitted.heard.append(&mut self.heard);
                self.trusted_clock.advance(self.clocks.take_passed(), now());
                // The clock alone is no reason to make a deleted folder again.
                self.uncommitted.clock = self.store.path().exists().then_some(self.trusted_clock);
                self.refusal = None;
                let _ = self.commit().await;
                self.upkeep.stop().await;
                self.store.close().await;
                return stopped.send(()).unwrap_or_default();
            }
        }
    }

    fn check_clocks(&mut self) {
        let clocks::Jumps { slept, stepped } = self.clocks.jumps();
        if let Some(milliseconds) = stepped {
            tracing::info!(milliseconds, "the clock was set");
            self.tracker.apply(Input::ClockStepped(milliseconds), now());
        }
        if let Some(duration) = slept {
            tracing::info!(seconds = duration.as_secs(), "woke from sleep");
            if self.tracker.live_sessions().any(|session| session.open_turn().is_some()) {
                self.uncommitted.sleeps.push((now() - duration, now()));
            }
            self.tracker.apply(Input::Slept(duration), now());
            self.effects.woke_from_sleep();
        }
    }

    async fn handle(
        &mut self,
        commands: impl Iterator<Item = Command>,
    ) -> Option<handle::Reply<()>> {
        let mut waiting = Vec::new();
        let mut after_commit = Vec::new();
        let mut ids = Vec::new();
        let mut sweep = self.swept_at.elapsed() >= SWEEP;
        for command in commands {
            match command {
                Command::Apply { inputs, events, done } => {
                    let refused = self.tracker.refused();
                    ids.extend(events.iter().map(|event| event.id.clone()));
                    let observed: Vec<_> =
                        events.into_iter().flat_map(|event| self.admit(event)).collect();
                    let observed = observed
                        .into_iter()
                        .map(|observation| Input::Observed(Box::new(observation)));
                    observed.chain(inputs).for_each(|input| self.tracker.apply(input, now()));
                    waiting.push((done, self.tracker.refused() > refused));
                }
                Command::Delivered(alert, result) => {
                    self.tracker.note_delivery(&alert.session, alert.kind, result, now());
                    self.uncommitted.delivered.push(alert.id);
                }
                Command::Pushed(session, kind) => {
                    self.tracker.note_delivery(&session, kind, "sent by phone".to_owned(), now());
                }
                Command::Mute(change, done) => {
                    self.mutes.apply(change);
                    waiting.push((done, false));
                }
                Command::Enter(entry, done) => {
                    self.uncommitted.ledger.push(entry.clone());
                    self.ledger.send_modify(|ledger| ledger.apply(entry));
                    self.tracker.set_policy(policy(&self.config, &self.ledger.borrow()), now());
                    waiting.push((done, false));
                }
                Command::Mirrored(changes, done) => {
                    self.remote_changes.extend(changes);
                    waiting.push((done, false));
                }
                Command::FollowUp(follow_up, sent_at) => {
                    self.uncommitted.sent_follow_ups.insert(follow_up, sent_at);
                }
                Command::Used(usage) => self.uncommitted.usage.extend(usage),
                Command::MarkLogged(turns, logged, reply) => {
                    let changed = self.store.mark_logged(&turns, logged).await;
                    if changed.is_ok() {
                        self.tracker.apply(Input::Logged(turns, logged), now());
                    }
                    let _ = reply.send(changed.map_err(Error::from));
                }
                Command::Sweep(reply) => {
                    sweep = true;
                    self.upkeep.ask(reply);
                }
                other => after_commit.push(other),
            }
        }
        if sweep {
            self.swept_at = Instant::now();
            self.refusal = None;
            self.tracker.apply(Input::Sweep, self.clocks.aged(now()));
            self.begin_sweep();
            self.effects.swept(self.clocks.aged(now()));
            beacon_system::memory::give_back();
        }
        let committed = self.commit_and_publish(ids).await;
        for (done, refused) in waiting {
            let _ = done.send(committed.clone().and(if refused {
                Err(Error::TooManySessions)
            } else {
                Ok(())
            }));
        }
        let mut stop = None;
        for command in after_commit {
            match command {
                Command::Read(read) => read(&self.tracker),
                Command::Until(mut condition) => {
                    let is_met = condition(&self.tracker);
                    self.conditions.extend((!is_met).then_some(condition));
                }
                Command::Watch(reach, reply) => {
                    let settings = self.config.settings();
                    let _ = reply.send(self.watchers.subscribe(reach, &self.tracker, settings));
                }
                Command::Stop(reply) => stop = Some(reply),
                _ => {}
            }
        }
        stop
    }

    /// An event's observations, unless it is a repeat.
    fn admit(&mut self, event: Received) -> Vec<beacon_core::Observation> {
        if !self.repeats.is_new(&event.id, now()) {
            return Vec::new();
        }
        let is_built_in = beacon_agents::profile(event.agent.name()).is_some();
        if let Some(at) = event.heard_at.filter(|_| is_built_in) {
            let last = self.heard.entry(event.agent.clone()).or_default();
            // Tool activity writes nothing, so this is stored with a new session, and at exit.
            if *last == Moment::default()
                || event.observations.iter().any(|seen| seen.fact == Fact::Opened)
            {
                self.uncommitted.heard.insert(event.agent, at);
            }
            *last = at.max(*last);
        }
        event.observations
    }

    /// Ends a batch. Watchers and alerts go ahead even if the disk refuses it for now.
    async fn commit_and_publish(&mut self, event_ids: Vec<String>) -> Result<(), Error> {
        let Changes { sessions, removed, earlier_turns, alerts, costs, refused } =
            self.tracker.settle(now());
        let changed: Vec<_> = removed.into_iter().chain(sessions).collect();
        self.health.count("limits", "sessions refused at the limit of 10,000 live ones", refused);
        if !changed.is_empty() || !earlier_turns.is_empty() || !costs.is_empty() {
            self.uncommitted.events.extend(event_ids.into_iter().filter(|id| !id.is_empty()));
        }
        self.uncommitted.sessions.extend(changed.iter().cloned());
        for (turn, cost) in costs {
            let sum = self.uncommitted.costs.entry(turn).or_default();
            *sum = sum.saturating_add(cost);
        }
        self.gather_turns(&changed, earlier_turns);
        // Another host's text is never stored here.
        for (id, session) in &self.remote_changes {
            self.uncommitted
                .mirrored
                .insert(id.clone(), session.clone().map(|session| Previews::Off.screen(session)));
        }
        self.uncommitted.corrected_projects.extend(self.tracker.take_corrected_projects());
        self.uncommitted.alerts.extend(alerts.iter().cloned());
        let mutes = self.mutes.current();
        let remote = std::mem::take(&mut self.remote_changes);
        if self.watchers.set_mutes(&mutes) {
            self.uncommitted.mutes = Some(mutes);
        }

        let committed = self.commit().await;

        for (id, session) in &remote {
            self.watchers.remote_changed(id, session.as_ref());
        }
        let mut regauged = self.tracker.take_regauged();
        regauged.retain(|id| !changed.contains(id));
        for id in changed.iter().chain(&regauged) {
            self.watchers.session_changed(id, &self.tracker);
        }
        if self.watchers.set_warnings(Warnings { findings: self.health.faults() }) {
            self.effects.status_changed();
        }
        if !changed.is_empty() {
            self.conditions.retain_mut(|condition| !condition(&self.tracker));
        }
        self.effects.after_commit(&self.tracker, Committed { sessions: changed, remote, alerts });
        committed
    }

    async fn reconfigure(&mut self) {
        let last = std::mem::replace(&mut self.config, self.settings.borrow_and_update().clone());
        self.tracker.set_policy(policy(&self.config, &self.ledger.borrow()), now());
        self.watchers.publish(|| Update::Settings(self.config.settings()));
        self.effects.status_changed();
        self.upkeep.settings_changed();
        if last.previews() != self.config.previews() {
            self.store_everything();
        }
    }
}

fn policy(config: &Config, ledger: &Ledger) -> Policy {
    Policy { has_checks: !ledger.approvals.is_empty(), ..config.policy() }
}
