//! What the installer has done, so that it can be undone exactly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use beacon_agents::Homes;
pub use beacon_agents::kit::sha256;
use beacon_system::{Paths, files};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The daemon reads these too.
    #[serde(flatten)]
    pub homes: Homes,
    pub files: BTreeMap<PathBuf, Written>,
    /// The hook files that the user wants no permission hooks in.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub without_permissions: BTreeSet<PathBuf>,
    /// The folders that did not exist before an install.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub folders: BTreeSet<PathBuf>,
    /// Of the tray that is in the macOS app. Signing changes the copy, so it cannot be compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app_sha256: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Written {
    /// Of the file as Beacon left it. While it matches, nobody else has touched the file.
    pub sha256: String,
    /// The backup from before Beacon was in it. `None` if there was no file.
    pub original: Option<PathBuf>,
}

impl Record {
    /// A record that is lost or damaged costs only the exactness of an uninstall.
    pub fn load(paths: &Paths) -> Record {
        serde_json::from_slice(&std::fs::read(paths.installed_homes()).unwrap_or_default())
            .unwrap_or_default()
    }

    pub fn save(&self, paths: &Paths) -> Result {
        let path = paths.installed_homes();
        let json = serde_json::to_vec_pretty(self).map_err(|error| Error::file(&path, error))?;
        files::replace(&path, &json).map_err(|error| Error::file(&path, error))
    }
}
