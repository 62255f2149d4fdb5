//! Holds a hook until the person decides its request.

use std::sync::Arc;
use std::time::Duration;

use beacon_agents::{HOOKS, find};
use beacon_core::{Fact, Input, RequestKind};
use beacon_proto::v1::Answer;
use beacon_system::duration;
use tokio::sync::oneshot;
use tokio::time::sleep;

use crate::actions::Actions;
use crate::base::lock;
use crate::engine::Received;

/// How long a hook is held for a dialog that has not shown yet.
const DIALOG_WAIT: Duration = Duration::from_secs(2);
const HOOK_POLL: Duration = Duration::from_millis(20);

impl Actions {
    /// Decides whether this event's hook is to wait, and marks its request if so.
    pub fn hold_hook(self: &Arc<Self>, event: &mut Received) -> bool {
        // The person may switch answering on for the request at hand.
        let is_harmless = find(HOOKS, event.agent.name()).is_some_and(|hooks| hooks.holds_unseen());
        let is_on = (self.config.get().answering || is_harmless) && !event.id.is_empty();
        let mut asks = event.observations.iter_mut().filter_map(|seen| match &mut seen.fact {
            Fact::MayAsk(_, ask) | Fact::SoonAsks(_, ask) => Some(ask),
            _ => None,
        });
        let ask = asks
            .find(|ask| is_on && (ask.kind != RequestKind::Question || !ask.questions.is_empty()));
        let Some(ask) = ask else { return false };
        ask.held_hook_id = Some(event.id.clone());
        // A hook that gave up on a slow reply never comes back to wait.
        let actions = self.clone();
        let hook_id = event.id.clone();
        tokio::spawn(async move {
            sleep(duration::patience(DIALOG_WAIT)).await;
            if !lock(&actions.memory.answer.held).contains_key(&hook_id) {
                let _ = actions.engine.apply(vec![Input::Released(hook_id)]).await;
            }
        });
        true
    }

    /// A request shows a moment before its hook comes back to wait.
    pub(super) async fn take_hook(&self, hook_id: &str) -> Option<oneshot::Sender<Answer>> {
        loop {
            let hook = lock(&self.memory.answer.held).remove(hook_id);
            let id = hook_id.to_owned();
            if hook.is_some() || !self.engine.read(move |it| it.awaits_hook(&id)).await.ok()? {
                return hook;
            }
            sleep(HOOK_POLL).await;
        }
    }

    /// `None` once the request has gone some other way, or answering has been switched off.
    pub async fn await_decision(self: &Arc<Self>, hook_id: &str) -> Option<Answer> {
        let (sender, decision) = oneshot::channel();
        lock(&self.memory.answer.held).insert(hook_id.to_owned(), sender);
        let _release = Release(self.clone(), hook_id.to_owned());
        // An agent may leave the hook running after a Yes in its own dialog.
        let gone = async {
            sleep(DIALOG_WAIT).await;
            let id = hook_id.to_owned();
            self.engine.until(move |tracker| (!tracker.awaits_hook(&id)).then_some(())).await
        };
        let mut config = self.config.subscribe();
        let switched_off = async {
            let _ = config.wait_for(|config| config.answering).await;
            config.wait_for(|config| !config.answering).await.map(drop)
        };
        tokio::select! {
            biased;
            decided = decision => decided.ok(),
            _ = gone => None,
            _ = switched_off => None,
        }
    }
}

/// Withdraws the buttons however the wait ends, even if the hook hangs up.
struct Release(Arc<Actions>, String);

impl Drop for Release {
    fn drop(&mut self) {
        lock(&self.0.memory.answer.held).remove(&self.1);
        let engine = self.0.engine.clone();
        let released = Input::Released(self.1.clone());
        tokio::spawn(async move { engine.apply(vec![released]).await });
    }
}
