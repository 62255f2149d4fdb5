//! Who makes a call, and from where.

use beacon_proto::v1;

use crate::actions::Actions;
use crate::places::Caller;

impl Actions {
    /// The agent that makes a call, if one does: by its own word, or as the one that is above the
    /// caller or in its pane.
    pub async fn calling_agent(&self, caller: &Caller) -> Option<beacon_core::Session> {
        let (key, ancestors) = (caller.agent_key.clone(), caller.ancestors.clone());
        let socket = caller.socket.as_deref().map(|socket| self.places.known_socket(socket));
        // A key press names its client, and a popup has the pane beneath it.
        let pane = caller.pane.filter(|_| caller.client.is_none());
        let find = move |tracker: &beacon_core::Tracker| {
            let is_caller = |session: &&beacon_core::Session| match &key {
                Some(key) => session.key.as_ref() == Some(key),
                None if session.processes().any(|it| ancestors.contains(&it.pid)) => true,
                None => session.pane().is_some_and(|own| {
                    Some(own.id) == pane && Some(&own.server.socket) == socket.as_ref()
                }),
            };
            let agents = tracker
                .live_sessions()
                .filter(|it| beacon_agents::profile(it.agent.name()).is_some());
            agents.filter(|it| it.processes().next().is_some()).find(is_caller).cloned()
        };
        self.engine.read(find).await.ok()?
    }

    pub async fn is_agent(&self, caller: &Caller) -> bool {
        caller.is_agent || self.calling_agent(caller).await.is_some()
    }

    /// Of this machine's caller, another host needs to know only what it is.
    pub async fn far_caller(&self, caller: &Caller) -> Option<v1::Caller> {
        let agent = self.is_agent(caller).await;
        Some(v1::Caller { agent, restricted: caller.is_restricted, ..v1::Caller::default() })
    }

    /// A caller outside any server means the usual one or, if that is not running, another.
    pub async fn on_some_server(&self, mut caller: Caller) -> Caller {
        if caller.socket.is_none() && self.places.server_of(&caller).await.is_err() {
            caller.socket =
                self.places.known_servers().into_iter().next().map(|server| server.socket);
        }
        caller
    }
}
