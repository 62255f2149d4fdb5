//! What Beacon's plugin hands on of OpenCode's events.
//!
//! A terminal that is attached to a shared server hears every conversation in its folder. It
//! reports the one that it shows, and those that it has left in mid-turn.

use std::collections::{BTreeMap, BTreeSet};

use beacon_proto::time;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Answer, Event, Signal, Task, TaskEnd, TaskKind};
use beacon_system::json::{Lenient, Raw, Text};
use beacon_system::places::Environment;
use serde::Deserialize;
use serde_json::json;

use super::events::Properties;
use super::thread::Thread;
use super::{OpenCode, paths};
use crate::kit::events::{facts, path, signal};
use crate::kit::tool_call::ToolCall;
use crate::seam::{Hooks, Stream};

const MAX_THREADS: usize = 1024;
const MAX_DEPTH: usize = 16;
/// The route is polled, so a quick first turn can end before it is told. An older turn was
/// another terminal's.
const MAX_ROUTE_LAG_MS: i64 = 3000;

impl Hooks for OpenCode {
    fn fix(&self) -> &'static str {
        "Start it without `--mini` and `--pure`, which load no plugin"
    }

    fn stream(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Terminal::default()))
    }

    fn is_headless(&self, _environment: Environment, arguments: &[String]) -> bool {
        arguments.iter().skip(1).any(|word| word == "run")
    }

    /// Its dialog shows meanwhile, and closes when the plugin answers.
    fn holds_unseen(&self) -> bool {
        true
    }

    fn can_hold(&self, _environment: Environment, _event: &Event) -> bool {
        true
    }

    fn decision(&self, event: &Event, answer: &Answer) -> Option<String> {
        let id = event.facts.iter().find_map(|fact| match &fact.kind {
            Some(Kind::Asking(asking)) => asking.call.as_ref()?.id.as_ref(),
            _ => None,
        })?;
        if !answer.choices.is_empty() {
            let words = |choice: &beacon_proto::v1::Choice| {
                Vec::from_iter(choice.labels.iter().chain(&choice.text).cloned())
            };
            let answers = Vec::from_iter(answer.choices.iter().map(words));
            return Some(json!({"requestID": id, "answers": answers}).to_string());
        }
        let mut decision =
            json!({"requestID": id, "reply": if answer.approve { "once" } else { "reject" }});
        if let Some(reason) = &answer.reason {
            decision["message"] = reason.as_str().into();
        }
        Some(decision.to_string())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    time: Lenient<i64>,
    r#type: Text,
    properties: Properties,
}

#[derive(Default)]
struct Terminal {
    threads: BTreeMap<String, Thread>,
    shown: Option<String>,
    /// The conversation that is shown, and those that were left while at work.
    own: BTreeSet<String>,
}

impl Stream for Terminal {
    fn decode(&mut self, line: &[u8]) -> serde_json::Result<Vec<Event>> {
        let Line { time, r#type: event, properties } = serde_json::from_slice(line)?;
        if event.or_empty() == "tool" {
            return self.tool_event(line);
        }
        let at = time.0.unwrap_or_else(time::now_ms);
        let event = event.or_empty();
        let id = properties.session_id.truncated().or(properties.info.id.truncated());
        // While it looks for the last conversation, its route names a stand-in.
        let id = id.filter(|id| id.starts_with("ses"));
        let mut events = Vec::new();
        if let Some(id) = &id {
            self.make_room();
            let thread = self.threads.entry(id.clone()).or_default();
            thread.heard_at = at;
            let fact = thread.apply(event, properties, at);
            thread.unreported.take_if(|_| self.own.contains(id));
            events.extend(fact.and_then(|fact| self.report(id, fact, at)));
        }
        if event == "route" {
            let root = id.map(|id| self.root_of(&id).to_owned());
            events.extend(self.show(root, at));
        }
        let is_done = |id: &&String| {
            Some(*id) != self.shown.as_ref() && self.family(id).all(|(_, it)| it.turn.is_none())
        };
        for done in Vec::from_iter(self.own.iter().filter(is_done).cloned()) {
            self.own.remove(&done);
        }
        Ok(events)
    }
}

impl Terminal {
    /// The plugin's own word that a tool has begun, or with no name that it is over.
    fn tool_event(&self, line: &[u8]) -> serde_json::Result<Vec<Event>> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Use {
            session: Text,
            tool: Text,
            input: Raw,
        }
        let Use { session, tool, input } = serde_json::from_slice(line)?;
        let event = |session_id| Event {
            session_id,
            tool_use: Some(ToolCall::new(&tool, &input, &Text::default()).in_use()),
            ..Event::default()
        };
        Ok(Vec::from_iter(session.truncated().filter(|id| self.own.contains(id)).map(event)))
    }

    fn show(&mut self, root: Option<String>, at: i64) -> Vec<Event> {
        let left = std::mem::replace(&mut self.shown, root.clone());
        let Some(root) = root else {
            // An event with no facts shows that the plugin runs.
            return vec![left.map_or_else(Event::default, |left| {
                self.event(&left, None, signal(Signal::Replaced), at)
            })];
        };
        if left.as_ref() == Some(&root) {
            return Vec::new();
        }
        let mut events = vec![self.event(&root, None, signal(Signal::Opened), at)];
        if self.own.insert(root.clone()) {
            events.extend(self.catch_up(&root, at));
        }
        events
    }

    /// What has happened before the route told that the conversation is this terminal's.
    fn catch_up(&mut self, root: &str, at: i64) -> Vec<Event> {
        let ended = self.threads.get_mut(root).and_then(|thread| thread.unreported.take());
        let ended =
            ended.filter(|[(began_at, _), _]| at.saturating_sub(*began_at) <= MAX_ROUTE_LAG_MS);
        let mut past =
            Vec::from_iter(ended.into_iter().flatten().map(|(at, fact)| (at, root, fact)));
        for (id, thread) in self.family(root) {
            let id = id.as_str();
            past.extend(thread.turn.iter().map(|turn| (turn.began_at, id, turn.start.clone())));
            past.extend(thread.requests.values().map(|(at, fact)| (*at, id, fact.clone())));
            past.extend(thread.title.clone().map(|title| (at, id, Kind::GeneratedTitle(title))));
        }
        past.sort_by_key(|(at, ..)| *at);
        past.into_iter().filter_map(|(at, id, fact)| self.report(id, fact, at)).collect()
    }

    /// A subagent's turn is a task of the conversation that it belongs to.
    fn report(&self, id: &str, fact: Kind, at: i64) -> Option<Event> {
        let root = Some(self.root_of(id)).filter(|root| self.own.contains(*root))?;
        if root == id {
            return Some(self.event(root, None, fact, at));
        }
        let fact = match fact {
            Kind::Asking(_) | Kind::CallFinished(_) => fact,
            Kind::GeneratedTitle(_) => return None,
            _ if self.threads.get(id)?.turn.is_some() => {
                Kind::TaskStarted(Task { id: id.to_owned(), kind: TaskKind::Subagent.into() })
            }
            _ => Kind::TaskEnded(TaskEnd { id: id.to_owned(), wakes: true }),
        };
        Some(self.event(root, Some(id), fact, at))
    }

    fn event(&self, root: &str, subagent: Option<&str>, fact: Kind, at: i64) -> Event {
        let moved = paths::own_database().filter(|_| fact == signal(Signal::Opened));
        Event {
            time: Some(time::timestamp(at)),
            session_id: root.to_owned(),
            subagent_id: subagent.map(str::to_owned),
            cwd: self.threads.get(root).and_then(|thread| path(&thread.cwd)),
            // The reader looks there, and then names the database that has the conversation.
            log_path: moved.and_then(|path| path.into_os_string().into_string().ok()),
            facts: facts([fact]),
            ..Event::default()
        }
    }

    fn root_of<'a>(&'a self, id: &'a str) -> &'a str {
        let parent = |id: &&str| self.threads.get(*id)?.parent.as_deref();
        std::iter::successors(Some(id), parent).take(MAX_DEPTH).last().unwrap_or(id)
    }

    /// A conversation and its subagents.
    fn family<'a>(&'a self, root: &'a str) -> impl Iterator<Item = (&'a String, &'a Thread)> {
        self.threads.iter().filter(move |(id, _)| self.root_of(id) == root)
    }

    fn make_room(&mut self) {
        if self.threads.len() >= MAX_THREADS {
            let oldest = self
                .threads
                .iter()
                .min_by_key(|(id, thread)| (self.own.contains(*id), thread.heard_at));
            self.threads.remove(&oldest.map(|(id, _)| id.clone()).unwrap_or_default());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prompts_and_ends(terminal: &mut Terminal, lines: &[serde_json::Value]) -> Vec<&'static str> {
        let events =
            lines.iter().flat_map(|line| terminal.decode(line.to_string().as_bytes()).unwrap());
        let word = |fact: beacon_proto::v1::Fact| match fact.kind? {
            Kind::Prompt(_) => Some("prompt"),
            Kind::Stop(_) => Some("stop"),
            _ => None,
        };
        events.flat_map(|event| event.facts).filter_map(word).collect()
    }

    #[test]
    fn a_turn_that_ends_just_before_its_route_is_told_is_reported_once() {
        let status = |time, status| json!({"time": time, "type": "session.status", "properties": {"sessionID": "ses1", "status": {"type": status}}});
        let route =
            |time, id| json!({"time": time, "type": "route", "properties": {"info": {"id": id}}});
        let info = json!({"role": "assistant", "finish": "stop", "time": {"completed": 50}});
        let answer = json!({"time": 50, "type": "message.updated", "properties": {"sessionID": "ses1", "info": info}});
        let turn = [status(0, "busy"), answer, status(130, "idle")];
        for (told_at, expected) in [(250, &["prompt", "stop"][..]), (9000, &[])] {
            let terminal = &mut Terminal::default();
            assert!(prompts_and_ends(terminal, &turn).is_empty());
            assert_eq!(prompts_and_ends(terminal, &[route(told_at, "ses1")]), expected);
            let away_and_back = [route(told_at + 1, "ses2"), route(told_at + 2, "ses1")];
            assert!(prompts_and_ends(terminal, &away_and_back).is_empty());
        }
    }
}
