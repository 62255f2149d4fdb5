//! Items of release 0.1.0 that Beacon itself has no use for, kept for outside programs.

use beacon_agents::Homes;
use beacon_core::{Agent, Moment, Observation, ParsedTitle};
use beacon_proto::AgentHomes;

use crate::agents::Readers;

impl Readers {
    pub fn add_homes(&mut self, homes: &AgentHomes, now: Moment) -> Vec<Observation> {
        let claude = homes.claude.iter().map(|home| ("claude", home.clone()));
        let codex = homes.codex.iter().map(|home| ("codex", home.clone()));
        self.follow_homes(&Homes::from_iter(claude.chain(codex)), now)
    }

    pub fn homes(&self) -> AgentHomes {
        let homes = self.followed_homes();
        AgentHomes {
            claude: homes.of("claude").cloned().collect(),
            codex: homes.of("codex").cloned().collect(),
        }
    }

    /// Finds the conversations that Codex's titles may name.
    pub fn look_up(&mut self, titles: &[&ParsedTitle], now: Moment) -> Vec<Observation> {
        let codex = Agent::Codex;
        self.look_up_titles(&Vec::from_iter(titles.iter().map(|title| (&codex, *title))), now)
    }
}
