//! Editors, whose terminals cannot be told apart. The window of the project stands in for one.

use std::path::{Path, PathBuf};

use beacon_agents::kit::folder::read_loose_json;
use beacon_system::process;

use super::{ClientProcess, Surface};
use crate::base::blocking;

/// What they call their terminals.
const KINDS: [&str; 3] = ["vscode", "zed", "jetbrains-jediterm"];

pub fn holds(client: &ClientProcess) -> bool {
    !client.is_relayed() && client.kind().split(' ').any(|word| KINDS.contains(&word))
}

/// The one window whose title names the client's folder, or the nearest folder above it.
pub fn window_of(client: &ClientProcess, windows: &[Surface]) -> Option<Surface> {
    let cwd = process::cwd(*client.pids.first()?)?;
    let named =
        |name: &str| Vec::from_iter(windows.iter().filter(|window| names(&window.title, name)));
    let mut by_folder = cwd.iter().rev().filter_map(|name| name.to_str()).map(named);
    match by_folder.find(|windows| !windows.is_empty())?[..] {
        [only] => Some(only.clone()),
        _ => None,
    }
}

/// Titles are such as `main.rs - shop [SSH: dev] - Visual Studio Code`.
fn names(title: &str, folder: &str) -> bool {
    let title = title.replace(" — ", " - ").replace(" – ", " - ");
    title
        .split(" - ")
        .any(|part| part == folder || part.split_once(" [").is_some_and(|(name, _)| name == folder))
}

/// The folder of the client's window, in VS Code or one of its forks on macOS. Given any other,
/// the editor would open a new window.
pub async fn open_folder(client: &ClientProcess) -> Option<PathBuf> {
    let name = client
        .bundle()
        .filter(|_| holds(client))?
        .file_stem()?
        .to_str()?
        .replace("Visual Studio ", "");
    let support = std::env::home_dir()?.join("Library/Application Support");
    let file = support.join(name).join("User/globalStorage/storage.json");
    let state = blocking::look(&file, |file| Ok(read_loose_json(file))).await.ok()?;
    let cwd = process::cwd(*client.pids.first()?)?;
    let folder = |it: &serde_json::Value| {
        reqwest::Url::parse(it["folderUri"].as_str()?).ok()?.to_file_path().ok()
    };
    let open = state["backupWorkspaces"]["folders"].as_array()?.iter().filter_map(folder);
    open.filter(|folder| cwd.starts_with(folder))
        .max_by_key(|folder| Path::components(folder).count())
}
