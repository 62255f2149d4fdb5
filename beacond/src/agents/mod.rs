//! What Beacon looks up about each agent: its files and its pane title.
//!
//! Readers do blocking I/O, know no clock of their own, and are driven by `sources`.

mod claude;
mod codex;
mod log;
pub(crate) mod past;
mod tail;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use beacon_core::{Agent, Caption, Moment, Observation, Origin, Session};
use beacon_proto::AgentHomes;
use beacon_proto::v1::Finding;

use crate::folders::Folders;

/// What a reader needs to know about a session.
#[derive(Clone, Debug, PartialEq)]
pub struct Interest {
    pub agent: Agent,
    pub key: String,
    pub log: Option<PathBuf>,
    /// The start of its latest turn. Anything in the log before that is known, or history.
    pub known_since: Option<Moment>,
    pub is_live: bool,
    pub is_in_turn: bool,
}

impl Interest {
    pub fn of(session: &Session) -> Option<Interest> {
        Some(Interest {
            agent: session.agent.clone(),
            key: session.key.clone().filter(|_| !session.is_demo())?,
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
}

/// What one pass over the files works with, and what it finds.
struct Pass<'a> {
    now: Moment,
    folders: &'a Folders,
    processes: &'a dyn Processes,
    found: Vec<Observation>,
}

trait Reader: Send {
    fn add_home(&mut self, home: &Path, pass: &mut Pass);
    fn follow(&mut self, interest: &Interest, pass: &mut Pass);
    fn changed(&mut self, path: &Path, pass: &mut Pass);
    /// Reads the logs of sessions that are in a turn.
    fn poll(&mut self, pass: &mut Pass);
    /// Looks at everything again, in case an event was missed.
    fn rescan(&mut self, pass: &mut Pass);
    fn homes(&self) -> Vec<PathBuf>;
    fn needs_polling(&self) -> bool;
    fn watched_folders(&self) -> Vec<PathBuf>;
    fn findings(&self) -> Vec<Finding>;
}

/// Every agent's reader.
pub struct Readers {
    claude: claude::Files,
    codex: codex::Files,
    folders: Folders,
    processes: Box<dyn Processes>,
}

impl Readers {
    /// Files that were last written before `started` are read only if something leads to them.
    pub fn new(folders: Folders, processes: Box<dyn Processes>, started: Moment) -> Readers {
        Readers {
            claude: claude::Files::default(),
            codex: codex::Files::new(started),
            folders,
            processes,
        }
    }

    pub fn add_homes(&mut self, homes: &AgentHomes, now: Moment) -> Vec<Observation> {
        self.each(now, |agent, reader, pass| {
            let homes = if *agent == Agent::Claude { &homes.claude } else { &homes.codex };
            homes.iter().for_each(|home| reader.add_home(home, pass));
        })
    }

    pub fn follow(&mut self, interest: &Interest, now: Moment) -> Vec<Observation> {
        self.each(now, |agent, reader, pass| {
            if *agent == interest.agent {
                reader.follow(interest, pass);
            }
        })
    }

    pub fn changed(&mut self, path: &Path, now: Moment) -> Vec<Observation> {
        self.each(now, |_, reader, pass| reader.changed(path, pass))
    }

    pub fn poll(&mut self, now: Moment) -> Vec<Observation> {
        self.each(now, |_, reader, pass| reader.poll(pass))
    }

    pub fn rescan(&mut self, now: Moment) -> Vec<Observation> {
        self.each(now, |_, reader, pass| reader.rescan(pass))
    }

    /// Finds the conversations that titles may name, so that the core can choose among them.
    pub fn look_up(&mut self, captions: &[&Caption], now: Moment) -> Vec<Observation> {
        let mut pass =
            Pass { now, folders: &self.folders, processes: &*self.processes, found: Vec::new() };
        self.codex.look_up(captions, &mut pass);
        pass.found
    }

    pub fn homes(&self) -> AgentHomes {
        AgentHomes { claude: self.claude.homes(), codex: self.codex.homes() }
    }

    pub fn needs_polling(&self) -> bool {
        self.all().iter().any(|reader| reader.needs_polling())
    }

    pub fn watched_folders(&self) -> BTreeSet<PathBuf> {
        self.all().iter().flat_map(|reader| reader.watched_folders()).collect()
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.all().iter().flat_map(|reader| reader.findings()).collect()
    }

    fn all(&self) -> [&dyn Reader; 2] {
        [&self.claude, &self.codex]
    }

    fn each(
        &mut self,
        now: Moment,
        mut act: impl FnMut(&Agent, &mut dyn Reader, &mut Pass),
    ) -> Vec<Observation> {
        let mut pass =
            Pass { now, folders: &self.folders, processes: &*self.processes, found: Vec::new() };
        act(&Agent::Claude, &mut self.claude, &mut pass);
        act(&Agent::Codex, &mut self.codex, &mut pass);
        pass.found
    }
}

/// What a pane's title says about the agent in it. Claude's says nothing under tmux.
pub fn caption(agent: &Agent, title: &str) -> Option<Caption> {
    (*agent == Agent::Codex).then(|| codex::caption(title)).flatten()
}

/// Whether a pane's screen shows the question about a proposed plan.
pub(crate) fn shows_plan(screen: &str) -> bool {
    codex::shows_plan(screen)
}

/// Whether the dialog on a Codex pane's screen asks about exactly this command.
pub(crate) fn shows_approval(screen: &str, command: &str) -> bool {
    codex::shows_approval(screen, command)
}

fn modified(path: &Path) -> Moment {
    let modified = path.metadata().and_then(|file| file.modified()).unwrap_or(UNIX_EPOCH);
    Moment::default() + modified.duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The entries of a folder, in order of name. One that cannot be read has none.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
