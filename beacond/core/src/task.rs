//! Background tasks: subagents and shells.

use crate::words;

/// Work that goes on while the agent is at its prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// Empty where a source tells only that there is one.
    pub id: String,
    pub kind: TaskKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskKind {
    Subagent,
    /// May be a dev server, which never ends.
    Shell,
}

words!(TaskKind { Subagent => "subagent", Shell => "shell" });
