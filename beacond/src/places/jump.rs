//! Takes the person to a session's pane, or refuses and says why.

use std::time::Duration;

use beacon_core::{Input, Pane, PaneId, Server, SessionId};
use beacon_proto::v1;
use beacon_system::text;
use tokio::time::Instant;

use super::Places;
use super::caller::Caller;
use super::layout::{Client, Layout};
use super::refusal::{Obstacle, Refusal};
use crate::convert::view;
use crate::terminals::{self, Raised};

const MAX_JUMP_HISTORY: usize = 32;
const MAX_NESTING: usize = 3;
const TERMINAL_START: Duration = Duration::from_secs(8);

impl Places {
    pub async fn jump(&self, id: &SessionId, caller: &Caller) -> Result<v1::JumpResponse, Refusal> {
        // The pane may have closed, or its title moved on, since the last look.
        match self.pane_of(id).await {
            Ok(pane) => self.list(&pane.server, Instant::now()).await,
            Err(_) => self.list_now().await,
        }
        if let Some(terminal) = self.plain_terminal(id).await {
            return self.jump_to_terminal(id, &terminal, caller).await;
        }
        if let Some(jumped) = self.jump_by_title(id).await {
            return Ok(jumped);
        }
        if let Some(gap) = self.title_gap_of(id).await {
            return Err(Refusal::NoTitle(gap));
        }
        let pane = self.pane_of(id).await?;
        let client = match self.show(&pane, caller).await {
            Err(refusal)
                if refusal.is_for_lack_of_a_client()
                    && caller.desktop
                    && !self.config.borrow().terminal.command.is_empty() =>
            {
                self.open_terminal(&pane, caller).await?
            }
            other => other?,
        };
        // The jump has landed even if the disk cannot record that yet.
        let _ = self.engine.apply(vec![Input::Acknowledged(id.clone())]).await;
        let raised = if caller.is_key_press_in(&client) {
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
        let layout = self.layout(&pane.server).await?;
        let place = self.place_of(&pane.server);
        let is_here = caller.socket.is_none() || self.runs_under(caller, &pane.server);
        if let Some(name) = caller.client.as_ref().filter(|_| is_here)
            && layout.clients.iter().all(|client| client.name != *name)
        {
            return Err(place.refusal(Obstacle::NoSuchClient(text::fit(name, 60))));
        }
        let own = caller.own_client(&layout).filter(|_| is_here);
        let able = own.filter(|own| can_take_jump(own, &layout, pane));
        let client = able.or(self.ranked(&layout, pane).first().copied());
        let client = client.ok_or_else(|| place.refusal(Obstacle::NoClient(pane.clone())))?;
        self.switch(pane, &layout, client, &client.workspace_id).await?;
        self.remember_jump(client, pane.id);
        // The popup would hide the pane. With more clients, it may lie over another one.
        let asker = own.filter(|own| own.pid != client.pid);
        let only_other = layout.clients.iter().find(|other| other.pid != client.pid);
        let popup = asker.or(only_other.filter(|_| layout.clients.len() == 2));
        if let Some(popup) = popup.filter(|popup| is_in_popup(popup, &layout, &pane.server)) {
            // The jump has landed even if the popup has just closed by itself.
            let _ = place.detach(&pane.server, popup).await;
        }
        Ok(client.clone())
    }

    /// Raises a client's terminal. If that is a pane of another server, that pane is shown first.
    pub(super) async fn raise(&self, client: &Client) -> Raised {
        let mut client = client.clone();
        for _ in 0..MAX_NESTING {
            let Some(server) = self.outer_server(&client) else { break };
            let layout = self.layout(&server).await.unwrap_or_default();
            let Some(row) = layout.panes.iter().find(|row| row.tty == client.tty) else { break };
            let Ok(outer) = self.show(&Pane { server, id: row.id }, &Caller::default()).await
            else {
                break;
            };
            client = outer;
        }
        terminals::raise(&client.process()).await
    }

    async fn open_terminal(&self, pane: &Pane, caller: &Caller) -> Result<Client, Refusal> {
        let words = self.place_of(&pane.server).attach_command(pane);
        let terminal = self.config.borrow().terminal.command.clone();
        terminals::open(&terminal, &words, &caller.desktop_variables)
            .await
            .map_err(Refusal::CannotLaunch)?;
        let deadline = Instant::now() + TERMINAL_START;
        loop {
            match self.show(pane, &Caller::default()).await {
                Err(refusal) if refusal.is_for_lack_of_a_client() && Instant::now() < deadline => {
                    tokio::time::sleep(Duration::from_millis(100)).await
                }
                other => return other,
            }
        }
    }

    /// Returns the client to where it was before its last jump, or the last place that is left.
    pub async fn back(&self, caller: &Caller) -> Result<v1::JumpResponse, Refusal> {
        let server = self.server_of(caller).await?;
        let layout = self.layout(&server).await?;
        let client =
            caller.own_client(&layout).or(layout.clients.first()).ok_or(Refusal::NoEarlierJump)?;
        let was = crate::lock(&self.jump_history).get_mut(&client.pid).and_then(|history| {
            std::iter::from_fn(|| history.pop())
                .find(|was| layout.panes.iter().any(|row| row.id == was.pane))
        });
        let was = was.ok_or(Refusal::NoEarlierJump)?;
        self.switch(&Pane { server, id: was.pane }, &layout, client, &was.workspace_id).await?;
        Ok(v1::JumpResponse { session: None, client: client.name.clone(), ..Default::default() })
    }

    /// The pane that the caller is looking at.
    pub async fn pane_in_view(&self, caller: &Caller) -> Option<Pane> {
        let server = self.server_of(caller).await.ok()?;
        let id = caller.own_client(&self.layout(&server).await.ok()?)?.pane;
        Some(Pane { server, id })
    }

    pub(super) async fn switch(
        &self,
        pane: &Pane,
        layout: &Layout,
        client: &Client,
        workspace_id: &str,
    ) -> Result<(), Refusal> {
        let place = self.place_of(&pane.server);
        place.switch(pane, layout, client, workspace_id).await?;
        let after = self.layout(&pane.server).await?;
        let landed =
            after.clients.iter().any(|live| live.pid == client.pid && live.pane == pane.id);
        if landed { Ok(()) } else { Err(place.refusal(Obstacle::Unverified(pane.id))) }
    }

    pub(super) fn remember_jump(&self, client: &Client, to: PaneId) {
        let mut histories = crate::lock(&self.jump_history);
        let history = histories.entry(client.pid).or_default();
        history.extend((client.pane != to).then(|| client.clone()));
        history.drain(..history.len().saturating_sub(MAX_JUMP_HISTORY));
    }

    /// The clients, from the best to jump with: the one that the prompt came from, then those that
    /// are on that pane or its workspace, then the latest used.
    pub(super) fn ranked<'a>(&self, layout: &'a Layout, pane: &Pane) -> Vec<&'a Client> {
        let prompter = crate::lock(&self.prompters).get(pane).copied();
        let mut clients: Vec<_> = layout.clients.iter().collect();
        clients.sort_by_cached_key(|client| {
            (
                !can_take_jump(client, layout, pane),
                // A script may be attached as a program that draws the panes is.
                !client.has_terminal(),
                Some(client.pid) != prompter,
                client.pane != pane.id,
                !layout.can_see(client, pane.id),
            )
        });
        clients
    }
}

/// A client in a popup stays in its own workspace.
fn can_take_jump(client: &Client, layout: &Layout, pane: &Pane) -> bool {
    layout.can_see(client, pane.id) || !is_in_popup(client, layout, &pane.server)
}

/// Its terminal is one that its own server provides, and is no pane's.
fn is_in_popup(client: &Client, layout: &Layout, server: &Server) -> bool {
    client.has_terminal()
        && layout.panes.iter().all(|row| row.tty != client.tty)
        && client.process().provider() == Some(server.process.pid)
}
