//! Where a session can be seen: servers and their panes.

use std::fmt;
use std::path::PathBuf;

use crate::ProcessId;

/// One lifetime of a server of panes. The next one on the same socket hands out the same pane ids.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Server {
    pub socket: PathBuf,
    pub process: ProcessId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PaneId(pub u32);

impl PaneId {
    pub fn parse(text: &str) -> Option<PaneId> {
        text.strip_prefix('%')?.parse().ok().map(PaneId)
    }
}

impl fmt::Display for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pane {
    pub server: Server,
    pub id: PaneId,
}

/// What a pane's server calls the window that holds it, and that window's session.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PaneNames {
    pub session: String,
    pub window: String,
}
