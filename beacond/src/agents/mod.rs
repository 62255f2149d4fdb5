//! Drives every built-in agent's reader and screen rules. What they know is in `beacon-agents`.

pub(crate) mod past;
mod readers;

use beacon_agents::SCREENS;
use beacon_agents::seam::Screen;
use beacon_core::{Agent, ParsedTitle};

pub use readers::Readers;

/// `None` for an agent that is not built in.
pub(crate) fn screen(agent: &Agent) -> Option<&'static dyn Screen> {
    beacon_agents::find(SCREENS, agent.name())
}

/// What a pane's title says about the agent in it.
pub fn parse_title(agent: &Agent, title: &str) -> Option<ParsedTitle> {
    screen(agent)?.parse_title(title, &Default::default(), "".as_ref())
}
