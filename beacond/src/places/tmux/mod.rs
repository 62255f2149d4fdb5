//! tmux as a place.

mod badges;
mod command;
mod console;
mod escapes;
mod layout;
mod options;
mod publish;
mod segment;
mod setup;
mod status;
mod windows;

pub use setup::set_up_alone;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use beacon_core::{NoPane, Pane, PaneId, ProcessId, Server};
use beacon_proto::v1::Finding;
use beacon_system::places::tmux;
use beacon_system::{process, text};

use super::layout::{Client, Layout};
use super::place::{Console, Place, Result, StatusLine, Windows};
use super::refusal::{Obstacle, Refusal};
use crate::base::blocking;

#[derive(Default)]
pub struct Tmux {
    /// For each server with options on show, the process that clears them when this one goes.
    cleaners: Mutex<BTreeMap<Server, tokio::process::Child>>,
}

#[tonic::async_trait]
impl Place for Tmux {
    fn name(&self) -> &'static str {
        "tmux"
    }

    /// A server that hooks name by its socket is tmux, whatever its program is called.
    fn serves(&self, server: &Server) -> bool {
        !server.socket.as_os_str().is_empty()
    }

    async fn sockets(&self) -> Vec<PathBuf> {
        let list = |_: &Path| {
            Ok(tmux::socket_folder().read_dir()?.flatten().map(|entry| entry.path()).collect())
        };
        blocking::look(&tmux::socket_root(), list).await.unwrap_or_default()
    }

    async fn server_at(&self, socket: &Path) -> Option<Server> {
        // Connecting would wait on a dead folder in the runtime's own thread.
        blocking::look(socket, Path::metadata).await.ok()?;
        let peer = tokio::net::UnixStream::connect(socket).await.ok()?.peer_cred().ok()?;
        let info = process::info(u32::try_from(peer.pid()?).ok()?)?;
        let is_ours = peer.uid() == rustix::process::geteuid().as_raw();
        let is_tmux = tmux::is_program(&process::executable(info.pid)?);
        let process = ProcessId { pid: info.pid, stamp: info.stamp };
        (is_ours && is_tmux).then(|| Server { socket: socket.to_owned(), process })
    }

    async fn layout(&self, server: &Server) -> Result<Layout> {
        Ok(layout::read(server).await?)
    }

    async fn titles(&self, server: &Server) -> Result<BTreeMap<PaneId, String>> {
        Ok(layout::titles(server).await?)
    }

    async fn switch(
        &self,
        pane: &Pane,
        layout: &Layout,
        client: &Client,
        workspace_id: &str,
    ) -> Result {
        let target =
            layout::target(layout, pane.id, workspace_id).ok_or(Refusal::NoPane(NoPane::Gone))?;
        // iTerm2 closes and rebuilds all its windows at any `switch-client`.
        if !client.has_terminal() && target.starts_with(&format!("{}:", client.workspace_id)) {
            let select = ["select-window", "select-pane"].map(|verb| [verb, "-t", &target]);
            command::run(&pane.server, &[&select[0], &select[1]]).await?;
            return Ok(());
        }
        command::run(&pane.server, &[&["switch-client", "-c", &client.name, "-t", &target]])
            .await?;
        Ok(())
    }

    async fn detach(&self, server: &Server, client: &Client) -> Result {
        command::run(server, &[&["detach-client", "-t", &client.name]]).await?;
        Ok(())
    }

    fn attach_command(&self, pane: &Pane) -> Vec<String> {
        let program = command::program(&pane.server);
        let socket = pane.server.socket.to_string_lossy();
        [&program.to_string_lossy(), "-u", "-S", &socket, "attach", "-t", &pane.id.to_string()]
            .map(str::to_owned)
            .into()
    }

    async fn show_message(&self, server: &Server, client: &Client, line: &str) -> Result {
        let line = tmux::escape_message(line);
        let to_client = ["display-message", "-d", "5000", "-c", &client.name, &line];
        if command::run(server, &[&to_client]).await.is_err() {
            // tmux 3.2 cannot be given a client, and picks the one used last.
            command::run(server, &[&["display-message", "-d", "5000", &line]]).await?;
        }
        Ok(())
    }

    fn refusal(&self, obstacle: Obstacle) -> Refusal {
        let (message, hint) = match &obstacle {
            Obstacle::NoServer(socket) => (
                format!("no tmux server answers at {}", socket.display()),
                "run this inside tmux".to_owned(),
            ),
            Obstacle::NoClient(pane) => {
                let socket = pane.server.socket.to_string_lossy();
                let socket = shlex::try_quote(&socket).unwrap_or_default();
                (
                    format!(
                        "no live tmux client is attached to the server that has pane {}",
                        pane.id
                    ),
                    format!("attach with: tmux -S {socket} attach -t {}", pane.id),
                )
            }
            Obstacle::NoSuchClient(name) => (
                format!("no live tmux client is called `{name}`"),
                "`tmux list-clients` names them".to_owned(),
            ),
            Obstacle::Unverified(pane) => (
                format!("tmux took the switch, but no live client shows pane {pane}"),
                "try again; a tmux hook of yours may be moving the client".to_owned(),
            ),
        };
        Refusal::Blocked { obstacle, message, hint }
    }

    fn finding(&self, servers: usize) -> Finding {
        match servers {
            0 => Finding::ok("tmux", "no tmux server is running"),
            number => Finding::ok("tmux", text::count(number, "server")),
        }
    }

    fn repair_advice(&self, server: &Server) -> String {
        let pid = server.process.pid;
        format!("if its socket was deleted, `kill -USR1 {pid}` makes tmux create it again")
    }

    fn console(&self) -> Option<&dyn Console> {
        Some(self)
    }

    fn windows(&self) -> Option<&dyn Windows> {
        Some(self)
    }

    fn status_line(&self) -> Option<&dyn StatusLine> {
        Some(self)
    }
}
