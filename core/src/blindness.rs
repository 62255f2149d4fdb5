//! The sources that have been shown to fail for one session.

use std::collections::BTreeSet;

use crate::words;

/// Empty while no source is known to have failed.
pub type Blindness = BTreeSet<LostSource>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LostSource {
    Hooks,
    /// The log of its conversation.
    Log,
    StatusFile,
    Title,
    /// Beacon does not know what it draws, and has nothing else to go by.
    Screen,
}

words!(LostSource {
    Hooks => "hooks", Log => "log", StatusFile => "status-file", Title => "title",
    Screen => "screen",
});
