//! The places where agents run, such as tmux: finding their panes, and acting on them.
//!
//! Each kind that has panes is one folder behind the trait in `place.rs`. `plain.rs` is the
//! terminal that has none.

mod caller;
mod composer;
mod declared;
mod dialogs;
mod discovery;
mod focus;
mod input;
mod jump;
mod launch;
mod layout;
mod listing;
mod marks;
mod menus;
mod named_sockets;
mod occupant;
mod place;
mod plain;
mod refusal;
mod restore;
mod schedule;
mod screens;
mod status_line;
mod strays;
mod titles;
mod tmux;
mod visits;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use beacon_core::{Binding, NoPane, Pane, PaneId, Server, SessionId};
use futures_util::future::join_all;
use tokio::sync::Notify;
use tokio::time::Instant;

pub use caller::Caller;
pub use composer::Typing;
pub use launch::{Destination, Launch};
pub use layout::Client;
pub use refusal::Refusal;
pub use restore::Reopener;
pub use tmux::set_up_alone;

use crate::engine::Handle;
use crate::folders::Folders;
use crate::health::Health;
use crate::remote::Mirrors;
use crate::sources::Sources;
use crate::{config, lock};
use layout::Layout;
use named_sockets::NamedSockets;
use occupant::Found;
use place::{Place, Result};
use refusal::Obstacle;
use schedule::Schedule;

pub struct Places {
    tmux: tmux::Tmux,
    engine: Handle,
    sources: Sources,
    folders: Folders,
    health: Health,
    mirrors: Mirrors,
    config: config::Current,
    /// Each known server. The lock makes listings queue up.
    servers: Mutex<BTreeMap<Server, Arc<tokio::sync::Mutex<LastListing>>>>,
    named_sockets: NamedSockets,
    /// What the titles of each server's agents cannot tell, and why.
    title_gaps: Mutex<BTreeMap<Server, Vec<titles::Gap>>>,
    schedule: Mutex<Schedule>,
    rescheduled: Notify,
    sessions_changed: Notify,
    /// The same, for the reader of screens.
    screens_due: Notify,
    visits_due: Notify,
    terminals_due: Notify,
    without_terminal: Mutex<BTreeSet<SessionId>>,
    /// The pid of the client that each pane's latest prompt came from.
    prompters: Mutex<HashMap<Pane, u32>>,
    /// Where each client, by its pid, was before each of its jumps.
    jump_history: Mutex<HashMap<u32, Vec<Client>>>,
    /// The clients that have been seen without the focus, and so whose terminals do report it.
    reports_focus: Mutex<HashSet<u32>>,
}

#[derive(Default)]
struct LastListing {
    began: Option<Instant>,
    occupants: BTreeMap<PaneId, Found>,
    points: Vec<beacon_core::ListedPoint>,
}

impl Places {
    pub fn new(
        engine: Handle,
        sources: Sources,
        folders: Folders,
        health: Health,
        mirrors: Mirrors,
        config: config::Current,
        sockets_file: PathBuf,
    ) -> Places {
        Places {
            tmux: tmux::Tmux::default(),
            engine,
            sources,
            folders,
            health,
            mirrors,
            config,
            servers: Mutex::default(),
            named_sockets: NamedSockets::load(sockets_file),
            title_gaps: Mutex::default(),
            schedule: Mutex::default(),
            rescheduled: Notify::new(),
            sessions_changed: Notify::new(),
            screens_due: Notify::new(),
            visits_due: Notify::new(),
            terminals_due: Notify::new(),
            without_terminal: Mutex::default(),
            prompters: Mutex::default(),
            jump_history: Mutex::default(),
            reports_focus: Mutex::default(),
        }
    }

    /// Every kind of place. The first is the one meant by a caller that names no server.
    fn kinds(&self) -> [&dyn Place; 1] {
        [&self.tmux]
    }

    fn place_of(&self, server: &Server) -> &dyn Place {
        let kinds = self.kinds();
        kinds.into_iter().find(|place| place.serves(server)).unwrap_or(kinds[0])
    }

    /// The user's own server that listens on this socket.
    pub async fn server_at(&self, socket: &Path) -> Option<Server> {
        join_all(self.kinds().map(|place| place.server_at(socket)))
            .await
            .into_iter()
            .flatten()
            .next()
    }

    /// The caller's server, or the default one for a caller that is in none.
    async fn server_of(&self, caller: &Caller) -> Result<Server> {
        let socket = caller.socket.clone().unwrap_or_else(beacon_system::places::default_socket);
        let Some(found) = self.server_at(&socket).await else {
            return Err(self.kinds()[0].refusal(Obstacle::NoServer(socket)));
        };
        let mut servers = lock(&self.servers);
        // One server may be reached by two paths.
        let server =
            servers.keys().find(|known| known.process == found.process).cloned().unwrap_or(found);
        servers.entry(server.clone()).or_default();
        Ok(server)
    }

    /// The agent that makes a call, if one does: by its own word, or as the one in the caller's pane.
    pub async fn calling_agent(&self, caller: &Caller) -> Option<beacon_core::Session> {
        let key = caller.agent_key.clone();
        let socket = caller.socket.as_deref().map(|socket| self.known_socket(socket));
        // A key press names its client, and a popup has the pane beneath it.
        let pane = caller.pane.filter(|_| caller.client.is_none());
        let find = move |tracker: &beacon_core::Tracker| {
            let is_caller = |session: &&beacon_core::Session| match &key {
                Some(key) => session.key.as_ref() == Some(key),
                None => session.pane().is_some_and(|own| {
                    Some(own.id) == pane && Some(&own.server.socket) == socket.as_ref()
                }),
            };
            let agents = tracker
                .live_sessions()
                .filter(|it| beacon_agents::profile(it.agent.name()).is_some());
            agents.filter(|it| it.processes().next().is_some()).find(is_caller).cloned()
        };
        self.engine.read(find).await.ok()?
    }

    fn known_servers(&self) -> Vec<Server> {
        lock(&self.servers).keys().cloned().collect()
    }

    /// Holding its lock keeps the server from being listed.
    fn last_listing(&self, server: &Server) -> Arc<tokio::sync::Mutex<LastListing>> {
        lock(&self.servers).entry(server.clone()).or_default().clone()
    }

    async fn layout(&self, server: &Server) -> Result<Layout> {
        self.place_of(server).layout(server).await
    }

    /// Every known server that answers, as it is now.
    async fn layouts(&self) -> Vec<(Server, Layout)> {
        let read = |server: Server| async move {
            self.layout(&server).await.ok().map(|layout| (server, layout))
        };
        join_all(self.known_servers().into_iter().map(read)).await.into_iter().flatten().collect()
    }

    /// The server in one of whose panes a client runs.
    fn outer_server(&self, client: &Client) -> Option<Server> {
        let provider = client.process().provider()?;
        lock(&self.servers).keys().find(|server| server.process.pid == provider).cloned()
    }

    async fn pane_of(&self, id: &SessionId) -> Result<Pane> {
        let id = id.clone();
        let find = move |tracker: &beacon_core::Tracker| {
            let session = tracker.get(&id).ok_or(Refusal::Unknown)?;
            match &session.binding {
                Binding::In { pane, .. } => Ok(pane.clone()),
                _ if session.plain_terminal().is_some() => Err(Refusal::InPlainTerminal),
                Binding::None(NoPane::OutsideAnyPlace) if !session.is_live() => {
                    Err(Refusal::EndedOutsidePanes)
                }
                Binding::None(why) => Err(Refusal::NoPane(*why)),
            }
        };
        self.engine.read(find).await?
    }
}
