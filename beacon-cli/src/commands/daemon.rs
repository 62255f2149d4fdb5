//! `beacon daemon`

use std::fs::{File, TryLockError};
use std::time::Duration;

use beacon_proto::client::{self, ConnectError};
use beacon_proto::time;
use beacon_proto::v1::PingResponse;
use beacon_system::{Paths, duration, files, text};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::args::DaemonCommand;
use crate::context::Context;
use crate::error::{Error, Result};

/// How long the daemon gets to act on each signal.
const SIGNAL_DEADLINE: Duration = Duration::from_secs(5);

pub async fn run(context: &Context, command: DaemonCommand) -> Result {
    let paths = &context.paths;
    match command {
        DaemonCommand::Start => print_running(context, &start(paths).await?),
        DaemonCommand::Restart => {
            stop(paths).await?;
            print_running(context, &start(paths).await?);
        }
        DaemonCommand::Stop => {
            let line = if stop(paths).await? {
                "Stopped the daemon."
            } else {
                "The daemon was not running."
            };
            context.print_result(json!({"running": false}), line);
        }
        DaemonCommand::Status => match client::ping(paths).await {
            Err(ConnectError::NotRunning) => {
                context.print_result(
                    json!({"running": false}),
                    "The daemon is not running. `beacon daemon start` starts it.",
                );
                return Err(Error::silent(1));
            }
            answer => print_running(context, &answer?),
        },
        DaemonCommand::Logs { lines } => {
            let read = |path| {
                String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
            };
            let log = read(paths.log().with_added_extension("1")) + &read(paths.log());
            let all: Vec<_> = log.lines().collect();
            let last = &all[all.len().saturating_sub(lines)..];
            let text = if all.is_empty() {
                format!("Nothing has been logged to {} yet.", paths.log().display())
            } else {
                last.join("\n")
            };
            context.print_result(
                json!({"path": paths.log().to_string_lossy(), "lines": last}),
                text::printable(&text),
            );
        }
    }
    Ok(())
}

fn print_running(context: &Context, daemon: &PingResponse) {
    let up =
        daemon.start_time.map(|since| time::elapsed(since, time::now_ms())).unwrap_or_default();
    let json = json!({
        "running": true,
        "pid": daemon.pid,
        "version": daemon.version,
        "started_at": daemon.start_time.map(time::iso),
        "socket": context.paths.socket.to_string_lossy(),
    });
    context.print_result(
        json,
        format!(
            "beacond {} is running as pid {}, up {}.",
            daemon.version,
            daemon.pid,
            duration::brief(up)
        ),
    );
}

pub async fn start(paths: &Paths) -> Result<PingResponse> {
    files::remove_optional(&paths.stop_marker())
        .map_err(|error| Error::file(&paths.stop_marker(), error))?;
    match client::ping(paths).await {
        Err(ConnectError::NotRunning) => Ok(client::start_and_wait(paths).await?),
        answer => Ok(answer?),
    }
}

/// Returns whether one was running. A service leaves it stopped, as it exits cleanly.
pub async fn stop(paths: &Paths) -> Result<bool> {
    let marked = files::replace(&paths.stop_marker(), b"");
    let Some(pid) = holder(paths) else {
        return marked.map(|()| false).map_err(|error| Error::file(&paths.stop_marker(), error));
    };
    for signals in [[Signal::TERM, Signal::CONT], [Signal::KILL; 2]] {
        for signal in signals {
            let _ = kill_process(pid, signal);
        }
        let deadline = tokio::time::Instant::now() + SIGNAL_DEADLINE;
        while tokio::time::Instant::now() < deadline {
            if holder(paths) != Some(pid) {
                return Ok(true);
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
    Err(Error::new(
        format!("the daemon, pid {}, does not stop", pid.as_raw_nonzero()),
        "its disk may have stopped answering",
    ))
}

/// The pid in the lock file counts only while the lock is held.
fn holder(paths: &Paths) -> Option<Pid> {
    let lock = File::open(paths.socket_lock()).ok()?;
    if !matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)) {
        return None;
    }
    let pid: i32 = std::io::read_to_string(lock).ok()?.trim().parse().ok()?;
    if pid > 1 { Pid::from_raw(pid) } else { None }
}
