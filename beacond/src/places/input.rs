//! Reads a session's screen, and types into it only when that is sure to reach the agent alone.

use beacon_core::{Activity, Occupant, Pane, SessionId};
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

    /// Presses one key in an agent's approval dialog, if that shows this very command. Until it
    /// calls `pressing`, nothing has been sent.
    pub async fn answer_dialog(
        &self,
        id: &SessionId,
        command: &str,
        approve: bool,
        pressing: impl FnOnce(),
    ) -> Result {
        let (pane, occupant) = self.safe_pane(id).await?;
        let console = self.console(&pane)?;
        let text = console.text(&pane).await?;
        let is_waiting = occupant.caption.is_some_and(|title| title.activity == Activity::Waiting);
        let key = agents::screen(&occupant.agent)
            .and_then(|screen| screen.answer_key(&text, command, approve));
        let key = key
            .filter(|_| is_waiting)
            .ok_or(Refusal::Unsafe("the pane does not show that request whole"))?;
        pressing();
        console.send(&pane, Input::Key(key.to_owned())).await?;
        self.list_soon();
        Ok(())
    }

    fn console(&self, pane: &Pane) -> Result<&dyn Console> {
        let place = self.place_of(&pane.server);
        place.console().ok_or(Refusal::Unsupported(place.name()))
    }

    /// The session's pane, if its agent is in front there and would get what is typed.
    async fn safe_pane(&self, id: &SessionId) -> Result<(Pane, Occupant)> {
        let pane = self.pane_of(id).await?;
        let InputTarget { root, title } = self.console(&pane)?.check_input(&pane).await?;
        let folders = self.folders.clone();
        let search =
            tokio::task::spawn_blocking(move || occupant::find(root, &title, &folders, None));
        let found = search.await.ok().flatten().filter(|found| found.has_keyboard);
        let in_front = found.map(|found| found.occupant);
        let id = id.clone();
        let processes = self.engine.read(move |tracker| {
            Vec::from_iter(tracker.get(&id).into_iter().flat_map(|session| session.processes()))
        });
        let processes = processes.await?;
        let agent = in_front.filter(|occupant| processes.contains(&occupant.process.id));
        Ok((pane, agent.ok_or(Refusal::Unsafe("the agent is no longer in front in its pane"))?))
    }
}
