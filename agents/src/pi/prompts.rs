//! How Pi takes a prompt, and its answers in the session's file.

use std::path::Path;

use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;

use super::Pi;
use super::session::typed_words;
use crate::kit::folder::read_loose_json;
use crate::kit::log::text_of;
use crate::kit::{composer, keys, messages};
use crate::seam::{Channel, Composer, Content, Message, Prompts, Reach};

impl Prompts for Pi {
    /// A dialog takes the same place, and has a cursor or starts with a blank line.
    fn composer(&self, screen: &str) -> Option<Composer> {
        let rows = composer::rows(screen);
        let (inside, _) = composer::last_box(&rows, composer::is_rule)?;
        let is_of_menu = |row: &composer::Row| row.text.trim_start().starts_with(['→', '›']);
        let text = String::from_iter(inside.iter().map(|row| row.text.as_str()));
        let is_dialog =
            inside.len() > 1 && (inside[0].text.is_empty() || inside.iter().any(is_of_menu));
        (!is_dialog).then(|| composer::holding(&text, &[]))
    }

    fn channel(&self) -> Option<Channel> {
        Some(Channel::Plugin("extension"))
    }

    fn submit_key(&self, home: &Path) -> Option<String> {
        let settings = read_loose_json(&home.join("keybindings.json"));
        keys::first_sendable(keys::listed(&settings["tui.input.submit"]).unwrap_or(vec!["enter"]))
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
        &["AI_AGENT", "PI_CODING_AGENT", "PI_SESSION_"]
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    timestamp: Text,
    message: Lenient<Body>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Body {
    role: Text,
    content: Raw,
    stop_reason: Text,
}

pub(super) fn message(line: &[u8]) -> Option<(Text, Content)> {
    let line: Line = serde_json::from_slice(line).ok()?;
    let body = line.message.0?;
    let content = match (body.role.or_empty(), body.stop_reason.or_empty()) {
        ("user", _) => Content::Prompt(Some(typed_words(&body.content))),
        ("assistant", "error" | "aborted") => return None,
        ("assistant", reason) => messages::said(text_of(&body.content), reason == "toolUse")?,
        _ => return None,
    };
    Some((line.timestamp, content))
}
