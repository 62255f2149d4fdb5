//! A repository's check on a turn's work, and the work of other agents that collides with it.

use crate::{SessionId, TurnId, Work, words};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    /// An answer that is not announced until its work has been checked and compared.
    pub held: Option<HeldAnswer>,
    pub last: Option<Check>,
    /// How often a failure has gone back to the agent since the person's last prompt.
    pub retries: u32,
    /// The next turn is the one that such a failure begins.
    pub is_retry_sent: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeldAnswer {
    pub turn: TurnId,
    pub is_retry: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub state: CheckState,
    /// Which run of its series it is, counted from 1.
    pub tries: u32,
    /// The git tree of the files that it ran on.
    pub tree: String,
    /// They have changed since.
    pub is_stale: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    Running,
    Passed,
    Failed,
}

words!(CheckState { Running => "running", Passed => "passed", Failed => "failed" });

/// How a session's work stands in its repository. It is read from git, and never stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Surroundings {
    pub work: Option<Work>,
    /// Another live agent works in the same repository.
    pub has_neighbours: bool,
    pub collisions: Vec<Collision>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Collision {
    pub session: SessionId,
    pub label: String,
    /// Empty if the two are at work in one checkout.
    pub files: Vec<String>,
}
