//! Everything that is observed without a hook: the agents' files, and exits.
//!
//! Listings and exits pass through the same thread as the files, so that a log's last lines
//! always reach the engine before the title or the exit that followed them.

mod exits;
mod worker;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use beacon_agents::Homes;
use beacon_agents::seam::FollowedSession;
use beacon_core::{Listing, Observation, ProcessId, Session};
use beacon_proto::v1::Finding;
use beacon_system::Paths;
use tokio::sync::oneshot;

pub use worker::System;

use crate::config::ConfigFile;
use crate::engine::Handle;
use crate::folders::Folders;
use crate::health::Health;
use crate::lock;
use worker::Job;

/// The agents' files may be on a disk that has stopped answering.
const READ_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Sources {
    jobs: mpsc::Sender<Job>,
    awaited: Arc<Mutex<HashSet<ProcessId>>>,
}

pub fn spawn(
    paths: &Paths,
    config: &ConfigFile,
    folders: Folders,
    engine: Handle,
    health: Health,
) -> Sources {
    let (jobs, queue) = mpsc::channel();
    let worker = worker::Worker::new(
        paths.clone(),
        config.subscribe(),
        folders,
        engine,
        health,
        jobs.clone(),
    );
    std::thread::spawn(move || worker.run(&queue));
    Sources { jobs, awaited: Arc::default() }
}

impl Sources {
    /// What the files say about these sessions and any others that are open. It is sent nowhere.
    pub async fn catch_up(&self, known: &[&Session]) -> Vec<Observation> {
        let sessions = known.iter().filter_map(|session| FollowedSession::of(session)).collect();
        self.ask(|reply| Job::CatchUp(sessions, reply)).await
    }

    pub fn sessions_changed<'a>(&self, sessions: impl Iterator<Item = &'a Session>) {
        for session in sessions {
            if let Some(followed) = FollowedSession::of(session) {
                let _ = self.jobs.send(Job::Follow(followed));
            }
            let agent = session.processes().filter(|_| session.is_live());
            agent.for_each(|process| self.await_exit(process));
        }
    }

    pub fn await_exit(&self, process: ProcessId) {
        if lock(&self.awaited).insert(process) {
            let sources = self.clone();
            tokio::spawn(async move {
                exits::exit_of(process).await;
                lock(&sources.awaited).remove(&process);
                let _ = sources.jobs.send(Job::Exited(process, crate::now()));
            });
        }
    }

    /// Returns once the listing is in the engine's queue. `homes` are those its agents use.
    pub async fn listed(&self, listing: Listing, homes: Homes) {
        self.ask(|reply| Job::Listed(listing, homes, reply)).await
    }

    /// The agents' folders that are being followed.
    pub async fn homes(&self) -> Homes {
        self.ask(Job::Homes).await
    }

    /// Looks at every file again, and reports what is missing or unreadable.
    pub async fn check(&self) -> Vec<Finding> {
        self.ask(Job::Check).await
    }

    async fn ask<T: Default>(&self, job: impl FnOnce(oneshot::Sender<T>) -> Job) -> T {
        let (reply, answer) = oneshot::channel();
        let _ = self.jobs.send(job(reply));
        tokio::time::timeout(READ_DEADLINE, answer)
            .await
            .ok()
            .and_then(Result::ok)
            .unwrap_or_default()
    }
}
