//! The command line. `docs/cli.md` is generated from it.

use clap::{Args, Parser, Subcommand, ValueEnum};

const TARGET: &str =
    "A Beacon id or its prefix, an agent's session id, a pane such as %3, or a project name";

/// Tells you which coding agent in your tmux needs you, and takes you to its pane.
#[derive(Debug, Parser)]
#[command(name = "beacon", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show the inbox (the default)
    Status {
        /// Add ended sessions that have been read, and nested ones
        #[arg(long)]
        all: bool,
    },
    /// Switch tmux to a session's pane, and mark it read
    Jump {
        #[arg(help = TARGET)]
        target: String,
        #[command(flatten)]
        client: ClientArg,
    },
    /// Jump to the newest unread session
    JumpLast(ClientArg),
    /// Jump to the oldest request, else to the oldest unread outcome
    Next(ClientArg),
    /// Return to where you were before the last jump
    Back(ClientArg),
    /// Show the popup's screen in this terminal
    Tui(ClientArg),
    /// Open the inbox window, or bring it forward
    #[command(visible_alias = "open")]
    Gui {
        /// Such as beacon://inbox, beacon://settings or beacon://event/ID
        url: Option<String>,
    },
    /// Set up tmux: keys, the popup, the status line and badges
    #[command(subcommand)]
    Tmux(TmuxCommand),
    /// Approve a request. It needs `answering = true` in config.toml
    Approve {
        /// The request's id, from `beacon status --json`
        request: String,
    },
    /// Deny a request. It needs `answering = true` in config.toml
    Deny {
        /// The request's id, from `beacon status --json`
        request: String,
        /// Tell the agent why (Claude Code only)
        #[arg(long)]
        reason: Option<String>,
    },
    /// List past conversations by project, also those from before Beacon
    Sessions {
        /// How many of the newest
        #[arg(long, default_value_t = 100)]
        limit: u32,
    },
    /// Reopen a conversation in a new window, or jump to it if it is open
    Resume {
        /// An id from `beacon sessions` or its prefix, a Beacon id, or a project name
        target: String,
    },
    /// Start an agent in a new window
    Launch {
        #[arg(ignore_case = true)]
        agent: Agent,
        #[arg(default_value = ".")]
        dir: std::path::PathBuf,
        /// Passed on to the agent
        #[arg(last = true)]
        args: Vec<String>,
    },
    /// Mark a session read
    #[command(visible_alias = "acknowledge")]
    Ack {
        #[arg(help = TARGET, required_unless_present = "all", conflicts_with = "all")]
        target: Option<String>,
        /// Mark every session read
        #[arg(long)]
        all: bool,
    },
    /// Show why a session is in its state, how its pane was found, and what became of its alerts
    Explain {
        #[arg(help = TARGET)]
        target: String,
    },
    /// Show or change which alerts are sent
    Notifications {
        #[arg(default_value = "status", ignore_case = true)]
        kind: NotificationKind,
        #[arg(ignore_case = true)]
        switch: Option<Switch>,
    },
    /// Send a sample alert down the real path
    Test {
        #[arg(ignore_case = true)]
        kind: TestKind,
        /// The agent that it seems to come from
        #[arg(long, value_name = "AGENT", default_value = "claude")]
        source: String,
    },
    /// Add sample sessions, marked DEMO
    Demo,
    /// Remove the sample sessions
    ClearDemo,
    /// Add Beacon's hooks to the agents, and set up the daemon's service
    Install(InstallArgs),
    /// Remove what `install` added, and keep history
    Uninstall(UninstallArgs),
    /// Check every part, and say how to fix what is wrong
    Doctor,
    /// Control the daemon
    #[command(subcommand)]
    Daemon(DaemonCommand),
    /// Exit with 0 only if the daemon answers
    Ping,
    /// Check the panes now, and show the daemon's own findings
    Health,
    /// Show the versions of this command and of the running daemon
    Version,
}

#[derive(Debug, Args)]
pub struct ClientArg {
    /// The tmux client to switch, as in #{client_name}
    #[arg(long, value_name = "NAME")]
    pub client: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum NotificationKind {
    Status,
    Start,
    #[value(alias = "permission")]
    Attention,
    #[value(alias = "completion")]
    Ready,
    #[value(alias = "failure")]
    Failed,
    Background,
    Sound,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum TestKind {
    Start,
    Ready,
    Attention,
    Failed,
    Background,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
}

#[derive(Debug, Args)]
pub struct InstallArgs {
    /// Write the changes. Without it they are only shown
    #[arg(long)]
    pub apply: bool,
    /// Only this agent, even if it is not on PATH
    #[arg(long, ignore_case = true)]
    pub agent: Vec<Agent>,
    /// Leave out the launchd or systemd service. The daemon then starts on demand
    #[arg(long)]
    pub no_service: bool,
    /// Register the hooks that tell of permission requests (the default)
    #[arg(long, overrides_with = "without_permission_events")]
    pub with_permission_events: bool,
    /// Leave those hooks out
    #[arg(long, alias = "no-permission-events")]
    pub without_permission_events: bool,
}

#[derive(Debug, Args)]
pub struct UninstallArgs {
    /// Write the changes. Without it they are only shown
    #[arg(long)]
    pub apply: bool,
    /// Only this agent's hooks. The daemon goes on running
    #[arg(long, ignore_case = true)]
    pub agent: Vec<Agent>,
    /// Leave the service as it is
    #[arg(long)]
    pub no_service: bool,
}

#[derive(Debug, Subcommand)]
pub enum DaemonCommand {
    /// Start it, and return once it answers
    Start,
    /// Stop it. Hooks do not start it again, and keep their events until it is back
    Stop,
    /// Stop it and start it
    Restart,
    /// Say whether it is running. Exits with 1 if it is not
    Status,
    /// Print the end of its log
    Logs {
        /// How many lines
        #[arg(long, short = 'n', default_value_t = 200)]
        lines: usize,
    },
}

#[derive(Debug, Subcommand)]
pub enum TmuxCommand {
    /// Bind the keys that are free, and publish @beacon_status and the other options
    Init {
        /// Take all of that back, and the badges too
        #[arg(long)]
        undo: bool,
    },
    /// Open the popup over a client
    Popup(ClientArg),
    /// Show each agent's state in its pane's top border
    EnableBadges,
    /// Put the borders back as they were
    DisableBadges,
    /// Say whether badges are on
    BadgeStatus,
    /// What the bound keys run
    #[command(hide = true)]
    Key { key: Key, client: String },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Key {
    Popup,
    Next,
    Back,
}
