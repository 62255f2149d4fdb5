//! One server's panes and clients, as of one look.

use std::collections::BTreeMap;

use beacon_agents::seam::Advice;
use beacon_core::{Moment, PaneId, PaneNames};

use crate::terminals::ClientProcess;

#[derive(Debug, Default)]
pub struct Layout {
    /// A pane is here once for each workspace that has its window.
    pub panes: Vec<PaneRow>,
    /// Only those that a person can be looking at, the latest used first.
    pub clients: Vec<Client>,
    /// What each pane shows of Beacon. Empty if the server has not asked to show anything.
    pub indicators: Vec<Indicators>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PaneRow {
    pub id: PaneId,
    /// The pid of the process that the server started in it.
    pub root: u32,
    pub tty: String,
    /// The set of windows that a client attaches to, which tmux calls a session.
    pub workspace_id: String,
    pub window_id: String,
    pub window_index: u32,
    pub pane_index: u32,
    /// Its window has had no output since this second, counted from the epoch.
    pub output_second: i64,
    /// One pane fills its window.
    pub is_zoomed: bool,
    pub names: PaneNames,
    /// The server makes up its window's name.
    pub has_automatic_name: bool,
    /// Empty unless a program has set one.
    pub title: String,
    /// Why no program can set it, if that is so.
    pub title_lock: Option<Advice>,
}

/// A terminal that is attached to a server.
#[derive(Clone, Debug)]
pub struct Client {
    pub name: String,
    pub pid: u32,
    pub workspace_id: String,
    /// The pane that has its keyboard.
    pub pane: PaneId,
    /// Empty for a program that draws the panes itself, to which nothing may be written.
    pub tty: String,
    /// Its `TERM`, and what its terminal says that it is.
    pub terminal: String,
    /// As the server believes it. That is always so where the terminal does not report its focus.
    pub focused: bool,
    /// The server asks terminals to report it.
    pub focus_events: bool,
    /// When it was last used, on the server's own clock.
    pub activity: u64,
}

#[derive(Debug)]
pub struct Indicators {
    pub pane: PaneId,
    pub window_id: String,
    pub status: String,
    pub counts: String,
    pub pane_state: String,
    pub window_state: String,
    pub badge: String,
    pub clickable: bool,
    /// Badges are wanted, and its border has none.
    pub has_lost_badge: bool,
    /// The segment and the marks are wanted, and its status line lacks one of them.
    pub has_lost_status: bool,
}

impl Client {
    pub fn has_terminal(&self) -> bool {
        !self.tty.is_empty()
    }

    pub fn used_at(&self) -> Moment {
        Moment(self.activity as i64 * 1000)
    }

    pub fn process(&self) -> ClientProcess {
        let drawn_pane = (!self.has_terminal()).then(|| self.pane.to_string());
        ClientProcess::of_client(self.pid, &self.tty).drawing(drawn_pane)
    }
}

impl Layout {
    pub fn locked_titles(&self) -> BTreeMap<PaneId, Advice> {
        self.panes.iter().filter_map(|row| Some((row.id, row.title_lock?))).collect()
    }

    /// Whether the pane is on the client's screen.
    pub fn shows(&self, client: &Client, pane: PaneId) -> bool {
        let row = |id| self.panes.iter().find(|row| row.id == id);
        let beside = row(client.pane).zip(row(pane));
        client.pane == pane
            || beside.is_some_and(|(own, it)| own.window_id == it.window_id && !own.is_zoomed)
    }

    /// Whether the pane is in the client's workspace.
    pub fn can_see(&self, client: &Client, pane: PaneId) -> bool {
        self.panes.iter().any(|row| row.id == pane && row.workspace_id == client.workspace_id)
    }
}
