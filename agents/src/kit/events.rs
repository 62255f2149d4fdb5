//! Builds the parts of an event.

use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{
    Ask, Asking, Call, Certainty, Fact, Failure, Prompt, Prompter, Signal, Stop, Task, TaskEnd,
    TaskKind,
};
use beacon_system::json::Text;
use beacon_system::text;

pub fn facts(kinds: impl IntoIterator<Item = Kind>) -> Vec<Fact> {
    kinds.into_iter().map(|kind| Fact { kind: Some(kind) }).collect()
}

pub fn signal(signal: Signal) -> Kind {
    Kind::Signal(signal.into())
}

pub fn asking(certainty: Certainty, call: Call, ask: Ask) -> Kind {
    Kind::Asking(Asking { certainty: certainty.into(), call: Some(call), ask: Some(ask) })
}

pub(crate) fn subagent_started(id: &Text) -> Option<Kind> {
    Some(Kind::TaskStarted(Task { id: id.truncated()?, kind: TaskKind::Subagent.into() }))
}

pub(crate) fn subagent_ended(id: &Text, wakes: bool) -> Option<Kind> {
    Some(Kind::TaskEnded(TaskEnd { id: id.truncated()?, wakes }))
}

/// What an event asks of the person.
pub(crate) fn ask_of(event: &beacon_proto::v1::Event) -> Option<&beacon_proto::v1::Ask> {
    event.facts.iter().find_map(|fact| match &fact.kind {
        Some(Kind::Asking(asking)) => asking.ask.as_ref(),
        _ => None,
    })
}

/// A path, which is of no use cut short.
pub fn path(text: &Text) -> Option<String> {
    text.get().filter(|path| path.len() <= 4096).map(str::to_owned)
}

/// A person's prompt. Context that an agent wraps in a tag of its own makes no title.
pub(crate) fn typed_prompt(text: &str) -> Prompt {
    let text = text.trim_start();
    Prompt {
        by: Prompter::Person.into(),
        text: (!is_context(text)).then(|| text::truncated(text)),
        task_id: None,
    }
}

/// `status` is the provider's HTTP status, where the agent gives it.
pub fn failure(status: Option<u64>, message: Option<&str>) -> Failure {
    let reason = match status {
        Some(401 | 403) => "authentication_failed",
        Some(402) => "billing_error",
        Some(429) => "rate_limit",
        Some(400..=499) => "invalid_request",
        Some(500..=599) => "server_error",
        _ => "provider_error",
    };
    Failure { reason: reason.to_owned(), message: message.map(text::truncated) }
}

pub fn call(id: &str) -> Call {
    Call { id: Some(text::truncated(id)), fingerprint: None }
}

/// The agent means to stop, and does not list what it leaves running.
pub fn stop(again: bool) -> Kind {
    Kind::Stop(Stop { running: None, again })
}

/// Whether a command line has `-p` or `--prompt`.
pub(crate) fn has_prompt_flag(arguments: &[String]) -> bool {
    let mut flags = arguments.iter().filter_map(|word| word.split('=').next());
    flags.any(|flag| matches!(flag, "-p" | "--prompt"))
}

/// Whether it begins with one of an agent's own tags.
pub(crate) fn is_context(text: &str) -> bool {
    let tag = text.trim_start().strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    // HTML's tags have neither sign, and a person may well ask about one of those.
    tag.is_some_and(|tag| tag.contains(['_', '-']))
}
