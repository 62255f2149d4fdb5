//! Adds Beacon to the files that each agent's installer names, and takes it out again.

use std::path::{Path, PathBuf};

use beacon_agents::seam::{SettingsFile, Setup, Version};
use beacon_system::Paths;

use super::check::switches;
use super::edit::{in_style, read};
use super::plan::Plan;
use super::program_path;
use super::record::Record;
use crate::agent::Agent;
use crate::error::Result;
use crate::folder;

type File = &'static dyn SettingsFile;

/// What decides which hooks one agent gets.
#[derive(Clone, Copy)]
pub struct Choices {
    pub version: Option<Version>,
    /// With no word on this, the last choice stands.
    pub permissions: Option<bool>,
    pub rewrites_hooks: bool,
}

/// What a file would hold if it held only Beacon's part.
#[derive(serde::Serialize)]
pub struct Snippet {
    pub agent: &'static str,
    pub path: String,
    pub text: String,
}

pub fn snippets(agent: Agent, paths: &Paths, choices: Choices) -> Result<Vec<Snippet>> {
    let home = agent.home(paths);
    let was_left_out = Record::load(paths).without_permissions.contains(&agent.hooks_file(&home));
    let choices = Choices { permissions: choices.permissions.or(Some(!was_left_out)), ..choices };
    let program = program_path("beacon-hook")?;
    let snippet = |file: &File| {
        let path = home.join(file.name());
        let (text, _) = add(*file, &path, "", &program, choices)?;
        Ok(Snippet { agent: agent.name(), path: path.to_string_lossy().into_owned(), text })
    };
    agent.installer().files_to_print().iter().map(snippet).collect()
}

impl Plan<'_> {
    pub fn add_hooks(&mut self, agent: Agent, mut choices: Choices) -> Result {
        if let Some(why) = agent.too_old(choices.version) {
            self.warn(format!(
                "{} is left as it is: {why}. Update it, and install again",
                agent.name()
            ));
            return Ok(());
        }
        let home = agent.home(self.paths);
        let files = folder::read(&home, move |home| agent.installer().files_to_add_to(home))?;
        let hooks_file = agent.hooks_file(&home);
        let were_left_out = self.record.without_permissions.remove(&hooks_file);
        if !*choices.permissions.get_or_insert(!were_left_out) {
            self.record.without_permissions.insert(hooks_file);
            self.note("The permission hooks are left out. --with-permission-events adds them.");
        }
        for &file in files {
            if self.attempt(|plan| plan.add_to(file, home.join(file.name()), choices)) {
                self.record.homes.insert(agent.name(), home.clone());
            }
        }
        if files.iter().any(|file| self.changes(&home.join(file.name()))) {
            self.note("Agents that are already running may need a restart to pick up the hooks.");
        }
        for switch in switches(agent, &[home]) {
            self.warn(format!(
                "{}, so Beacon's hooks will not run: {}",
                switch.setting, switch.fix
            ));
        }
        Ok(())
    }

    fn add_to(&mut self, file: File, path: PathBuf, choices: Choices) -> Result {
        let program = program_path("beacon-hook")?;
        let before = read(&path)?;
        let text = before.clone().unwrap_or_default();
        let is_first = in_style(&path, &text, |text| file.remove(text))? == text;
        // It looks at the programs that the file names.
        let (after, warnings) =
            folder::read(&path, move |path| add(file, path, &text, &program, choices))??;
        self.edit(path.clone(), before, after, is_first)?;
        for warning in warnings {
            self.warn(warning);
        }
        if let Some(step) = file.next_step().filter(|_| self.changes(&path)) {
            self.note(step);
        }
        Ok(())
    }

    fn remove_from(&mut self, file: File, path: PathBuf) -> Result {
        if file.is_own() {
            self.record.files.remove(&path);
            return self.write_own(path, None);
        }
        self.undo(path, |text| file.remove(text))
    }

    /// A folder that fails stays on record, for the next try.
    pub fn remove_hooks(&mut self, agent: Agent) {
        self.record.homes.remove(agent.name());
        for home in agent.known_homes(self.paths) {
            self.record.without_permissions.remove(&agent.hooks_file(&home));
            for file in agent.installer().files() {
                let path = home.join(file.name());
                if !self.attempt(|plan| plan.remove_from(*file, path)) {
                    self.record.homes.insert(agent.name(), home.clone());
                }
            }
            self.attempt(|plan| plan.remove_mcp(agent, &home));
        }
    }
}

/// The text with Beacon in it, and any warnings.
fn add(
    file: File,
    path: &Path,
    text: &str,
    program: &Path,
    choices: Choices,
) -> Result<(String, Vec<String>)> {
    let Choices { version, permissions, rewrites_hooks } = choices;
    let with_permission_hooks = permissions.unwrap_or(true);
    let setup = Setup { path, program, version, with_permission_hooks, rewrites_hooks };
    let mut warnings = Vec::new();
    let text = in_style(path, text, |text| {
        let added = file.add(text, &setup)?;
        warnings = added.warnings;
        Ok(added.text)
    })?;
    Ok((text, warnings))
}
