//! `beacon daemon`

use std::fs::{File, TryLockError};
use std::time::Duration;

use beacon_proto::client::{self, ConnectError};
use beacon_proto::time;
use beacon_proto::v1::PingResponse;
use beacon_system::{Paths, duration, files, lock_holder, text};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::args::DaemonCommand;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::install::Service;
use crate::output;

/// How long the daemon gets to act on each signal.
const SIGNAL_DEADLINE: Duration = Duration::from_secs(5);
/// How long a daemon that has just taken its lock gets to say who it is.
const PROOF_DEADLINE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(10);

pub async fn run(context: &Context, command: DaemonCommand) -> Result {
    let paths = &context.paths;
    match command {
        DaemonCommand::Start => print_running(context, &start(paths).await?),
        DaemonCommand::Restart => {
            stop(paths).await?;
            let service = Service::of_this_system(paths);
            if service.must_be_reloaded().await
                && let Err(error) = service.enable().await
            {
                output::warn(&format!(
                    "the service did not start, so the daemon starts on demand: {error}"
                ));
            }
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
    let holder = holder(paths).await?;
    let marked = files::replace(&paths.stop_marker(), b"");
    let Some(pid) = holder else {
        return marked.map(|()| false).map_err(|error| Error::file(&paths.stop_marker(), error));
    };
    let number = pid.as_raw_nonzero().get() as u32;
    for signals in [[Signal::TERM, Signal::CONT], [Signal::KILL; 2]] {
        for signal in signals.into_iter().filter(|_| lock_holder::is(number, &paths.socket_lock()))
        {
            let _ = kill_process(pid, signal);
        }
        let deadline = tokio::time::Instant::now() + SIGNAL_DEADLINE;
        while tokio::time::Instant::now() < deadline {
            if !is_locked(paths) || written_pid(paths).is_some_and(|other| other != number) {
                return Ok(true);
            }
            tokio::time::sleep(POLL).await;
        }
    }
    Err(Error::new(
        format!("the daemon, pid {number}, does not stop"),
        "its disk may have stopped answering",
    ))
}

/// The daemon that holds the lock, once that is proved. `None` if the lock is free.
async fn holder(paths: &Paths) -> Result<Option<Pid>> {
    let proved = |pid: Option<u32>| {
        let pid = pid.filter(|pid| lock_holder::is(*pid, &paths.socket_lock()))?;
        Pid::from_raw(i32::try_from(pid).ok()?)
    };
    let deadline = tokio::time::Instant::now() + PROOF_DEADLINE;
    while tokio::time::Instant::now() < deadline {
        if !is_locked(paths) {
            return Ok(None);
        }
        if let Some(pid) = proved(written_pid(paths)) {
            return Ok(Some(pid));
        }
        // A full disk may have refused the pid.
        if let Some(pid) = proved(client::ping(paths).await.ok().map(|daemon| daemon.pid)) {
            return Ok(Some(pid));
        }
        tokio::time::sleep(POLL).await;
    }
    Err(Error::new(
        "the daemon runs outside this container, or on another machine that shares this home, so it was not stopped",
        "stop it there, or set BEACON_HOME here to have a daemon of your own",
    ))
}

fn is_locked(paths: &Paths) -> bool {
    File::open(paths.socket_lock())
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn written_pid(paths: &Paths) -> Option<u32> {
    std::fs::read_to_string(paths.socket_lock()).ok()?.trim().parse().ok()
}
