//! `projects/*/<session id>.jsonl`: Claude Code's log of one conversation.

use beacon_core::{Agent, Call, Fact, Observation, Prompter, Source, TitleRank};
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::plugin::PLUGIN;
use super::{NAME, prompt};
use crate::kit::facts;
use crate::kit::log::{Format, Parsed, stamp, typed_text_of};
use crate::seam::ReadContext;

#[derive(Debug)]
pub struct Transcript {
    pub key: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    subtype: Text,
    timestamp: Text,
    prompt_id: Text,
    turn_prompt_id: Text,
    forked_from: Option<IgnoredAny>,
    cwd: Text,
    is_meta: Lenient<bool>,
    is_sidechain: Lenient<bool>,
    is_compact_summary: Lenient<bool>,
    is_api_error_message: Lenient<bool>,
    /// It is written down, and starts no turn.
    queue_transcript_only: Lenient<bool>,
    error: Text,
    origin: Lenient<PromptOrigin>,
    turn_origin: Text,
    message: Lenient<Message>,
    operation: Text,
    content: Text,
    ai_title: Text,
    custom_title: Text,
    pending_background_agent_count: Lenient<u32>,
    pending_workflow_count: Lenient<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PromptOrigin {
    kind: Text,
    subkind: Text,
    name: Text,
    #[serde(rename = "senderTaskId")]
    sender_task_id: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Raw,
    stop_reason: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    text: Text,
    tool_use_id: Text,
}

impl Format for Transcript {
    const TURN_MARKER: &'static str = r#""origin":{"kind":"human""#;

    fn parse(&mut self, line: &[u8], context: &ReadContext) -> Parsed {
        let line: Line = serde_json::from_slice(line)?;
        let observation = |fact| Observation {
            turn_key: line.prompt_id.truncated(),
            folder: line.cwd.get().map(|cwd| (context.folder_of)(cwd)),
            ..Observation::new(
                stamp(&line.timestamp, context),
                Source::Log,
                Agent::named(NAME),
                &self.key,
                fact,
            )
        };
        Ok(line.facts().into_iter().map(observation).collect())
    }
}

impl Line {
    fn facts(&self) -> Vec<Fact> {
        let content = self.message.0.as_ref().map(|message| &message.content);
        let blocks: Vec<Block> = content.map(Raw::read).unwrap_or_default();
        let plain: Text = content.map(Raw::read).unwrap_or_default();
        let text = plain.get().or_else(|| blocks.iter().find_map(|block| block.text.get()));
        let stop_reason =
            self.message.0.as_ref().map_or("", |message| message.stop_reason.or_empty());
        let fact = match (self.r#type.or_empty(), self.subtype.or_empty()) {
            _ if self.is_sidechain.0 == Some(true) => None,
            ("user", _) if blocks.iter().any(|block| block.tool_use_id.get().is_some()) => {
                let ids = blocks.iter().filter_map(|block| block.tool_use_id.get());
                return ids.map(|id| Fact::CallFinished(Call::with_id(id))).collect();
            }
            ("user", _) if self.queue_transcript_only.0 == Some(true) => Some(Fact::Unqueued),
            ("user", _) => {
                // An editor's open file or selection comes in a block ahead of the prompt.
                let typed = content
                    .map(typed_text_of)
                    .filter(|typed| blocks.len() > 1 && !typed.is_empty());
                self.user(typed.as_deref().or(text).unwrap_or_default())
            }
            ("assistant", _) if self.is_api_error_message.0 == Some(true) => {
                Some(Fact::Failed(facts::failure(self.error.or_empty(), text)))
            }
            ("assistant", _) if stop_reason == "end_turn" => {
                Some(Fact::Stopping { tasks: None, again: false })
            }
            ("system", "turn_duration") => Some(Fact::Stopped {
                subagents: Some(
                    (self.pending_background_agent_count.0.unwrap_or(0))
                        .saturating_add(self.pending_workflow_count.0.unwrap_or(0)),
                ),
            }),
            ("queue-operation", _) => match self.operation.or_empty() {
                _ if prompt::is_fork_notice(self.content.or_empty()) => None,
                "enqueue" => Some(Fact::Queued),
                // The prompt's own line follows, and says more.
                "dequeue" => None,
                _ => Some(Fact::Unqueued),
            },
            ("ai-title", _) => {
                self.ai_title.truncated().map(|title| Fact::Titled(TitleRank::Agent, title))
            }
            ("custom-title", _) => {
                self.custom_title.truncated().map(|title| Fact::Titled(TitleRank::Person, title))
            }
            _ => None,
        };
        // A branch starts with a copy of its source's lines, whose turns have been counted there.
        let fact = match fact {
            Some(fact) if self.forked_from.is_some() => facts::lasting(fact),
            other => other,
        };
        fact.into_iter().collect()
    }

    /// Who made a prompt whose text does not tell.
    fn stated_prompter(&self) -> Option<Prompter> {
        if self.turn_origin.or_empty() == "scheduled" {
            return Some(Prompter::Machine);
        }
        let origin = self.origin.0.as_ref()?;
        match origin.kind.or_empty() {
            // It takes up the person's work again, so its answer is theirs.
            "auto-continuation" => Some(Prompter::Person),
            "peer" if origin.sender_task_id.get().is_some() => Some(Prompter::Task(None)),
            "task-notification" => origin.subkind.get().map(|_| Prompter::Machine),
            "peer" | "channel" => Some(Prompter::Machine),
            _ => None,
        }
    }

    fn user(&self, text: &str) -> Option<Fact> {
        let origin = self.origin.0.as_ref().and_then(|origin| match origin.kind.get() {
            Some("plugin") if origin.name.or_empty() == PLUGIN => Some("human"),
            kind => kind,
        });
        let is_local =
            ["<command-", "<local-command-", "<bash-"].iter().any(|tag| text.starts_with(tag));
        let stated = self.stated_prompter();
        match facts::prompt(prompt::parse(text)) {
            _ if text.starts_with("[Request interrupted by user") => Some(Fact::Interrupted),
            _ if text.starts_with("Stop hook feedback:") && origin != Some("human") => {
                Some(Fact::Resumed)
            }
            _ if text.starts_with("<command-name>/compact<") => Some(Fact::HousekeepingFinished),
            _ if prompt::is_fork_notice(text) => None,
            // A fork starts with a copy of its source's prompts, less their own ids.
            copy if self.prompt_id.get().is_none() && self.turn_prompt_id.get().is_some() => {
                match copy {
                    Fact::Prompted { text: Some(text), .. } if origin == Some("human") => {
                        Some(Fact::Titled(TitleRank::FirstPrompt, text))
                    }
                    _ => None,
                }
            }
            _ if stated.is_some() => stated.map(|by| Fact::Prompted { by, text: None }),
            report @ Fact::Prompted { by: Prompter::Task(_), .. } => Some(report),
            _ if self.is_meta.0 == Some(true) || self.is_compact_summary.0 == Some(true) => None,
            // A command that is a prompt, such as a skill, names a person as its origin.
            _ if is_local && origin != Some("human") => None,
            prompt if origin.is_none_or(|kind| kind == "human") => Some(prompt),
            _ => Some(Fact::Prompted { by: Prompter::Machine, text: None }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_that_a_branch_copies_make_no_turn() {
        let starts_turn = |copied: &str| {
            let line = format!(
                r#"{{"type": "user", "origin": {{"kind": "human"}}, {copied} "message": {{"content": "Go"}}}}"#
            );
            let facts = serde_json::from_str::<Line>(&line).unwrap().facts();
            facts.iter().any(|fact| matches!(fact, Fact::Prompted { .. }))
        };
        assert!(starts_turn("") && !starts_turn(r#""forkedFrom": {"sessionId": "a"},"#));
    }
}
