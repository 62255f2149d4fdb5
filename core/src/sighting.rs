//! What an agent's own screen shows of its state.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sighting {
    Working,
    /// A request's dialog, with its text.
    Asking(String),
    Resting {
        /// Of the conversation above its box. An answer may stream in with no other sign of work.
        digest: u64,
        /// The conversation ends in the agent's notice of an interrupt.
        is_interrupted: bool,
    },
    /// Such as a menu, housekeeping, or a screen that Beacon does not know.
    Unclear,
}

/// When a screen is to be read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScreenPace {
    /// With output or without, since what it last showed has yet to be believed.
    Now,
    /// Once it has had output, and no sooner than this after the last reading.
    AfterOutput(Duration),
}
