//! Everything that is observed without a hook: the agents' files, and exits.
//!
//! Listings and exits pass through the thread that reads the files, so that a log's last lines
//! reach the engine before the title or the exit that followed them. They do not depend on it: if
//! it is slow they go round it, and if it sticks or panics another takes over.

mod exits;
mod processes;
mod suspensions;
mod watches;
mod worker;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_agents::Homes;
use beacon_agents::seam::{FollowedSession, Stray};
use beacon_core::{Input, Listing, Moment, Observation, ProcessId, Session, Tracker};
use beacon_proto::v1::Finding;
use beacon_system::{Paths, duration, quiet, touch};
use tokio::sync::{Notify, oneshot};

use crate::base::health::Health;
use crate::base::supervisor::{self, Backoff};
use crate::base::{blocking, lock, now};
use crate::config::ConfigFile;
use crate::engine::Handle;
use crate::git::Folders;
use crate::observe::Guests;
use worker::{Handoff, Job, Leads, Running, Setup};

pub use processes::System;

const READ_DEADLINE: Duration = Duration::from_secs(3);
/// How long an exit or a listing waits for the files to be read first.
const HANDOFF_DEADLINE: Duration = Duration::from_secs(1);
/// A worker that makes no progress over this many reviews has stalled, whatever on.
const MAX_IDLE_REVIEWS: u32 = 30;
/// Each takes a look at both ends of a log.
const MAX_RESTORED_TITLES: usize = 200;
const WHAT: &str = "reads the agents' files";

#[derive(Clone)]
pub struct Sources(Arc<Shared>);

struct Shared {
    setup: Setup,
    started: Moment,
    worker: Mutex<Running>,
    awaited: Mutex<HashSet<ProcessId>>,
    sessions_changed: Notify,
}

pub fn spawn(
    paths: &Paths,
    config: &ConfigFile,
    folders: Folders,
    engine: Handle,
    health: Health,
    guests: &Guests,
) -> Sources {
    let setup = Setup {
        paths: paths.clone(),
        config: config.subscribe(),
        folders,
        engine,
        health,
        guests: guests.subscribe(),
        listing_wanted: Arc::default(),
    };
    let started = now();
    let worker = Mutex::new(worker::spawn(setup.clone(), started));
    Sources(Arc::new(Shared {
        setup,
        started,
        worker,
        awaited: Mutex::default(),
        sessions_changed: Notify::new(),
    }))
}

impl Sources {
    /// What the files say about these sessions and any others that are open. It is sent nowhere.
    pub async fn catch_up(&self, known: &[&Session]) -> Vec<Observation> {
        let sessions = known.iter().filter_map(|session| FollowedSession::of(session)).collect();
        self.ask(|reply| Job::CatchUp(sessions, reply)).await.unwrap_or_default()
    }

    pub fn sessions_changed<'a>(&self, sessions: impl Iterator<Item = &'a Session>) {
        for session in sessions {
            self.0.sessions_changed.notify_one();
            // No reader follows an agent that is not built in.
            if let Some(followed) = FollowedSession::of(session).filter(has_a_reader) {
                self.push(Job::Follow(followed));
            }
            for process in session.processes().filter(|_| session.is_live()) {
                self.await_exit(process);
            }
        }
    }

    pub fn await_exit(&self, process: ProcessId) {
        if lock(&self.0.awaited).insert(process) {
            let sources = self.clone();
            tokio::spawn(async move {
                // A shared server runs the hooks, so only the agent's own environment can say this.
                let is_quiet = tokio::task::spawn_blocking(move || quiet::is_set_for(process.pid));
                if is_quiet.await.unwrap_or_default() {
                    sources.0.setup.engine.send(vec![Input::Quiet(process)]).await;
                }
                exits::exit_of(process).await;
                lock(&sources.0.awaited).remove(&process);
                sources.send_after_reading(Input::Exited(process, now()), Job::Exited).await;
            });
        }
    }

    /// Returns once the listing is in the engine's queue. `homes` are those its agents use.
    pub async fn listed(&self, listing: Listing, homes: Homes, strays: Vec<Stray>) {
        let occupants = listing.panes.iter().filter_map(|pane| pane.occupant.as_ref());
        let titles = occupants
            .filter_map(|occupant| Some((occupant.agent.clone(), occupant.title.clone()?)));
        let leads =
            Leads { server: listing.server.clone(), homes, titles: titles.collect(), strays };
        self.send_after_reading(Input::Listed(listing), |handoff| Job::Listed(leads, handoff))
            .await;
    }

    /// Returns when a conversation has stirred that a listing may find a pane for.
    pub async fn listing_wanted(&self) {
        self.0.setup.listing_wanted.notified().await;
    }

    /// The agents' folders that are being followed. `None` if that cannot be said just now.
    pub async fn homes(&self) -> Option<Homes> {
        self.ask(Job::Homes).await
    }

    /// Looks at every file again, and reports what is missing or unreadable.
    pub async fn check(&self) -> Vec<Finding> {
        let late = || {
            vec![Finding::fault(
                "files",
                "reading the agents' files takes too long, so states may show late",
                "run this again, and if it stays so, run `beacon daemon restart`",
            )]
        };
        self.ask(Job::Check).await.unwrap_or_else(late)
    }

    /// Reads again the titles of the unread sessions that had ended before this daemon started.
    pub async fn restore_titles(&self) {
        let untitled = self.0.setup.engine.read(|tracker: &Tracker| {
            let is_untitled = |session: &&Session| {
                !session.is_live() && session.is_listed() && session.titles.best().is_none()
            };
            let mut sessions = Vec::from_iter(tracker.sessions().filter(is_untitled));
            sessions.sort_by_key(|session| session.ended_at);
            let newest =
                sessions.into_iter().rev().filter_map(FollowedSession::of).filter(has_a_reader);
            newest.take(MAX_RESTORED_TITLES).collect()
        });
        self.push(Job::RestoreTitles(untitled.await.unwrap_or_default()));
    }

    /// Tells the engine of each folder that answers after its project was guessed.
    pub async fn correct_projects(self) {
        let Setup { folders, engine, .. } = &self.0.setup;
        loop {
            let answers = folders.late_answers().await;
            engine.send(answers.into_iter().map(Input::FolderAnswered).collect()).await;
        }
    }

    /// Replaces the worker whenever it sticks, stalls, panics or loses jobs.
    pub async fn supervise(self) {
        let mut backoff = Backoff::new();
        let mut last_progress = 0;
        let mut idle_reviews = 0;
        let mut stuck = Vec::new();
        loop {
            let is_at_work = || lock(&self.0.worker).queue.signals.is_at_work();
            supervisor::next_review(|| !stuck.is_empty() || is_at_work()).await;
            let were_stuck = std::mem::replace(&mut stuck, touch::stuck());
            if were_stuck.iter().any(|look| !stuck.contains(look)) {
                self.push(Job::Changed(PathBuf::new()));
            }
            self.0.setup.folders.retry_guessed();

            let (thread, has_ended, signals) = {
                let worker = lock(&self.0.worker);
                (
                    worker.thread.thread().id(),
                    worker.thread.is_finished(),
                    worker.queue.signals.clone(),
                )
            };
            let progress = signals.progress.load(Ordering::Relaxed);
            let is_still = signals.is_at_work() && progress == last_progress;
            idle_reviews = if is_still { idle_reviews + 1 } else { 0 };
            last_progress = progress;
            if let Some((_, path)) = stuck.iter().find(|(other, _)| *other == thread) {
                if !touch::may_start_a_thread() {
                    continue;
                }
                // This sticks at the top of what is dead, and so shuts all of that to the next worker.
                let _ = blocking::look(path.parent().unwrap_or(path), |_| Ok(())).await;
            } else if has_ended || idle_reviews >= MAX_IDLE_REVIEWS {
                let how = if has_ended { "failed" } else { "stalled" };
                supervisor::report_restart(WHAT, how, &self.0.setup.health);
                backoff.pause().await;
            } else if !signals.overflowed.load(Ordering::Relaxed) {
                continue;
            }
            idle_reviews = 0;
            self.replace_worker().await;
        }
    }

    async fn replace_worker(&self) {
        let sources = self.clone();
        // In the engine's turn, so that no session changes between the list and the new queue.
        let replace = move |tracker: &Tracker| {
            let fresh = worker::spawn(sources.0.setup.clone(), sources.0.started);
            let live = tracker.live_sessions().filter_map(FollowedSession::of).collect();
            fresh.queue.push(Job::CatchUp(live, oneshot::channel().0));
            let old = std::mem::replace(&mut *lock(&sources.0.worker), fresh).queue;
            old.signals.is_replaced.store(true, Ordering::Relaxed);
            old.push(Job::Homes(oneshot::channel().0));
        };
        let _ = self.0.setup.engine.read(replace).await;
    }

    async fn send_after_reading(&self, input: Input, job: impl FnOnce(Handoff) -> Job) {
        let input = Arc::new(Mutex::new(Some(input)));
        let (sent, is_sent) = oneshot::channel();
        self.push(job(Handoff { input: input.clone(), sent }));
        let _ = tokio::time::timeout(duration::patience(HANDOFF_DEADLINE), is_sent).await;
        let unsent = lock(&input).take();
        if let Some(input) = unsent {
            self.0.setup.engine.send(vec![input]).await;
        }
    }

    fn push(&self, job: Job) {
        lock(&self.0.worker).queue.push(job);
    }

    async fn ask<T>(&self, job: impl FnOnce(oneshot::Sender<T>) -> Job) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.push(job(reply));
        tokio::time::timeout(duration::patience(READ_DEADLINE), answer).await.ok()?.ok()
    }
}

fn has_a_reader(session: &FollowedSession) -> bool {
    beacon_agents::profile(session.agent.name()).is_some()
}
