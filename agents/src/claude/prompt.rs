//! A prompt, as both a hook and the transcript give it.

use beacon_proto::v1::{Prompt, Prompter};
use beacon_system::text::truncated;

use crate::kit::events::typed_prompt;

/// It may be the report of a background task.
pub fn parse(text: &str) -> Prompt {
    if !text.trim_start().starts_with("<task-notification>") {
        return typed_prompt(text);
    }
    let id = text.split_once("<task-id>").and_then(|(_, rest)| rest.split_once("</task-id>"));
    Prompt { by: Prompter::Task.into(), text: None, task_id: id.map(|(id, _)| truncated(id)) }
}
