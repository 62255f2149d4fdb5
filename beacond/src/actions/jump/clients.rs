//! Chooses the client that is to show a pane, switches it, and raises its terminal.

use beacon_core::{Pane, PaneId, Server};
use beacon_system::{process, text};

use crate::actions::Actions;
use crate::base::lock;
use crate::places::{Caller, Client, Layout, Obstacle, Refusal};
use crate::terminals::{self, Raised};

const MAX_JUMP_HISTORY: usize = 32;
const MAX_NESTING: usize = 3;

impl Actions {
    /// Switches the best client to the pane.
    pub(super) async fn show(&self, pane: &Pane, caller: &Caller) -> Result<Client, Refusal> {
        let layout = self.places.layout(&pane.server).await?;
        let place = self.places.place_of(&pane.server);
        let is_here = caller.socket.is_none() || self.places.runs_under(caller, &pane.server);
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
        Ok(Client { pane: pane.id, ..client.clone() })
    }

    /// Raises a client's terminal. If that is a pane of another server, that pane is shown first.
    pub(super) async fn raise(&self, client: &Client) -> Raised {
        let mut client = client.clone();
        for _ in 0..MAX_NESTING {
            let Some(server) = self.places.outer_server(&client) else { break };
            let layout = self.places.layout(&server).await.unwrap_or_default();
            let tty = client.process().tty;
            let Some(row) = layout.panes.iter().find(|row| row.tty == tty) else { break };
            let Ok(outer) = self.show(&Pane { server, id: row.id }, &Caller::default()).await
            else {
                break;
            };
            client = outer;
        }
        terminals::raise(&client.process()).await
    }

    pub(in crate::actions) async fn switch(
        &self,
        pane: &Pane,
        layout: &Layout,
        client: &Client,
        workspace_id: &str,
    ) -> Result<(), Refusal> {
        let place = self.places.place_of(&pane.server);
        place.switch(pane, layout, client, workspace_id).await?;
        let after = self.places.layout(&pane.server).await?;
        let landed =
            after.clients.iter().any(|live| live.pid == client.pid && live.pane == pane.id);
        if landed { Ok(()) } else { Err(place.refusal(Obstacle::Unverified(pane.id))) }
    }

    pub(in crate::actions) fn remember_jump(&self, client: &Client, to: PaneId) {
        let mut histories = lock(&self.memory.jumps);
        histories.retain(|client, _| process::info(*client).is_some());
        let history = histories.entry(client.pid).or_default();
        history.extend((client.pane != to).then(|| client.clone()));
        history.drain(..history.len().saturating_sub(MAX_JUMP_HISTORY));
    }

    /// The clients, from the best to jump with: the one that the prompt came from, then those that
    /// are on that pane or its workspace, then the latest used.
    pub(super) fn ranked<'a>(&self, layout: &'a Layout, pane: &Pane) -> Vec<&'a Client> {
        let prompter = self.panes.prompter(pane);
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
