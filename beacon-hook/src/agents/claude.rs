//! Claude Code's hooks.

use beacon_proto::payload::{self, Lenient, Raw, Text};
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{
    Answer, Ask, Call, Certainty, Event, Failure, Format, Prompter, RequestKind, Signal, Stop,
    Task, TaskKind, TaskList,
};
use serde::Deserialize;
use serde_json::json;

use super::{Registration, asking, facts, path, signal, subagent_ended, subagent_started, tool};

/// The oldest version that is known to accept every hook with no `since`.
pub const OLDEST: super::Version = [2, 1, 92];

/// An event name that a version does not know stops it at start-up with a dialog.
pub const REGISTRATIONS: [Registration; 17] = [
    Registration::new("SessionStart", 5),
    Registration::new("UserPromptSubmit", 5),
    Registration::new("PreToolUse", 5),
    // It may be held open for an answer, so it keeps the agent's long default.
    Registration { timeout: None, ..Registration::new("PermissionRequest", 0).permission() },
    Registration::new("Notification", 5).permission(),
    Registration::new("Elicitation", 5).permission(),
    Registration::new("ElicitationResult", 5).permission(),
    Registration::new("PostToolUse", 5),
    Registration::new("PostToolUseFailure", 5),
    Registration::new("PostToolBatch", 5).since([2, 1, 300]),
    Registration::new("SubagentStop", 5),
    Registration::new("PreCompact", 5),
    Registration::new("PostCompact", 5),
    Registration::new("Stop", 5),
    Registration::new("StopFailure", 5),
    Registration::new("Interrupt", 5).since([2, 1, 358]),
    Registration::new("SessionEnd", 1),
];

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
    let title = payload.session_title.short().map(Kind::Title);
    Event {
        session_id: payload.session_id.short().unwrap_or_default(),
        turn_id: payload.prompt_id.short(),
        subagent_id: payload.agent_id.short(),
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
        && variable("TMUX_PANE").is_none()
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
    let call = || tool::call(&payload.tool_name, &payload.tool_input, &payload.tool_use_id);
    let manual = payload.trigger.word() == "manual";
    Some(match payload.hook_event_name.word() {
        "SessionStart" if payload.source.word() != "compact" => signal(Signal::Opened),
        "SessionEnd" if matches!(payload.reason.word(), "clear" | "resume") => {
            signal(Signal::Replaced)
        }
        "SessionEnd" => signal(Signal::Exited),
        "UserPromptSubmit" => {
            let mut prompt = payload::prompt(payload.prompt.word());
            let machine = matches!(
                payload.source.word(),
                "system" | "loop_wakeup" | "schedule_wakeup" | "poll_event"
            );
            if machine && prompt.by() == Prompter::Person {
                (prompt.by, prompt.text) = (Prompter::Machine.into(), None);
            }
            Kind::Prompt(prompt)
        }
        "PreToolUse" => Kind::CallStarted(call()),
        "PostToolUse" | "PostToolUseFailure" | "PermissionDenied" => Kind::CallFinished(call()),
        "PostToolBatch" => signal(Signal::StepFinished),
        "PermissionRequest" => asking(
            Certainty::Possible,
            call(),
            tool::ask(&payload.tool_name, &payload.tool_input, &payload.cwd),
        ),
        "Elicitation" => {
            let (server, text) = (payload.mcp_server_name.get(), payload.message.word());
            let ask = payload::ask(RequestKind::Question, server, text, Format::Text, text);
            asking(Certainty::Possible, form(payload), ask)
        }
        "ElicitationResult" => Kind::CallFinished(form(payload)),
        "Notification" => {
            let kind = match payload.notification_type.word() {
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
            reason: payload.error.short().unwrap_or_default(),
            message: payload.last_assistant_message.short(),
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

/// A form has no id, so it goes by its server.
fn form(payload: &Payload) -> Call {
    tool::call(&payload.mcp_server_name, &Raw::default(), &Text::default())
}

fn task(task: &BackgroundTask) -> Option<Task> {
    let over = matches!(task.status.word(), "completed" | "failed" | "killed" | "stopped");
    let kind = if task.r#type.word() == "subagent" { TaskKind::Subagent } else { TaskKind::Shell };
    (!over).then(|| Task { id: task.id.short().unwrap_or_default(), kind: kind.into() })
}
