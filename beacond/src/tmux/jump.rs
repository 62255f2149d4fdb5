//! Takes the person to a session's pane, or refuses and says why.

use beacon_core::{Input, NoPane, Pane, PaneId, Seat, SessionId};
use beacon_proto::v1::{self, Caller};

use super::layout::{self, Client, Layout};
use super::{Tmux, command};
use crate::{engine, view};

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
        // A bare pane id could pull the client into another session of its group.
        let rows = || layout.panes.iter().filter(|row| row.id == pane.id);
        let row = rows().find(|row| row.session_id == client.session_id).or(rows().next());
        let row = row.ok_or(Refusal::NoPane(NoPane::Gone))?;
        let target = format!("{}:{}.{}", row.session_id, row.window_id, pane.id);
        command::run(&pane.server, &[&["switch-client", "-c", &client.name, "-t", &target]])
            .await?;

        let after = layout::read(&pane.server).await?;
        if !after.clients.iter().any(|live| live.pid == client.pid && live.pane == pane.id) {
            return Err(Refusal::Unverified(pane.id));
        }
        // The jump has landed even if the disk cannot record that yet.
        let _ = self.engine.apply(vec![Input::Acknowledged(id.clone())]).await;
        let id = id.clone();
        let session = self.engine.read(move |tracker| tracker.get(&id).map(view::session)).await?;
        Ok(v1::JumpResponse { session, client: client.name.clone() })
    }

    async fn pane_of(&self, id: &SessionId) -> Result<Pane, Refusal> {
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
        let from = caller.tmux_pane.as_deref().and_then(PaneId::parse).filter(|_| here);
        let prompter = crate::lock(&self.prompters).get(pane).copied();
        let has = |client: &Client, pane: Option<PaneId>| {
            layout
                .panes
                .iter()
                .any(|row| Some(row.id) == pane && row.session_id == client.session_id)
        };
        let preferences: [&dyn Fn(&Client) -> bool; 7] = [
            &|client| here && Some(&client.name) == caller.tmux_client.as_ref(),
            &|client| Some(client.pane) == from,
            &|client| has(client, from),
            &|client| Some(client.pid) == prompter,
            &|client| client.pane == pane.id,
            &|client| has(client, Some(pane.id)),
            &|_| true,
        ];
        preferences.iter().find_map(|prefers| layout.clients.iter().find(|client| prefers(client)))
    }
}
