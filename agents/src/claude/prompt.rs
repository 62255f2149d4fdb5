//! A prompt, as both a hook and the transcript give it.

use beacon_proto::v1::{Prompt, Prompter};
use beacon_system::text::truncated;

use crate::kit::events::typed_prompt;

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
