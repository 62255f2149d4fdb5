//! The process behind an observation, and the pane that it claims.

use crate::{Pane, PaneInfo, Process, Proof, Server, words};

/// The process behind an observation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub process: Option<Process>,
    pub hosting: Hosting,
    pub claim: Option<Claim>,
    /// It comes from a sandbox, and may speak only for this process.
    pub is_guest: bool,
}

/// How the process that runs a conversation relates to what the person sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hosting {
    /// It draws the conversation itself.
    #[default]
    Own,
    /// Another agent runs it as a tool.
    Nested,
    /// One server runs the conversations of many panes, and each ends with its viewer.
    Shared,
    /// A service runs it, and it outlives any viewer.
    Service,
}

words!(Hosting { Own => "own", Nested => "nested", Shared => "shared", Service => "service" });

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

    pub(crate) fn descends_from(&self, pid: u32) -> bool {
        matches!(self, Claim::Inherited { ancestors, .. } if ancestors.contains(&pid))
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
