//! Takes the person to a session's pane, or refuses and says why.

use std::path::Path;
use std::time::Duration;

use beacon_core::{Input, NoPane, Pane, PaneId, ProcessId, Seat, Server, SessionId};
use beacon_proto::origin;
use beacon_proto::v1::{self, Caller};
use beacon_system::text;
use tokio::time::Instant;

use super::layout::{self, Client, Layout};
use super::{Tmux, command};
use crate::terminals::{self, Raised};
use crate::{engine, view};

const MAX_TRAIL: usize = 32;
const MAX_NESTING: usize = 3;
const TERMINAL_START: Duration = Duration::from_secs(8);

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the session is no longer known")]
    Unknown,
    #[error("there is no pane to jump to: {}", view::no_pane(*.0))]
    NoPane(NoPane),
    #[error("no live tmux client is attached to the server that has pane {}", .0.id)]
    NoClient(Pane),
    #[error("no live tmux client is called `{0}`")]
    NoSuchClient(String),
    #[error("tmux took the switch, but no live client shows pane {0}")]
    Unverified(PaneId),
    #[error("no tmux server answers at {}", .0.display())]
    NoServer(std::path::PathBuf),
    #[error("this client has no jump to go back from")]
    NoTrail,
    #[error("nothing was sent: {0}")]
    Unsafe(&'static str),
    #[error("{0}")]
    CannotLaunch(String),
    #[error("{0} ended as soon as it started")]
    EndedAtOnce(&'static str),
    #[error(transparent)]
    Tmux(#[from] command::Error),
    #[error(transparent)]
    Engine(#[from] engine::Error),
}

impl Tmux {
    pub async fn jump(&self, id: &SessionId, caller: &Caller) -> Result<v1::JumpResponse, Refusal> {
        // The pane may have closed, or its title moved on, since the last look.
        match self.pane_of(id).await {
            Ok(pane) => self.list(&pane.server, Instant::now()).await,
            Err(_) => self.refresh().await,
        }
        let pane = self.pane_of(id).await?;
        let client = match self.show(&pane, caller).await {
            Err(Refusal::NoClient(_))
                if caller.desktop && !self.config.borrow().terminal.command.is_empty() =>
            {
                self.open_terminal(&pane).await?
            }
            other => other?,
        };
        // The jump has landed even if the disk cannot record that yet.
        let _ = self.engine.apply(vec![Input::Acknowledged(id.clone())]).await;
        let raised = if is_key_press(caller, &client) {
            Raised::default()
        } else {
            self.raise(&client).await
        };
        let id = id.clone();
        let session = self.engine.read(move |tracker| tracker.get(&id).map(view::session)).await?;
        Ok(v1::JumpResponse {
            session,
            client: client.name,
            raised: raised.in_front,
            note: raised.note,
        })
    }

    /// Switches the best client to the pane.
    pub(super) async fn show(&self, pane: &Pane, caller: &Caller) -> Result<Client, Refusal> {
        let layout = layout::read(&pane.server).await?;
        let here = caller
            .tmux_socket
            .as_ref()
            .is_none_or(|socket| pane.server.socket == Path::new(socket));
        if let Some(name) = caller
            .tmux_client
            .as_ref()
            .filter(|name| here && layout.clients.iter().all(|client| client.name != **name))
        {
            return Err(Refusal::NoSuchClient(text::fit(name, 60)));
        }
        let asker = asker(&layout, caller).filter(|_| here);
        let client = asker
            .or(self.ranked(&layout, pane).first().copied())
            .ok_or_else(|| Refusal::NoClient(pane.clone()))?;
        self.switch(pane, &layout, client, &client.session_id).await?;
        self.leave_trail(client, pane.id);
        Ok(client.clone())
    }

    /// Raises a client's terminal. If that is a pane of another server, that pane is shown first.
    pub(super) async fn raise(&self, client: &Client) -> Raised {
        let mut client = client.clone();
        for _ in 0..MAX_NESTING {
            let Some(server) = self.outer_server(&client) else { break };
            let layout = layout::read(&server).await.unwrap_or_default();
            let Some(row) = layout.panes.iter().find(|row| row.tty == client.tty) else { break };
            let Ok(outer) = self.show(&Pane { server, id: row.id }, &Caller::default()).await
            else {
                break;
            };
            client = outer;
        }
        terminals::raise(&client.host()).await
    }

    async fn open_terminal(&self, pane: &Pane) -> Result<Client, Refusal> {
        let (program, socket) = (command::installed(&pane.server), &pane.server.socket);
        let words = [
            &program.to_string_lossy(),
            "-u",
            "-S",
            &socket.to_string_lossy(),
            "attach",
            "-t",
            &pane.id.to_string(),
        ]
        .map(str::to_owned);
        terminals::open(&self.config.borrow().terminal.command, &words)
            .map_err(Refusal::CannotLaunch)?;
        let deadline = Instant::now() + TERMINAL_START;
        loop {
            match self.show(pane, &Caller::default()).await {
                Err(Refusal::NoClient(_)) if Instant::now() < deadline => {
                    tokio::time::sleep(Duration::from_millis(100)).await
                }
                other => return other,
            }
        }
    }

    /// Returns the client to where it was before its last jump, or the last place that is left.
    pub async fn back(&self, caller: &Caller) -> Result<v1::JumpResponse, Refusal> {
        let server = self.server_of(caller).await?;
        let layout = layout::read(&server).await?;
        let client = asker(&layout, caller).or(layout.clients.first()).ok_or(Refusal::NoTrail)?;
        let was = crate::lock(&self.trails).get_mut(&client.pid).and_then(|trail| {
            std::iter::from_fn(|| trail.pop())
                .find(|was| layout.panes.iter().any(|row| row.id == was.pane))
        });
        let was = was.ok_or(Refusal::NoTrail)?;
        self.switch(&Pane { server, id: was.pane }, &layout, client, &was.session_id).await?;
        Ok(v1::JumpResponse { session: None, client: client.name.clone(), ..Default::default() })
    }

    /// The pane that the caller is looking at.
    pub async fn whereabouts(&self, caller: &Caller) -> Option<Pane> {
        let server = self.server_of(caller).await.ok()?;
        let id = asker(&layout::read(&server).await.ok()?, caller)?.pane;
        Some(Pane { server, id })
    }

    pub(super) async fn switch(
        &self,
        pane: &Pane,
        layout: &Layout,
        client: &Client,
        session_id: &str,
    ) -> Result<(), Refusal> {
        let target = layout.target(pane.id, session_id).ok_or(Refusal::NoPane(NoPane::Gone))?;
        command::run(&pane.server, &[&["switch-client", "-c", &client.name, "-t", &target]])
            .await?;
        let after = layout::read(&pane.server).await?;
        let landed =
            after.clients.iter().any(|live| live.pid == client.pid && live.pane == pane.id);
        if landed { Ok(()) } else { Err(Refusal::Unverified(pane.id)) }
    }

    pub(super) fn leave_trail(&self, client: &Client, to: PaneId) {
        let mut trails = crate::lock(&self.trails);
        let trail = trails.entry(client.pid).or_default();
        trail.extend((client.pane != to).then(|| client.clone()));
        trail.drain(..trail.len().saturating_sub(MAX_TRAIL));
    }

    /// The caller's server, or tmux's default one for a caller outside tmux.
    pub(super) async fn server_of(&self, caller: &Caller) -> Result<Server, Refusal> {
        let socket = caller
            .tmux_socket
            .as_ref()
            .map_or_else(|| origin::tmux_folder().join("default"), Into::into);
        let owner = super::owner(&socket).await.ok_or_else(|| Refusal::NoServer(socket.clone()))?;
        let process = ProcessId { pid: owner.pid, stamp: owner.stamp };
        let mut servers = crate::lock(&self.servers);
        let server = servers
            .keys()
            .find(|known| known.process == process)
            .cloned()
            .unwrap_or(Server { socket, process });
        servers.entry(server.clone()).or_default();
        Ok(server)
    }

    pub(super) async fn pane_of(&self, id: &SessionId) -> Result<Pane, Refusal> {
        let id = id.clone();
        match self
            .engine
            .read(move |tracker| tracker.get(&id).map(|session| session.seat.clone()))
            .await?
        {
            Some(Seat::In { pane, .. }) => Ok(pane),
            Some(Seat::None(why)) => Err(Refusal::NoPane(why)),
            None => Err(Refusal::Unknown),
        }
    }

    /// The clients, from the best to jump with: the one that the prompt came from, then those that
    /// are on that pane or its session, then the latest used.
    pub(super) fn ranked<'a>(&self, layout: &'a Layout, pane: &Pane) -> Vec<&'a Client> {
        let prompter = crate::lock(&self.prompters).get(pane).copied();
        let mut clients: Vec<_> = layout.clients.iter().collect();
        clients.sort_by_key(|client| {
            (
                Some(client.pid) != prompter,
                client.pane != pane.id,
                !has_pane(layout, client, pane.id),
            )
        });
        clients
    }
}

/// The client that is named, else one that shows the caller's pane or its session.
pub(super) fn asker<'a>(layout: &'a Layout, caller: &Caller) -> Option<&'a Client> {
    let from = caller.tmux_pane.as_deref().and_then(PaneId::parse);
    let find =
        |matches: &dyn Fn(&Client) -> bool| layout.clients.iter().find(|client| matches(client));
    find(&|client| Some(&client.name) == caller.tmux_client.as_ref())
        .or_else(|| find(&|client| Some(client.pane) == from))
        .or_else(|| find(&|client| from.is_some_and(|from| has_pane(layout, client, from))))
}

fn has_pane(layout: &Layout, client: &Client, pane: PaneId) -> bool {
    layout.panes.iter().any(|row| row.id == pane && row.session_id == client.session_id)
}

/// The popup and the bound keys name their client from inside tmux, and the person is at that one.
pub(super) fn is_key_press(caller: &Caller, client: &Client) -> bool {
    caller.tmux_socket.is_some() && caller.tmux_client.as_ref() == Some(&client.name)
}
