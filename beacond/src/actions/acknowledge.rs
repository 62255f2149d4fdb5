//! Marking sessions as read, on any host.

use beacon_core::{Input, SessionId};
use beacon_proto::v1::acknowledge_request::Which;
use beacon_proto::v1::{AcknowledgeRequest, Target};
use futures_util::future::join_all;

use crate::actions::Actions;
use crate::base::api_error::Result;
use crate::places::Caller;

impl Actions {
    /// Gives those that had been unread. With `if_in_view`, none is unless the caller can be seen.
    pub async fn acknowledge(
        &self,
        target: Option<Target>,
        caller: &Caller,
        if_in_view: bool,
    ) -> Result<Vec<SessionId>> {
        if if_in_view && !self.focus.is_in_view(caller).await {
            return Ok(Vec::new());
        }
        let is_named = target.is_some();
        let mut sessions = if is_named {
            vec![self.resolve(target, caller).await?]
        } else {
            self.list(false).await?
        };
        if caller.is_restricted {
            let own = self.calling_agent(caller).await.map(|agent| agent.first_id().0.clone());
            // The answers of all but its own workers are the person's.
            sessions.retain(|session| own.is_some() && session.parent == own);
        }
        // One that is named may be unread on a host that cannot be reached, which must be said.
        let unread = sessions
            .into_iter()
            .filter(|it| it.unread || is_named && it.unreachable_time.is_some());
        let ids = Vec::from_iter(unread.map(|session| SessionId(session.id)));
        self.acknowledge_each(&ids).await?;
        Ok(ids)
    }

    /// One host that fails does not keep the others unread.
    pub async fn acknowledge_each(&self, ids: &[SessionId]) -> Result {
        self.engine.apply(ids.iter().cloned().map(Input::Acknowledged).collect()).await?;
        join_all(ids.iter().map(|id| self.acknowledge_on_host(id))).await.into_iter().collect()
    }

    async fn acknowledge_on_host(&self, id: &SessionId) -> Result {
        let which = Some(Which::Target(Target { name: id.0.clone() }));
        self.remotes.forward(&AcknowledgeRequest { which, ..Default::default() }).await?;
        self.remotes.mirrors.until_read(&id.0).await;
        Ok(())
    }
}
