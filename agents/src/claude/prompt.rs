//! A prompt, as both a hook and the transcript give it.

use beacon_proto::v1::{Prompt, Prompter};
use beacon_system::json::Raw;
use beacon_system::text::truncated;

use crate::kit::events::typed_prompt;
use crate::kit::log::{text_of, typed_text_of};

/// It may be the report of a background task.
pub fn parse(text: &str) -> Prompt {
    // It names no task, because a teammate that writes need not have finished.
    if super::team::is_message(text) {
        return Prompt { by: Prompter::Task.into(), text: None, task_id: None };
    }
    if !text.trim_start().starts_with("<task-notification>") {
        return typed_prompt(text);
    }
    let id = text.split_once("<task-id>").and_then(|(_, rest)| rest.split_once("</task-id>"));
    Prompt { by: Prompter::Task.into(), text: None, task_id: id.map(|(id, _)| truncated(id)) }
}

/// It tells a fork where it came from, and gets no answer.
pub(crate) fn is_fork_notice(text: &str) -> bool {
    let notice = text.trim_start().strip_prefix("<task-notification>");
    notice.is_some_and(|rest| rest.trim_start().starts_with("<fork-source>"))
}

/// What the person typed of a message. Of a command, that is its name and its arguments.
pub(crate) fn typed_words(content: &Raw) -> Option<String> {
    let whole = text_of(content);
    let within = |tag: &str| {
        let (_, rest) = whole.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0)
    };
    let command = || {
        let name = within("command-name").filter(|_| whole.starts_with("<command-"))?;
        Some(format!("{name} {}", within("command-args").unwrap_or_default()))
    };
    Some(typed_text_of(content)).filter(|text| !text.is_empty()).or_else(command)
}
