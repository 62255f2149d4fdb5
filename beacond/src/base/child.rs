//! Runs other programs, always with a deadline.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_system::touch;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, Command};
use tokio::time::timeout;

use crate::base::{blocking, lock};

pub const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const MAX_COMPLAINT_BYTES: usize = 4096;
/// How long the last of a failed program's words get to arrive.
const COMPLAINT_DEADLINE: Duration = Duration::from_millis(250);
/// How long what a program leaves running can go on writing to its standard error.
const LEFTOVER_DEADLINE: Duration = Duration::from_secs(600);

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

    /// How it failed, and the last line that it wrote about that.
    pub fn in_full(&self) -> String {
        let Error::Failed(output) = self else { return self.to_string() };
        match String::from_utf8_lossy(&output.stderr).trim().lines().next_back() {
            Some(line) => format!("{self}, and said: {}", beacon_system::text::fit(line, 200)),
            None => self.to_string(),
        }
    }
}

/// A child that leads a process group. If it is dropped while it runs, the whole group is killed.
pub struct Group(pub Child);

impl Group {
    pub async fn spawn(command: &mut Command) -> io::Result<Group> {
        start(command.process_group(0).kill_on_drop(true)).await.map(Group)
    }
}

/// Starts it from another thread, since a start waits for the program's folder. The command is
/// used up.
pub async fn start(command: &mut Command) -> io::Result<Child> {
    let mut command = std::mem::replace(command, Command::new(""));
    let program = PathBuf::from(command.as_std().get_program());
    // One that is missing, or may not be run, is for the start itself to name.
    if let Err(error) = blocking::find_own_program(&program).await
        && error.kind() == io::ErrorKind::TimedOut
    {
        return Err(error);
    }
    let has_own_path = command.as_std().get_envs().any(|(name, _)| name == "PATH");
    if let Some(answering) = search_path_without_silent_folders().filter(|_| !has_own_path) {
        command.env("PATH", answering);
    }
    blocking::patiently(&program, move || command.spawn()).await
}

/// `None` if no folder on the search path is known to be silent.
fn search_path_without_silent_folders() -> Option<OsString> {
    let silent = touch::stuck();
    let is_silent = |folder: &PathBuf| {
        silent.iter().any(|(_, path)| folder.starts_with(path) || path.parent() == Some(folder))
    };
    let search_path = std::env::var_os("PATH")?;
    let (left_out, kept): (Vec<_>, Vec<_>) =
        std::env::split_paths(&search_path).partition(is_silent);
    std::env::join_paths(kept).ok().filter(|_| !left_out.is_empty())
}

impl Drop for Group {
    fn drop(&mut self) {
        // It has an id only until it is collected, and for that long no stranger can have it.
        if let Some(leader) = self.0.id().and_then(|pid| Pid::from_raw(pid as i32)) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// Runs it for its output.
pub async fn output(command: &mut Command, deadline: Duration) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&exchange(command, &[], deadline).await?.stdout).into_owned())
}

/// Runs it for what it writes to standard error.
pub async fn remarks(command: &mut Command, deadline: Duration) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&exchange(command, &[], deadline).await?.stderr).into_owned())
}

/// Runs it with `input`. Only its exit is waited for, so it may leave something running behind it.
pub async fn feed(command: &mut Command, input: &[u8], deadline: Duration) -> Result<(), Error> {
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let Group(child) = &mut Group::spawn(command).await?;
    let complaint = Arc::default();
    let listen = keep_last(child.stderr.take(), Arc::clone(&complaint));
    let listening = tokio::spawn(timeout(LEFTOVER_DEADLINE, listen));
    let finished = async {
        if let Some(mut stdin) = child.stdin.take() {
            // It is free not to read.
            let _ = stdin.write_all(input).await;
        }
        child.wait().await
    };
    let status = timeout(deadline, finished).await.map_err(|_| Error::TimedOut(deadline))??;
    if status.success() {
        return Ok(());
    }
    let _ = timeout(COMPLAINT_DEADLINE, listening).await;
    Err(Error::Failed(Output { status, stdout: Vec::new(), stderr: lock(&complaint).clone() }))
}

async fn keep_last(pipe: Option<ChildStderr>, kept: Arc<Mutex<Vec<u8>>>) {
    let Some(mut pipe) = pipe else { return };
    let mut chunk = vec![0; MAX_COMPLAINT_BYTES];
    while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
        let mut kept = lock(&kept);
        kept.extend(&chunk[..length]);
        let excess = kept.len().saturating_sub(MAX_COMPLAINT_BYTES);
        kept.drain(..excess);
    }
}

/// Runs it with `input`, for all that it writes.
pub async fn exchange(
    command: &mut Command,
    input: &[u8],
    deadline: Duration,
) -> Result<Output, Error> {
    command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let Group(child) = &mut Group::spawn(command).await?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let stdin = child.stdin.take();
    let writing = async move {
        if let Some(mut stdin) = stdin {
            let _ = stdin.write_all(input).await;
        }
    };
    let finished = async {
        tokio::join!(
            writing,
            read(child.stdout.take(), &mut stdout),
            read(child.stderr.take(), &mut stderr)
        );
        child.wait().await
    };
    let status = timeout(deadline, finished).await.map_err(|_| Error::TimedOut(deadline))??;
    checked(Output { status, stdout, stderr })
}

/// For a program that would leave damage if it were killed. It runs on if the daemon stops, and
/// at the deadline it is asked to end.
pub async fn run_through(command: &mut Command, deadline: Duration) -> Result<Output, Error> {
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = start(command).await?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let pipes = (child.stdout.take(), child.stderr.take());
    let listening =
        async { tokio::join!(read(pipes.0, &mut stdout), read(pipes.1, &mut stderr)).0 };
    let Ok(status) = until_exit(timeout(deadline, child.wait()), listening).await else {
        if let Some(leader) = child.id().and_then(|pid| Pid::from_raw(pid.cast_signed())) {
            let _ = kill_process_group(leader, Signal::TERM);
        }
        return Err(Error::TimedOut(deadline));
    };
    checked(Output { status: status?, stdout, stderr })
}

/// Listens to a program until just after its exit. What it leaves running may keep its pipes open.
pub async fn until_exit<T>(
    exit: impl Future<Output = T>,
    listening: impl Future<Output = ()>,
) -> T {
    tokio::pin!(exit, listening);
    tokio::select! {
        () = &mut listening => exit.await,
        status = &mut exit => {
            let _ = timeout(COMPLAINT_DEADLINE, listening).await;
            status
        }
    }
}

fn checked(output: Output) -> Result<Output, Error> {
    if output.status.success() { Ok(output) } else { Err(Error::Failed(output)) }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>, bytes: &mut Vec<u8>) {
    if let Some(pipe) = pipe {
        let _ = pipe.take(MAX_OUTPUT_BYTES).read_to_end(bytes).await;
    }
}
