//! The installer. It works out every edit first. A file that fails does not stop the others.

mod agents;
mod app;
mod check;
mod desktop;
mod edit;
mod folders;
pub mod gnome;
mod launchd;
mod link;
mod mcp;
mod plan;
mod record;
mod service;
pub mod tmux;
mod tray;
mod xdg;

use std::path::PathBuf;

use beacon_proto::time;
use beacon_proto::v1::PingResponse;
use beacon_system::start;

pub use agents::{Choices, Snippet, snippets};
pub use check::{AgentCheck, check};
pub use desktop::Desktop;
pub use plan::Plan;
pub use service::Service;

use crate::error::{Error, Result};
use crate::folder;

/// Names the app to macOS and to Linux desktops. The tray uses the same name.
const APP_ID: &str = "dev.beacon.Beacon";

/// The variables that a program started by the system needs, to find the same files.
fn path_variables() -> Vec<(&'static str, String)> {
    // The agents' folders are in the installer's record, which can hold several.
    start::own_path_variables()
        .map(|(name, path)| (name, path.to_string_lossy().into_owned()))
        .collect()
}

/// Where one of Beacon's programs is. A link on `PATH` is preferred, since package managers keep
/// that in place when the file behind it moves.
pub fn program_path(name: &str) -> Result<PathBuf> {
    let sibling = start::sibling(name)?;
    let missing = |_| {
        Error::new(
            format!("{} is missing", sibling.display()),
            "install all of Beacon's programs into one folder",
        )
    };
    let real = sibling.canonicalize().map_err(missing)?;
    Ok(folder::programs(name).find(|path| folder::real(path) == real).unwrap_or(sibling))
}

/// Whether the daemon's program has been replaced since it started.
pub fn is_outdated(daemon: &PingResponse) -> bool {
    let built = start::sibling("beacond").and_then(|program| program.metadata()?.modified());
    let age = built.ok().and_then(|built| built.elapsed().ok());
    let uptime = daemon.start_time.map(|since| time::elapsed(since, time::now_ms()));
    daemon.version != beacon_proto::VERSION
        || age.zip(uptime).is_some_and(|(age, uptime)| age < uptime)
}

/// Whether a file of the user's has Beacon's hooks, its MCP server or its line for tmux.
fn holds_beacon(text: &str) -> bool {
    text.contains("beacon-hook") || tmux::is_in(text) || beacon_agents::kit::mcp::is_in(text)
}
