//! What a tmux client's own process says of its terminal. A pane's variables would be stale.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_system::{process, text};
use tokio::process::Command;

use super::{Attempt, Terminal, apple_terminal, ghostty, iterm, kitty, sway, wezterm};
use crate::child;

const DEADLINE: Duration = Duration::from_secs(3);
/// How long macOS lets a question about Automation stand.
const CONSENT: Duration = Duration::from_secs(120);
const MAX_ANCESTORS: usize = 32;
/// What reaches a desktop or a terminal's remote control.
const VARIABLES: [&str; 6] = [
    "DISPLAY",
    "XAUTHORITY",
    "SWAYSOCK",
    "KITTY_LISTEN_ON",
    "WEZTERM_UNIX_SOCKET",
    "XDG_RUNTIME_DIR",
];
/// Beyond one of these, ancestors and variables are no longer about the client's terminal.
const RELAYS: [&str; 6] = ["sshd", "mosh-server", "dropbear", "tmux", "screen", "zellij"];

#[derive(Debug, Default)]
pub struct Host {
    pub tty: String,
    /// The client, and its ancestors up to its terminal's program.
    pub(super) pids: Vec<u32>,
    /// The terminal's program, or the relay's.
    pub(super) program: PathBuf,
    variables: BTreeMap<&'static str, String>,
}

impl Host {
    pub fn of_client(pid: u32, tty: &str) -> Host {
        let own = process::info(pid).and_then(|info| info.tty);
        let lineage = std::iter::successors(Some(pid), |pid| {
            process::parent(*pid).filter(|parent| *parent > 1)
        });
        let mut host = Host { tty: tty.to_owned(), ..Host::default() };
        for ancestor in lineage.take(MAX_ANCESTORS) {
            host.pids.push(ancestor);
            // The first one that is not on the client's terminal provides it. macOS hides `login`.
            if process::info(ancestor).is_some_and(|info| info.tty != own) {
                host.program = process::executable(ancestor).unwrap_or_default();
                break;
            }
        }
        if !host.is_relayed() {
            host.variables = VARIABLES
                .into_iter()
                .filter_map(|name| Some((name, process::variable(pid, name)?)))
                .collect();
        }
        host
    }

    /// The desktop that the daemon itself was started from.
    pub fn of_daemon() -> Host {
        let variables =
            VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?)));
        Host { variables: variables.collect(), ..Host::default() }
    }

    /// The process that provides the client's terminal.
    pub fn provider(&self) -> Option<u32> {
        self.pids.last().copied()
    }

    pub fn name(&self) -> String {
        let file = self.bundle().and_then(Path::file_stem).or(self.program.file_name());
        let file = file
            .map_or("an unknown terminal".to_owned(), |file| text::line(&file.to_string_lossy()));
        self.tabs().map_or(file, |tabs| tabs.name().to_owned())
    }

    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// The macOS application, and not a helper inside it.
    fn bundle(&self) -> Option<&Path> {
        self.program
            .ancestors()
            .filter(|path| path.extension().is_some_and(|end| end == "app"))
            .last()
    }

    /// The command that brings the macOS application forward.
    pub(super) fn opener(&self) -> Option<Command> {
        let mut open = Command::new("open");
        match self.bundle() {
            Some(bundle) => open.arg("-a").arg(bundle),
            // Its tabs run under a server that lies outside the application.
            None if self.is_iterm_server() => open.args(["-b", iterm::ID]),
            None => return None,
        };
        Some(open)
    }

    fn is_iterm_server(&self) -> bool {
        self.program
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("iTermServer"))
    }

    /// The terminal, if it can be asked for its tabs.
    pub(super) fn tabs(&self) -> Option<&'static dyn Terminal> {
        Some(match (self.program.file_name()?.to_str()?, self.bundle().is_some()) {
            ("ghostty", true) => &ghostty::Ghostty,
            ("Terminal", true) => &apple_terminal::AppleTerminal,
            (name, _) if name == "iTerm2" || self.is_iterm_server() => &iterm::Iterm,
            ("kitty", _) => &kitty::Kitty,
            ("wezterm-gui", _) => &wezterm::Wezterm,
            _ => return None,
        })
    }

    pub(super) fn windows(&self) -> Option<&'static dyn Terminal> {
        if self.variable("SWAYSOCK").is_some() {
            return Some(&sway::Sway);
        }
        #[cfg(target_os = "linux")]
        if self.variable("DISPLAY").is_some() {
            return Some(&super::x11::X11);
        }
        None
    }

    pub(super) fn why_out_of_reach(&self) -> String {
        match self.is_relayed() {
            true => format!("its terminal is on the other side of {}", self.name()),
            false => format!("{} is on neither X11 nor sway", self.name()),
        }
    }

    /// Runs a program as if from the client's desktop.
    pub(super) async fn run(&self, command: &mut Command) -> Attempt<String> {
        child::output(command.envs(&self.variables), DEADLINE).await.map_err(|error| error.detail())
    }

    /// As [`Host::run`], but a slow one is left running: to end it could close macOS's question.
    pub(super) async fn ask(&self, mut command: Command) -> Attempt<String> {
        command.envs(&self.variables);
        let asking = tokio::spawn(async move { child::output(&mut command, CONSENT).await });
        match tokio::time::timeout(DEADLINE, asking).await {
            Ok(Ok(output)) => output.map_err(|error| error.detail()),
            _ => Err(format!(
                "{} does not answer yet; if macOS asks, let beacond control it",
                self.name()
            )),
        }
    }

    fn is_relayed(&self) -> bool {
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        RELAYS.iter().any(|relay| name.starts_with(relay))
    }
}
