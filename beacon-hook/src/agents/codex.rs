//! Codex's hooks, and its `notify` callback.

use std::path::Path;

use beacon_proto::payload::{self, Lenient, Raw, Text};
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Certainty, Channel, Event, Prompt, Signal, Stop};
use serde::Deserialize;

use super::{Registration, asking, facts, path, signal, subagent_ended, subagent_started, tool};

/// Codex trusts a hook by its content, so a change here makes every user approve it again.
/// Three seconds is the most that it allows for `Interrupt` and `SessionEnd`.
pub const REGISTRATIONS: [Registration; 12] = [
    Registration::new("SessionStart", 3),
    Registration::new("UserPromptSubmit", 3),
    Registration::new("PreToolUse", 3),
    Registration::new("PermissionRequest", 3).permission(),
    Registration::new("PostToolUse", 3),
    Registration::new("SubagentStart", 3),
    Registration::new("SubagentStop", 3),
    Registration::new("PreCompact", 3),
    Registration::new("PostCompact", 3),
    Registration::new("Stop", 3),
    Registration::new("Interrupt", 3),
    Registration::new("SessionEnd", 3),
];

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
    let folder = Path::new(payload.cwd.word()).file_name().unwrap_or_default();
    let internal =
        payload.transcript_path.get().is_none() && folder.to_string_lossy().starts_with("memories");
    Event {
        session_id: payload.session_id.short().unwrap_or_default(),
        turn_id: payload.turn_id.short(),
        subagent_id: payload.agent_id.short(),
        cwd: path(&payload.cwd),
        log_path: path(&payload.transcript_path),
        facts: facts(fact(&payload).filter(|_| !internal)),
        ..Event::default()
    }
}

pub fn notification(payload: Notification) -> Event {
    let complete = payload.r#type.word() == "agent-turn-complete";
    Event {
        channel: Channel::Notify.into(),
        session_id: payload.thread_id.short().unwrap_or_default(),
        turn_id: payload.turn_id.short(),
        cwd: path(&payload.cwd),
        facts: facts(complete.then(|| signal(Signal::Stopped))),
        ..Event::default()
    }
}

fn fact(payload: &Payload) -> Option<Kind> {
    let call = || tool::call(&payload.tool_name, &payload.tool_input, &payload.tool_use_id);
    let ask = || tool::ask(&payload.tool_name, &payload.tool_input, &payload.cwd);
    let tool = payload.tool_name.word();
    let manual = payload.trigger.word() == "manual";
    Some(match payload.hook_event_name.word() {
        "SessionStart" if payload.source.word() != "compact" => signal(Signal::Opened),
        "SessionEnd" => signal(Signal::Exited),
        "UserPromptSubmit" => Kind::Prompt(payload::prompt(payload.prompt.word())),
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
        // Codex runs `/compact` as a turn of its own, with neither prompt nor stop.
        "PreCompact" if manual => Kind::Prompt(Prompt::default()),
        "PostCompact" if manual => Kind::Stop(Stop::default()),
        _ => return None,
    })
}
