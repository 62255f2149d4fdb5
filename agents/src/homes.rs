//! The agents' configuration folders. A user may have one for each account.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use beacon_system::Paths;
use serde::{Deserialize, Deserializer, Serialize};

use crate::PROFILES;
use crate::kit::folder::read_small;

const MAX_RECORD_BYTES: u64 = 16 << 20;

/// Folders, by the name of their agent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Homes(BTreeMap<String, BTreeSet<PathBuf>>);

impl Homes {
    /// The folders that agents use when no variable moves them.
    pub fn usual(user_home: &Path) -> Homes {
        PROFILES.iter().map(|profile| (profile.name, profile.usual_home(user_home))).collect()
    }

    /// The folders that agents started from this environment would use.
    pub fn from_env(user_home: &Path) -> Homes {
        PROFILES.iter().map(|profile| (profile.name, profile.home(user_home))).collect()
    }

    /// The folders that the installer has wired up.
    pub fn installed(paths: &Paths) -> Homes {
        let bytes = read_small(&paths.installed_homes(), MAX_RECORD_BYTES).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn of(&self, agent: &str) -> impl Iterator<Item = &PathBuf> + use<'_> {
        self.0.get(agent).into_iter().flatten()
    }

    /// Each folder, with the name of its agent.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &PathBuf)> {
        self.0
            .iter()
            .flat_map(|(agent, homes)| homes.iter().map(move |home| (agent.as_str(), home)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, agent: &str, home: PathBuf) {
        self.0.entry(agent.to_owned()).or_default().insert(home);
    }

    pub fn remove(&mut self, agent: &str) {
        self.0.remove(agent);
    }

    pub fn merged(&self, other: &Homes) -> Homes {
        self.iter().chain(other.iter()).map(|(agent, home)| (agent, home.clone())).collect()
    }
}

impl<'a> FromIterator<(&'a str, PathBuf)> for Homes {
    fn from_iter<I: IntoIterator<Item = (&'a str, PathBuf)>>(pairs: I) -> Homes {
        let mut homes = Homes::default();
        for (agent, home) in pairs {
            homes.insert(agent, home);
        }
        homes
    }
}

/// The installer's record has other keys beside the agents' names.
impl<'de> Deserialize<'de> for Homes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Homes, D::Error> {
        let mut record = BTreeMap::<String, serde_json::Value>::deserialize(deserializer)?;
        let mut homes = Homes::default();
        for profile in PROFILES {
            let listed = record.remove(profile.name).unwrap_or_default();
            for home in Vec::<PathBuf>::deserialize(listed).unwrap_or_default() {
                homes.insert(profile.name, home);
            }
        }
        Ok(homes)
    }
}
