//! Runs other programs, always with a deadline.

use std::io;
use std::process::{Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

const MAX_OUTPUT_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it could not be started: {0}")]
    Start(#[from] io::Error),
    #[error("it did not finish within {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error("it failed with {}", .0.status)]
    Failed(Output),
}

impl Error {
    /// The program's own words, if it had any.
    pub fn detail(&self) -> String {
        match self {
            Error::Failed(output) if !output.stderr.is_empty() => {
                beacon_system::text::fit(&String::from_utf8_lossy(&output.stderr), 200)
            }
            other => other.to_string(),
        }
    }
}

/// Runs it for its output.
pub async fn output(command: &mut Command, deadline: Duration) -> Result<String, Error> {
    let output = run(command.stdout(Stdio::piped()).stderr(Stdio::piped()), b"", deadline).await?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs it with `input`. It has no pipes out, so it may leave something running behind it.
pub async fn feed(command: &mut Command, input: &[u8], deadline: Duration) -> Result<(), Error> {
    run(command.stdout(Stdio::null()).stderr(Stdio::null()), input, deadline).await.map(drop)
}

async fn run(command: &mut Command, input: &[u8], deadline: Duration) -> Result<Output, Error> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let mut child = command.stdin(stdin).process_group(0).kill_on_drop(true).spawn()?;
    let group = child.id().and_then(|pid| Pid::from_raw(pid as i32));
    let stdin = child.stdin.take();
    let stdout = child.stdout.take();
    let stderr = child.stderr.take();
    let write = async {
        if let Some(mut stdin) = stdin {
            // It is free not to read.
            let _ = stdin.write_all(input).await;
        }
    };
    let finished = async {
        let ((), stdout, stderr) = tokio::join!(write, read(stdout), read(stderr));
        io::Result::Ok(Output { status: child.wait().await?, stdout, stderr })
    };
    match tokio::time::timeout(deadline, finished).await {
        Ok(Ok(output)) if output.status.success() => Ok(output),
        Ok(output) => Err(Error::Failed(output?)),
        Err(_) => {
            let _ = group.map(|group| kill_process_group(group, Signal::KILL));
            Err(Error::TimedOut(deadline))
        }
    }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        let _ = pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).await;
    }
    bytes
}
