//! Tells an agent once to go on when its usage limit is over, where the person has switched that on.

use std::sync::Arc;
use std::time::Duration;

use beacon_core::{Input, Remark, Session, SessionId, Tracker};

use crate::actions::{Actions, Prompt};
use crate::places::Caller;

const TEXT: &str = "This is from Beacon: your usage limit has reset. Please go on with the task.";
/// For the provider's clock, and for an agent that goes on by itself.
const GRACE: Duration = Duration::from_secs(5);

impl Actions {
    pub async fn continue_after_limits(self: Arc<Self>) {
        let mut config = self.config.subscribe();
        while config.wait_for(|config| config.continue_after_limit).await.is_ok() {
            let any = |tracker: &Tracker| tracker.live_sessions().any(is_due).then_some(());
            let Ok(()) = self.engine.until(any).await else { return };
            let Ok(first) = self.engine.read(all_due).await else { return };
            tokio::time::sleep(GRACE).await;
            let mut due = self.engine.read(all_due).await.unwrap_or_default();
            due.retain(|id| first.contains(id) && self.config.get().continue_after_limit);
            for id in due {
                // Stored first, so that no restart repeats it.
                if self
                    .engine
                    .apply(vec![Input::Remarked(id.clone(), Remark::LimitLifted)])
                    .await
                    .is_ok()
                {
                    tokio::spawn(self.clone().tell_to_go_on(id));
                }
            }
        }
    }

    async fn tell_to_go_on(self: Arc<Self>, id: SessionId) {
        let prompt =
            Prompt { text: TEXT.to_owned(), names_conversation: true, ..Prompt::default() };
        if let Err(error) = self.send(&id, prompt, &Caller::default()).await {
            tracing::warn!(session = %id, "cannot tell it to go on: {}", error.message);
            self.engine.send(vec![Input::Remarked(id, Remark::PromptsLost(1))]).await;
        }
    }
}

/// A turn that begins takes the limit away, whoever has begun it.
fn is_due(session: &Session) -> bool {
    session.details.limit.is_some_and(|limit| limit.is_over) && session.details.queued == 0
}

fn all_due(tracker: &Tracker) -> Vec<SessionId> {
    tracker.live_sessions().filter(|it| is_due(it)).map(|session| session.id.clone()).collect()
}
