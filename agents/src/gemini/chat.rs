//! A conversation's log, which alone tells of a failure, an interrupt and a background command.

use std::collections::BTreeMap;

use beacon_core::{Agent, Fact, Moment, Observation, Source, Task, TaskKind, TitleRank};
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::NAME;
use crate::kit::events::{failure, typed_prompt};
use crate::kit::facts;
use crate::kit::log::{Format, Parsed, stamp, text_of, typed_text_of};
use crate::seam::ReadContext;

/// How the lines begin that Gemini writes in the person's name.
pub(crate) const NOT_PROMPTS: [&str; 3] =
    ["<session_context>", "I ran the following shell command:", "System: "];
const MAX_SHELLS: usize = 256;

pub struct Chat {
    key: String,
    /// The background commands by their pids, with when each was known to run.
    shells: BTreeMap<u32, Moment>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    timestamp: Text,
    content: Raw,
    tool_calls: Lenient<Vec<IgnoredAny>>,
    #[serde(rename = "$set")]
    set: Lenient<Summary>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    summary: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Part {
    function_response: Lenient<ToolResult>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolResult {
    name: Text,
    response: Lenient<Response>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    output: Text,
}

impl Chat {
    pub fn new(key: &str) -> Chat {
        Chat { key: key.to_owned(), shells: BTreeMap::new() }
    }

    fn seen(&self, at: Moment, fact: Fact) -> Observation {
        Observation::new(at, Source::Log, Agent::named(NAME), &self.key, fact)
    }

    /// The results of tools are written as the person's too.
    fn user(&mut self, content: &Raw, at: Moment) -> Vec<Fact> {
        let parts: Vec<Part> = content.read();
        let results = Vec::from_iter(parts.iter().filter_map(|it| it.function_response.0.as_ref()));
        if results.is_empty() {
            let text = typed_words(content);
            let is_prompt = !NOT_PROMPTS.iter().any(|start| text.starts_with(start));
            return Vec::from_iter(is_prompt.then(|| facts::prompt(typed_prompt(&text))));
        }
        let room = MAX_SHELLS.saturating_sub(self.shells.len());
        let pids = Vec::from_iter(results.into_iter().filter_map(background_pid).take(room));
        self.shells.extend(pids.iter().map(|pid| (*pid, at)));
        let task = |pid: &u32| Task { id: pid.to_string(), kind: TaskKind::Shell };
        pids.iter().map(task).map(Fact::TaskStarted).collect()
    }
}

impl Format for Chat {
    const TURN_MARKER: &'static str = r#""type":"user","content":[{"text":"#;

    fn parse(&mut self, line: &[u8], context: &ReadContext) -> Parsed {
        let line: Line = serde_json::from_slice(line)?;
        let at = stamp(&line.timestamp, context);
        let text = || text_of(&line.content);
        let facts = match line.r#type.or_empty() {
            "user" => self.user(&line.content, at),
            "gemini" => {
                let has_calls = line.tool_calls.0.as_ref().is_some_and(|calls| !calls.is_empty());
                vec![Fact::Answered(!has_calls && !text().is_empty())]
            }
            "info" if text() == "Request cancelled." => vec![Fact::Interrupted],
            "error" => Vec::from_iter(api_error(&text())),
            _ => {
                let summary = line.set.0.and_then(|set| set.summary.truncated());
                Vec::from_iter(summary.map(|name| Fact::Titled(TitleRank::Agent, name)))
            }
        };
        Ok(facts.into_iter().map(|fact| self.seen(at, fact)).collect())
    }

    /// Nothing but its process tells that a background command is over.
    fn review(&mut self, context: &ReadContext) -> Vec<Observation> {
        let over =
            self.shells.extract_if(.., |pid, at| !context.processes.has_run_since(*pid, *at));
        let ended = Vec::from_iter(
            over.map(|(pid, _)| Fact::TaskEnded { id: pid.to_string(), wakes: false }),
        );
        ended.into_iter().map(|fact| self.seen(context.now, fact)).collect()
    }
}

/// Without the files that it has read for an `@`, and what a hook has added.
pub(super) fn typed_words(content: &Raw) -> String {
    let text = Some(typed_text_of(content)).filter(|text| !text.is_empty());
    let text = text.unwrap_or_else(|| text_of(content));
    let files = text.find("--- Content from referenced files ---");
    files.map_or(&*text, |start| text[..start].trim_end()).to_owned()
}

fn background_pid(result: &ToolResult) -> Option<u32> {
    let output = result.response.0.as_ref()?.output.get()?;
    let first = output.lines().find(|line| !line.starts_with('<'))?;
    let is_background = result.name.or_empty() == "run_shell_command"
        && first.starts_with("Command")
        && first.contains("background");
    let (_, rest) = first.split_once("PID: ").filter(|_| is_background)?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Other errors, such as a mistyped command's, end no turn.
fn api_error(text: &str) -> Option<Fact> {
    let first = text.lines().next()?.strip_prefix("[API Error: ")?;
    let message = first.strip_suffix(']').unwrap_or(first);
    let answer: serde_json::Value = serde_json::from_str(message).unwrap_or_default();
    let status = answer["error"]["code"].as_u64().or(message.contains("quota").then_some(429));
    Some(facts::failed(failure(
        status,
        Some(answer["error"]["message"].as_str().unwrap_or(message)),
    )))
}
