//! Background tasks: subagents, shells and the like.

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
    /// A teammate that is at work. One that pauses is no task, though the agent still lists it.
    Teammate,
    /// Prompts the agent with each event that it sees, until it ends.
    Watch,
    /// Runs elsewhere, so the agent may show rest meanwhile.
    Job,
}

words!(TaskKind {
    Subagent => "subagent", Shell => "shell", Teammate => "teammate", Watch => "watch", Job => "job",
});
