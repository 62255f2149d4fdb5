//! Teammates, which run inside their lead's process or in panes of their own. Each goes by its name.

use beacon_proto::asks;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Ask, Format, RequestKind, Task, TaskKind};
use beacon_system::text::truncated;

/// A teammate that is a process of its own.
pub struct Teammate {
    pub(super) name: String,
    /// The id of its lead's conversation.
    pub(super) lead: String,
}

impl Teammate {
    pub fn with_arguments(arguments: &[String]) -> Option<Teammate> {
        let value = |flag: &str| arguments.iter().skip_while(|word| *word != flag).nth(1);
        let name = truncated(value("--agent-name")?);
        Some(Teammate { name, lead: truncated(value("--parent-session-id")?) })
    }
}

/// A teammate in its lead's process has its name as its type, and the id `a<name>-<hex>`.
pub(super) fn is_in_process(id: &str, name: &str) -> bool {
    let named = id.strip_prefix('a').and_then(|rest| rest.rsplit_once('-'));
    named.is_some_and(|(named, _)| named == name)
}

pub(super) fn at_work(name: String) -> Kind {
    Kind::TaskStarted(Task { id: name, kind: TaskKind::Teammate.into() })
}

/// The teammate and the request in a notice such as "mate needs permission for Bash".
pub(super) fn relayed(notice: &str) -> Option<(String, Ask)> {
    let (name, need) = notice.split_once(" needs ")?;
    let tool = need.strip_prefix("permission for ");
    let ask = asks::ask(RequestKind::Permission, tool, notice, Format::Text, notice);
    Some((truncated(name), Ask { body: None, ..ask }))
}

/// Whether a prompt is a teammate's message, or the notice of its pause.
pub(super) fn is_message(prompt: &str) -> bool {
    let tagged = prompt.strip_prefix("Another Claude session sent a message:").unwrap_or(prompt);
    tagged.trim_start().starts_with("<teammate-message")
}
