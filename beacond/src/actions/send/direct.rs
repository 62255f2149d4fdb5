//! Gives a prompt to an agent's own channel, where that does what typing it would.

use beacon_agents::seam::Order;
use beacon_core::Session;

use super::Delivery;
use crate::actions::Actions;
use crate::actions::channels::Given;
use crate::base::blocking;
use crate::places::Result;

impl Actions {
    /// Only an agent's box runs its commands.
    pub(super) fn may_hand_over(&self, session: &Session, delivery: &Delivery) -> bool {
        !delivery.agent.is_command(&delivery.prompt.text)
            && delivery.key.as_ref().is_none_or(|key| session.key.as_ref() == Some(key))
            && self.has_channel(session)
    }

    /// `None` leaves the prompt to be typed, and the agent has had nothing of it.
    pub(super) async fn hand_over(&self, delivery: &Delivery) -> Result<Option<Given>> {
        let typing = delivery.typing();
        let session = self.resting(&typing).await?;
        if !self.may_hand_over(&session, delivery) {
            return Ok(None);
        }
        // The prompt would wait behind it out of reach, and go to whichever conversation is chosen there.
        let id = session.id.clone();
        if self.engine.read(move |tracker| tracker.shows_menu(&id)).await? {
            return Ok(None);
        }
        if let Some((pane, screen)) = session.pane().zip(beacon_agents::screen(&session.agent)) {
            let text = self.places.screen_text(pane).await.unwrap_or_default();
            let is_starting =
                session.turn.as_ref().is_none_or(|turn| turn.started_at < session.cleared_at);
            // A fork has no id yet, and a channel would keep a prompt behind a start-up dialog unseen.
            if delivery.agent.shows_fork(&text)
                || is_starting && screen.startup_dialog(&text).is_some()
            {
                return Ok(None);
            }
            let (agent, log) = (delivery.agent, session.log.clone().unwrap_or_default());
            let needs_typing = blocking::look(&log, move |log| Ok(agent.needs_typing(&text, log)));
            if needs_typing.await.unwrap_or(false) {
                return Ok(None);
            }
        }
        let text = typing.text.replace("\r\n", "\n").replace('\r', "\n");
        Ok(self.give(&session, Order::Prompt(text)).await)
    }
}
