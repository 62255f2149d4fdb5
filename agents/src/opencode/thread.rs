//! The turn of one conversation, pieced together from its events.
//!
//! OpenCode goes idle after every outcome alike, so what came before tells which it was.

use std::collections::BTreeMap;

use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Certainty, Prompt, Prompter, Signal};
use beacon_system::json::Text;

use super::events::{Cause, Error, Properties, name};
use crate::kit::events::{asking, call, signal, stop, typed_prompt};

const MAX_REQUESTS: usize = 64;

#[derive(Default)]
pub struct Thread {
    pub parent: Option<String>,
    pub cwd: Text,
    pub title: Option<String>,
    pub turn: Option<Turn>,
    /// The start and the end of the last turn, each with its time, unless they have been reported.
    pub unreported: Option<[(i64, Kind); 2]>,
    /// The open requests by their ids, each with its time.
    pub requests: BTreeMap<String, (i64, Kind)>,
    pub heard_at: i64,
    is_busy: bool,
    /// What the latest message in the person's name was, if no turn has taken it up.
    cause: Option<Cause>,
}

pub struct Turn {
    pub began_at: i64,
    pub start: Kind,
    is_answered: bool,
    error: Option<Error>,
}

impl Thread {
    /// What an event says of a conversation that is no subagent's.
    pub fn apply(&mut self, event: &str, properties: Properties, at: i64) -> Option<Kind> {
        match event {
            "route" | "session.created" | "session.updated" => self.describe(properties),
            "message.part.updated" if properties.part.time.is_none() && self.turn.is_none() => {
                self.cause = properties.part.cause().or(self.cause.take());
                // A prompt may fail before the agent is busy, and a command is busy before it is told.
                let is_due = self.is_busy || matches!(self.cause, Some(Cause::Prompt(_)));
                (is_due && self.cause.is_some()).then(|| self.begin(at))
            }
            "message.updated" if properties.info.role.or_empty() == "assistant" => {
                let start = (self.is_busy && self.turn.is_none()).then(|| self.begin(at));
                let turn = self.turn.as_mut()?;
                turn.is_answered = properties.info.is_answer();
                // It recovers from some errors, such as a full context.
                turn.error.take_if(|_| turn.is_answered && properties.info.error.0.is_none());
                start
            }
            "session.error" => {
                let turn = self.turn.as_mut()?;
                turn.error = properties.error.0;
                if self.is_busy { None } else { self.end(at) }
            }
            "session.status" if properties.status.r#type.or_empty() == "idle" => {
                std::mem::take(&mut self.is_busy).then(|| self.end(at))?
            }
            "session.status" => {
                self.is_busy = true;
                (self.turn.is_none() && self.cause.is_some()).then(|| self.begin(at))
            }
            "permission.asked" | "question.asked" if self.requests.len() < MAX_REQUESTS => {
                let id = properties.id.truncated()?;
                let ask = match event {
                    "permission.asked" => properties.ask_permission(&self.cwd),
                    _ => properties.ask_questions(),
                };
                // With `--auto`, the terminal answers at once.
                let fact = asking(Certainty::Imminent, call(&id), ask);
                self.requests.insert(id, (at, fact.clone()));
                Some(fact)
            }
            "permission.replied" | "question.replied" | "question.rejected" => {
                self.requests.remove(properties.id.get()?);
                Some(Kind::CallFinished(call(properties.id.get()?)))
            }
            _ => None,
        }
    }

    fn describe(&mut self, Properties { info, .. }: Properties) -> Option<Kind> {
        self.parent = info.parent_id.truncated().or(self.parent.take());
        if info.directory.get().is_some() {
            self.cwd = info.directory;
        }
        let title = info.title.truncated().filter(|title| name(title).is_some())?;
        (self.title.replace(title.clone()).as_ref() != Some(&title))
            .then_some(Kind::GeneratedTitle(title))
    }

    fn begin(&mut self, at: i64) -> Kind {
        let start = match self.cause.take() {
            Some(Cause::Prompt(text)) => Kind::Prompt(typed_prompt(&text)),
            Some(Cause::Report) => {
                Kind::Prompt(Prompt { by: Prompter::Task.into(), ..Prompt::default() })
            }
            Some(Cause::Housekeeping) => signal(Signal::ChoreStarted),
            None => Kind::Prompt(Prompt::default()),
        };
        self.turn =
            Some(Turn { began_at: at, start: start.clone(), is_answered: false, error: None });
        start
    }

    fn end(&mut self, at: i64) -> Option<Kind> {
        let turn = self.turn.take()?;
        self.requests.clear();
        self.cause = None;
        let end = match &turn.error {
            _ if turn.start == signal(Signal::ChoreStarted) => signal(Signal::ChoreFinished),
            Some(error) => error.failure().map_or(signal(Signal::Interrupted), Kind::Failure),
            None if turn.is_answered => stop(false),
            // A rejected permission or a dismissed question stops it with no error.
            None => signal(Signal::Interrupted),
        };
        self.unreported = Some([(turn.began_at, turn.start), (at, end.clone())]);
        Some(end)
    }
}
