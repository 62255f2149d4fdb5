//! Gemini CLI's hooks. They have no id for a turn or a call, and none tells of an interrupt.

use std::path::Path;

use beacon_proto::asks;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Ask, Call, Certainty, Event, Format, RequestKind, Signal};
use beacon_system::json::{Lenient, Raw, Text};
use beacon_system::places::{self, Environment};
use serde::Deserialize;

use super::Gemini;
use crate::kit::events::{asking, facts, has_prompt_flag, path, signal, stop, typed_prompt};
use crate::kit::tool_call::{ToolCall, fingerprint};
use crate::seam::{self, Hooks};

const SHELL: &str = "run_shell_command";

impl Hooks for Gemini {
    fn fix(&self) -> &'static str {
        "It runs none in a folder that is not trusted, so run `/permissions trust` there"
    }

    fn decode(&self, _name: &str, payload: seam::Payload) -> serde_json::Result<Event> {
        let payload = Payload::deserialize(&mut serde_json::Deserializer::from_reader(payload))?;
        // On a resume it names a log that is then deleted.
        let log = Some(&payload.transcript_path).filter(|_| payload.source.or_empty() != "resume");
        Ok(Event {
            session_id: payload.session_id.truncated().unwrap_or_default(),
            cwd: path(&payload.cwd),
            log_path: log.and_then(path),
            facts: facts(fact(&payload)),
            ..Event::default()
        })
    }

    fn is_headless(&self, _environment: Environment, arguments: &[String]) -> bool {
        has_prompt_flag(arguments)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: Text,
    session_id: Text,
    transcript_path: Text,
    cwd: Text,
    source: Text,
    reason: Text,
    prompt: Text,
    tool_name: Text,
    tool_input: Raw,
    notification_type: Text,
    details: Raw,
    stop_hook_active: Lenient<bool>,
}

/// What a dialog is about.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    r#type: Text,
    title: Text,
    command: Text,
    file_path: Text,
    file_diff: Text,
    tool_name: Text,
    prompt: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    file_path: Text,
    plan_filename: Text,
}

fn fact(payload: &Payload) -> Option<Kind> {
    let tool = || ToolCall::new(&payload.tool_name, &payload.tool_input, &payload.cwd);
    Some(match payload.hook_event_name.or_empty() {
        "SessionStart" => signal(Signal::Opened),
        "SessionEnd" if payload.reason.or_empty() == "clear" => signal(Signal::Replaced),
        "SessionEnd" => signal(Signal::Exited),
        "BeforeAgent" => Kind::Prompt(typed_prompt(payload.prompt.or_empty())),
        // The notification that follows these two has none of their text.
        "BeforeTool" => {
            let ask = match tool().name() {
                "ask_user" => tool().ask_questions(),
                "exit_plan_mode" => asks::plan(Some(tool().name()), &plan(payload)),
                _ => return None,
            };
            asking(Certainty::Possible, call(payload), ask)
        }
        "Notification" if payload.notification_type.or_empty() == "ToolPermission" => {
            let (call, ask) = permission(payload)?;
            asking(Certainty::Possible, call, ask)
        }
        "AfterTool" => Kind::CallFinished(call(payload)),
        "AfterAgent" => stop(payload.stop_hook_active.0.unwrap_or_default()),
        _ => return None,
    })
}

/// A call goes by what its notification tells of it too.
fn call(payload: &Payload) -> Call {
    let tool = ToolCall::new(&payload.tool_name, &payload.tool_input, &payload.cwd);
    let input: Input = payload.tool_input.read();
    match (tool.name(), input.file_path.get()) {
        ("write_file" | "replace", Some(file)) => edit_call(file),
        (SHELL, _) => identity(SHELL, tool.input.command.or_empty()),
        (name, _) => identity(name, ""),
    }
}

fn edit_call(file: &str) -> Call {
    identity("edit", file.rsplit('/').next().unwrap_or(file))
}

fn identity(tool: &str, subject: &str) -> Call {
    Call { id: None, fingerprint: Some(fingerprint(tool, subject)) }
}

fn permission(payload: &Payload) -> Option<(Call, Ask)> {
    let details: Details = payload.details.read();
    let [shell, edit] = ["Shell", "Edit"].map(Text::from);
    let tool = |name| ToolCall::new(name, &payload.details, &payload.cwd);
    Some(match (details.r#type.or_empty(), details.command.get(), details.file_path.get()) {
        ("ask_user" | "exit_plan_mode", ..) => return None,
        ("exec", Some(command), _) => (identity(SHELL, command), tool(&shell).ask_to_run(command)),
        ("edit", _, Some(file)) => {
            (edit_call(file), tool(&edit).ask_to_apply(file, details.file_diff.or_empty()))
        }
        _ => {
            let title = details.title.or_empty();
            let text = details.prompt.get().unwrap_or(title);
            let name = details.tool_name.get().or(details.r#type.get());
            (Call::default(), asks::ask(RequestKind::Permission, name, title, Format::Text, text))
        }
    })
}

/// The call names only its file.
fn plan(payload: &Payload) -> String {
    let input: Input = payload.tool_input.read();
    let file = places::own_environment("GEMINI_PLANS_DIR")
        .zip(Path::new(input.plan_filename.or_empty()).file_name())
        .map(|(folder, name)| Path::new(&folder).join(name));
    let file = file.filter(|file| file.is_file());
    file.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default()
}
