//! Each agent's payloads as neutral events, and the hooks to register for them.

pub mod claude;
pub mod codex;
mod tool;

use beacon_proto::payload::Text;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Ask, Asking, Call, Certainty, Fact, Signal, Task, TaskEnd, TaskKind};

/// An agent's version, such as `[2, 1, 358]`.
pub type Version = [u32; 3];

/// One hook to register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registration {
    pub event: &'static str,
    /// The first version known to accept it. `None` if every supported one does.
    pub since: Option<Version>,
    /// It tells of a request, and can be left out.
    pub is_permission: bool,
    /// In seconds. `None` leaves the agent's default.
    pub timeout: Option<u32>,
}

impl Registration {
    const fn new(event: &'static str, timeout: u32) -> Self {
        Registration { event, since: None, is_permission: false, timeout: Some(timeout) }
    }

    const fn since(self, version: Version) -> Self {
        Registration { since: Some(version), ..self }
    }

    const fn permission(self) -> Self {
        Registration { is_permission: true, ..self }
    }
}

fn facts(kinds: impl IntoIterator<Item = Kind>) -> Vec<Fact> {
    kinds.into_iter().map(|kind| Fact { kind: Some(kind) }).collect()
}

fn signal(signal: Signal) -> Kind {
    Kind::Signal(signal.into())
}

fn asking(certainty: Certainty, call: Call, ask: Ask) -> Kind {
    Kind::Asking(Asking { certainty: certainty.into(), call: Some(call), ask: Some(ask) })
}

fn subagent_started(id: &Text) -> Option<Kind> {
    Some(Kind::TaskStarted(Task { id: id.short()?, kind: TaskKind::Subagent.into() }))
}

fn subagent_ended(id: &Text, wakes: bool) -> Option<Kind> {
    Some(Kind::TaskEnded(TaskEnd { id: id.short()?, wakes }))
}

/// A path, which is of no use cut short.
fn path(text: &Text) -> Option<String> {
    text.get().filter(|path| path.len() <= 4096).map(str::to_owned)
}
