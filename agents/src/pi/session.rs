//! A conversation's file. It shows no dialog, so its turns count only where no extension runs.

use beacon_core::{Agent, Fact, Observation, Source, TitleRank};
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;

use super::NAME;
use super::errors::failure;
use crate::kit::events::{self, typed_prompt};
use crate::kit::facts;
use crate::kit::log::{Format, Parsed, stamp, text_of};
use crate::seam::ReadContext;

pub struct Session {
    key: String,
    cwd: Option<String>,
    /// The last message left the turn unfinished, so a prompt after it steers that turn.
    is_in_turn: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    r#type: Text,
    timestamp: Text,
    cwd: Text,
    name: Text,
    message: Lenient<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    role: Text,
    content: Raw,
    stop_reason: Text,
    error_message: Text,
}

impl Session {
    pub fn new(key: &str) -> Session {
        Session { key: key.to_owned(), cwd: None, is_in_turn: false }
    }

    fn message(&mut self, message: &Message) -> Vec<Fact> {
        let was_in_turn = self.is_in_turn;
        let role = message.role.or_empty();
        let reason = message.stop_reason.or_empty();
        if role == "assistant" {
            self.is_in_turn = reason == "toolUse";
        }
        match (role, reason) {
            ("user", _) if was_in_turn => vec![Fact::Resumed],
            ("user", _) => vec![facts::prompt(typed_prompt(&typed_words(&message.content)))],
            ("assistant", "toolUse") => Vec::new(),
            ("assistant", "aborted") => vec![Fact::Interrupted],
            // It is written alike whether or not another attempt follows, so it waits as if queued.
            ("assistant", "error") => {
                vec![Fact::Queued, facts::failed(failure(message.error_message.or_empty()))]
            }
            ("assistant", _) => vec![Fact::Unqueued, Fact::Stopped { subagents: None }],
            _ => Vec::new(),
        }
    }
}

/// Without the skill or the files that it has put ahead of the prompt.
pub(super) fn typed_words(content: &Raw) -> String {
    let text = text_of(content);
    let after = |tag: &str| {
        text.starts_with(&format!("<{tag} name="))
            .then(|| text.rsplit_once(&format!("</{tag}>")))?
    };
    after("skill")
        .or_else(|| after("file"))
        .map_or(&*text, |(_, typed)| typed.trim_start())
        .to_owned()
}

impl Format for Session {
    const TURN_MARKER: &'static str = r#""message":{"role":"user""#;

    fn parse(&mut self, line: &[u8], context: &ReadContext) -> Parsed {
        let line: Line = serde_json::from_slice(line)?;
        let facts = match (line.r#type.or_empty(), &line.message.0) {
            ("session", _) => {
                self.cwd = events::path(&line.cwd);
                Vec::new()
            }
            ("session_info", _) => Vec::from_iter(
                line.name.truncated().map(|name| Fact::Titled(TitleRank::Person, name)),
            ),
            // It takes an error out of the conversation before it tries again.
            ("context_edit", _) => vec![Fact::Resumed],
            ("message", Some(message)) => self.message(message),
            _ => Vec::new(),
        };
        let at = stamp(&line.timestamp, context);
        let seen = |fact| {
            let cwd = self.cwd.as_deref().filter(|_| matches!(fact, Fact::Prompted { .. }));
            let folder = cwd.map(|cwd| (context.folder_of)(cwd));
            Observation {
                folder,
                ..Observation::new(at, Source::Log, Agent::named(NAME), &self.key, fact)
            }
        };
        Ok(facts.into_iter().map(seen).collect())
    }
}
