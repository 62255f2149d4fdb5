//! Which servers are running: those on the usual sockets, and any that something has named.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use beacon_core::Server;
use beacon_system::process;

use super::Places;
use super::caller::Caller;
use crate::base::lock;

impl Places {
    /// Gives whether that is news.
    pub fn learn(&self, socket: &Path, server_pid: Option<u32>) -> bool {
        self.named_sockets.add(socket, server_pid)
    }

    pub fn forget_all_but(&self, servers: &BTreeSet<Server>) {
        lock(&self.servers).retain(|server, _| servers.contains(server));
    }

    /// The path by which the server on this socket is known, since it may have several.
    pub fn known_socket(&self, socket: &Path) -> PathBuf {
        let pid = self.named_sockets.server_pid(socket);
        let servers = lock(&self.servers);
        let known = servers.keys().find(|server| Some(server.process.pid) == pid);
        known.map_or(socket, |server| &server.socket).to_owned()
    }

    pub fn runs_under(&self, caller: &Caller, server: &Server) -> bool {
        caller.socket.as_deref().is_some_and(|socket| self.known_socket(socket) == server.socket)
    }

    /// The servers that run or have just ended, given those that sessions name.
    pub async fn discover(&self, mut found: BTreeSet<Server>) -> BTreeSet<Server> {
        let mut sockets = Vec::new();
        for place in self.kinds() {
            sockets.extend(place.sockets().await);
        }
        // A server's own name for its socket comes before a link to it.
        let named = self.named_sockets.besides(&sockets).await;
        let mut others = self.known_servers();
        others.retain(is_running);
        for socket in named.into_iter().chain(sockets) {
            if others.iter().all(|server| server.socket != socket) {
                others.extend(self.server_at(&socket).await);
            }
        }
        // Another listing may have come upon one of them by another path in the meantime.
        for server in self.known_servers().into_iter().chain(others) {
            if found.iter().all(|other| other.process != server.process) {
                found.insert(server);
            }
        }
        found
    }
}

pub fn is_running(server: &Server) -> bool {
    process::is_running(server.process.pid, server.process.stamp)
}
