//! Starts Beacon's other processes: the window and the daemon.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use beacon_system::{Paths, start};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::Result;
use crate::page::Page;

/// The window's first line of output once it is there. Any other line says why it is not.
pub const WINDOW_OPENED: &str = "opened";

const WINDOW_OPEN_DEADLINE: Duration = Duration::from_secs(30);

/// Returns once the window is there, whether it is new or was brought forward.
pub async fn open_window(paths: &Paths, page: Page) -> Result {
    let page = match page {
        Page::Inbox => "inbox",
        Page::Settings => "settings",
    };
    let mut child = command(paths, "beacon-tray")?
        .args(["--window", page])
        // It outlives a terminal that asked for it.
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| format!("cannot start the window: {error}"))?;
    let mut lines = BufReader::new(child.stdout.take().expect("it was piped")).lines();
    tokio::spawn(async move { child.wait().await });
    match tokio::time::timeout(WINDOW_OPEN_DEADLINE, lines.next_line()).await {
        Ok(Ok(Some(line))) if line == WINDOW_OPENED => Ok(()),
        Ok(Ok(Some(error))) => Err(error.into()),
        _ => Err("the window did not open; run `beacon-tray --window inbox` to see why".into()),
    }
}

/// By the command line, which knows of the service and of a daemon that was stopped on purpose.
pub async fn start_daemon(paths: &Paths) -> Result {
    let output = command(paths, "beacon")?.args(["daemon", "start"]).output().await;
    let output = output.map_err(|error| format!("cannot run `beacon daemon start`: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    let error = String::from_utf8_lossy(&output.stderr);
    Err(error.lines().next().unwrap_or_default().trim_start_matches("error: ").into())
}

fn command(paths: &Paths, name: &str) -> io::Result<Command> {
    let mut command = Command::new(installed(paths, name)?);
    command.current_dir("/").envs(start::all_path_variables()).stdin(Stdio::null());
    Ok(command)
}

/// The app holds only a copy of the tray, so the installer leaves a link to the programs. A window
/// run from there is no second instance of the app, to which macOS might send links and clicks.
fn installed(paths: &Paths, name: &str) -> io::Result<PathBuf> {
    let sibling = start::sibling(name)?;
    let linked = paths.state.join("programs").join(name);
    let in_app = sibling.parent().is_some_and(|folder| folder.ends_with("Contents/MacOS"));
    Ok(if in_app && linked.exists() { linked } else { sibling })
}
