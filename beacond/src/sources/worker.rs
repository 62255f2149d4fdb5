//! The thread that reads the agents' files, when they change and when it is told to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use beacon_agents::seam::{FollowedSession, Processes};
use beacon_agents::{Homes, MATCHERS};
use beacon_core::{Agent, Input, Listing, Moment, Observation, Origin, ProcessId};
use beacon_proto::sender;
use beacon_proto::v1::Finding;
use beacon_system::ancestry::Search;
use beacon_system::places;
use beacon_system::{Paths, process};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::oneshot;

use crate::agents::Readers;
use crate::convert::events;
use crate::engine::Handle;
use crate::folders::Folders;
use crate::health::Health;
use crate::{config, now};

/// macOS may report a write only once the file is closed, and an agent may keep its log open.
/// So the logs of running turns are also looked at this often.
const POLL: Duration = Duration::from_millis(500);
const RESCAN: Duration = Duration::from_secs(30);

pub enum Job {
    CatchUp(Vec<FollowedSession>, oneshot::Sender<Vec<Observation>>),
    Follow(FollowedSession),
    Changed(PathBuf),
    Exited(ProcessId, Moment),
    Listed(Listing, Homes, oneshot::Sender<()>),
    Check(oneshot::Sender<Vec<Finding>>),
    Homes(oneshot::Sender<Homes>),
}

pub struct Worker {
    readers: Readers,
    paths: Paths,
    config: config::Current,
    engine: Handle,
    health: Health,
    watcher: notify::Result<RecommendedWatcher>,
    /// Each watched folder, by its real path, which is how macOS reports it.
    watched: BTreeMap<PathBuf, PathBuf>,
    inputs: Vec<Input>,
}

impl Worker {
    pub fn new(
        paths: Paths,
        config: config::Current,
        folders: Folders,
        engine: Handle,
        health: Health,
        jobs: mpsc::Sender<Job>,
    ) -> Worker {
        Worker {
            readers: Readers::new(folders, Box::new(System), now()),
            watcher: crate::file_changes::watcher(notify::EventKindMask::CORE, move |path| {
                drop(jobs.send(Job::Changed(path)))
            }),
            paths,
            config,
            engine,
            health,
            watched: BTreeMap::new(),
            inputs: Vec::new(),
        }
    }

    pub fn run(mut self, jobs: &mpsc::Receiver<Job>) {
        let mut polled = Instant::now();
        let mut rescanned = Instant::now();
        loop {
            let poll = self.readers.needs_polling().then(|| POLL.saturating_sub(polled.elapsed()));
            let wait = poll.unwrap_or(RESCAN).min(RESCAN.saturating_sub(rescanned.elapsed()));
            if let Ok(job) = jobs.recv_timeout(wait) {
                self.work(job);
            }
            if rescanned.elapsed() >= RESCAN || self.config.has_changed().unwrap_or(false) {
                rescanned = Instant::now();
                self.rescan();
            } else if polled.elapsed() >= POLL {
                polled = Instant::now();
                self.read(Readers::poll);
            }
            self.flush();
        }
    }

    fn work(&mut self, job: Job) {
        match job {
            Job::CatchUp(sessions, reply) => {
                let mut found: Vec<_> = sessions
                    .iter()
                    .flat_map(|followed| self.readers.follow(followed, now()))
                    .collect();
                let homes = self.homes();
                found.extend(self.readers.follow_homes(&homes, now()));
                if let Err(late) = reply.send(found) {
                    self.read(|_, _| late);
                }
                self.watch_folders();
            }
            Job::Follow(followed) => {
                self.read(|readers, now| readers.follow(&followed, now));
                let folder =
                    followed.log.as_deref().and_then(Path::parent).filter(|_| followed.is_live);
                if folder
                    .is_some_and(|folder| self.watched.values().all(|watched| watched != folder))
                {
                    self.watch_folders();
                }
            }
            Job::Changed(path) if path.as_os_str().is_empty() => self.rescan(),
            Job::Changed(real) => {
                let known =
                    real.parent().and_then(|folder| self.watched.get(folder)).zip(real.file_name());
                let path = known.map_or(real.clone(), |(folder, name)| folder.join(name));
                self.read(|readers, now| readers.changed(&path, now));
                if self.watched.contains_key(&real) {
                    // A folder that is deleted takes its watch with it, even if it comes back.
                    self.watched.remove(&real);
                    self.watch_folders();
                } else if path.is_dir() {
                    self.watch_folders();
                }
            }
            Job::Exited(process, at) => {
                self.read(Readers::poll);
                self.inputs.push(Input::Exited(process, at));
            }
            Job::Listed(listing, homes, reply) => {
                self.read(|readers, now| readers.follow_homes(&homes, now));
                if homes.iter().any(|(_, home)| !self.is_watching(home)) {
                    self.watch_folders();
                }
                let occupants = listing.panes.iter().filter_map(|pane| pane.occupant.as_ref());
                let titles: Vec<_> = occupants
                    .filter_map(|occupant| Some((&occupant.agent, occupant.caption.as_ref()?)))
                    .collect();
                self.read(|readers, now| readers.look_up_titles(&titles, now));
                self.inputs.push(Input::Listed(listing));
                self.flush();
                let _ = reply.send(());
            }
            Job::Homes(reply) => {
                drop(reply.send(self.homes().merged(&self.readers.followed_homes())))
            }
            Job::Check(reply) => {
                self.rescan();
                self.flush();
                let _ = reply.send(self.readers.findings());
            }
        }
    }

    fn is_watching(&self, home: &Path) -> bool {
        self.watched.values().any(|folder| folder.starts_with(home))
    }

    fn homes(&mut self) -> Homes {
        let configured = self.config.borrow_and_update().agent_homes(&self.paths.home);
        Homes::usual(&self.paths.home)
            .merged(&Homes::from_env(&self.paths.home))
            .merged(&Homes::installed(&self.paths))
            .merged(&configured)
    }

    fn rescan(&mut self) {
        let homes = self.homes();
        self.read(|readers, now| readers.follow_homes(&homes, now));
        self.watch_folders();
        self.read(Readers::rescan);
    }

    /// Brings the watches in line with what the readers want.
    fn watch_folders(&mut self) {
        let real = |folder: PathBuf| Some((folder.canonicalize().ok()?, folder));
        let wanted: BTreeMap<_, _> =
            self.readers.watched_folders().into_iter().filter_map(real).collect();
        let added: BTreeSet<_> =
            wanted.keys().filter(|real| !self.watched.contains_key(*real)).cloned().collect();
        let result = self.watcher.as_mut().map_err(|error| error.to_string()).and_then(|watcher| {
            for old in self.watched.keys().filter(|real| !wanted.contains_key(*real)) {
                let _ = watcher.unwatch(old);
            }
            let failures = added
                .iter()
                .filter_map(|real| watcher.watch(real, RecursiveMode::NonRecursive).err());
            failures.last().map_or(Ok(()), |error| Err(error.to_string()))
        });
        self.watched = wanted;
        if let Err(error) = result {
            let finding = Finding::notice(
                "files",
                format!("cannot watch the agents' files, so some changes show late: {error}"),
            );
            self.health.set(
                "files",
                finding.with_fix(
                    "on Linux, raise the fs.inotify limits; then run `beacon daemon restart`",
                ),
            );
        } else if !added.is_empty() {
            // Something may have been written, or a folder made, before the watch was in place.
            self.read(Readers::rescan);
            self.watch_folders();
        }
    }

    fn read(&mut self, read: impl FnOnce(&mut Readers, Moment) -> Vec<Observation>) {
        let found = read(&mut self.readers, now());
        self.inputs
            .extend(found.into_iter().map(|observation| Input::Observed(Box::new(observation))));
    }

    fn flush(&mut self) {
        if !self.inputs.is_empty() {
            self.engine.send_blocking(std::mem::take(&mut self.inputs));
        }
    }
}

pub struct System;

impl Processes for System {
    fn origin(&self, agent: &Agent, pid: u32) -> Option<Origin> {
        process::info(pid)?;
        let search =
            Search { matchers: MATCHERS, agent: agent.name(), nearest: pid, stated_pid: Some(pid) };
        let origin =
            sender::origin(&search, places::server_named_by(&|name| process::variable(pid, name)));
        let origin = events::origin(&origin, |stamp| Moment(process::launched_ms(stamp)));
        origin.process.is_some_and(|process| process.id.pid == pid).then_some(origin)
    }
}
