//! Looks around an agent's folder. What cannot be read counts as absent.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use beacon_core::Moment;
use beacon_system::files::{self, Style};

pub fn modified(path: &Path) -> Moment {
    let modified = path.metadata().and_then(|file| file.modified()).unwrap_or(UNIX_EPOCH);
    Moment::default() + modified.duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The entries of a folder, in order of name. One that cannot be read has none.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Everything that is `depth` levels below a folder.
pub fn descendants(folder: PathBuf, depth: usize) -> Vec<PathBuf> {
    (0..depth).fold(vec![folder], |paths, _| paths.iter().flat_map(|path| entries(path)).collect())
}

/// A settings file with plain line ends. It is empty if there is no such file.
pub fn read_settings(path: &Path) -> Result<String, String> {
    let text = files::read_optional(path).map_err(|error| error.to_string())?;
    Ok(Style::split(&text.unwrap_or_default()).1)
}

/// The folder and those above it, as far as the root of its repository. Outside one, only itself.
pub fn project_folders(folder: &Path) -> Vec<&Path> {
    let depth = folder.ancestors().position(|folder| folder.join(".git").exists());
    folder.ancestors().take(depth.unwrap_or(0) + 1).collect()
}
