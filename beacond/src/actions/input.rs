//! Reads a session's screen, and types into it only when that is sure to reach the agent alone.

use beacon_core::{Pane, SessionId};
use beacon_proto::v1::CapturePaneResponse;
use beacon_proto::v1::send_input_request::Input;

use crate::actions::Actions;
use crate::observe::{occupant, whereabouts};
use crate::places::{Caller, InputTarget, Refusal, Result};

impl Actions {
    pub async fn capture(&self, id: &SessionId) -> Result<CapturePaneResponse> {
        let pane = whereabouts::pane_of(&self.engine, id).await?;
        self.places.console(&pane)?.capture(&pane).await
    }

    pub async fn type_in(&self, id: &SessionId, input: Input, caller: &Caller) -> Result {
        caller.check_unrestricted("press keys in a pane")?;
        let (pane, _) = self.safe_pane(id).await?;
        self.places.console(&pane)?.send(&pane, input).await
    }

    /// The session's pane, if its agent is in front there and would get what is typed.
    pub(super) async fn safe_pane(&self, id: &SessionId) -> Result<(Pane, occupant::Found)> {
        let pane = whereabouts::pane_of(&self.engine, id).await?;
        let InputTarget { root, title } = self.places.console(&pane)?.check_input(&pane).await?;
        let folders = self.folders.clone();
        let config = self.config.get();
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
