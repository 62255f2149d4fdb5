//! Where OpenCode keeps its databases. Each build channel has one of its own, such as `opencode-stable.db`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use beacon_system::path_from_env;
use beacon_system::places::{Environment, own_environment};

use super::{NAME, OpenCode};
use crate::kit::folder::entries;

const USUAL_DATA: &str = ".local/share";
const USUAL_DATABASE: &str = "opencode.db";

/// Its data is not kept beside its settings.
pub fn data_folders(home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let beside = home.ancestors().nth(2).filter(|_| home.ends_with(OpenCode::PROFILE.home_folder));
    let user = beside.map(Path::to_owned).or_else(std::env::home_dir);
    let folders = [user.map(|user| user.join(USUAL_DATA)), path_from_env("XDG_DATA_HOME")];
    BTreeSet::from_iter(folders.into_iter().flatten().map(|data| data.join(NAME))).into_iter()
}

pub fn databases_in(folder: &Path) -> Vec<PathBuf> {
    entries(folder).into_iter().filter(|path| is_database(path)).collect()
}

pub fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "db")
}

/// The one that an agent's variables lead to, if they name any.
pub fn moved_database(environment: Environment) -> Option<PathBuf> {
    let variable = |name| environment(name).filter(|value| !value.is_empty());
    let (name, data) = (variable("OPENCODE_DB"), variable("XDG_DATA_HOME").map(PathBuf::from));
    (name.is_some() || data.is_some()).then_some(())?;
    let data = data.or_else(|| Some(Path::new(&variable("HOME")?).join(USUAL_DATA)))?;
    Some(data.join(NAME).join(name.as_deref().unwrap_or(USUAL_DATABASE)))
}

/// The same, by this process's variables.
pub fn own_database() -> Option<PathBuf> {
    moved_database(&own_environment)
}
