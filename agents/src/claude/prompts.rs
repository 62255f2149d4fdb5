//! How Claude Code takes a prompt, and its answers in the transcript.

use std::path::Path;

use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Claude, prompt, starts};
use crate::kit::folder::read_loose_json;
use crate::kit::log::text_of;
use crate::kit::{composer, keys, messages, tail};
use crate::seam::{Channel, Composer, Content, Message, Prompts, Reach, Stopping};

const PLAN: &str = "plan";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ModeLine {
    r#type: Text,
    permission_mode: Text,
}

impl Prompts for Claude {
    fn composer(&self, screen: &str) -> Option<Composer> {
        composer::between_rules(&composer::rows(screen), '❯')
    }

    fn channel(&self) -> Option<Channel> {
        Some(Channel::Plugin("mod"))
    }

    /// Only a typed prompt tells the model that plan mode has begun or ended.
    fn needs_typing(&self, screen: &str, log: &Path) -> bool {
        let mut was_planning = false;
        tail::scan(log, &[r#""permissionMode""#], |line: ModeLine| {
            if line.r#type.or_empty() == "user" {
                was_planning = line.permission_mode.or_empty() == PLAN;
            }
        });
        let mode = starts::footer(screen).and_then(|footer| footer.mode);
        was_planning != (mode.as_deref() == Some(PLAN))
    }

    fn submit_key(&self, home: &Path) -> Option<String> {
        let settings = read_loose_json(&home.join("keybindings.json"));
        let blocks = settings["bindings"].as_array().into_iter().flatten();
        let chat = blocks.filter(|block| block["context"] == "Chat");
        let bound =
            Vec::from_iter(chat.filter_map(|block| block["bindings"].as_object()).flatten());
        let has_enter = !bound.iter().any(|(key, _)| key.eq_ignore_ascii_case("enter"));
        let own = bound.iter().filter(|(_, action)| **action == "chat:submit");
        keys::first_sendable(
            has_enter.then_some("enter").into_iter().chain(own.map(|(key, _)| key.as_str())),
        )
    }

    fn stopping(&self) -> Stopping {
        Stopping { interrupt_hint: Some("esc to interrupt"), ..Stopping::default() }
    }

    fn command_marks(&self) -> &'static [char] {
        &['/', '!']
    }

    fn undoes_unseen(&self) -> bool {
        true
    }

    fn messages(&self, log: &Path, _key: &str, reach: Reach) -> Vec<Message> {
        messages::read_end(log, reach, message)
    }

    fn own_variables(&self) -> &'static [&'static str] {
        &[
            "CLAUDECODE",
            "CLAUDE_CODE_CHILD_SESSION",
            "CLAUDE_CODE_ENTRYPOINT",
            "CLAUDE_CODE_EXECPATH",
            "CLAUDE_CODE_MESSAGING_",
            "CLAUDE_CODE_SESSION_",
            "CLAUDE_PID",
            "CLAUDE_PROJECT_DIR",
        ]
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    timestamp: Text,
    origin: Lenient<IgnoredAny>,
    is_meta: Lenient<bool>,
    is_sidechain: Lenient<bool>,
    is_compact_summary: Lenient<bool>,
    is_api_error_message: Lenient<bool>,
    #[serde(alias = "attachment")]
    message: Lenient<Body>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    id: Text,
    r#type: Text,
    model: Text,
    content: Raw,
    prompt: Raw,
}

pub(super) fn message(line: &[u8]) -> Option<(Text, Content)> {
    let line: Line = serde_json::from_slice(line).ok()?;
    let marks =
        [&line.is_meta, &line.is_sidechain, &line.is_compact_summary, &line.is_api_error_message];
    let body = line.message.0.as_ref().filter(|_| marks.iter().all(|mark| mark.0 != Some(true)))?;
    let has_call =
        body.content.read::<Vec<Body>>().iter().any(|it| it.r#type.or_empty() == "tool_use");
    let text = || Some(text_of(&body.content)).filter(|text| !text.is_empty());
    let typed = |content: &Raw| {
        let text = Some(text_of(content)).filter(|text| !text.is_empty())?;
        // A command such as `/model` is logged as the person's words, and asks for no answer.
        let is_local = ["<command-", "<local-command-"].iter().any(|tag| text.starts_with(tag));
        if is_local && line.origin.0.is_none() {
            return None;
        }
        let is_typed = prompt::parse(&text).by() == beacon_proto::v1::Prompter::Person;
        is_typed.then(|| Content::Prompt(prompt::typed_words(content)))
    };
    let content = match (line.r#type.or_empty(), body.r#type.or_empty()) {
        ("user", _) => typed(&body.content)?,
        // A prompt that joins a running turn.
        ("attachment", "queued_command") => typed(&body.prompt)?,
        ("assistant", _) if body.model.or_empty() == "<synthetic>" => return None,
        ("assistant", _) if has_call => Content::Call,
        ("assistant", _) => Content::Part { message: body.id.or_empty().to_owned(), text: text()? },
        _ => return None,
    };
    Some((line.timestamp, content))
}
