//! Asks things of `beacon-tray`, which alone knows its locks and its icon.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use beacon_system::{start, text};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::program;

const START: Duration = Duration::from_secs(15);

pub fn program() -> crate::error::Result<PathBuf> {
    super::program_path("beacon-tray")
}

pub async fn pid() -> Option<u32> {
    run(&["--pid"]).await.ok()?.trim().parse().ok()
}

/// Closes the window too.
pub async fn quit() -> Result<(), String> {
    run(&["--quit"]).await.map(drop)
}

pub async fn write(flag: &str, path: &Path) -> Result<(), String> {
    run(&[flag.as_ref(), path.as_os_str()]).await.map(drop)
}

/// Starts it to outlive this terminal, and returns once it says that it is up.
pub async fn spawn() -> Result<(), String> {
    let start = async {
        let mut tray = tokio::process::Command::new(start::sibling("beacon-tray")?);
        tray.current_dir("/").envs(start::all_path_variables()).process_group(0);
        let mut tray =
            tray.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(tray.stdout.take().expect("it was piped")).lines();
        if lines.next_line().await?.is_some() {
            return Ok(());
        }
        let complaint = tray.wait_with_output().await?.stderr;
        Err(std::io::Error::other(
            String::from_utf8_lossy(&complaint).trim_start_matches("error: "),
        ))
    };
    let started = tokio::time::timeout(START, start).await.map_err(|_| "it took too long")?;
    started.map_err(|error| text::line(&error.to_string()))
}

async fn run(arguments: &[impl AsRef<OsStr>]) -> Result<String, String> {
    program::run(&program().map_err(|error| error.message)?.to_string_lossy(), arguments).await
}
