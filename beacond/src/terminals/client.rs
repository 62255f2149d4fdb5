//! What a place's client's own process says of its terminal. A pane's variables would be stale.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use beacon_system::process;
use tokio::process::Command;
use tokio::task::AbortHandle;

use super::Attempt;
use crate::base::{child, lock};

const COMMAND_DEADLINE: Duration = Duration::from_secs(3);
/// How long macOS lets a question about Automation stand.
const CONSENT_DEADLINE: Duration = Duration::from_secs(120);
const MAX_ANCESTORS: usize = 32;
/// What reaches a desktop or a terminal's remote control.
const VARIABLES: [&str; 8] = [
    "WAYLAND_DISPLAY",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "XAUTHORITY",
    "SWAYSOCK",
    "KITTY_LISTEN_ON",
    "WEZTERM_UNIX_SOCKET",
    "XDG_RUNTIME_DIR",
];
/// Beyond one of these, ancestors and variables are no longer about the client's terminal.
const RELAYS: [&str; 5] = ["sshd", "mosh-server", "dropbear", "screen", "zellij"];

#[derive(Clone, Debug, Default)]
pub struct ClientProcess {
    pub tty: String,
    /// For a client whose terminal draws the panes itself, the one that it is on.
    pub(super) drawn_pane: Option<String>,
    /// The client, and its ancestors up to its terminal's program.
    pub(super) pids: Vec<u32>,
    /// The terminal's program, or the relay's.
    pub(super) program: PathBuf,
    variables: BTreeMap<&'static str, String>,
}

impl ClientProcess {
    pub fn of_client(pid: u32, tty: &str) -> ClientProcess {
        let mut own = process::info(pid).and_then(|info| info.tty);
        let lineage = std::iter::successors(Some(pid), |pid| {
            process::parent(*pid).filter(|parent| *parent > 1)
        });
        let mut client = ClientProcess { tty: tty.to_owned(), ..ClientProcess::default() };
        for ancestor in lineage.take(MAX_ANCESTORS) {
            client.pids.push(ancestor);
            // The first one that is not on the client's terminal provides it. macOS hides `login`.
            let Some(info) = process::info(ancestor).filter(|info| info.tty != own) else {
                continue;
            };
            let outer = process::terminal_path(&info).filter(|_| process::wraps_a_shell(ancestor));
            let Some(outer) = outer else {
                client.program = process::executable(ancestor).unwrap_or_default();
                break;
            };
            own = info.tty;
            client.tty = if tty.is_empty() { String::new() } else { outer };
        }
        if !client.is_relayed() {
            client.variables = VARIABLES
                .into_iter()
                .filter_map(|name| Some((name, process::variable(pid, name)?)))
                .collect();
        }
        client
    }

    pub(super) fn with_tty(&self, tty: String) -> ClientProcess {
        ClientProcess { tty, ..self.clone() }
    }

    pub fn drawing(self, drawn_pane: Option<String>) -> ClientProcess {
        ClientProcess { drawn_pane, ..self }
    }

    /// The desktop that the daemon itself belongs to.
    pub async fn of_daemon() -> ClientProcess {
        let own = VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let variables = own.chain(super::desktop::find(&[]).await).collect();
        ClientProcess { variables, ..ClientProcess::default() }
    }

    /// The desktop that a process was started on, or else the daemon's.
    pub async fn of_desktop(pid: Option<u32>) -> ClientProcess {
        let mut client = ClientProcess::of_daemon().await;
        let own =
            VARIABLES.into_iter().filter_map(|name| Some((name, process::variable(pid?, name)?)));
        client.variables.extend(own);
        client
    }

    /// Its `TERM`, and what its terminal calls itself, in lower case.
    pub fn kind(&self) -> String {
        let names = ["TERM", "TERM_PROGRAM", "LC_TERMINAL", "TERMINAL_EMULATOR"];
        let own = |name| process::variable(*self.pids.first()?, name);
        Vec::from_iter(names.into_iter().filter_map(own)).join(" ").to_lowercase()
    }

    /// The process that provides the client's terminal.
    pub fn provider(&self) -> Option<u32> {
        self.pids.last().copied()
    }

    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// The macOS application, and not a helper inside it.
    pub(super) fn bundle(&self) -> Option<&Path> {
        self.program
            .ancestors()
            .filter(|path| path.extension().is_some_and(|end| end == "app"))
            .last()
    }

    /// Runs a program as if from the client's desktop.
    pub(super) async fn run(&self, command: &mut Command) -> Attempt<String> {
        child::output(command.envs(&self.variables), COMMAND_DEADLINE)
            .await
            .map_err(|error| error.detail())
    }

    /// As [`ClientProcess::run`], but a slow one is left running: to end it could close macOS's question.
    pub(super) async fn ask(&self, terminal: &str, mut command: Command) -> Attempt<String> {
        /// The last one of each terminal that was left running. No other joins it.
        static OVERDUE: Mutex<BTreeMap<String, AbortHandle>> = Mutex::new(BTreeMap::new());
        let silent =
            || format!("{terminal} does not answer yet; if macOS asks, let beacond control it");
        if lock(&OVERDUE).get(terminal).is_some_and(|asking| !asking.is_finished()) {
            return Err(silent());
        }
        command.envs(&self.variables);
        let mut asking =
            tokio::spawn(async move { child::output(&mut command, CONSENT_DEADLINE).await });
        if let Ok(Ok(output)) = tokio::time::timeout(COMMAND_DEADLINE, &mut asking).await {
            return output.map_err(|error| error.detail());
        }
        lock(&OVERDUE).insert(terminal.to_owned(), asking.abort_handle());
        Err(silent())
    }

    /// Whether its terminal is a pane.
    pub fn is_in_a_place(&self) -> bool {
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        beacon_system::places::NAMES.iter().any(|place| name.starts_with(place))
    }

    pub(super) fn is_relayed(&self) -> bool {
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        self.is_in_a_place() || RELAYS.iter().any(|relay| name.starts_with(relay))
    }
}
