//! Codex's hooks, and its `notify` callback.

use std::path::Path;

use beacon_proto::asks;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Ask, Certainty, Channel, Event, Signal, Stop};
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;

use super::{Codex, NOTIFY_WORD, prompt};
use crate::kit::events::{asking, facts, path, signal, subagent_ended, subagent_started};
use crate::kit::tool_call::ToolCall;
use crate::seam::{self, Callback, Hooks};

impl Hooks for Codex {
    fn fix(&self) -> &'static str {
        "Type `/hooks` there, and trust them"
    }

    fn decode(&self, _name: &str, payload: seam::Payload) -> serde_json::Result<Event> {
        Payload::deserialize(&mut serde_json::Deserializer::from_reader(payload)).map(event)
    }

    fn is_headless(&self, _: beacon_system::places::Environment, arguments: &[String]) -> bool {
        arguments.iter().skip(1).any(|word| matches!(word.as_str(), "exec" | "e" | "review"))
    }

    fn callback(&self) -> Option<Callback> {
        Some(Callback {
            word: NOTIFY_WORD,
            decode: |json| serde_json::from_str(json).map(notification),
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    hook_event_name: Text,
    session_id: Text,
    turn_id: Text,
    agent_id: Text,
    transcript_path: Text,
    cwd: Text,
    source: Text,
    trigger: Text,
    prompt: Text,
    tool_name: Text,
    tool_input: Raw,
    tool_use_id: Text,
    stop_hook_active: Lenient<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Notification {
    r#type: Text,
    thread_id: Text,
    turn_id: Text,
    cwd: Text,
}

pub fn event(payload: Payload) -> Event {
    // Codex tidies its memories in a thread that has no log, no pane and no end.
    let folder = Path::new(payload.cwd.or_empty()).file_name().unwrap_or_default();
    let internal =
        payload.transcript_path.get().is_none() && folder.to_string_lossy().starts_with("memories");
    Event {
        session_id: payload.session_id.truncated().unwrap_or_default(),
        turn_id: payload.turn_id.truncated(),
        subagent_id: payload.agent_id.truncated(),
        cwd: path(&payload.cwd),
        log_path: path(&payload.transcript_path),
        tool_use: (payload.hook_event_name.or_empty() == "PreToolUse")
            .then(|| ToolCall::new(&payload.tool_name, &payload.tool_input, &payload.cwd).in_use()),
        facts: facts(fact(&payload).filter(|_| !internal)),
        ..Event::default()
    }
}

pub fn notification(payload: Notification) -> Event {
    let complete = payload.r#type.or_empty() == "agent-turn-complete";
    Event {
        channel: Channel::Notify.into(),
        session_id: payload.thread_id.truncated().unwrap_or_default(),
        turn_id: payload.turn_id.truncated(),
        cwd: path(&payload.cwd),
        facts: facts(complete.then(|| signal(Signal::Stopped))),
        ..Event::default()
    }
}

fn fact(payload: &Payload) -> Option<Kind> {
    let tool_call = || ToolCall::new(&payload.tool_name, &payload.tool_input, &payload.cwd);
    let call = || tool_call().identity(&payload.tool_use_id);
    let ask = || ask(&tool_call());
    let tool = payload.tool_name.or_empty();
    let manual = payload.trigger.or_empty() == "manual";
    Some(match payload.hook_event_name.or_empty() {
        "SessionStart" if payload.source.or_empty() != "compact" => signal(Signal::Opened),
        "SessionEnd" => signal(Signal::Exited),
        "UserPromptSubmit" => Kind::Prompt(prompt::parse(payload.prompt.or_empty())),
        "PreToolUse" if tool.starts_with("request_user_input") => {
            asking(Certainty::Certain, call(), ask())
        }
        "PreToolUse" => Kind::CallStarted(call()),
        // The call returns at once, and its question stays open.
        "PostToolUse" if tool == "request_user_input_async" => return None,
        "PostToolUse" => Kind::CallFinished(call()),
        "PermissionRequest" => asking(Certainty::Possible, call(), ask()),
        "SubagentStart" => return subagent_started(&payload.agent_id),
        "SubagentStop" => return subagent_ended(&payload.agent_id, false),
        "Stop" => Kind::Stop(Stop {
            running: None,
            again: payload.stop_hook_active.0.unwrap_or_default(),
        }),
        "Interrupt" => signal(Signal::Interrupted),
        "PreCompact" if manual => signal(Signal::ChoreStarted),
        "PostCompact" if manual => signal(Signal::ChoreFinished),
        _ => return None,
    })
}

fn ask(tool: &ToolCall) -> Ask {
    let reason =
        |field: &str, value: &str| (field == "description").then(|| format!("Reason: {value}"));
    let others = || tool.other_fields(&["command"], reason);
    match (tool.name(), tool.input.command.get()) {
        ("request_user_input" | "request_user_input_async", _) => tool.ask_questions(),
        ("apply_patch", Some(patch)) => {
            let file = patch
                .lines()
                .find_map(|line| Some(line.strip_prefix("*** ")?.split_once("File: ")?.1));
            asks::with_terms(tool.ask_to_patch(file, patch), others())
        }
        ("Bash", Some(command)) => {
            // The hook does not say whether it will, and the model chooses the folder.
            let sandbox = Some("May run outside the sandbox".to_owned());
            let folder = tool.folder().map(|folder| format!("Folder: {folder}"));
            asks::with_terms(
                tool.ask_to_run(command),
                sandbox.into_iter().chain(folder).chain(others()),
            )
        }
        _ => tool.ask_to_use(),
    }
}
