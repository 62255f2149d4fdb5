//! Keeps the core's picture of the panes fresh: one listing for each server, never one per pane.

mod command;
mod focus;
mod input;
mod jump;
mod launch;
mod layout;
mod marks;
mod occupant;
mod publish;
mod schedule;
mod segment;
mod setup;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_agents::Homes;
use beacon_core::{Listing, Pane, PaneId, PaneInfo, ProcessId, Server, Tracker};
use beacon_proto::origin;
use beacon_proto::v1::Finding;
use beacon_system::process;
use beacon_system::text::count;
use futures_util::future::join_all;
use tokio::sync::Notify;
use tokio::time::Instant;

pub use jump::Refusal;
pub use launch::Launch;
pub use layout::Client;

use crate::engine::Handle;
use crate::folders::Folders;
use crate::health::Health;
use crate::remote::Mirrors;
use crate::sources::Sources;
use crate::{agents, config, lock, now};
use layout::Layout;
use occupant::Found;
use schedule::Schedule;

/// Whoever shows a pane this soon after its turn began is taken to have typed the prompt.
const JUST_PROMPTED: Duration = Duration::from_secs(2);

pub struct Tmux {
    engine: Handle,
    sources: Sources,
    folders: Folders,
    health: Health,
    /// Each known server. The lock makes listings queue up.
    servers: Mutex<BTreeMap<Server, Arc<tokio::sync::Mutex<Listed>>>>,
    schedule: Mutex<Schedule>,
    rescheduled: Notify,
    /// The pid of the client that each pane's latest prompt came from.
    prompters: Mutex<HashMap<Pane, u32>>,
    /// Where each client, by its pid, was before each of its jumps.
    trails: Mutex<HashMap<u32, Vec<Client>>>,
    /// The clients that have been seen without the focus, and so whose terminals do report it.
    reporting: Mutex<HashSet<u32>>,
    mirrors: Mirrors,
    /// For each server with options on show, the process that clears them when this one goes.
    guards: Mutex<BTreeMap<Server, tokio::process::Child>>,
    config: config::Current,
}

/// What a server's last listing found.
#[derive(Default)]
struct Listed {
    began: Option<Instant>,
    occupants: BTreeMap<PaneId, Found>,
}

impl Tmux {
    pub fn new(
        engine: Handle,
        sources: Sources,
        folders: Folders,
        health: Health,
        mirrors: Mirrors,
        config: config::Current,
    ) -> Tmux {
        let (servers, schedule, rescheduled, prompters, trails, reporting, guards) =
            Default::default();
        Tmux {
            engine,
            sources,
            folders,
            health,
            servers,
            schedule,
            rescheduled,
            prompters,
            trails,
            reporting,
            mirrors,
            guards,
            config,
        }
    }

    /// Every known server that answers, as it is now.
    async fn layouts(&self) -> Vec<(Server, Layout)> {
        let servers: Vec<_> = lock(&self.servers).keys().cloned().collect();
        let read = |server: Server| async move {
            layout::read(&server).await.ok().map(|layout| (server, layout))
        };
        join_all(servers.into_iter().map(read)).await.into_iter().flatten().collect()
    }

    /// The server in one of whose panes a client runs.
    fn outer_server(&self, client: &Client) -> Option<Server> {
        let provider = client.host().provider()?;
        lock(&self.servers).keys().find(|server| server.process.pid == provider).cloned()
    }

    async fn check(&self, asked_at: Instant) {
        let named = self.engine.read(Tracker::servers).await.unwrap_or_default();
        let servers = self.discover(named).await;
        join_all(servers.iter().map(|server| self.list(server, asked_at))).await;
        let finding = match servers.len() {
            0 => Finding::notice("tmux", "no tmux server is running")
                .with_fix("start your agents inside tmux, to be able to jump to them"),
            number => Finding::ok("tmux", count(number, "server")),
        };
        self.health.set("tmux", finding);
    }

    /// The running servers among those that sessions name, and those in tmux's socket folder.
    async fn discover(&self, mut found: BTreeSet<Server>) -> Vec<Server> {
        let is_running =
            |server: &Server| process::is_running(server.process.pid, server.process.stamp);
        let known: Vec<_> =
            lock(&self.servers).keys().filter(|server| is_running(server)).cloned().collect();
        let sockets = origin::tmux_folder()
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut unnamed = known.clone();
        for socket in sockets.filter(|socket| known.iter().all(|server| server.socket != *socket)) {
            let owner =
                owner(&socket).await.map(|info| ProcessId { pid: info.pid, stamp: info.stamp });
            unnamed.extend(owner.map(|process| Server { socket, process }));
        }
        for server in unnamed {
            // One server may be reached by two paths.
            if found.iter().all(|other| other.process != server.process) {
                found.insert(server);
            }
        }
        found.iter().for_each(|server| self.sources.await_exit(server.process));
        found.retain(is_running);
        lock(&self.servers).retain(|server, _| {
            found.contains(server) || {
                self.health.clear(&subject(server));
                false
            }
        });
        lock(&self.guards).retain(|server, _| found.contains(server));
        lock(&self.trails).retain(|client, _| process::info(*client).is_some());
        lock(&self.reporting).retain(|client| process::info(*client).is_some());
        lock(&self.prompters).retain(|pane, _| found.contains(&pane.server));
        found.into_iter().collect()
    }

    /// Makes sure of a listing that began after `asked_at`. One that fails changes nothing.
    async fn list(&self, server: &Server, asked_at: Instant) {
        let last = lock(&self.servers).entry(server.clone()).or_default().clone();
        let mut last = last.lock().await;
        if last.began.is_some_and(|began| began >= asked_at) {
            return;
        }
        last.began = Some(Instant::now());
        let at = now();
        match layout::read(server).await {
            Ok(mut layout) => {
                self.health.clear(&subject(server));
                self.note_focus(&layout);
                let published = std::mem::take(&mut layout.published);
                self.report(server, at, layout, &mut last).await;
                self.publish(server, &published).await;
            }
            Err(_) if !process::is_running(server.process.pid, server.process.stamp) => {}
            Err(error) => {
                let fix = format!(
                    "if its socket was deleted, `kill -USR1 {}` makes tmux create it again",
                    server.process.pid
                );
                self.health.set(&subject(server), Finding::fault("tmux", error.to_string(), fix));
            }
        }
    }

    async fn report(
        &self,
        server: &Server,
        at: beacon_core::Moment,
        layout: Layout,
        last: &mut Listed,
    ) {
        let (folders, clients, known) =
            (self.folders.clone(), layout.clients.clone(), last.occupants.clone());
        let Ok((mut panes, occupants)) =
            tokio::task::spawn_blocking(move || inspect(layout, &folders, &known)).await
        else {
            return;
        };
        let captions = |all: &BTreeMap<_, Found>| {
            Vec::from_iter(all.values().map(|found| found.occupant.caption.clone()))
        };
        if captions(&occupants) != captions(&last.occupants) {
            self.stir();
        }
        let homes = homes(occupants.values());
        last.occupants = occupants;
        let plans = self.engine.read(Tracker::plan_panes).await.unwrap_or_default();
        for info in panes
            .iter_mut()
            .filter(|info| plans.iter().any(|pane| pane.id == info.id && pane.server == *server))
        {
            let screen =
                command::run(server, &[&["capture-pane", "-p", "-J", "-t", &info.id.to_string()]])
                    .await;
            if let (Some(occupant), Ok(screen)) = (&mut info.occupant, screen) {
                occupant.shows_plan =
                    agents::screen(&occupant.agent).map(|rules| rules.shows_plan(&screen));
            }
        }
        self.sources.listed(Listing { server: server.clone(), at, panes }, homes).await;

        let server = server.clone();
        let prompted = self.engine.read(move |tracker| {
            let shown = clients
                .into_iter()
                .rev()
                .map(|client| (Pane { server: server.clone(), id: client.pane }, client.pid));
            let turn = |pane: &Pane| tracker.shown_in(pane)?.turn.as_ref();
            shown
                .filter(|(pane, _)| {
                    turn(pane).is_some_and(|turn| at.since(turn.started_at) < JUST_PROMPTED)
                })
                .collect::<Vec<_>>()
        });
        let prompted = prompted.await.unwrap_or_default();
        lock(&self.prompters).extend(prompted);
    }
}

/// Each pane once, with its agent.
fn inspect(
    layout: Layout,
    folders: &Folders,
    known: &BTreeMap<PaneId, Found>,
) -> (Vec<PaneInfo>, BTreeMap<PaneId, Found>) {
    let mut rows = layout.panes;
    // Of the sessions that share a pane, name one that the person is on.
    rows.sort_by_key(|row| {
        (row.id, layout.clients.iter().all(|client| client.session_id != row.session_id))
    });
    rows.dedup_by_key(|row| row.id);
    let mut occupants = BTreeMap::new();
    let info = |row: layout::PaneRow| {
        let found = occupant::find(row.root, &row.title, folders, known.get(&row.id));
        let occupant = found.as_ref().map(|found| found.occupant.clone());
        occupants.extend(found.map(|found| (row.id, found)));
        let tty = std::fs::metadata(&row.tty).ok().map(|device| device.rdev());
        PaneInfo { id: row.id, root: row.root, tty, place: row.place, occupant }
    };
    (rows.into_iter().map(info).collect(), occupants)
}

fn homes<'a>(occupants: impl Iterator<Item = &'a Found>) -> Homes {
    occupants.filter_map(|found| Some((found.occupant.agent.name(), found.home.clone()?))).collect()
}

/// The user's own tmux server that listens on this socket.
pub async fn owner(socket: &Path) -> Option<process::Info> {
    let peer = tokio::net::UnixStream::connect(socket).await.ok()?.peer_cred().ok()?;
    let info = process::info(u32::try_from(peer.pid()?).ok()?)?;
    let is_ours = peer.uid() == rustix::process::geteuid().as_raw();
    (is_ours && command::is_tmux(&process::executable(info.pid)?)).then_some(info)
}

fn subject(server: &Server) -> String {
    format!("tmux {}", server.process.pid)
}
