//! Lists Beacon's MCP server in an agent's settings, and takes it out again.

use std::path::Path;

use beacon_agents::kit::mcp;
use beacon_agents::seam::McpFile;

use super::edit::{in_style, read};
use super::plan::Plan;
use crate::agent::Agent;
use crate::error::Result;
use crate::folder;

impl Plan<'_> {
    pub fn add_mcp(&mut self, agent: Agent) -> Result {
        let McpFile { path, edit } = self.mcp_file(agent, &agent.home(self.paths))?;
        let add = |text: &str| in_style(&path, text, |text| edit(text, true));
        self.note(
            "With the MCP server, an agent can start and prompt others outside its own sandbox.",
        );
        if let Some(after) = self.planned_text(&path) {
            *after = add(after)?;
            return Ok(());
        }
        let before = read(&path)?;
        let text = before.clone().unwrap_or_default();
        let is_first = !super::holds_beacon(&text);
        self.edit(path.clone(), before, add(&text)?, is_first)
    }

    pub(super) fn remove_mcp(&mut self, agent: Agent, home: &Path) -> Result {
        let McpFile { path, edit } = self.mcp_file(agent, home)?;
        let remove = |text: &str| edit(text, false);
        if let Some(after) = self.planned_text(&path).filter(|after| mcp::is_in(after)) {
            *after = in_style(&path, after, remove)?;
        }
        let has_server = read(&path).ok().flatten().is_some_and(|text| mcp::is_in(&text));
        if has_server && !self.changes(&path) {
            self.undo(path, remove)?;
        }
        Ok(())
    }

    fn mcp_file(&self, agent: Agent, home: &Path) -> Result<McpFile> {
        let user_home = self.paths.home.clone();
        folder::read(home, move |home| agent.installer().mcp_file(home, &user_home))
    }
}
