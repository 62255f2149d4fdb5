//! Takes the person to a session, on any host, or refuses and says why.

mod clients;
mod marks;
mod remote;
mod shortcuts;

use std::time::Duration;

use beacon_core::{Input, Pane, SessionId};
use beacon_proto::v1::{JumpResponse, Session};
use beacon_system::text;
use tokio::time::Instant;

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::convert::view;
use crate::observe::whereabouts;
use crate::places::{Caller, Client, Refusal};
use crate::terminals::{self, ClientProcess, Raised};

const TERMINAL_START: Duration = Duration::from_secs(8);

impl Actions {
    /// `by` says what asked, for the log.
    pub async fn jump(&self, id: &SessionId, caller: &Caller, by: &str) -> Result<JumpResponse> {
        let result = match crate::remote::split(&id.0) {
            Some((own, host)) => self.jump_to_host(host, own, caller).await,
            None => self.jump_here(id, caller).await.map_err(ApiError::from),
        };
        match &result {
            Ok(JumpResponse { client, raised, note, .. }) => {
                tracing::info!(session = %id, by, client, raised, note, "jump landed")
            }
            Err(refusal) => tracing::warn!(session = %id, by, "jump refused: {refusal}"),
        }
        result
    }

    /// A refusal names the session, which the person may not have.
    pub async fn jump_to(&self, session: &Session, caller: &Caller) -> Result<JumpResponse> {
        let opening = format!("{} ({}): ", text::fit(&session.label, 40), session.id);
        let jumped = self.jump(&SessionId(session.id.clone()), caller, "request").await;
        jumped.map_err(|refusal| refusal.after(&opening))
    }

    async fn jump_here(&self, id: &SessionId, caller: &Caller) -> Result<JumpResponse, Refusal> {
        // The pane may have closed, or its title moved on, since the last look.
        match whereabouts::pane_of(&self.engine, id).await {
            Ok(pane) => self.panes.list(&pane.server, Instant::now()).await,
            Err(_) => self.panes.list_now().await,
        }
        if let Some(terminal) = whereabouts::plain_terminal(&self.engine, id).await {
            return self.jump_to_terminal(id, &terminal, caller).await;
        }
        if let Some(jumped) = self.jump_by_title(id).await {
            return Ok(jumped);
        }
        if let Some(pid) =
            whereabouts::process_outside_panes(&self.engine, id).await.map(|it| it.pid)
            && let Some(opened) = terminals::open_application(pid).await
        {
            return Ok(self.arrived(id, String::new(), opened.map_err(Refusal::NotRaised)?).await);
        }
        if let Some(gap) = self.panes.title_gap_of(id).await {
            return Err(Refusal::NoTitle(gap));
        }
        let pane = whereabouts::pane_of(&self.engine, id).await?;
        let client = match self.show(&pane, caller).await {
            Err(refusal)
                if refusal.is_for_lack_of_a_client()
                    && caller.desktop
                    && terminals::can_open(&self.config.get().terminal.command) =>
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
        Ok(self.arrived(id, client.name, raised).await)
    }

    async fn open_terminal(&self, pane: &Pane, caller: &Caller) -> Result<Client, Refusal> {
        let words = self.places.place_of(&pane.server).attach_command(pane);
        let terminal = self.config.get().terminal.command.clone();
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

    /// Nothing but the raising takes the person there, so without it the jump has failed.
    async fn jump_to_terminal(
        &self,
        id: &SessionId,
        terminal: &ClientProcess,
        caller: &Caller,
    ) -> Result<JumpResponse, Refusal> {
        // Another host has found the window that holds this terminal, and raises it.
        let raised = match caller.client.as_ref() == Some(&terminal.tty) {
            true => Raised { in_front: true, ..Raised::default() },
            false => terminals::raise(terminal).await,
        };
        if !raised.in_front && !raised.only_application {
            return Err(Refusal::NotRaised(
                raised.note.unwrap_or_else(|| "its window did not come forward".to_owned()),
            ));
        }
        Ok(self.arrived(id, terminal.tty.clone(), raised).await)
    }

    /// For a conversation that a shared server runs, whose terminal only a title can tell.
    async fn jump_by_title(&self, id: &SessionId) -> Option<JumpResponse> {
        let sought = whereabouts::sought(&self.engine, id).await?;
        let desktop = ClientProcess::of_desktop(sought.server).await;
        let clients = self.focus.with_known_terminals(desktop).await;
        terminals::raise_titled(&clients, |title| sought.is_named_by(title)).await?;
        Some(self.arrived(id, String::new(), Raised { in_front: true, ..Raised::default() }).await)
    }

    async fn arrived(&self, id: &SessionId, client: String, raised: Raised) -> JumpResponse {
        if raised.in_front {
            let _ = self.engine.apply(vec![Input::Acknowledged(id.clone())]).await;
        }
        let id = id.clone();
        let session = self.engine.read(move |tracker| tracker.get(&id).map(view::session)).await;
        JumpResponse {
            session: session.ok().flatten(),
            client,
            raised: raised.in_front,
            note: raised.note,
        }
    }
}
