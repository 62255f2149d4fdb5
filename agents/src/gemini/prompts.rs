//! How Gemini CLI takes a prompt, and its answers in the chat log.

use std::path::Path;

use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;

use super::Gemini;
use super::chat::{NOT_PROMPTS, typed_words};
use crate::kit::folder::read_loose_json;
use crate::kit::log::text_of;
use crate::kit::{composer, keys, messages};
use crate::seam::{Composer, Content, Message, Prompts, Reach};

const HINTS: [&str; 3] =
    ["Type your message", "Press 'Esc' for NORMAL mode", "Press 'i' for INSERT mode"];
/// A prompt that was sent has the same box, so the footer must follow closely.
const MAX_LINES_BELOW: usize = 4;
/// What Gemini itself writes in the model's name, to keep its history in order.
const NOT_ANSWERS: [&str; 3] = [
    "[The previous response was interrupted before it completed.]",
    "[Continuing from previous AI thoughts...]",
    "Binary content received. Proceeding with analysis.",
];

impl Prompts for Gemini {
    fn composer(&self, screen: &str) -> Option<Composer> {
        let rows = composer::rows(screen);
        let (inside, below) = composer::last_box(&rows, is_edge)?;
        let text = String::from_iter(inside.iter().map(|row| row.text.as_str()));
        let text = text.trim_start();
        let may_suggest = text.contains(['/', '@', '!']);
        if below.len() > MAX_LINES_BELOW && !may_suggest
            || below.iter().any(|row| row.text.contains('╰'))
        {
            return None;
        }
        // The mark is a star where every tool is allowed.
        match text.strip_prefix(['>', '*']) {
            Some(typed) => Some(composer::holding(typed, &HINTS)),
            None => text.starts_with('!').then_some(Composer::Draft),
        }
    }

    fn submit_key(&self, home: &Path) -> Option<String> {
        let rules = read_loose_json(&home.join("keybindings.json"));
        let keys_of = |command: &'static str| {
            let rules = rules
                .as_array()
                .into_iter()
                .flatten()
                .filter(move |rule| rule["command"] == command);
            rules
                .flat_map(|rule| keys::listed(&rule["key"]).or_else(|| keys::listed(&rule["keys"])))
                .flatten()
        };
        let has_enter = keys_of("-input.submit").next().is_none();
        keys::first_sendable(keys_of("input.submit").chain(has_enter.then_some("enter")))
    }

    fn stays_in_shell(&self) -> bool {
        true
    }

    fn command_marks(&self) -> &'static [char] {
        &['/', '!']
    }

    fn messages(&self, log: &Path, _key: &str, reach: Reach) -> Vec<Message> {
        messages::read_end(log, reach, message)
    }

    fn own_variables(&self) -> &'static [&'static str] {
        &[
            "GEMINI_CLI",
            "GEMINI_CLI_NO_RELAUNCH",
            "GEMINI_CWD",
            "GEMINI_PLANS_DIR",
            "GEMINI_PROJECT_DIR",
            "GEMINI_SESSION_ID",
        ]
    }
}

pub(super) fn is_edge(line: &str) -> bool {
    line.starts_with(['▄', '▀']) || composer::is_rule(line)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    timestamp: Text,
    content: Raw,
    tool_calls: Lenient<Vec<Raw>>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Text,
}

pub(super) fn message(line: &[u8]) -> Option<(Text, Content)> {
    let line: Line = serde_json::from_slice(line).ok()?;
    let text = text_of(&line.content);
    let is_prompt = !text.is_empty() && !NOT_PROMPTS.iter().any(|start| text.starts_with(start));
    let content = match line.r#type.or_empty() {
        _ if line.rewind_to.get().is_some() => Content::Undo,
        "user" if is_prompt => Content::Prompt(Some(typed_words(&line.content))),
        "gemini" if NOT_ANSWERS.contains(&text.trim()) => return None,
        "gemini" => messages::said(text, line.tool_calls.0.is_some_and(|calls| !calls.is_empty()))?,
        _ => return None,
    };
    Some((line.timestamp, content))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_own_filler_is_no_answer() {
        let said = |text: &str| {
            let line = serde_json::json!({"type": "gemini", "content": text});
            message(line.to_string().as_bytes()).map(|(_, content)| content)
        };
        assert_eq!(NOT_ANSWERS.map(said), [None, None, None]);
        assert_eq!(said("Done."), Some(Content::Answer("Done.".to_owned())));
    }
}
