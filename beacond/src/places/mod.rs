//! The programs that hold panes: finding their servers, and the trait by which all else uses them.
//!
//! Nothing here knows of a session, or runs by itself.

mod caller;
mod discovery;
mod layout;
mod named_sockets;
mod place;
mod refusal;
mod tmux;

pub use caller::Caller;
pub use discovery::is_running;
pub use layout::{Client, Indicators, Layout, PaneRow};
pub use place::{
    Console, Environment, InboxStatus, InputTarget, NewWindow, PaneScreen, Place, Program,
    Reopening, Result, Spot, Windows,
};
pub use refusal::{Obstacle, Refusal};
pub use tmux::set_up_alone;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use beacon_core::{Pane, Server};
use futures_util::future::join_all;
use tokio::sync::OwnedMutexGuard;

use crate::base::lock;
use named_sockets::NamedSockets;

pub struct Places {
    tmux: tmux::Tmux,
    /// Each known server, with the lock that [`Places::hold`] takes.
    servers: Mutex<BTreeMap<Server, Arc<tokio::sync::Mutex<()>>>>,
    named_sockets: NamedSockets,
}

impl Places {
    pub fn new(sockets_file: PathBuf) -> Places {
        let named_sockets = NamedSockets::load(sockets_file);
        Places { tmux: tmux::Tmux::default(), servers: Mutex::default(), named_sockets }
    }

    /// Keeps a listing, which sets options, apart from what takes them away.
    pub async fn hold(&self, server: &Server) -> OwnedMutexGuard<()> {
        let own = lock(&self.servers).entry(server.clone()).or_default().clone();
        own.lock_owned().await
    }

    /// Every kind of place. The first is the one meant by a caller that names no server.
    pub fn kinds(&self) -> [&dyn Place; 1] {
        [&self.tmux]
    }

    pub fn place_of(&self, server: &Server) -> &dyn Place {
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
    pub async fn server_of(&self, caller: &Caller) -> Result<Server> {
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

    pub fn known_servers(&self) -> Vec<Server> {
        lock(&self.servers).keys().cloned().collect()
    }

    pub async fn layout(&self, server: &Server) -> Result<Layout> {
        self.place_of(server).layout(server).await
    }

    /// Every known server that answers, as it is now.
    pub async fn layouts(&self) -> Vec<(Server, Layout)> {
        let read = |server: Server| async move {
            self.layout(&server).await.ok().map(|layout| (server, layout))
        };
        join_all(self.known_servers().into_iter().map(read)).await.into_iter().flatten().collect()
    }

    /// The server in one of whose panes a client runs.
    pub fn outer_server(&self, client: &Client) -> Option<Server> {
        let provider = client.process().provider()?;
        lock(&self.servers).keys().find(|server| server.process.pid == provider).cloned()
    }

    pub fn console(&self, pane: &Pane) -> Result<&dyn Console> {
        let place = self.place_of(&pane.server);
        place.console().ok_or(Refusal::Unsupported(place.name()))
    }

    pub fn windows(&self, server: &Server) -> Result<&dyn Windows> {
        let place = self.place_of(server);
        place.windows().ok_or(Refusal::Unsupported(place.name()))
    }

    pub async fn screen_text(&self, pane: &Pane) -> Result<String> {
        self.console(pane)?.text(pane).await
    }

    /// The live clients with a terminal, less those that run in a pane of another known server.
    pub async fn outermost_clients(&self) -> Vec<(Server, Client)> {
        let layouts = self.layouts().await.into_iter();
        let all = layouts.flat_map(|(server, layout)| {
            layout.clients.into_iter().map(move |client| (server.clone(), client))
        });
        all.filter(|(_, client)| client.has_terminal() && self.outer_server(client).is_none())
            .collect()
    }

    pub async fn withdraw_status(&self) {
        for status_line in self.kinds().into_iter().filter_map(|place| place.status_line()) {
            status_line.withdraw().await;
        }
    }
}
