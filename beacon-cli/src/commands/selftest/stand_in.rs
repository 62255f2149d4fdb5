//! The process that passes for an agent. A file in its folder tells it to take each next step.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use beacon_agents::{SELFTEST_KEY_PREFIX, stand_in};

use crate::error::Result;

/// It ends by itself if the selftest has been killed.
const LIFETIME: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(10);

pub fn key(folder: &Path) -> String {
    format!("{SELFTEST_KEY_PREFIX}{}", folder.file_name().unwrap_or_default().display())
}

pub fn log(folder: &Path) -> PathBuf {
    folder.join(key(folder) + ".jsonl")
}

/// Even steps begin a turn, and odd ones end it.
pub fn order(folder: &Path, step: u32) -> PathBuf {
    folder.join(format!("step{step}"))
}

pub fn run(folder: &Path) -> Result {
    let began = Instant::now();
    let cwd = std::env::current_dir()?;
    let mut step = 0;
    while folder.exists() && began.elapsed() < LIFETIME {
        if !order(folder, step).exists() {
            std::thread::sleep(POLL);
            continue;
        }
        let mut hook = Command::new("/bin/sh");
        hook.args(["-c", &stand_in::hook_command()])
            .env(stand_in::PID_VARIABLE, std::process::id().to_string());
        let mut hook = hook.stdin(Stdio::piped()).spawn()?;
        let payload = stand_in::payload(&key(folder), step / 2, step % 2 == 1, &cwd, &log(folder));
        hook.stdin.take().map(|mut input| input.write_all(payload.as_bytes())).transpose()?;
        hook.wait()?;
        step += 1;
    }
    Ok(())
}
