//! Looks around an agent's folder. What cannot be read counts as absent.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use beacon_core::Moment;
use beacon_system::files::{self, Style};
use beacon_system::touch::touch;

/// Readers look at the disk only through this file and `tail`, so that a dead folder is passed over.
pub fn metadata(path: &Path) -> io::Result<Metadata> {
    touch(path, || path.metadata())
}

pub fn is_dir(path: &Path) -> bool {
    metadata(path).is_ok_and(|entry| entry.is_dir())
}

pub fn is_file(path: &Path) -> bool {
    metadata(path).is_ok_and(|entry| entry.is_file())
}

/// Whether it is known not to exist, which a folder that does not answer is not.
pub fn is_missing(path: &Path) -> bool {
    metadata(path).is_err_and(|error| error.kind() != io::ErrorKind::TimedOut)
}

/// `None` unless it is a plain file of at most `limit` bytes.
pub fn read_small(path: &Path, limit: u64) -> Option<Vec<u8>> {
    metadata(path).ok().filter(|file| file.is_file() && file.len() <= limit)?;
    touch(path, || std::fs::read(path)).ok()
}

pub fn modified(path: &Path) -> Moment {
    let modified = metadata(path).and_then(|file| file.modified()).unwrap_or(UNIX_EPOCH);
    Moment::default() + modified.duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The entries of a folder, in order of name.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let list = || Ok(Vec::from_iter(folder.read_dir()?.flatten().map(|entry| entry.path())));
    let mut paths = touch(folder, list).unwrap_or_default();
    paths.sort();
    paths
}

/// Everything that is `depth` levels below a folder.
pub(crate) fn descendants(folder: PathBuf, depth: usize) -> Vec<PathBuf> {
    (0..depth).fold(vec![folder], |paths, _| paths.iter().flat_map(|path| entries(path)).collect())
}

/// A settings file with plain line ends. It is empty if there is no such file.
pub(crate) fn read_settings(path: &Path) -> Result<String, String> {
    let text = files::read_optional(path).map_err(|error| error.to_string())?;
    Ok(Style::split(&text.unwrap_or_default()).1)
}

/// The folder and those above it, as far as the root of its repository. Outside one, only itself.
pub(crate) fn project_folders(folder: &Path) -> Vec<&Path> {
    let depth = folder.ancestors().position(|folder| folder.join(".git").exists());
    folder.ancestors().take(depth.unwrap_or(0) + 1).collect()
}

/// A file of JSON that may have comments. It is null if it cannot be read.
pub fn read_loose_json(path: &Path) -> serde_json::Value {
    let text = read_settings(path).unwrap_or_default();
    jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default()
}
