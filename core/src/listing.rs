//! What a server says is in its panes.

use crate::{Agent, Folder, Moment, PaneId, PaneNames, ParsedTitle, Process, Server};

/// Every pane of one server, as of `at`.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    pub server: Server,
    pub at: Moment,
    pub panes: Vec<PaneInfo>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PaneInfo {
    pub id: PaneId,
    /// The pid of the process that the server started in it.
    pub root: u32,
    pub tty: Option<u64>,
    pub names: PaneNames,
    pub occupant: Option<Occupant>,
}

/// The agent in a pane's foreground.
#[derive(Clone, Debug, PartialEq)]
pub struct Occupant {
    pub agent: Agent,
    pub process: Process,
    /// It only stands for the agent, whose own process is another.
    pub is_wrapper: bool,
    pub folder: Option<Folder>,
    pub title: Option<ParsedTitle>,
    /// Whether the screen shows a question about a plan. It is looked up only while one waits.
    pub shows_plan: Option<bool>,
}
