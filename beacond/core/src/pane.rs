//! Where a session can be seen: processes, tmux servers and their panes.

use std::fmt;
use std::path::PathBuf;

use crate::{Activity, Agent, Folder, Moment, words};

/// A pid is reused, so it names a process only together with its start stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessId {
    pub pid: u32,
    pub stamp: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process {
    pub id: ProcessId,
    pub launched_at: Moment,
}

/// One lifetime of a tmux server. The next one on the same socket hands out the same pane ids.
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

/// The names of the tmux session and window that hold a pane.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub session: String,
    pub window: String,
}

/// What a process says about its pane. It counts only once a listing agrees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The pane was named outright.
    Stated(Pane),
    Inherited {
        server: Server,
        ancestors: Vec<u32>,
        tty: Option<u64>,
    },
}

impl Claim {
    pub fn server(&self) -> &Server {
        match self {
            Claim::Stated(pane) => &pane.server,
            Claim::Inherited { server, .. } => server,
        }
    }

    pub(crate) fn proof(&self, pane: &PaneInfo) -> Option<Proof> {
        match self {
            Claim::Stated(stated) => (stated.id == pane.id).then_some(Proof::Stated),
            Claim::Inherited { ancestors, .. } if ancestors.contains(&pane.root) => {
                Some(Proof::Ancestry)
            }
            Claim::Inherited { tty, .. } => {
                (tty.is_some() && *tty == pane.tty).then_some(Proof::Terminal)
            }
        }
    }
}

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
    /// The pid of the process that tmux started in it.
    pub root: u32,
    pub tty: Option<u64>,
    pub place: Place,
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
    pub caption: Option<Caption>,
    /// Whether the screen shows a question about a plan. It is looked up only while one waits.
    pub shows_plan: Option<bool>,
}

/// What an agent's pane title says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caption {
    pub activity: Activity,
    pub key_prefix: Option<String>,
    pub name: Option<String>,
}

impl Caption {
    /// Whether the title shows this name, whole or cut short with dots.
    pub fn names(&self, name: &str) -> bool {
        let Some(shown) = &self.name else { return false };
        let (shown, name) = (crate::session::one_line(shown), crate::session::one_line(name));
        shown == name
            || shown.strip_suffix("...").is_some_and(|cut| !cut.is_empty() && name.starts_with(cut))
    }

    pub(crate) fn is_bare(&self) -> bool {
        self.key_prefix.is_none() && self.name.is_none()
    }
}

/// A session's pane, or why it has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seat {
    In { pane: Pane, proof: Proof, place: Place },
    None(NoPane),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Stated,
    Ancestry,
    Terminal,
    Foreground,
    TitleKey,
    TitleName,
    /// The one new turn in a folder began as the one unnamed pane there began to spin.
    /// The title confirms or corrects it within about a second.
    TitleTiming,
}

words!(Proof {
    Stated => "stated", Ancestry => "ancestry", Terminal => "terminal",
    Foreground => "foreground", TitleKey => "title-id", TitleName => "title-name",
    TitleTiming => "title-timing",
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoPane {
    OutsideTmux,
    /// Its server has not been listed since it named a pane.
    Unchecked,
    /// Neither its ancestors nor its terminal agree with the pane that it named.
    Disproved,
    /// A shared server runs it, and no title names it.
    Unproved,
    Ambiguous,
    Gone,
    Superseded,
    Nested,
    Demo,
}

words!(NoPane {
    OutsideTmux => "outside-tmux", Unchecked => "unchecked", Disproved => "disproved",
    Unproved => "unproved", Ambiguous => "ambiguous", Gone => "gone",
    Superseded => "superseded", Nested => "nested", Demo => "demo",
});
