//! Where each agent keeps its hooks, and what Beacon adds there.

use std::path::{Path, PathBuf};

use beacon_hook::agents::{Registration, Version, claude, codex};
use beacon_proto::{AgentHomes, Paths};

use super::{Plan, hooks, notify, program_path};
use crate::args::Agent;
use crate::error::Result;
use crate::program::show_version;

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Agent::Claude => "claude",
            Agent::Codex => "codex",
        }
    }

    /// The newest version that Beacon's tests have run against.
    pub fn tested(self) -> Version {
        match self {
            Agent::Claude => [2, 1, 358],
            Agent::Codex => [0, 177, 3],
        }
    }

    /// Why this version gets no hooks: it may not know one, and would then stop at start-up.
    pub fn too_old(self, version: Option<Version>) -> Option<String> {
        let version =
            version.filter(|version| self == Agent::Claude && *version < claude::OLDEST)?;
        let (version, oldest) = (show_version(version), show_version(claude::OLDEST));
        Some(format!(
            "version {version} is older than {oldest}, the oldest that Beacon's hooks suit"
        ))
    }

    pub fn registrations(self) -> &'static [Registration] {
        match self {
            Agent::Claude => &claude::REGISTRATIONS,
            Agent::Codex => &codex::REGISTRATIONS,
        }
    }

    pub fn hooks_file(self, home: &Path) -> PathBuf {
        home.join(if self == Agent::Claude { "settings.json" } else { "hooks.json" })
    }

    pub fn homes(self, homes: &mut AgentHomes) -> &mut Vec<PathBuf> {
        match self {
            Agent::Claude => &mut homes.claude,
            Agent::Codex => &mut homes.codex,
        }
    }

    /// The folder that the agent would use if it were started from here.
    pub fn home(self, paths: &Paths) -> PathBuf {
        self.homes(&mut AgentHomes::from_env(&paths.home)).remove(0)
    }

    /// That folder, and every one that has been installed into.
    pub fn known_homes(self, paths: &Paths) -> Vec<PathBuf> {
        std::mem::take(
            self.homes(&mut AgentHomes::from_env(&paths.home).merged(AgentHomes::installed(paths))),
        )
    }
}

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
        let (home, program) = (agent.home(self.paths), program_path("beacon-hook")?);
        let program = program.to_string_lossy();
        let command =
            format!("{} {}", shlex::try_quote(&program).unwrap_or_default(), agent.name());
        let file = agent.hooks_file(&home);
        let permissions = permissions.unwrap_or(!self.record.without_permissions.remove(&file));
        if !permissions {
            self.record.without_permissions.insert(file.clone());
            self.note("The permission hooks are left out. --with-permission-events adds them.");
        }
        let wish = |registration: &Registration| match registration
            .since
            .map(|since| version.map(|version| version >= since))
        {
            _ if registration.is_permission && !permissions => hooks::Wish::Absent,
            None | Some(Some(true)) => hooks::Wish::Present,
            Some(Some(false)) => hooks::Wish::Absent,
            Some(None) => hooks::Wish::AsItIs,
        };
        self.edit(
            file.clone(),
            |text| hooks::add(text, agent, &command, wish),
            |text| hooks::remove(text, agent),
        )?;
        if agent == Agent::Claude
            && std::fs::read_to_string(&file).is_ok_and(|text| hooks::are_disabled(&text))
        {
            self.warn(format!(
                "`disableAllHooks` is on in {}, so no hook will run",
                file.display()
            ));
        }
        let homes = agent.homes(&mut self.record.homes);
        if !homes.contains(&home) {
            homes.push(home.clone());
        }
        if agent == Agent::Codex {
            let (config, mut taken) = (home.join("config.toml"), false);
            let add = |text: &str| {
                notify::add(text, &program).map(|added| {
                    taken = added.is_none();
                    added.unwrap_or(text.to_owned())
                })
            };
            self.edit(config.clone(), add, notify::remove)?;
            if taken {
                self.warn(format!(
                    "`notify` in {} is taken, so it is left as it is. Beacon works without it",
                    config.display()
                ));
            }
            if self.changes(&file) {
                self.note("Codex runs no hook until you trust it: start codex and choose \"Trust all and continue\", or use /hooks.");
            }
        }
        if self.changes(&file) {
            self.note("Agents that are already running may need a restart to pick up the hooks.");
        }
        Ok(())
    }

    pub fn remove_hooks(&mut self, agent: Agent) -> Result {
        for home in agent.known_homes(self.paths) {
            self.record.without_permissions.remove(&agent.hooks_file(&home));
            self.undo(agent.hooks_file(&home), |text| hooks::remove(text, agent))?;
            if agent == Agent::Codex {
                self.undo(home.join("config.toml"), notify::remove)?;
            }
        }
        agent.homes(&mut self.record.homes).clear();
        Ok(())
    }
}
