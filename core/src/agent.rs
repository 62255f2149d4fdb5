//! Which agent a session belongs to, and what the rules may know about it.

use crate::Source;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Agent(String);

impl Agent {
    pub fn named(name: &str) -> Agent {
        Agent(name.trim().to_owned())
    }

    pub fn name(&self) -> &str {
        &self.0
    }
}

/// How an agent behaves. The rules go by these, and never by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AgentTraits {
    /// Several may report from one pane, and each says itself when it is over.
    pub shares_pane: bool,
    /// A pane has a title only while it views a conversation that the agent's service runs.
    pub has_service_viewers: bool,
    /// A turn goes on after its process has switched to another conversation.
    pub runs_unseen: bool,
    /// A headless run that fails says only that it exits.
    pub fails_by_exiting: bool,
    /// Its title shows work for a moment after a dialog is declined.
    pub title_flickers: bool,
    /// A turn can stop at a dialog that only its screen tells of.
    pub has_silent_dialogs: bool,
    /// Started with this flag, it asks for each permission, and then grants that by itself.
    pub granting_flag: Option<&'static str>,
    /// What tells whether it is at work, if its hooks do not tell all of that.
    pub activity_source: Option<Source>,
    pub log: LogUse,
}

impl AgentTraits {
    pub const USUAL: AgentTraits = AgentTraits {
        shares_pane: false,
        has_service_viewers: false,
        runs_unseen: false,
        fails_by_exiting: false,
        title_flickers: true,
        has_silent_dialogs: false,
        granting_flag: None,
        activity_source: None,
        log: LogUse::Full,
    };
}

impl Default for AgentTraits {
    fn default() -> Self {
        AgentTraits::USUAL
    }
}

/// How much of an agent's log counts once its hooks are known to run. Titles always do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogUse {
    Full,
    /// It cannot tell a prompt from other text that the agent gives its model.
    AllButPrompts,
    /// It tells less than the hooks do, and would only contradict them.
    TitlesOnly,
}
