//! `sessions/YYYY/MM/DD/rollout-*.jsonl`: Codex's log of one thread.

use std::collections::{BTreeMap, VecDeque};

use beacon_core::{
    Agent, Call, Fact, Failure, Observation, Prompter, Source, Task, TaskKind, TitleRank,
};
use beacon_proto::asks;
use beacon_system::json::{Lenient, Raw, Text};
use beacon_system::text;
use serde::Deserialize;

use super::{NAME, prompt};
use crate::kit::facts;
use crate::kit::log::{Format, Parsed, stamp};
use crate::seam::ReadContext;

const REMEMBERED: usize = 32;
const TURN_STARTED: Fact = Fact::Prompted { by: Prompter::Person, text: None };

#[derive(Debug)]
pub struct Rollout {
    pub thread: String,
    pub role: Role,
    /// As far as this log tells.
    pub has_open_turn: bool,
    /// The file goes on with a thread that began in another.
    is_rewound: bool,
    /// Nothing has happened in it yet, so it has not been reported as opened.
    is_unused: bool,
    cwd: Option<String>,
    turn_key: Option<String>,
    /// The open turn is a `/compact` or a `!command`, for all that it has shown so far.
    is_housekeeping: bool,
    /// A command can be reported over before the call that started it returns.
    finished_shells: VecDeque<String>,
    /// Calls that return at once, and whose question stays open.
    open_questions: VecDeque<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Role {
    Conversation,
    Subagent {
        parent: String,
    },
    /// The automatic reviewer, or another of Codex's own helpers.
    Internal,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    timestamp: Text,
    r#type: Text,
    payload: Lenient<Payload>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: Text,
    cwd: Text,
    source: Raw,
    thread_source: Text,
    parent_thread_id: Text,
    turn_id: Text,
    root_turn_id: Text,
    turn_attribution: Lenient<Attribution>,
    goal: Lenient<Goal>,
    approvals_reviewer: Text,
    message: Text,
    error: Lenient<Error>,
    item: Lenient<Item>,
    name: Text,
    arguments: Text,
    call_id: Text,
    output: Raw,
    codex_error_info: Raw,
}

/// What started a turn.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Attribution {
    turn_trigger: Text,
    parent_turn_id: Text,
}

impl Payload {
    /// Whether a turn starts for no stated reason. A prompt or a goal is a trigger, and a review has
    /// a parent. A Codex that logs no root turn never states one.
    fn is_causeless(&self) -> bool {
        let has_cause =
            |of: &Attribution| of.turn_trigger.get().or(of.parent_turn_id.get()).is_some();
        self.root_turn_id.get().is_some()
            && !self.turn_attribution.0.as_ref().is_some_and(has_cause)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Goal {
    objective: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Error {
    message: Text,
    codex_error_info: Raw,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    r#type: Text,
    id: Text,
    text: Text,
    content: Lenient<Vec<Item>>,
    process_id: Text,
    status: Text,
    kind: Text,
    agent_thread_id: Text,
}

impl Format for Rollout {
    const TURN_MARKER: &'static str = r#""type":"task_started""#;

    fn parse(&mut self, line: &[u8], context: &ReadContext) -> Parsed {
        let line: Line = serde_json::from_slice(line)?;
        let payload = line.payload.0.unwrap_or_default();
        let mut facts = self.facts(line.r#type.or_empty(), &payload);
        // A fork may begin by closing a turn of its parent's.
        let is_use = |fact: &Fact| {
            matches!(fact, Fact::Prompted { .. } | Fact::HousekeepingStarted | Fact::Titled(..))
        };
        let opens = facts.iter().any(is_use) && std::mem::take(&mut self.is_unused);
        if opens {
            facts.insert(0, Fact::Opened);
        }
        let cwd = payload.cwd.get().or(self.cwd.as_deref().filter(|_| opens));
        let observation = |fact: Fact| {
            let seen = |key, fact| {
                Observation::new(
                    stamp(&line.timestamp, context),
                    Source::Log,
                    Agent::named(NAME),
                    key,
                    fact,
                )
            };
            let id = self.thread.clone();
            match &self.role {
                Role::Internal => None,
                Role::Conversation => Some(Observation {
                    turn_key: payload.turn_id.truncated().or(self.turn_key.clone()),
                    folder: cwd.map(|cwd| (context.folder_of)(cwd)),
                    ..seen(&self.thread, fact)
                }),
                // To its parent, a subagent's turn is a task.
                Role::Subagent { parent } => {
                    let fact = match fact {
                        Fact::Prompted { .. } => {
                            Fact::TaskStarted(Task { id: id.clone(), kind: TaskKind::Subagent })
                        }
                        Fact::Stopped { .. } | Fact::Failed(_) | Fact::Interrupted => {
                            Fact::TaskEnded { id: id.clone(), wakes: false }
                        }
                        Fact::CallFinished(_) => fact,
                        _ => return None,
                    };
                    Some(Observation { subagent: Some(id), ..seen(parent, fact) })
                }
            }
        };
        Ok(facts.into_iter().filter_map(observation).collect())
    }
}

impl Rollout {
    pub fn new(thread: &str, is_rewound: bool) -> Rollout {
        Rollout {
            thread: thread.to_owned(),
            role: Role::Conversation,
            has_open_turn: false,
            is_rewound,
            is_unused: false,
            cwd: None,
            turn_key: None,
            is_housekeeping: false,
            finished_shells: VecDeque::new(),
            open_questions: VecDeque::new(),
        }
    }

    fn facts(&mut self, line_type: &str, payload: &Payload) -> Vec<Fact> {
        let prompt = |text: &str| facts::prompt(prompt::parse(text));
        let fact = match (line_type, payload.r#type.or_empty()) {
            ("session_meta", _) => return self.meta(payload),
            ("turn_context", _) => {
                Fact::AutoReview(!matches!(payload.approvals_reviewer.or_empty(), "" | "user"))
            }
            ("event_msg", "task_started" | "turn_started") => {
                self.turn_key = payload.turn_id.truncated();
                self.is_housekeeping = self.role == Role::Conversation && payload.is_causeless();
                if self.is_housekeeping { Fact::HousekeepingStarted } else { TURN_STARTED }
            }
            // A thread that begins with `/goal` has neither a prompt nor a name.
            ("event_msg", "thread_goal_updated") => {
                let objective = payload.goal.0.as_ref().and_then(|goal| goal.objective.truncated());
                Fact::Titled(TitleRank::FirstPrompt, objective.unwrap_or_default())
            }
            ("event_msg", "user_message") => prompt(payload.message.or_empty()),
            ("event_msg", "task_complete" | "turn_complete") => match &payload.error.0 {
                Some(error) => Fact::Failed(failure(&error.codex_error_info, &error.message)),
                None if self.is_housekeeping => Fact::HousekeepingFinished,
                None => Fact::Stopped { subagents: None },
            },
            ("event_msg", "error") => {
                Fact::Failed(failure(&payload.codex_error_info, &payload.message))
            }
            ("event_msg", "turn_aborted" | "turn_cancelled") => Fact::Interrupted,
            ("event_msg", "item_completed") => {
                return payload.item.0.as_ref().map(|item| self.item(item)).unwrap_or_default();
            }
            ("response_item", "function_call")
                if payload.name.or_empty().starts_with("request_user_input") =>
            {
                if payload.name.or_empty().ends_with("_async") {
                    remember(&mut self.open_questions, payload.call_id.or_empty());
                }
                let ask = asks::questions(payload.name.or_empty(), payload.arguments.or_empty());
                Fact::Asked(Call::with_id(payload.call_id.or_empty()), facts::ask(ask))
            }
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                return self.output(payload);
            }
            _ => return Vec::new(),
        };
        match fact {
            Fact::HousekeepingStarted => self.has_open_turn = true,
            Fact::Prompted { .. } => {
                self.has_open_turn = true;
                self.is_housekeeping = false;
            }
            Fact::Stopped { .. }
            | Fact::Failed(_)
            | Fact::Interrupted
            | Fact::HousekeepingFinished => {
                self.has_open_turn = false;
                self.is_housekeeping = false;
            }
            _ => {}
        }
        vec![fact]
    }

    fn meta(&mut self, payload: &Payload) -> Vec<Fact> {
        let spawned = payload.source.json().contains("subagent");
        let role = match (payload.thread_source.or_empty(), payload.parent_thread_id.truncated()) {
            ("subagent", Some(parent)) => Role::Subagent { parent },
            ("subagent" | "guardian_review", _) => Role::Internal,
            _ if spawned => Role::Internal,
            _ => Role::Conversation,
        };
        // A fork's log repeats its parent's first line after its own.
        if self.role == Role::Conversation {
            self.role = role;
        }
        let is_first = self.cwd.is_none();
        if is_first {
            self.cwd = payload.cwd.get().map(str::to_owned);
        }
        // A rewind takes the last answer off the screen and gives none, as housekeeping does.
        if self.is_rewound && is_first {
            return vec![Fact::Opened, Fact::HousekeepingStarted, Fact::HousekeepingFinished];
        }
        // A file is no sign of a conversation until it has a turn: `/fork` and `/cd` make one while
        // the pane's title stays as it was, and so does unloading a thread that was never used.
        self.is_unused = !self.is_rewound && payload.thread_source.or_empty() == "user";
        if self.is_unused { Vec::new() } else { vec![Fact::Opened] }
    }

    fn item(&mut self, item: &Item) -> Vec<Fact> {
        let finished = Fact::CallFinished(Call::with_id(item.id.or_empty()));
        let agent = item.agent_thread_id.or_empty().to_owned();
        match item.r#type.or_empty() {
            "UserMessage" => {
                self.is_housekeeping = false;
                let text = item.content.0.iter().flatten().find_map(|part| part.text.get());
                vec![facts::prompt(prompt::parse(text.unwrap_or_default()))]
            }
            // Not every client names the trigger of its turns, and no housekeeping has an answer.
            "AgentMessage" if self.is_housekeeping => {
                self.is_housekeeping = false;
                vec![TURN_STARTED]
            }
            "HookPrompt" | "EnteredReviewMode" => vec![Fact::Resumed],
            "Plan" => vec![Fact::Proposed(facts::ask(asks::plan(None, item.text.or_empty())))],
            // An interrupt follows, and the agent does not work in between.
            _ if item.status.or_empty() == "declined" => Vec::new(),
            "CommandExecution" => {
                remember(&mut self.finished_shells, item.process_id.or_empty());
                let ended =
                    item.process_id.truncated().map(|id| Fact::TaskEnded { id, wakes: false });
                [finished].into_iter().chain(ended).collect()
            }
            "FileChange" | "McpToolCall" => vec![finished],
            "SubAgentActivity" => match item.kind.or_empty() {
                "started" => vec![Fact::TaskStarted(Task { id: agent, kind: TaskKind::Subagent })],
                "completed" | "interrupted" | "failed" => {
                    vec![Fact::TaskEnded { id: agent, wakes: false }]
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    fn output(&mut self, payload: &Payload) -> Vec<Fact> {
        let plain = payload.output.read::<Text>();
        let parts = payload.output.read::<Vec<Item>>();
        let texts = plain.get().into_iter().chain(parts.iter().filter_map(|part| part.text.get()));
        let running =
            texts.filter_map(running_shell).filter(|id| !self.finished_shells.contains(id));
        let started = running.map(|id| Fact::TaskStarted(Task { id, kind: TaskKind::Shell }));
        let id =
            payload.call_id.get().filter(|id| !self.open_questions.iter().any(|open| open == id));
        id.map(|id| Fact::CallFinished(Call::with_id(id))).into_iter().chain(started).collect()
    }
}

/// The id of the command that a call's output says it left running.
fn running_shell(output: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Chunk {
        session_id: u64,
        exit_code: Option<i64>,
        #[serde(rename = "wall_time_seconds")]
        _wall_time: f64,
    }
    match serde_json::from_str::<Chunk>(output) {
        Ok(chunk) => chunk.exit_code.is_none().then(|| chunk.session_id.to_string()),
        Err(_) => (output.lines().take_while(|line| *line != "Output:"))
            .find_map(|line| line.strip_prefix("Process running with session ID "))
            .map(text::truncated),
    }
}

/// Codex gives the reason as a word, or as an object whose one key is the word.
fn failure(info: &Raw, message: &Text) -> Failure {
    let keyed = info.read::<BTreeMap<String, Raw>>().into_keys().next();
    facts::failure(&info.read::<Text>().truncated().or(keyed).unwrap_or_default(), message.get())
}

fn remember(recent: &mut VecDeque<String>, id: &str) {
    recent.truncate(REMEMBERED);
    recent.push_front(id.to_owned());
}
