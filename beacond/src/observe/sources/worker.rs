//! The thread that reads the agents' files, when they change and when it is told to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use beacon_agents::Homes;
use beacon_agents::kit::folder;
use beacon_agents::seam::{FollowedSession, Stray};
use beacon_core::{Agent, Input, Moment, Observation, ParsedTitle, Server};
use beacon_proto::v1::Finding;
use beacon_system::{Paths, process};
use tokio::sync::{Notify, oneshot, watch};

use super::processes::{System, WithGuests};
use super::watches::Watches;
use crate::base::health::Health;
use crate::base::{lock, now, supervisor};
use crate::config;
use crate::engine::Handle;
use crate::git::Folders;
use crate::observe::guests::Guest;
use crate::observe::{Readers, past};

/// macOS may report a write only once the file is closed, and an agent may keep its log open.
/// So the logs of running turns are also looked at this often.
const POLL: Duration = Duration::from_millis(500);
const RESCAN: Duration = Duration::from_secs(30);
/// Stands in for a watch that could not be made, and tries it again.
const UNWATCHED_RESCAN: Duration = Duration::from_secs(2);
const MAX_JOBS: usize = 16_384;

pub enum Job {
    /// Follows these sessions and every home. What that finds goes to the engine if nobody waits.
    CatchUp(Vec<FollowedSession>, oneshot::Sender<Vec<Observation>>),
    Follow(FollowedSession),
    RestoreTitles(Vec<FollowedSession>),
    Changed(PathBuf),
    /// Reads the logs of running turns, and then passes an exit on.
    Exited(Handoff),
    /// Reads what a listing leads to, and then passes the listing on.
    Listed(Leads, Handoff),
    Check(oneshot::Sender<Vec<Finding>>),
    Homes(oneshot::Sender<Homes>),
}

/// What one server's listing has found that the agents' files may tell more of.
pub struct Leads {
    pub server: Server,
    pub homes: Homes,
    pub titles: Vec<(Agent, ParsedTitle)>,
    pub strays: Vec<Stray>,
}

/// An input that should follow the files' last lines. Its sender takes it back if that is slow.
pub struct Handoff {
    pub input: Arc<Mutex<Option<Input>>>,
    pub sent: oneshot::Sender<()>,
}

/// All that a worker is made from.
#[derive(Clone)]
pub struct Setup {
    pub paths: Paths,
    pub config: config::Current,
    pub folders: Folders,
    pub engine: Handle,
    pub health: Health,
    pub guests: watch::Receiver<Vec<Guest>>,
    pub listing_wanted: Arc<Notify>,
}

/// What a worker shares with whoever runs it.
#[derive(Default)]
pub struct Signals {
    /// Odd while it works, and changed by each step that it takes.
    pub progress: AtomicU64,
    /// Jobs have been lost because its queue was full.
    pub overflowed: AtomicBool,
    /// Another has taken over, so this one must send nothing more.
    pub is_replaced: AtomicBool,
}

impl Signals {
    /// A worker that has panicked stays so.
    pub fn is_at_work(&self) -> bool {
        self.progress.load(Ordering::Relaxed) % 2 == 1
    }
}

pub struct Running {
    pub queue: Queue,
    pub thread: std::thread::JoinHandle<()>,
}

#[derive(Clone)]
pub struct Queue {
    jobs: mpsc::SyncSender<Job>,
    pub signals: Arc<Signals>,
}

impl Queue {
    /// A job that is lost drops its reply, so nobody waits for it.
    pub fn push(&self, job: Job) {
        if let Err(mpsc::TrySendError::Full(_)) = self.jobs.try_send(job) {
            self.signals.overflowed.store(true, Ordering::Relaxed);
        }
    }
}

/// Files that were last written before `started` are read only if something leads to them.
pub fn spawn(setup: Setup, started: Moment) -> Running {
    let (jobs, receiver) = mpsc::sync_channel(MAX_JOBS);
    let queue = Queue { jobs, signals: Arc::default() };
    let signals = queue.signals.clone();

    let mut readers =
        Readers::new(setup.folders.clone(), Box::new(WithGuests(setup.guests.clone())), started);
    let outbox =
        Outbox { engine: setup.engine.clone(), signals: signals.clone(), inputs: Arc::default() };
    let runtime = tokio::runtime::Handle::current();
    let in_mid_read = outbox.clone();
    readers.hand_over_to(move |found| {
        in_mid_read.add(found);
        // Waiting keeps the engine's queue from filling with a long log's lines.
        let _ = runtime.block_on(in_mid_read.engine.apply(in_mid_read.take()));
        in_mid_read.signals.progress.fetch_add(2, Ordering::Relaxed);
    });
    let changes = queue.clone();
    let watches = Watches::new(move |path| changes.push(Job::Changed(path)));
    let worker = Worker { setup, readers, watches, outbox, strays: BTreeMap::new() };
    Running { queue, thread: std::thread::spawn(move || worker.run(&receiver, &signals)) }
}

/// What waits to be sent to the engine as one batch.
#[derive(Clone)]
struct Outbox {
    engine: Handle,
    signals: Arc<Signals>,
    inputs: Arc<Mutex<Vec<Input>>>,
}

impl Outbox {
    fn add(&self, found: Vec<Observation>) {
        lock(&self.inputs).extend(found.into_iter().map(|seen| Input::Observed(Box::new(seen))));
    }

    fn take(&self) -> Vec<Input> {
        let inputs = std::mem::take(&mut *lock(&self.inputs));
        if self.signals.is_replaced.load(Ordering::Relaxed) { Vec::new() } else { inputs }
    }

    fn flush(&self) {
        let inputs = self.take();
        if !inputs.is_empty() {
            self.engine.send_blocking(inputs);
        }
    }

    fn flush_with(&self, Handoff { input, sent }: Handoff) {
        let mut inputs = self.take();
        inputs.extend(lock(&input).take());
        if !inputs.is_empty() {
            self.engine.send_blocking(inputs);
        }
        let _ = sent.send(());
    }
}

struct Worker {
    setup: Setup,
    readers: Readers,
    watches: Watches,
    outbox: Outbox,
    strays: BTreeMap<Server, Vec<Stray>>,
}

impl Worker {
    fn run(mut self, jobs: &mpsc::Receiver<Job>, signals: &Signals) {
        let mut polled = Instant::now();
        let mut rescanned = Instant::now();
        while !signals.is_replaced.load(Ordering::Relaxed) {
            let rescan = if self.watches.failure.is_some() { UNWATCHED_RESCAN } else { RESCAN };
            let poll = self.readers.needs_polling().then(|| POLL.saturating_sub(polled.elapsed()));
            let job = jobs.recv_timeout(
                poll.unwrap_or(rescan).min(rescan.saturating_sub(rescanned.elapsed())),
            );
            signals.progress.fetch_add(1, Ordering::Relaxed);
            supervisor::wake_reviews();
            if let Ok(job) = job {
                self.work(job);
            }
            if rescanned.elapsed() >= rescan || self.setup.config.has_changed().unwrap_or(false) {
                rescanned = Instant::now();
                self.rescan();
            } else if polled.elapsed() >= POLL {
                polled = Instant::now();
                self.read(Readers::poll);
            }
            self.outbox.flush();
            if self.readers.wants_listing() {
                self.setup.listing_wanted.notify_one();
            }
            signals.progress.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn work(&mut self, job: Job) {
        match job {
            Job::CatchUp(sessions, reply) => {
                let mut found = Vec::new();
                for session in &sessions {
                    found.extend(self.readers.follow(session, now()));
                    self.outbox.signals.progress.fetch_add(2, Ordering::Relaxed);
                }
                let homes = self.homes();
                found.extend(self.readers.follow_homes(&homes, now()));
                if let Err(unawaited) = reply.send(found) {
                    self.outbox.add(unawaited);
                }
                self.watch_folders();
            }
            Job::Follow(session) => {
                self.read(|readers, now| readers.follow(&session, now));
                let folder =
                    session.log.as_deref().and_then(Path::parent).filter(|_| session.is_live);
                if folder
                    .is_some_and(|folder| self.watches.folders().all(|watched| watched != folder))
                {
                    self.watch_folders();
                }
            }
            Job::RestoreTitles(sessions) => {
                let homes = self.readers.followed_homes();
                self.outbox.add(past::titles_of(&sessions, &homes, &self.setup.folders, &System));
            }
            Job::Changed(path) if path.as_os_str().is_empty() => self.rescan(),
            Job::Changed(real) => {
                let path = self.watches.as_asked_for(&real);
                self.read(|readers, now| readers.changed(&path, now));
                if self.watches.forget(&real) || folder::is_dir(&path) {
                    self.watch_folders();
                }
            }
            Job::Exited(handoff) => {
                self.read(Readers::poll);
                self.outbox.flush_with(handoff);
            }
            Job::Listed(Leads { server, homes, titles, strays }, handoff) => {
                if self.setup.guests.has_changed().unwrap_or(false) {
                    // Their files have named pids that only now lead somewhere.
                    self.setup.guests.mark_unchanged();
                    self.read(Readers::rescan);
                }
                self.read(|readers, now| readers.follow_homes(&homes, now));
                let is_watched =
                    |home| self.watches.folders().any(|folder| folder.starts_with(home));
                if !homes.iter().all(|(_, home)| is_watched(home)) {
                    self.watch_folders();
                }
                let titles = Vec::from_iter(titles.iter().map(|(agent, title)| (agent, title)));
                self.read(|readers, now| readers.look_up_titles(&titles, now));
                self.adopt(server, strays);
                self.outbox.flush_with(handoff);
            }
            Job::Homes(reply) => {
                let _ = reply.send(self.homes().merged(&self.readers.followed_homes()));
            }
            Job::Check(reply) => {
                self.rescan();
                self.outbox.flush();
                let _ = reply.send(self.readers.findings());
            }
        }
    }

    /// The strays of all servers are judged together, since two may be in one folder.
    fn adopt(&mut self, server: Server, strays: Vec<Stray>) {
        if strays.is_empty() && self.strays.is_empty() {
            return;
        }
        self.strays.insert(server, strays);
        self.strays.retain(|server, strays| {
            !strays.is_empty() && process::is_running(server.process.pid, server.process.stamp)
        });
        let all = Vec::from_iter(self.strays.values().flatten().cloned());
        let watched = self.readers.watched_folders();
        self.read(|readers, now| readers.adopt(&all, now));
        if self.readers.watched_folders() != watched {
            self.watch_folders();
        }
    }

    fn homes(&mut self) -> Homes {
        let Setup { paths, config, .. } = &mut self.setup;
        let configured = config.borrow_and_update().agent_homes(&paths.home);
        Homes::usual(&paths.home)
            .merged(&Homes::from_env(&paths.home))
            .merged(&Homes::installed(paths))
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
        // Something may have been written, or a folder made, before a new watch was in place.
        while self.watches.set(self.readers.watched_folders()) {
            self.read(Readers::rescan);
        }
        match &self.watches.failure {
            Some(error) => {
                let message =
                    format!("cannot watch the agents' files, so some changes show late: {error}");
                let finding = Finding::notice("files", message)
                    .with_fix("on Linux, raise the fs.inotify limits");
                self.setup.health.set("files", finding);
            }
            None => self.setup.health.clear("files"),
        }
    }

    fn read(&mut self, read: impl FnOnce(&mut Readers, Moment) -> Vec<Observation>) {
        let found = read(&mut self.readers, now());
        self.outbox.add(found);
    }
}
