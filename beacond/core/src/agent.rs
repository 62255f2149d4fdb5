//! Which agent a session belongs to, and what the rules may know about it.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Agent {
    Claude,
    Codex,
    Custom(String),
}

impl Agent {
    pub fn named(name: &str) -> Agent {
        match name.trim().to_lowercase().as_str() {
            "claude" => Agent::Claude,
            "codex" => Agent::Codex,
            _ => Agent::Custom(name.trim().to_owned()),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Agent::Claude => "claude",
            Agent::Codex => "codex",
            Agent::Custom(name) => name,
        }
    }
}

/// How an agent behaves. The rules go by these, and never by its name.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AgentTraits {
    /// Several may report from one pane, and each says itself when it is over.
    pub shares_pane: bool,
    /// A pane has a title only while it views a conversation that the agent's service runs.
    pub has_service_viewers: bool,
}
