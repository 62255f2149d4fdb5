//! Where a fact comes from.

use crate::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Hook,
    /// A completion callback. It also fires for threads that are no conversation.
    Notify,
    /// The agent's own statement of what it is doing.
    StatusFile,
    Log,
    /// The agent's list of conversation names.
    Index,
    /// The pane's title: a display, which lags and flickers.
    Title,
    /// What the pane shows, which counts only where the others are silent.
    Screen,
    Process,
    /// The program that holds the panes, through its listings.
    Place,
    Timer,
    Person,
}

words!(Source {
    Hook => "hook", Notify => "notify", StatusFile => "status file", Log => "log",
    Index => "index", Title => "title", Screen => "screen", Process => "process",
    Place => "tmux", Timer => "timer", Person => "you",
});
