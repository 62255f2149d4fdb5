//! What it takes to bring an agent back after its server or the machine has gone down.

use crate::{Moment, Pane, Start};

/// Where an agent ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RestorePoint {
    pub pane: Pane,
    pub workspace: String,
    /// `None` unless the person chose it, since any other may be made from a title.
    pub window_name: Option<String>,
    pub window_index: u32,
    pub pane_index: u32,
    /// Closing this pane would end its server.
    pub is_only_pane: bool,
}

/// The point of the agent in a pane, as a listing found it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedPoint {
    pub point: RestorePoint,
    pub start: Start,
    /// The conversation that its command line resumes.
    pub resumed_key: Option<String>,
}

/// The session ended because its server or the machine went down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CutOff {
    pub at: Moment,
    pub was_in_turn: bool,
    pub seen: bool,
    /// How many were cut off together, on the one session whose alert stands for them all.
    pub announces: Option<u32>,
}
