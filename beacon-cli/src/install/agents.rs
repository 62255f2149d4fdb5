//! Adds Beacon to the files that each agent's installer names, and takes it out again.

use beacon_agents::seam::{Setup, Version};

use super::plan::Plan;
use super::program_path;
use crate::agent::Agent;
use crate::error::Result;

impl Plan<'_> {
    /// With no word on `permissions`, the last choice stands.
    pub fn add_hooks(
        &mut self,
        agent: Agent,
        version: Option<Version>,
        permissions: Option<bool>,
    ) -> Result {
        if let Some(why) = agent.too_old(version) {
            self.warn(format!(
                "{} is left as it is: {why}. Update it, and install again",
                agent.name()
            ));
            return Ok(());
        }
        let home = agent.home(self.paths);
        let hooks_file = agent.hooks_file(&home);
        let were_left_out = self.record.without_permissions.remove(&hooks_file);
        let with_permission_hooks = permissions.unwrap_or(!were_left_out);
        if !with_permission_hooks {
            self.record.without_permissions.insert(hooks_file.clone());
            self.note("The permission hooks are left out. --with-permission-events adds them.");
        }
        let program = program_path("beacon-hook")?;
        let program = &program.to_string_lossy();
        for file in agent.installer().files() {
            let path = &home.join(file.name());
            let setup = Setup { path, program, version, with_permission_hooks };
            let mut warning = None;
            let add = |text: &str| {
                let added = file.add(text, &setup)?;
                warning = added.warning;
                Ok(added.text)
            };
            self.edit(path.clone(), add, |text| file.remove(text))?;
            if let Some(warning) = warning {
                self.warn(warning);
            }
            if let Some(step) = file.next_step().filter(|_| self.changes(path)) {
                self.note(step);
            }
        }
        if self.changes(&hooks_file) {
            self.note("Agents that are already running may need a restart to pick up the hooks.");
        }
        self.record.homes.insert(agent.name(), home);
        Ok(())
    }

    pub fn remove_hooks(&mut self, agent: Agent) -> Result {
        for home in agent.known_homes(self.paths) {
            self.record.without_permissions.remove(&agent.hooks_file(&home));
            for file in agent.installer().files() {
                self.undo(home.join(file.name()), |text| file.remove(text))?;
            }
        }
        self.record.homes.remove(agent.name());
        Ok(())
    }
}
