//! What the first release made public under other names, and what it knew of its two agents.

use std::collections::BTreeMap;

use crate::{Agent, AgentTraits, Session};
pub use crate::{Binding as Seat, PaneNames as Place, ParsedTitle as Caption};

/// What a tracker goes by until it is given a table.
pub(crate) fn released_agent_traits() -> BTreeMap<Agent, AgentTraits> {
    let traits = AgentTraits::default();
    BTreeMap::from([(Agent::Claude, traits), (Agent::Codex, traits)])
}

/// Whether it only reports for itself, as any agent but those two did. It may then share its pane.
pub(crate) fn is_only_reported(session: &Session) -> bool {
    matches!(session.agent, Agent::Custom(_)) && session.process.is_none() && session.log.is_none()
}
