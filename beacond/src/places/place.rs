//! What each kind of place must provide. Choosing, checking and scheduling are shared.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use beacon_core::{Pane, PaneId, RestorePoint, Server};
use beacon_privacy::Screened;
use beacon_proto::v1::send_input_request::Input;
use beacon_proto::v1::{CapturePaneResponse, Finding, Session};

use super::layout::{Client, Indicators, Layout};
use super::refusal::{Obstacle, Refusal};

pub type Environment = HashMap<String, String>;
pub type Result<T = ()> = std::result::Result<T, Refusal>;

/// A kind of program that holds panes.
#[tonic::async_trait]
pub trait Place: Send + Sync {
    fn name(&self) -> &'static str;

    /// Whether a server is of this kind.
    fn serves(&self, server: &Server) -> bool;

    /// The sockets on which its servers usually listen.
    async fn sockets(&self) -> Vec<PathBuf>;

    /// The user's own server of this kind that listens on a socket.
    async fn server_at(&self, socket: &Path) -> Option<Server>;

    async fn layout(&self, server: &Server) -> Result<Layout>;

    /// The panes' titles alone, at a fraction of a layout's cost.
    async fn titles(&self, server: &Server) -> Result<BTreeMap<PaneId, String>>;

    /// Makes a client show a pane, in this workspace if the pane is there. The caller checks it.
    async fn switch(
        &self,
        pane: &Pane,
        layout: &Layout,
        client: &Client,
        workspace_id: &str,
    ) -> Result;

    /// Ends a client, and leaves its workspace running.
    async fn detach(&self, server: &Server, client: &Client) -> Result;

    /// The command that attaches a new terminal to a pane.
    fn attach_command(&self, pane: &Pane) -> Vec<String>;

    /// Shows a client a line of text for a few seconds.
    async fn show_message(&self, server: &Server, client: &Client, line: &str) -> Result;

    /// Words an obstacle, with what the person can do about it.
    fn refusal(&self, obstacle: Obstacle) -> Refusal;

    /// What `doctor` says when this many servers are running.
    fn finding(&self, servers: usize) -> Finding;

    /// What to try with a server that runs and does not answer.
    fn repair_advice(&self, server: &Server) -> String;

    fn console(&self) -> Option<&dyn Console> {
        None
    }

    fn windows(&self) -> Option<&dyn Windows> {
        None
    }

    fn status_line(&self) -> Option<&dyn StatusLine> {
        None
    }
}

/// Reads a pane's screen, and types into it.
#[tonic::async_trait]
pub trait Console: Sync {
    /// With colours and some scrollback, for a person.
    async fn capture(&self, pane: &Pane) -> Result<CapturePaneResponse>;

    /// The visible text, with wrapped lines joined.
    async fn text(&self, pane: &Pane) -> Result<String>;

    /// The visible rows, with their colours.
    async fn capture_screen(&self, pane: &Pane) -> Result<String>;

    /// In one look: when each of a server's panes last had output, and the visible text of these.
    async fn screens(
        &self,
        server: &Server,
        panes: &[PaneId],
    ) -> Result<BTreeMap<PaneId, PaneScreen>>;

    /// Refuses unless what is typed now would reach this pane's program, and no other.
    async fn check_input(&self, pane: &Pane) -> Result<InputTarget>;

    async fn send(&self, pane: &Pane, input: Input) -> Result;

    /// Brings back the ordinary screen and keys, for a program that will not do so as it ends.
    async fn leave_full_screen(&self, pane: &Pane) -> Result;

    /// Marks the text as a paste even if the program has not asked for that. An agent that has only
    /// just drawn its box may not have, and would then take each line's end as a key.
    async fn paste_marked(&self, pane: &Pane, text: &str) -> Result;
}

pub struct PaneScreen {
    /// It has had no output since this second, counted from the epoch.
    pub output_second: i64,
    pub title: String,
    /// `None` unless it was asked for.
    pub text: Option<String>,
}

pub struct InputTarget {
    /// The pid of the process that the server started in the pane.
    pub root: u32,
    pub title: String,
}

#[tonic::async_trait]
pub trait Windows: Sync {
    /// Opens it in the background, and gives its pane.
    async fn open(&self, server: &Server, window: NewWindow<'_>) -> Result<PaneId>;

    /// Starts a program where one ran before its server went down, and gives its pane.
    async fn reopen(&self, server: &Server, reopening: Reopening<'_>) -> Result<PaneId>;

    /// Starts another program in a held pane, in the place of the one that has ended.
    async fn start_in(&self, pane: &Pane, program: Program<'_>) -> Result;

    async fn close(&self, pane: &Pane) -> Result;

    /// The variables that a new pane would get, in this workspace if there is one.
    async fn environment(&self, server: &Server, workspace: Option<&str>) -> Result<Environment>;

    /// If a held pane's program has ended: whether that was a success, and what it left on the screen.
    async fn last_words(&self, pane: &Pane) -> Result<Option<(bool, String)>>;

    /// Lets a held pane close with its program, now or later.
    async fn release(&self, pane: &Pane) -> Result;
}

pub struct Reopening<'a> {
    pub point: &'a RestorePoint,
    pub spot: Spot,
    pub program: Program<'a>,
}

#[derive(Clone, Copy)]
pub enum Spot {
    NewWorkspace,
    /// At the point's index, if that is free.
    NewWindow,
    Beside(PaneId),
    /// In place of an idle shell.
    In(PaneId),
}

#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub folder: Option<&'a str>,
    /// A program and at least one argument. No shell reads them.
    pub command: &'a [String],
    /// No value of these may show in a list of processes.
    pub environment: &'a [(String, String)],
}

pub struct NewWindow<'a> {
    /// `None` leaves the choice to the server.
    pub workspace_id: Option<&'a str>,
    pub name: &'a str,
    pub program: Program<'a>,
    /// The pane stays after its program has ended, until it is released.
    pub is_held: bool,
}

/// Shows the inbox's counts and states around the panes.
#[tonic::async_trait]
pub trait StatusLine: Sync {
    /// Brings what the server shows, which is `current`, in line with the inbox.
    async fn publish(&self, server: &Server, current: &[Indicators], inbox: &InboxStatus);

    /// Takes it off every server, because the daemon is stopping.
    async fn withdraw(&self);
}

pub struct InboxStatus {
    pub sessions: Vec<Screened<Session>>,
    /// The id of the session that each of the server's panes shows.
    pub shown: BTreeMap<PaneId, String>,
    pub warnings: usize,
}
