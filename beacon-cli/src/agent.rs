//! A built-in agent, as a command line names it.

use std::path::PathBuf;
use std::sync::LazyLock;

use beacon_agents::seam::{Installer, Profile, Version};
use beacon_agents::{Homes, INSTALLERS, PROFILES};
use beacon_system::Paths;
use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::folder;
use crate::program::show_version;

/// Its position in the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Agent(usize);

impl ValueEnum for Agent {
    fn value_variants<'a>() -> &'a [Agent] {
        static ALL: LazyLock<Vec<Agent>> = LazyLock::new(|| Agent::all().collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

impl Agent {
    pub fn all() -> impl Iterator<Item = Agent> {
        (0..PROFILES.len()).map(Agent)
    }

    pub fn profile(self) -> &'static Profile {
        PROFILES[self.0]
    }

    pub fn installer(self) -> &'static dyn Installer {
        INSTALLERS[self.0]
    }

    pub fn name(self) -> &'static str {
        self.profile().name
    }

    pub fn is_on_path(self) -> bool {
        folder::programs(self.name()).next().is_some()
    }

    /// The folder that the agent would use if it were started from here.
    pub fn home(self, paths: &Paths) -> PathBuf {
        self.profile().home(&paths.home)
    }

    /// That folder, and every one that has been installed into.
    pub fn known_homes(self, paths: &Paths) -> Vec<PathBuf> {
        let known = Homes::from_env(&paths.home).merged(&Homes::installed(paths));
        known.of(self.name()).cloned().collect()
    }

    pub fn hooks_file(self, home: &std::path::Path) -> PathBuf {
        home.join(self.installer().files()[0].name())
    }

    /// Why this version gets no hooks: it may not know one, and would then stop at start-up.
    pub fn too_old(self, version: Option<Version>) -> Option<String> {
        let oldest = self.installer().oldest_version()?;
        let version = show_version(version.filter(|version| *version < oldest)?);
        let oldest = show_version(oldest);
        Some(format!(
            "version {version} is older than {oldest}, the oldest that Beacon's hooks suit"
        ))
    }
}
