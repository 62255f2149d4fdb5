//! What the daemon reads in an agent's folder. Readers do blocking I/O and read no clock.

use std::path::{Path, PathBuf};

use beacon_core::{
    Activity, Agent, Folder, Moment, Observation, Origin, ParsedTitle, Process, Session,
};
use beacon_proto::v1::Finding;
use beacon_system::process;

use super::profile::BuiltIn;

/// How many folders of one agent are followed. Any hook can name another.
pub const MAX_HOMES: usize = 64;

pub trait Files: BuiltIn {
    /// Files that were last written before `started` are read only if something leads to them.
    fn reader(&self, started: Moment) -> Box<dyn Reader>;

    /// The log of every conversation in this folder. As little as possible is read.
    fn past_logs(&self, home: &Path) -> Vec<PastLog>;

    /// The conversations that are kept with this one, which a flag or a variable may have moved.
    fn logs_beside(&self, _log: &Path) -> Vec<PastLog> {
        Vec::new()
    }

    /// What the two ends of a log tell, which is enough to list its conversation by.
    fn skim(&self, log: &PastLog, context: &ReadContext) -> Vec<Observation>;

    /// The names of conversations by their ids, if the agent keeps them outside its logs.
    fn past_names(&self, _home: &Path) -> Vec<(String, String)> {
        Vec::new()
    }
}

pub struct PastLog {
    /// The agent's id for the conversation. It goes on a command line, so it must be nothing but an id.
    pub key: String,
    pub path: PathBuf,
    /// `None` if the file's own time tells.
    pub updated_at: Option<Moment>,
}

/// An agent in a pane from which no hook has been heard, so that only its files can tell of it.
#[derive(Clone, Debug)]
pub struct Stray {
    pub agent: Agent,
    pub process: Process,
    pub cwd: String,
    /// The conversation that it is believed to hold.
    pub key: Option<String>,
    pub title: String,
    /// What that title shows, if it shows any.
    pub activity: Option<Activity>,
    pub is_headless: bool,
}

/// Follows the files of one agent's live conversations.
pub trait Reader: Send {
    fn add_home(&mut self, home: &Path, context: &mut ReadContext);
    /// Called whenever one of this agent's sessions changes.
    fn follow(&mut self, session: &FollowedSession, context: &mut ReadContext);
    /// Called for every change in any watched folder, also another agent's.
    fn changed(&mut self, path: &Path, context: &mut ReadContext);
    /// Reads the logs of sessions that are in a turn.
    fn poll(&mut self, context: &mut ReadContext);
    /// Looks at everything again, in case an event was missed.
    fn rescan(&mut self, context: &mut ReadContext);
    /// Finds the conversations that its panes' titles may name, so that the core can choose.
    fn look_up(&mut self, _titles: &[&ParsedTitle], _context: &mut ReadContext) {}
    /// Finds the conversations of this agent's strays, which are all given after each listing.
    fn adopt(&mut self, _strays: &[&Stray], _context: &mut ReadContext) {}
    /// Whether a conversation has stirred that no session holds. Asking resets it.
    fn wants_listing(&mut self) -> bool {
        false
    }
    fn homes(&self) -> Vec<PathBuf>;
    fn needs_polling(&self) -> bool;
    fn watched_folders(&self) -> Vec<PathBuf>;
    /// What is missing or unreadable, for `doctor`.
    fn findings(&self) -> Vec<Finding>;
}

/// What one reading of the files works with, and what it finds.
pub struct ReadContext<'a> {
    pub now: Moment,
    /// Gives a working folder its project.
    pub folder_of: &'a dyn Fn(&str) -> Folder,
    pub processes: &'a dyn Processes,
    pub found: Vec<Observation>,
    /// Takes what has been found so far, in the middle of a long read. Without it, all is kept.
    pub hand_over: Option<&'a dyn Fn(Vec<Observation>)>,
}

/// What a reader needs to know about a session.
#[derive(Clone, Debug, PartialEq)]
pub struct FollowedSession {
    pub agent: Agent,
    pub key: String,
    pub log: Option<PathBuf>,
    /// The start of its latest turn. Anything in the log before that is known, or history.
    pub known_since: Option<Moment>,
    pub is_live: bool,
    pub is_in_turn: bool,
}

impl FollowedSession {
    pub fn of(session: &Session) -> Option<FollowedSession> {
        let is_a_tools = session.is_live() && session.is_only_reported();
        Some(FollowedSession {
            agent: session.agent.clone(),
            key: session.key.clone().filter(|_| !session.is_demo() && !is_a_tools)?,
            log: session.log.clone(),
            known_since: session.turn.as_ref().map(|turn| turn.started_at),
            is_live: session.is_live(),
            is_in_turn: session.open_turn().is_some() || !session.tasks.is_empty(),
        })
    }
}

/// The running processes, which a replay stands in for.
pub trait Processes: Send {
    /// The origin of the agent with this pid, if that is who has the pid.
    fn origin(&self, agent: &Agent, pid: u32) -> Option<Origin>;

    /// The agents that may have written this pid in this configuration folder. In a sandbox, an
    /// agent knows itself by a pid that another may have too.
    fn writers(&self, agent: &Agent, pid: u32, _home: &Path) -> Vec<Origin> {
        Vec::from_iter(self.origin(agent, pid))
    }

    /// Whether the process that had this pid at that time still runs.
    fn has_run_since(&self, pid: u32, at: Moment) -> bool {
        process::info(pid).is_some_and(|info| process::launched_ms(info.stamp) <= at.0)
    }
}
