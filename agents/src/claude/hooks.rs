//! Claude Code's hooks.

use beacon_proto::asks;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{
    Answer, Ask, Call, Certainty, Event, Failure, Format, Prompter, RequestKind, Signal, Stop,
    Task, TaskKind, TaskList,
};
use beacon_system::json::{Lenient, Raw, Text};
use beacon_system::places::{self, Environment};
use serde::Deserialize;
use serde_json::json;

use super::{Claude, prompt};
use crate::kit::events::{asking, facts, path, signal, subagent_ended, subagent_started};
use crate::kit::tool_call::ToolCall;
use crate::seam::{self, Hooks};

impl Hooks for Claude {
    fn decode(&self, payload: seam::Payload) -> serde_json::Result<Event> {
        Payload::deserialize(&mut serde_json::Deserializer::from_reader(payload)).map(event)
    }

    fn stated_pid(&self, environment: Environment) -> Option<u32> {
        environment("CLAUDE_PID")?.parse().ok()
    }

    fn is_service(&self, environment: Environment) -> bool {
        is_service(environment)
    }

    fn can_hold(&self, environment: Environment) -> bool {
        is_attended(environment)
    }

    fn decision(&self, answer: &Answer) -> Option<String> {
        Some(decision(answer).to_string())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    hook_event_name: Text,
    session_id: Text,
    prompt_id: Text,
    agent_id: Text,
    transcript_path: Text,
    cwd: Text,
    source: Text,
    reason: Text,
    trigger: Text,
    session_title: Text,
    prompt: Text,
    tool_name: Text,
    tool_input: Raw,
    tool_use_id: Text,
    notification_type: Text,
    mcp_server_name: Text,
    message: Text,
    error: Text,
    last_assistant_message: Text,
    stop_hook_active: Lenient<bool>,
    background_tasks: Lenient<Vec<BackgroundTask>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BackgroundTask {
    id: Text,
    r#type: Text,
    status: Text,
}

pub fn event(payload: Payload) -> Event {
    let title = payload.session_title.truncated().map(Kind::Title);
    Event {
        session_id: payload.session_id.truncated().unwrap_or_default(),
        turn_id: payload.prompt_id.truncated(),
        subagent_id: payload.agent_id.truncated(),
        cwd: path(&payload.cwd),
        log_path: path(&payload.transcript_path),
        facts: facts(fact(&payload).into_iter().chain(title)),
        ..Event::default()
    }
}

/// Whether the hook's environment is that of the background service: unattended, yet not `-p`.
pub fn is_service(variable: impl Fn(&str) -> Option<String>) -> bool {
    variable("CLAUDE_CODE_SESSION_ATTENDED").as_deref() == Some("0")
        && variable("CLAUDE_CODE_ENTRYPOINT").as_deref() == Some("cli")
        && places::pane_named_by(&variable).is_none()
}

/// Whether a dialog shows while the hook runs. With none, the agent would wait on the hook.
pub fn is_attended(variable: impl Fn(&str) -> Option<String>) -> bool {
    variable("CLAUDE_CODE_SESSION_ATTENDED").as_deref() != Some("0")
        && variable("CLAUDE_CODE_ENTRYPOINT").is_none_or(|entrypoint| entrypoint == "cli")
}

/// What a `PermissionRequest` hook prints to answer.
pub fn decision(answer: &Answer) -> serde_json::Value {
    let decision = match answer.approve {
        true => json!({"behavior": "allow"}),
        false => {
            json!({"behavior": "deny", "message": answer.reason.as_deref().unwrap_or("The user denied this.")})
        }
    };
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
}

fn fact(payload: &Payload) -> Option<Kind> {
    let tool = || ToolCall::new(&payload.tool_name, &payload.tool_input, &payload.cwd);
    let call = || tool().identity(&payload.tool_use_id);
    let manual = payload.trigger.or_empty() == "manual";
    Some(match payload.hook_event_name.or_empty() {
        "SessionStart" if payload.source.or_empty() != "compact" => signal(Signal::Opened),
        "SessionEnd" if matches!(payload.reason.or_empty(), "clear" | "resume") => {
            signal(Signal::Replaced)
        }
        "SessionEnd" => signal(Signal::Exited),
        "UserPromptSubmit" => {
            let mut prompt = prompt::parse(payload.prompt.or_empty());
            let machine = matches!(
                payload.source.or_empty(),
                "system" | "loop_wakeup" | "schedule_wakeup" | "poll_event"
            );
            if machine && prompt.by() == Prompter::Person {
                prompt.set_by(Prompter::Machine);
                prompt.text = None;
            }
            Kind::Prompt(prompt)
        }
        "PreToolUse" => Kind::CallStarted(call()),
        "PostToolUse" | "PostToolUseFailure" | "PermissionDenied" => Kind::CallFinished(call()),
        "PostToolBatch" => signal(Signal::StepFinished),
        "PermissionRequest" => {
            asking(Certainty::Possible, call(), ask(&tool(), &payload.tool_input))
        }
        "Elicitation" => {
            let server = payload.mcp_server_name.get();
            let text = payload.message.or_empty();
            let ask = asks::ask(RequestKind::Question, server, text, Format::Text, text);
            asking(Certainty::Possible, form(payload), ask)
        }
        "ElicitationResult" => Kind::CallFinished(form(payload)),
        "Notification" => {
            let kind = match payload.notification_type.or_empty() {
                "idle_prompt" => return Some(signal(Signal::StillResting)),
                "permission_prompt" => RequestKind::Permission,
                "elicitation_dialog" => RequestKind::Question,
                _ => return None,
            };
            asking(
                Certainty::Reminder,
                Call::default(),
                Ask { kind: kind.into(), ..Ask::default() },
            )
        }
        "SubagentStart" => return subagent_started(&payload.agent_id),
        "SubagentStop" => return subagent_ended(&payload.agent_id, true),
        "StopFailure" if payload.agent_id.get().is_some() => {
            return subagent_ended(&payload.agent_id, true);
        }
        "StopFailure" => Kind::Failure(Failure {
            reason: payload.error.truncated().unwrap_or_default(),
            message: payload.last_assistant_message.truncated(),
        }),
        "Stop" => Kind::Stop(Stop {
            running: Some(TaskList {
                tasks: payload.background_tasks.0.iter().flatten().filter_map(task).collect(),
            }),
            again: payload.stop_hook_active.0.unwrap_or_default(),
        }),
        "Interrupt" => signal(Signal::Interrupted),
        "PreCompact" if manual => signal(Signal::ChoreStarted),
        "PostCompact" if manual => signal(Signal::ChoreFinished),
        _ => return None,
    })
}

fn ask(tool: &ToolCall, input: &Raw) -> Ask {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Input {
        content: Text,
        old_string: Text,
        new_string: Text,
        replace_all: bool,
        plan: Text,
    }
    let input: Input = input.read();
    match (tool.name(), tool.input.command.get()) {
        ("AskUserQuestion", _) => tool.ask_questions(),
        ("ExitPlanMode", _) => asks::plan(Some(tool.name()), input.plan.or_empty()),
        ("Bash", Some(command)) => tool.ask_to_run(command),
        ("Edit", _) => {
            let scope = if input.replace_all { " (every occurrence)" } else { "" };
            tool.ask_to_edit(scope, input.old_string.or_empty(), input.new_string.or_empty())
        }
        ("Write", _) => tool.ask_to_edit("", "", input.content.or_empty()),
        _ => tool.ask_to_use(),
    }
}

/// A form has no id, so it goes by its server.
fn form(payload: &Payload) -> Call {
    ToolCall::new(&payload.mcp_server_name, &Raw::default(), &payload.cwd)
        .identity(&Text::default())
}

fn task(task: &BackgroundTask) -> Option<Task> {
    let over = matches!(task.status.or_empty(), "completed" | "failed" | "killed" | "stopped");
    let kind =
        if task.r#type.or_empty() == "subagent" { TaskKind::Subagent } else { TaskKind::Shell };
    (!over).then(|| Task { id: task.id.truncated().unwrap_or_default(), kind: kind.into() })
}
