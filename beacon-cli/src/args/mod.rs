//! The command line. `docs/cli.md` is generated from it.

mod complete;
mod fleet;
mod help;
mod scripting;
mod settings;
mod time;
mod worktrees;

use std::path::PathBuf;
use std::time::Duration;

use beacon_system::duration;
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};

pub use fleet::{AnswerArgs, LaunchArgs, SendArgs, StopArgs};
pub use scripting::{ReportArgs, Reported, RunArgs, SessionFilter, WaitArgs};
pub use settings::{ConfigCommand, PhoneCommand, WebCommand};
pub use time::{By, ClockifyCommand, ConversationArgs, ExportFormat, MarkLoggedArgs, TimeArgs};
pub use worktrees::{CheckArgs, DiffArgs, FinishArgs, TrustArgs};

const TARGET: &str = "A Beacon id or its prefix, an agent's session id, a pane such as %3, a label, a branch or a project name. Add @HOST for a remote one";

const MUTED: &str = "A project, or one session as for `beacon jump`. Without it, everything";

use crate::agent::Agent;

/// Tells you which coding agent needs you, and takes you to its pane.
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
        #[command(flatten)]
        filter: SessionFilter,
    },
    /// Go to a session's pane or terminal, and mark it read
    Jump {
        #[arg(add = complete::targets(), help = TARGET)]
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
    /// Read and reply from the inbox, as the popup does
    Tui(ClientArg),
    /// Show or hide a list of the agents beside every tmux window
    Sidebar {
        /// Without it, the sidebar is toggled
        #[arg(ignore_case = true)]
        state: Option<Switch>,
    },
    /// Read, reply and answer from a phone, on a page that only paired devices can use
    #[command(subcommand)]
    Web(WebCommand),
    /// Open the inbox window, or bring it forward
    #[command(visible_alias = "open")]
    Gui {
        /// Such as beacon://inbox, beacon://settings or beacon://event/ID
        url: Option<String>,
    },
    /// Set up tmux: keys, the popup, the status line and badges
    #[command(subcommand)]
    Tmux(TmuxCommand),
    /// Print a session's last answer, whole
    Read {
        #[arg(add = complete::targets(), help = TARGET)]
        target: String,
    },
    /// Give an agent a prompt, and return once it has taken it
    #[command(
        after_help = "Exit status: 10 if a dialog is open, and nothing was typed. With --wait, as for `beacon wait`."
    )]
    Send(SendArgs),
    /// Interrupt agents, drop their held prompts, and return once they are at rest
    Stop(StopArgs),
    /// Answer a question, or give feedback on a plan. First run `beacon config set answering true`
    Answer(AnswerArgs),
    /// Approve a request or a plan. First run `beacon config set answering true`
    Approve {
        /// The request's id, from `beacon status --json`, or a session that has one request
        request: String,
    },
    /// Deny a request or a plan. First run `beacon config set answering true`
    Deny {
        /// The request's id, from `beacon status --json`, or a session that has one request
        request: String,
        /// Tell the agent why, if it takes a reason
        #[arg(long)]
        reason: Option<String>,
    },
    /// List or search past conversations, also those from before Beacon
    #[command(name = "conversations", visible_alias = "sessions")]
    Sessions(ConversationArgs),
    /// Reopen the agents that were cut off when tmux or the machine went down
    Restore {
        /// Only say what would be opened
        #[arg(long)]
        dry_run: bool,
    },
    /// Reopen a conversation in a new window, or jump to it if it is open
    Resume {
        /// A conversation's id or its start, a Beacon id, a project, or words that only one conversation holds
        #[arg(required = true)]
        target: Vec<String>,
    },
    /// Start an agent in a new window
    Launch(LaunchArgs),
    /// List every worktree, with how its branch stands
    Worktrees,
    /// Show a worktree's work, with what is uncommitted or new
    Diff(DiffArgs),
    /// Run the repository's check in a worktree. It exits with 0 only if that passes
    Check(CheckArgs),
    /// Land or drop a worktree's work, and remove it with its agent and branch
    Finish(FinishArgs),
    /// Show the commands in a repository's .beacon.toml, and approve them
    Trust(TrustArgs),
    /// Give a session a name, or take its name away
    Name {
        #[arg(add = complete::targets(), help = TARGET)]
        target: String,
        name: Option<String>,
    },
    /// Mark a session unread
    Unread {
        #[arg(add = complete::targets(), help = TARGET)]
        target: String,
    },
    /// Put a session aside. It alerts when it returns, if it still needs you
    Snooze {
        #[arg(add = complete::targets(), help = TARGET)]
        target: String,
        /// Such as 30m or 2h, or `off`
        #[arg(value_parser = fleet::snooze_length)]
        duration: fleet::SnoozeLength,
    },
    /// Serve MCP on the standard streams, so that an agent can start, prompt and read others
    Mcp,
    /// Mark a session read
    #[command(visible_alias = "acknowledge", group = ArgGroup::new("which").required(true))]
    Ack {
        #[arg(add = complete::targets(), help = TARGET, group = "which")]
        target: Option<String>,
        /// Mark every session read
        #[arg(long, group = "which")]
        all: bool,
    },
    /// Show why a session is in its state, how its pane was found, and what became of its alerts
    Explain {
        #[arg(add = complete::targets(), help = TARGET)]
        target: String,
    },
    /// Show or change which alerts are sent
    Notifications {
        #[arg(default_value = "status", ignore_case = true)]
        kind: NotificationKind,
        #[arg(ignore_case = true)]
        switch: Option<Switch>,
    },
    /// Silence the alerts of a session, a project or everything. The inbox goes on recording
    Mute {
        #[arg(add = complete::targets(), help = MUTED)]
        target: Option<String>,
        /// For how long, such as 30m. Without it, until `beacon unmute`
        #[arg(long = "for", value_name = "DURATION", value_parser = duration::parse)]
        length: Option<Duration>,
        /// List the mutes, and change none
        #[arg(long, conflicts_with_all = ["target", "length"])]
        list: bool,
    },
    /// Let alerts through again
    Unmute {
        #[arg(add = complete::targets(), help = MUTED)]
        target: Option<String>,
    },
    /// Send alerts to your phone while you are away
    #[command(subcommand)]
    Phone(PhoneCommand),
    /// Say that you are leaving, so that alerts go to the phone now. Your next input ends it
    Away {
        #[arg(default_value = "on", ignore_case = true)]
        switch: Switch,
    },
    /// Show or change the settings
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Say whether you count as looking at a session's pane, and why
    FocusStatus {
        #[arg(add = complete::targets(), help = TARGET)]
        target: Option<String>,
    },
    /// Wait until a turn has its outcome or needs you
    #[command(
        after_help = "Exit status: 0 ready, or the --until state; 10 needs attention; 11 failed, or with --checked its check failed or cannot run; 12 interrupted;\n13 the agent has gone; 124 timed out. Of several, the first that is not 0."
    )]
    Wait(WaitArgs),
    /// Print the inbox, and then a line for each change
    Watch(SessionFilter),
    /// Tell Beacon the state of any other tool
    Report(ReportArgs),
    /// Run a command as a turn, and pass its terminal, signals and exit status through
    Run(RunArgs),
    /// Print the daemon's gRPC address
    Socket,
    /// Write a record for each finished turn
    Export {
        /// The default goes by the file's name, and is otherwise json
        #[arg(long, ignore_case = true)]
        format: Option<ExportFormat>,
        /// It is replaced only once the export is whole. `-` is standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        filter: TimeArgs,
    },
    /// Mark turns' time as logged
    #[command(visible_alias = "log")]
    MarkLogged(MarkLoggedArgs),
    /// Add up turns, working time, waiting time, tokens and cost
    Stats {
        #[arg(long, ignore_case = true, default_value = "project")]
        by: By,
        #[command(flatten)]
        filter: TimeArgs,
    },
    /// Send time to Clockify
    #[command(subcommand)]
    Clockify(ClockifyCommand),
    /// Show other machines' sessions here, over SSH
    #[command(subcommand)]
    Remote(RemoteCommand),
    /// What another host runs here: joins the standard streams to the daemon's socket
    #[command(hide = true)]
    Bridge,
    /// What another host runs here: attaches this terminal to a session's pane
    #[command(hide = true)]
    Attach { target: String },
    /// Writes the man pages into a folder, for a release
    #[command(hide = true)]
    Manual { folder: PathBuf },
    /// Send a sample alert by every route: banner, terminal, commands and phone
    Test {
        #[arg(ignore_case = true)]
        #[arg(default_value = "ready")]
        kind: TestKind,
        /// The agent that it seems to come from
        #[arg(long, value_name = "AGENT", default_value = beacon_agents::sample().name)]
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
    /// Try each path through the installed daemon and app, and print a report to paste
    Selftest {
        /// Leave out the steps that need you, or macOS's consent
        #[arg(long)]
        unattended: bool,
    },
    /// What `selftest` runs in place of an agent
    #[command(hide = true)]
    StandIn { folder: PathBuf },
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
    SkipWatched,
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
    /// Leave those hooks out, in later installs too
    #[arg(long, alias = "no-permission-events")]
    pub without_permission_events: bool,
    /// Print the hooks, to paste into settings that Beacon may not write. It changes nothing
    #[arg(long, conflicts_with_all = ["apply", "rewrite_hooks"])]
    pub print: bool,
    /// Replace hook lines that name a fixed path with ones that work on any machine
    #[arg(long)]
    pub rewrite_hooks: bool,
    /// Add one line to your tmux.conf, for the popup, the status line and marks on tabs
    #[arg(long, conflicts_with = "print")]
    pub tmux: bool,
    /// Add Beacon's MCP server too. It lets an agent start others outside its own sandbox
    #[arg(long, conflicts_with = "print")]
    pub mcp: bool,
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
        /// Also put the inbox's counts in the status line, and a mark on each tab that needs you
        #[arg(long, conflicts_with = "undo")]
        status: bool,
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
    /// What the sidebar's hooks run
    #[command(hide = true)]
    Sidebar { job: SidebarJob },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum SidebarJob {
    Keep,
    KeepRestored,
    BeforeRestore,
    AfterRestore,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Key {
    Popup,
    Next,
    Back,
    Sidebar,
}

#[derive(Debug, Subcommand)]
pub enum RemoteCommand {
    /// Link to a host, and return once the link is live
    Add {
        /// Anything that your ssh accepts
        host: String,
        /// Where `beacon` is there, if it is in no usual place
        #[arg(long, value_name = "PATH")]
        program: Option<String>,
    },
    /// Show each host and its link
    List,
    /// Forget a host. Its own history stays with it
    Remove { host: String },
}
