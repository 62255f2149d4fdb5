//! Runs programs as the person's own shell would: with their variables, `PATH` and umask.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::process::Stdio;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use beacon_system::{duration, files, process, text};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::time::timeout;

use super::child::{self, Group};
use super::lock;

/// The one that the daemon was started with, before it made its own files private.
pub static FIRST_UMASK: LazyLock<u32> = LazyLock::new(files::umask);

/// They would lead git to the caller's repository, and not to the one that is meant.
pub const GIT_PLACE_VARIABLES: [&str; 7] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];

/// Its standard input closes when the daemon is done with it or dies, and that ends its whole group.
const ON_A_LIFELINE: &str = r#"exec 3<&0 </dev/null 2>&1
(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 &
exec 3<&- "$@""#;
const KEPT_OUTPUT_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub struct Shell {
    pub environment: BTreeMap<String, String>,
    pub umask: u32,
}

/// What came of one of a repository's commands.
pub struct Ran {
    pub has_passed: bool,
    /// The end of it, as plain text. Private text.
    pub output: String,
}

impl Shell {
    pub fn search_path(&self) -> &str {
        self.environment.get("PATH").map_or("", String::as_str)
    }

    pub fn with(&self, variables: impl IntoIterator<Item = (String, String)>) -> Shell {
        let mut shell = self.clone();
        shell.environment.extend(variables);
        shell
    }

    /// The words that give the program after them this umask.
    pub fn umask_words(&self) -> [String; 4] {
        let script = format!(r#"umask {:03o}; exec "$@""#, self.umask & 0o777);
        ["/bin/sh".to_owned(), "-c".to_owned(), script, "sh".to_owned()]
    }

    pub fn command(&self, program: &str, folder: &Path) -> Command {
        let [shell, words @ ..] = self.umask_words();
        let mut command = Command::new(shell);
        command.args(words).arg(program).current_dir(folder).stdin(Stdio::null());
        command.env_clear().envs(&self.environment).env("PWD", folder);
        for name in GIT_PLACE_VARIABLES.iter().chain(&beacon_system::places::PANE_VARIABLES) {
            command.env_remove(name);
        }
        command
    }

    /// Runs a line of shell at a low priority. Nothing that it starts outlasts it, or the deadline.
    pub async fn run(&self, line: &str, folder: &Path, deadline: Duration) -> Ran {
        let mut command = self.command("/bin/sh", folder);
        command.args(["-c", ON_A_LIFELINE, "sh", "/usr/bin/nice", "/bin/sh", "-c", line]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut family = match Group::spawn(&mut command).await {
            Ok(group) => Family(group),
            Err(error) => {
                return Ran { has_passed: false, output: format!("It could not start: {error}") };
            }
        };
        let Group(leader) = &mut family.0;
        let (lifeline, mut pipe) = (leader.stdin.take(), leader.stdout.take());
        let kept = Mutex::new(VecDeque::new());
        let listening = async {
            let mut chunk = vec![0; 8 << 10];
            while let Some(pipe) = &mut pipe
                && let Ok(length @ 1..) = pipe.read(&mut chunk).await
            {
                let mut kept = lock(&kept);
                kept.extend(&chunk[..length]);
                let excess = kept.len().saturating_sub(KEPT_OUTPUT_BYTES);
                kept.drain(..excess);
            }
        };
        let status = child::until_exit(timeout(deadline, leader.wait()), listening).await;
        drop(lifeline);
        let mut output = plain_text(lock(&kept).make_contiguous());
        if status.is_err() {
            output += &format!("\nBeacon ended it after {}.", duration::exact(deadline));
        }
        let has_passed = matches!(status, Ok(Ok(status)) if status.success());
        Ran { has_passed, output: output.trim().to_owned() }
    }
}

/// A group, with those of its descendants that have left it.
struct Family(Group);

impl Drop for Family {
    fn drop(&mut self) {
        let mut members = Vec::from_iter(self.0.0.id());
        let mut next = 0;
        while let Some(member) = members.get(next) {
            members.extend(process::children(*member));
            next += 1;
        }
        for pid in members.into_iter().filter_map(|pid| Pid::from_raw(pid.cast_signed())) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

/// Without colours, and with only the last state of a line that was drawn again.
fn plain_text(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output);
    let output = anstream::adapter::strip_str(&output).to_string();
    let lines = output.lines().map(|line| line.trim_end().rsplit('\r').next().unwrap_or_default());
    text::printable(&Vec::from_iter(lines).join("\n"))
}
