//! Approves or denies by a key in the agent's own dialog.

use beacon_core::{Activity, Request, Session};
use beacon_proto::v1::send_input_request::Input;

use crate::actions::Actions;
use crate::observe::{approval, occupant};
use crate::places::{Refusal, Result};

impl Actions {
    /// Presses the key for this answer, if the agent's dialog asks just what the request shows.
    /// Until it calls `pressing`, nothing has been sent.
    pub(super) async fn answer_dialog(
        &self,
        session: &Session,
        request: &Request,
        approve: bool,
        pressing: impl FnOnce(),
    ) -> Result {
        let (pane, occupant::Found { occupant, .. }) = self.safe_pane(&session.id).await?;
        let text = self.places.screen_text(&pane).await?;
        let is_waiting = occupant.title.is_none_or(|title| title.activity != Activity::Busy);
        let dialog = self.dialogs.note_terms(session, request, &text).await.filter(|_| is_waiting);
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
        let console = self.places.console(&pane)?;
        pressing();
        console.send(&pane, Input::Key(key)).await?;
        self.panes.list_soon();
        Ok(())
    }
}
