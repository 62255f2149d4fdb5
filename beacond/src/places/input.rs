//! Reads a session's screen, and types into it only when that is sure to reach the agent alone.

use beacon_agents::seam::Approval;
use beacon_core::{Activity, Pane, Request, Session, SessionId};
use beacon_proto::v1::CapturePaneResponse;
use beacon_proto::v1::send_input_request::Input;

use super::place::{Console, InputTarget, Result};
use super::refusal::Refusal;
use super::{Places, occupant};
use crate::agents;

impl Places {
    pub async fn capture(&self, id: &SessionId) -> Result<CapturePaneResponse> {
        let pane = self.pane_of(id).await?;
        self.console(&pane)?.capture(&pane).await
    }

    pub async fn send(&self, id: &SessionId, input: Input) -> Result {
        let (pane, _) = self.safe_pane(id).await?;
        self.console(&pane)?.send(&pane, input).await
    }

    /// Presses the key for this answer, if the agent's dialog asks just what the request shows.
    /// Until it calls `pressing`, nothing has been sent.
    pub async fn answer_dialog(
        &self,
        session: &Session,
        request: &Request,
        approve: bool,
        pressing: impl FnOnce(),
    ) -> Result {
        let (pane, occupant::Found { occupant, .. }) = self.safe_pane(&session.id).await?;
        let text = self.screen_text(&pane).await?;
        let is_waiting = occupant.title.is_none_or(|title| title.activity != Activity::Busy);
        let dialog = self.note_terms(session, request, &text).await.filter(|_| is_waiting);
        let dialog = dialog.ok_or(Refusal::Unsafe("the pane does not show that request whole"))?;
        let may_be_shown = |other: &Request| {
            other.id != request.id
                && other.ask.body != request.ask.body
                && (other.ask.body.as_ref().is_none_or(|body| !body.whole)
                    || approval(session, other, &text).is_some())
        };
        if session.requests.iter().any(may_be_shown) {
            return Err(Refusal::Unsafe("the dialog in the pane may be another request's"));
        }
        if approve && !dialog.unshown_terms.is_empty() {
            return Err(Refusal::Unsafe(
                "the dialog asks for more than was shown, so read it again",
            ));
        }
        let key = if approve { dialog.approve } else { dialog.deny };
        let key =
            key.ok_or(Refusal::Unsafe("the dialog has no key that gives just that answer"))?;
        let console = self.console(&pane)?;
        pressing();
        console.send(&pane, Input::Key(key)).await?;
        self.list_soon();
        Ok(())
    }

    /// The request's dialog, if its pane shows that now.
    pub async fn approval(&self, session: &Session, request: &Request) -> Result<Option<Approval>> {
        let text = self.screen_text(&self.pane_of(&session.id).await?).await?;
        Ok(self.note_terms(session, request, &text).await)
    }

    pub async fn screen_text(&self, pane: &Pane) -> Result<String> {
        self.console(pane)?.text(pane).await
    }

    /// Finds the request's dialog, and adds to the request what only that says.
    async fn note_terms(
        &self,
        session: &Session,
        request: &Request,
        text: &str,
    ) -> Option<Approval> {
        let dialog = approval(session, request, text)?;
        if !dialog.unshown_terms.is_empty() {
            let terms = beacon_core::Input::Terms(request.id.clone(), dialog.unshown_terms.clone());
            self.engine.send(vec![terms]).await;
        }
        Some(dialog)
    }

    pub(super) fn console(&self, pane: &Pane) -> Result<&dyn Console> {
        let place = self.place_of(&pane.server);
        place.console().ok_or(Refusal::Unsupported(place.name()))
    }

    /// The session's pane, if its agent is in front there and would get what is typed.
    pub(super) async fn safe_pane(&self, id: &SessionId) -> Result<(Pane, occupant::Found)> {
        let pane = self.pane_of(id).await?;
        let InputTarget { root, title } = self.console(&pane)?.check_input(&pane).await?;
        let folders = self.folders.clone();
        let config = self.config.borrow().clone();
        let search = tokio::task::spawn_blocking(move || {
            occupant::find(root, &title, &folders, &config.custom_agents, None)
        });
        let in_front = search.await.ok().flatten().filter(|found| found.has_keyboard);
        let id = id.clone();
        let processes = self.engine.read(move |tracker| {
            Vec::from_iter(tracker.get(&id).into_iter().flat_map(|session| session.processes()))
        });
        let processes = processes.await?;
        let agent = in_front.filter(|found| processes.contains(&found.occupant.process.id));
        Ok((pane, agent.ok_or(Refusal::Unsafe("the agent is no longer in front in its pane"))?))
    }
}

fn approval(session: &Session, request: &Request, text: &str) -> Option<Approval> {
    agents::screen(&session.agent)?.approval(text, request.ask.body.as_ref()?)
}
