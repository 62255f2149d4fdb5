//! What Beacon's extension hands on of Pi's events. Pi's dialogs all come from other extensions.

use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Ask, Certainty, Event, Format, RequestKind, Signal};
use beacon_proto::{asks, time};
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;

use super::Pi;
use super::errors::{failure, may_be_retried};
use crate::kit::events::{asking, call, facts, path, signal, stop, typed_prompt};
use crate::kit::tool_call::ToolCall;
use crate::seam::{Hooks, Stream};

/// A last failure settles at once. After this long, Pi was waiting to try again.
const MIN_RETRY_WAIT_MS: i64 = 150;

impl Hooks for Pi {
    fn fix(&self) -> &'static str {
        "Type `/reload` there, and start it without `--no-extensions`"
    }

    fn stream(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Run::default()))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    time: Lenient<i64>,
    event: Details,
    last: Message,
    ctx: Context,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    r#type: Text,
    reason: Text,
    prompt: Text,
    kind: Text,
    title: Text,
    tool_name: Text,
    args: Raw,
    aborted: Lenient<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    stop_reason: Text,
    error_message: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context {
    session: Text,
    file: Text,
    cwd: Text,
    mode: Text,
    size: Lenient<u64>,
}

#[derive(Default)]
struct Run {
    is_headless: bool,
    is_in_turn: bool,
    /// The latest call, which a dialog with no text of its own is about.
    tool: Details,
    /// The id that the open dialog goes by.
    dialog: Option<String>,
    /// The last message of the latest attempt, and when that ended.
    attempt: Option<(Message, i64)>,
}

impl Stream for Run {
    fn decode(&mut self, line: &[u8]) -> serde_json::Result<Vec<Event>> {
        let Line { time, event: details, last, ctx } = serde_json::from_slice(line)?;
        let at = time.0.unwrap_or_else(time::now_ms);
        self.is_headless = matches!(ctx.mode.or_empty(), "print" | "json");
        let event = |fact: Option<Kind>| Event {
            time: Some(time::timestamp(at)),
            session_id: ctx.session.truncated().unwrap_or_default(),
            cwd: path(&ctx.cwd),
            log_path: path(&ctx.file),
            context_size: ctx.size.0,
            facts: facts(fact),
            ..Event::default()
        };
        let tool_use = match details.r#type.or_empty() {
            "tool_execution_start" => {
                Some(ToolCall::new(&details.tool_name, &details.args, &ctx.cwd).in_use())
            }
            "tool_execution_end" => Some(Default::default()),
            _ => None,
        };
        let fact = self.fact(details, last, &ctx, at);
        let is_news = fact.is_some() || tool_use.is_some();
        Ok(Vec::from_iter(is_news.then(|| Event { tool_use, ..event(fact) })))
    }

    fn is_headless(&self) -> bool {
        self.is_headless
    }
}

impl Run {
    fn fact(&mut self, event: Details, last: Message, ctx: &Context, at: i64) -> Option<Kind> {
        let reason = event.reason.or_empty();
        Some(match event.r#type.or_empty() {
            "session_start" => signal(Signal::Opened),
            "session_shutdown" if reason == "reload" => return None,
            "session_shutdown" if reason == "quit" => signal(Signal::Exited),
            "session_shutdown" => signal(Signal::Replaced),
            "before_agent_start" | "agent_start" => {
                self.attempt = None;
                if std::mem::replace(&mut self.is_in_turn, true) {
                    return None;
                }
                Kind::Prompt(typed_prompt(event.prompt.or_empty()))
            }
            "tool_execution_start" => {
                self.tool = event;
                return None;
            }
            // At the prompt, a dialog is a menu that the person has opened.
            "ui_prompt_start" if self.is_in_turn => {
                let id = self.dialog.insert(format!("dialog-{at}"));
                asking(Certainty::Certain, call(id), ask(&event, &self.tool, &ctx.cwd))
            }
            "ui_prompt_end" => Kind::CallFinished(call(&self.dialog.take()?)),
            "agent_end" => {
                self.attempt = Some((last, at));
                // A version that names no mode has no later event.
                return ctx.mode.get().is_none().then(|| self.outcome(false, at));
            }
            "agent_settled" if self.is_in_turn => self.outcome(event.aborted.0 == Some(true), at),
            "session_before_compact" if self.is_in_turn => {
                // The time that this takes is no wait for another attempt.
                self.attempt.iter_mut().for_each(|(_, ended_at)| *ended_at = i64::MAX);
                return None;
            }
            "session_before_compact" => signal(Signal::ChoreStarted),
            "session_compact" | "session_compact_failed" if !self.is_in_turn => {
                signal(Signal::ChoreFinished)
            }
            _ => return None,
        })
    }

    fn outcome(&mut self, is_aborted: bool, at: i64) -> Kind {
        self.is_in_turn = false;
        self.tool = Details::default();
        let (last, ended_at) = self.attempt.take().unwrap_or_default();
        let message = last.error_message.or_empty();
        let was_waiting =
            at.saturating_sub(ended_at) > MIN_RETRY_WAIT_MS && may_be_retried(message);
        match last.stop_reason.or_empty() {
            _ if is_aborted => signal(Signal::Interrupted),
            "aborted" => signal(Signal::Interrupted),
            "error" if was_waiting && !self.is_headless => signal(Signal::Interrupted),
            "error" => Kind::Failure(failure(message)),
            _ => stop(false),
        }
    }
}

fn ask(dialog: &Details, tool: &Details, cwd: &Text) -> Ask {
    let name = tool.tool_name.get();
    let call = ToolCall::new(&tool.tool_name, &tool.args, cwd);
    let Some(text) = dialog.title.get() else {
        let ask =
            asks::questions(call.name(), &format!(r#"{{"questions":[{}]}}"#, tool.args.json()));
        let other = || Ask { kind: RequestKind::Question.into(), ..call.ask_to_use() };
        return if ask.summary.is_some() { ask } else { other() };
    };
    let is_choice = matches!(dialog.kind.or_empty(), "select" | "confirm");
    let is_about_command = call.input.command.get().is_some_and(|command| text.contains(command));
    let kind =
        if is_choice && is_about_command { RequestKind::Permission } else { RequestKind::Question };
    asks::ask(kind, name, text, Format::Text, text)
}
