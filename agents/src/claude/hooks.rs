//! Claude Code's hooks.

use beacon_proto::asks;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{
    Answer, Ask, Asking, Call, Certainty, Event, Failure, Format, Prompter, RequestKind, Signal,
    Stop, TaskEnd, TaskList,
};
use beacon_system::json::{Lenient, Raw, Text};
use beacon_system::places::{self, Environment};
use beacon_system::process;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::team::{self, Teammate};
use super::{Claude, prompt, tasks, usage};
use crate::kit::events::{ask_of, asking, facts, path, signal, subagent_ended, subagent_started};
use crate::kit::tool_call::ToolCall;
use crate::seam::{self, Hooks};

impl Hooks for Claude {
    fn fix(&self) -> &'static str {
        "Start it without `--bare`, and without a setting that switches hooks off"
    }

    fn decode(&self, name: &str, payload: seam::Payload) -> serde_json::Result<Event> {
        if name == usage::EVENT {
            return usage::event(payload);
        }
        let payload = Payload::deserialize(&mut serde_json::Deserializer::from_reader(payload))?;
        Ok(match teammate(&places::own_environment) {
            Some(teammate) => teammate_event(payload, teammate),
            None => event(payload),
        })
    }

    fn reports_to_lead(&self, environment: Environment) -> bool {
        teammate(environment).is_some()
    }

    fn is_headless(&self, environment: Environment, _arguments: &[String]) -> bool {
        environment("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk-"))
    }

    fn stated_pid(&self, environment: Environment) -> Option<u32> {
        environment("CLAUDE_PID")?.parse().ok()
    }

    fn is_service(&self, environment: Environment) -> bool {
        is_service(environment)
    }

    /// A background subagent's dialog would wait for its hook, and no payload tells which is one.
    fn can_hold(&self, environment: Environment, event: &Event) -> bool {
        is_attended(environment) && event.subagent_id.is_none()
    }

    fn decision(&self, event: &Event, answer: &Answer) -> Option<String> {
        let mut output = decision(answer);
        if let Some(input) = ask_of(event).and_then(|ask| super::answers::input(ask, answer)) {
            output["hookSpecificOutput"]["decision"] =
                json!({"behavior": "allow", "updatedInput": input});
        }
        Some(output.to_string())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    hook_event_name: Text,
    session_id: Text,
    prompt_id: Text,
    agent_id: Text,
    agent_type: Text,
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
    tool_response: Lenient<tasks::Response>,
    notification_type: Text,
    mcp_server_name: Text,
    message: Text,
    error: Text,
    last_assistant_message: Text,
    stop_hook_active: Lenient<bool>,
    background_tasks: Lenient<Vec<tasks::Listed>>,
    session_crons: Lenient<Vec<IgnoredAny>>,
    context_window: Lenient<ContextWindow>,
}

#[derive(Deserialize)]
struct ContextWindow {
    context_window_size: u64,
}

pub fn event(mut payload: Payload) -> Event {
    let is_teammate =
        team::is_in_process(payload.agent_id.or_empty(), payload.agent_type.or_empty());
    if is_teammate {
        payload.agent_id = std::mem::take(&mut payload.agent_type);
    }
    let is_relayed = payload.notification_type.or_empty() == "worker_permission_prompt";
    let (asker, relayed) =
        is_relayed.then(|| team::relayed(payload.message.or_empty())).flatten().unzip();
    let kinds = [
        fact(&payload),
        background_fact(&payload, is_teammate),
        relayed.map(Kind::RelayedRequest),
        payload.session_title.truncated().map(Kind::Title),
    ];
    Event {
        session_id: payload.session_id.truncated().unwrap_or_default(),
        turn_id: payload.prompt_id.truncated(),
        subagent_id: asker.or(payload.agent_id.truncated()),
        cwd: path(&payload.cwd),
        log_path: path(&payload.transcript_path),
        context_size: payload.context_window.0.map(|window| window.context_window_size),
        tool_use: (payload.hook_event_name.or_empty() == "PreToolUse")
            .then(|| ToolCall::new(&payload.tool_name, &payload.tool_input, &payload.cwd).in_use()),
        facts: facts(kinds.into_iter().flatten()),
        ..Event::default()
    }
}

/// What a teammate's own process reports, as an event of its lead's session.
pub fn teammate_event(payload: Payload, Teammate { name, lead }: Teammate) -> Event {
    let is_own = payload.agent_id.get().is_none();
    let at_work = || team::at_work(name.clone());
    let kinds = match (payload.hook_event_name.or_empty(), fact(&payload)) {
        ("UserPromptSubmit", _) => vec![at_work()],
        ("Stop" | "StopFailure" | "Interrupt" | "SessionEnd", _) if is_own => {
            vec![Kind::TaskEnded(TaskEnd { id: name.clone(), wakes: true })]
        }
        // No hook tells of the dialog that its lead shows for it, so each call brings its text.
        (_, Some(Kind::CallStarted(call))) => {
            let tool = ToolCall::new(&payload.tool_name, &payload.tool_input, &payload.cwd);
            let ask = Some(ask(&tool, &payload.tool_input));
            let relayable = Asking { call: Some(call.clone()), ask, ..Asking::default() };
            let kinds = [Kind::CallStarted(call), Kind::RelayableCall(relayable)];
            kinds.into_iter().chain(is_own.then(at_work)).collect()
        }
        // This dialog is in its own pane, so its lead's status would never confirm it.
        ("PermissionRequest" | "Elicitation", Some(Kind::Asking(asking))) => {
            vec![Kind::Asking(Asking { certainty: Certainty::Certain.into(), ..asking })]
        }
        ("PostToolBatch", Some(kind)) | (_, Some(kind @ Kind::CallFinished(_))) => vec![kind],
        _ => Vec::new(),
    };
    Event { session_id: lead, subagent_id: Some(name), facts: facts(kinds), ..Event::default() }
}

fn teammate(environment: Environment) -> Option<Teammate> {
    Teammate::with_arguments(&process::arguments(Claude.stated_pid(environment)?))
}

/// What a payload tells of the work that goes on besides the turn.
fn background_fact(payload: &Payload, is_teammate: bool) -> Option<Kind> {
    match payload.hook_event_name.or_empty() {
        "PreToolUse" if is_teammate => payload.agent_id.truncated().map(team::at_work),
        "PostToolUse" if payload.agent_id.get().is_none() => {
            let response = payload.tool_response.0.as_ref()?;
            tasks::started_by(payload.tool_name.or_empty(), &payload.tool_input, response)
        }
        "Stop" if payload.session_crons.0.as_ref().is_some_and(|crons| !crons.is_empty()) => {
            Some(signal(Signal::Scheduled))
        }
        _ => None,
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
                tasks: payload
                    .background_tasks
                    .0
                    .iter()
                    .flatten()
                    .filter_map(tasks::Listed::running)
                    .collect(),
            }),
            again: payload.stop_hook_active.0.unwrap_or_default(),
        }),
        "Interrupt" => signal(Signal::Interrupted),
        "PreCompact" if manual => signal(Signal::ChoreStarted),
        "PostCompact" if manual => signal(Signal::ChoreFinished),
        _ => return None,
    })
}

/// Follows the file's name in an edit that is not made just once.
pub(super) const EVERY_OCCURRENCE: &str = " (every occurrence)";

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
    let with_terms = |ask, shown: &[&str]| asks::with_terms(ask, tool.other_fields(shown, term));
    match (tool.name(), tool.input.command.get()) {
        ("AskUserQuestion", _) => tool.ask_questions(),
        ("ExitPlanMode", _) => asks::plan(Some(tool.name()), input.plan.or_empty()),
        ("Bash", Some(command)) => with_terms(tool.ask_to_run(command), &["command"]),
        ("Edit", _) => {
            let scope = if input.replace_all { EVERY_OCCURRENCE } else { "" };
            let ask =
                tool.ask_to_edit(scope, input.old_string.or_empty(), input.new_string.or_empty());
            with_terms(ask, &["file_path", "old_string", "new_string", "replace_all"])
        }
        ("Write", _) => with_terms(
            tool.ask_to_edit("", "", input.content.or_empty()),
            &["file_path", "content"],
        ),
        _ => tool.ask_to_use(),
    }
}

fn term(field: &str, value: &str) -> Option<String> {
    match field {
        "dangerouslyDisableSandbox" => Some("Runs outside the sandbox".to_owned()),
        "run_in_background" => Some("Runs on in the background".to_owned()),
        "description" => Some(format!("Reason: {value}")),
        "timeout" => Some(format!("Time limit: {value} ms")),
        _ => None,
    }
}

/// A form has no id, so it goes by its server.
fn form(payload: &Payload) -> Call {
    ToolCall::new(&payload.mcp_server_name, &Raw::default(), &payload.cwd)
        .identity(&Text::default())
}
