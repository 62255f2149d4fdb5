//! Copilot CLI's hooks. Most of their payloads do not name their event, so an argument does.

use beacon_proto::asks;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Call, Certainty, Event, Format, Prompt, Prompter, RequestKind, Signal};
use beacon_system::json::{Lenient, Text};
use beacon_system::places::Environment;
use serde::Deserialize;

use super::Copilot;
use crate::kit::events::{asking, facts, has_prompt_flag, path, signal, stop, typed_prompt};
use crate::seam::{self, Hooks};

impl Hooks for Copilot {
    fn fix(&self) -> &'static str {
        "Its own sandbox shuts its hooks in, and `disableAllHooks` switches them off"
    }

    fn decode(&self, name: &str, payload: seam::Payload) -> serde_json::Result<Event> {
        let payload = Payload::deserialize(&mut serde_json::Deserializer::from_reader(payload))?;
        // A subagent's hooks have a session id of its own, and the log tells all that matters of it.
        if payload.agent_id.get().is_some() {
            return Ok(Event::default());
        }
        Ok(Event {
            session_id: payload.session_id.truncated().unwrap_or_default(),
            cwd: path(&payload.cwd),
            log_path: path(&payload.transcript_path),
            facts: facts(fact(name, &payload)),
            ..Event::default()
        })
    }

    fn stated_pid(&self, environment: Environment) -> Option<u32> {
        environment("COPILOT_LOADER_PID")?.parse().ok()
    }

    fn is_headless(&self, _environment: Environment, arguments: &[String]) -> bool {
        has_prompt_flag(arguments)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(rename = "sessionId")]
    session_id: Text,
    #[serde(rename = "agentId")]
    agent_id: Text,
    #[serde(rename = "transcriptPath")]
    transcript_path: Text,
    cwd: Text,
    prompt: Text,
    reason: Text,
    notification_type: Text,
    message: Text,
    stop_hook_active: Lenient<bool>,
}

fn fact(name: &str, payload: &Payload) -> Option<Kind> {
    Some(match name {
        "sessionStart" => signal(Signal::Opened),
        // The log has yet to say why it failed. Its process's exit follows that.
        "sessionEnd" if payload.reason.or_empty() == "error" => return None,
        "sessionEnd" => signal(Signal::Exited),
        "userPromptSubmitted" => Kind::Prompt(prompt(payload.prompt.or_empty())),
        "agentStop" => stop(payload.stop_hook_active.0.unwrap_or_default()),
        // The log tells of most dialogs in full, and this stands in for the rest.
        "notification" => {
            let kind = match payload.notification_type.or_empty() {
                "permission_prompt" => RequestKind::Permission,
                "elicitation_dialog" => RequestKind::Question,
                _ => return None,
            };
            let text = payload.message.or_empty();
            asking(
                Certainty::Imminent,
                Call::default(),
                asks::ask(kind, None, text, Format::Text, text),
            )
        }
        _ => return None,
    })
}

fn prompt(text: &str) -> Prompt {
    if text.starts_with("<system_notification>") {
        return Prompt { by: Prompter::Task.into(), text: None, task_id: None };
    }
    let in_plan_mode =
        text.strip_prefix("[[PLAN]]").and_then(|rest| rest.split_once("My request:"));
    typed_prompt(in_plan_mode.map_or(text, |(_, typed)| typed))
}
