//! A conversation's `events.jsonl`, which alone tells of an answered dialog, an interrupt or a failure.

use std::collections::BTreeSet;
use std::time::Duration;

use beacon_core::{
    Activity, Agent, Call, Fact, Moment, Observation, Prompter, Source, Task, TaskKind,
};
use beacon_proto::v1;
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{NAME, requests};
use crate::kit::events::{failure, typed_prompt};
use crate::kit::facts;
use crate::kit::log::{Format, Parsed, stamp};
use crate::kit::tool_call::ToolCall;
use crate::seam::ReadContext;

/// An agent that has answered and says for this long that it works waits for a shell.
const STOP_TIME: Duration = Duration::from_millis(1500);
const MAX_IDS: usize = 256;

#[derive(Default)]
pub struct Events {
    key: String,
    cwd: Text,
    /// The ids of the dialogs that are open, and of the shells and subagents that run.
    dialogs: BTreeSet<String>,
    shells: BTreeSet<String>,
    subagents: BTreeSet<String>,
    has_answered: bool,
    /// The time of the latest line that changed any of those.
    changed_at: Moment,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Line {
    pub r#type: Text,
    pub timestamp: Text,
    pub agent_id: Text,
    pub data: Lenient<Data>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Data {
    pub content: Text,
    pub info_type: Text,
    context: Lenient<Details>,
    kind: Lenient<Details>,
    result: Lenient<Details>,
    pub tool_requests: Lenient<Vec<IgnoredAny>>,
    tool_call_id: Text,
    tool_name: Text,
    arguments: Raw,
    request_id: Text,
    permission_request: Raw,
    resolved_by_hook: Lenient<bool>,
    status_code: Lenient<u64>,
    message: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    cwd: Text,
    shell_id: Text,
    content: Text,
}

impl Events {
    pub fn new(key: &str) -> Events {
        Events { key: key.to_owned(), ..Events::default() }
    }

    /// What the agent does, given that its status file has said `working` since then. That word
    /// also covers a dialog, and the wait for a background shell.
    pub fn activity(&self, since: Moment, now: Moment) -> (Activity, Moment) {
        let since = since.max(self.changed_at);
        let is_at_prompt = self.has_answered && self.subagents.is_empty();
        let stop_time = beacon_system::duration::patience_up_to(STOP_TIME, STOP_TIME * 3);
        let activity = if !self.dialogs.is_empty() {
            Activity::Waiting
        } else if is_at_prompt && (!self.shells.is_empty() || now.since(since) > stop_time) {
            Activity::Shells
        } else {
            Activity::Busy
        };
        (activity, since)
    }

    /// Its status file says that nothing runs.
    pub fn rested(&mut self) {
        self.shells.clear();
    }

    fn own_fact(&mut self, kind: &str, data: Data) -> Option<Fact> {
        Some(match kind {
            "session.start" | "session.resume" | "session.context_changed" => {
                self.cwd = data.context.0?.cwd;
                self.dialogs.clear();
                self.subagents.clear();
                return None;
            }
            "user.message" => {
                self.has_answered = false;
                facts::prompt(typed_prompt(data.content.or_empty()))
            }
            "system.notification" => {
                let shell = data.kind.0.and_then(|kind| kind.shell_id.truncated());
                self.shells.retain(|id| Some(id) != shell.as_ref());
                let woke_it = std::mem::take(&mut self.has_answered);
                woke_it.then_some(Fact::Prompted { by: Prompter::Task(None), text: None })?
            }
            "assistant.turn_start" | "assistant.message" => {
                let has_calls = data.tool_requests.0.is_some_and(|calls| !calls.is_empty());
                self.has_answered = kind == "assistant.message" && !has_calls;
                Fact::Answered(self.has_answered)
            }
            "assistant.turn_end" => Fact::StepFinished,
            "abort" | "session.error" => {
                self.dialogs.clear();
                match kind {
                    "abort" => Fact::Interrupted,
                    _ => facts::failed(failure(data.status_code.0, data.message.get())),
                }
            }
            _ => return self.call_fact(kind, data),
        })
    }

    /// What may be a subagent's as well.
    fn call_fact(&mut self, kind: &str, data: Data) -> Option<Fact> {
        match kind {
            "permission.requested" if data.resolved_by_hook.0 != Some(true) => self
                .asked(&data.request_id, requests::permission(&data.permission_request, &self.cwd)),
            "tool.execution_start" => {
                let Some(ask) = requests::of_tool(data.tool_name.or_empty(), &data.arguments)
                else {
                    let call = ToolCall::new(&data.tool_name, &data.arguments, &self.cwd);
                    return Some(facts::tool_use(call.in_use()));
                };
                self.asked(&data.tool_call_id, ask)
            }
            "permission.completed" => self.closed(&data.request_id),
            "tool.execution_complete" => {
                let said = data.result.0.map(|result| result.content).unwrap_or_default();
                let shell =
                    said.or_empty().strip_prefix("<command started in background with shellId: ");
                if let Some(id) = shell.and_then(|rest| rest.strip_suffix('>')) {
                    remember(&mut self.shells, id);
                }
                self.closed(&data.tool_call_id)
            }
            _ => None,
        }
    }

    fn subagent_fact(&mut self, id: &str, kind: &str, data: Data) -> Option<Fact> {
        match kind {
            "subagent.started" => {
                remember(&mut self.subagents, id);
                Some(Fact::TaskStarted(Task { id: id.to_owned(), kind: TaskKind::Subagent }))
            }
            "subagent.completed" | "subagent.failed" => {
                self.subagents.remove(id);
                Some(Fact::TaskEnded { id: id.to_owned(), wakes: true })
            }
            _ => self.call_fact(kind, data),
        }
    }

    fn asked(&mut self, id: &Text, ask: v1::Ask) -> Option<Fact> {
        remember(&mut self.dialogs, id.get()?);
        Some(Fact::Asked(Call::with_id(id.get()?), facts::ask(ask)))
    }

    fn closed(&mut self, id: &Text) -> Option<Fact> {
        let id = id.get()?;
        self.dialogs.remove(id).then(|| Fact::CallFinished(Call::with_id(id)))
    }
}

impl Format for Events {
    const TURN_MARKER: &'static str = r#"{"type":"user.message""#;

    fn parse(&mut self, line: &[u8], context: &ReadContext) -> Parsed {
        let Line { r#type: kind, timestamp, agent_id, data } = serde_json::from_slice(line)?;
        let at = stamp(&timestamp, context);
        let data = data.0.unwrap_or_default();
        let subagent = agent_id.truncated();
        let fact = match &subagent {
            Some(id) => self.subagent_fact(id, kind.or_empty(), data),
            None => self.own_fact(kind.or_empty(), data),
        };
        let Some(fact) = fact else { return Ok(Vec::new()) };
        if !matches!(fact, Fact::Uses(_)) {
            self.changed_at = self.changed_at.max(at);
        }
        let is_prompt = matches!(fact, Fact::Prompted { .. });
        let folder = self.cwd.get().filter(|_| is_prompt).map(|cwd| (context.folder_of)(cwd));
        let seen = Observation::new(at, Source::Log, Agent::named(NAME), &self.key, fact);
        Ok(vec![Observation { subagent, folder, ..seen }])
    }
}

fn remember(ids: &mut BTreeSet<String>, id: &str) {
    if ids.len() < MAX_IDS {
        ids.insert(id.to_owned());
    }
}
