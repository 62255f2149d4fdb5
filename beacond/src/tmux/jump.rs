//! Takes the person to a session's pane, or refuses and says why.

use beacon_core::{Input, NoPane, Pane, PaneId, ProcessId, Seat, Server, SessionId};
use beacon_proto::origin;
use beacon_proto::v1::{self, Caller};

use super::layout::{self, Client, Layout};
use super::{Tmux, command};
use crate::{engine, view};

const MAX_TRAIL: usize = 32;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the session is no longer known")]
    Unknown,
    #[error("there is no pane to jump to: {}", view::no_pane(*.0))]
    NoPane(NoPane),
    #[error("no live tmux client is attached to the server that has pane {}", .0.id)]
    NoClient(Pane),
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
    #[error(transparent)]
    Tmux(#[from] command::Error),
    #[error(transparent)]
    Engine(#[from] engine::Error),
}

impl Tmux {
    /// `by` says what asked, for the log.
    pub async fn jump(
        &self,
        id: &SessionId,
        caller: &Caller,
        by: &str,
    ) -> Result<v1::JumpResponse, Refusal> {
        let result = self.try_jump(id, caller).await;
        match &result {
            Ok(jumped) => tracing::info!(session = %id, by, client = jumped.client, "jump landed"),
            Err(refusal) => tracing::warn!(session = %id, by, "jump refused: {refusal}"),
        }
        result
    }

    async fn try_jump(&self, id: &SessionId, caller: &Caller) -> Result<v1::JumpResponse, Refusal> {
        // The pane may have closed, or its title moved on, since the last look.
        match self.pane_of(id).await {
            Ok(pane) => self.list(&pane.server, tokio::time::Instant::now()).await,
            Err(_) => self.refresh().await,
        }
        let pane = self.pane_of(id).await?;
        let layout = layout::read(&pane.server).await?;
        let client = self
            .choose_client(&layout, &pane, caller)
            .ok_or_else(|| Refusal::NoClient(pane.clone()))?;
        self.switch(&pane, &layout, client, &client.session_id).await?;
        self.leave_trail(client, pane.id);
        // The jump has landed even if the disk cannot record that yet.
        let _ = self.engine.apply(vec![Input::Acknowledged(id.clone())]).await;
        let id = id.clone();
        let session = self.engine.read(move |tracker| tracker.get(&id).map(view::session)).await?;
        Ok(v1::JumpResponse { session, client: client.name.clone(), ..Default::default() })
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

    /// The one that asked, else the one that the prompt came from, else one that is already on
    /// that session, else the latest used.
    fn choose_client<'a>(
        &self,
        layout: &'a Layout,
        pane: &Pane,
        caller: &Caller,
    ) -> Option<&'a Client> {
        let here = caller
            .tmux_socket
            .as_ref()
            .is_none_or(|socket| pane.server.socket == std::path::Path::new(socket));
        let prompter = crate::lock(&self.prompters).get(pane).copied();
        let preferences: [&dyn Fn(&Client) -> bool; 4] = [
            &|client| Some(client.pid) == prompter,
            &|client| client.pane == pane.id,
            &|client| has_pane(layout, client, pane.id),
            &|_| true,
        ];
        let preferred = || {
            preferences
                .iter()
                .find_map(|prefers| layout.clients.iter().find(|client| prefers(client)))
        };
        asker(layout, caller).filter(|_| here).or_else(preferred)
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
