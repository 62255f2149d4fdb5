//! The ways to prompt and stop an agent without typing into its box.

use std::path::Path;

/// What an agent is asked to do.
#[derive(Clone, Debug)]
pub enum Order {
    Prompt(String),
    /// With the agent's id for the turn, if it has one.
    Stop(Option<String>),
}

/// An agent's own way in.
#[derive(Clone, Copy, Debug)]
pub enum Channel {
    /// Beacon's plugin in it listens to the daemon. It has this name in that agent's words.
    Plugin(&'static str),
    /// The daemon calls the server that runs its conversations, by a conversation's log and id.
    Server(fn(&Path, &str, &Order) -> Handover),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handover {
    /// It has the order, or may have.
    Given,
    /// It has done nothing, for certain.
    Refused,
}

/// What is particular to an agent when it is stopped.
#[derive(Clone, Copy, Default)]
pub struct Stopping {
    /// It interrupts a turn only at a second Esc, which must follow soon.
    pub needs_second_escape: bool,
    /// A stop through its channel leaves an open dialog on the screen.
    pub leaves_dialog: bool,
    /// Esc puts a prompt that has had no answer yet back in an empty box, from which Ctrl+C clears it.
    pub puts_prompt_back: bool,
    /// When a signal ends it, it leaves the terminal in its full-screen mode.
    pub keeps_full_screen: bool,
    /// Its screen's words for work that Esc would interrupt, though that is no turn.
    pub interrupt_hint: Option<&'static str>,
    /// Its screen's words for a command that runs on.
    pub running_notice: Option<&'static str>,
}
