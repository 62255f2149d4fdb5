//! How Codex takes a prompt, and its answers in the rollout.

use std::path::Path;

use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;

use super::{Codex, composer, server};
use crate::kit::folder::read_settings;
use crate::kit::log::text_of;
use crate::kit::{keys, messages};
use crate::seam::{Channel, Composer, Content, Message, Prompts, Reach, Stopping};

impl Prompts for Codex {
    fn composer(&self, screen: &str) -> Option<Composer> {
        composer::read(screen)
    }

    fn channel(&self) -> Option<Channel> {
        Some(Channel::Server(server::give))
    }

    fn submit_key(&self, home: &Path) -> Option<String> {
        let text = read_settings(&home.join("config.toml")).unwrap_or_default();
        let config: serde_json::Value = toml_edit::de::from_str(&text).unwrap_or_default();
        let keymap = &config["tui"]["keymap"];
        let own = ["composer", "global"]
            .iter()
            .find_map(|context| keys::listed(&keymap[context]["submit"]));
        keys::first_sendable(own.unwrap_or(vec!["enter"]))
    }

    fn stopping(&self) -> Stopping {
        Stopping {
            keeps_full_screen: true,
            running_notice: Some("/stop to close"),
            ..Stopping::default()
        }
    }

    fn command_marks(&self) -> &'static [char] {
        &['/', '!']
    }

    fn shows_fork(&self, screen: &str) -> bool {
        composer::follows_fork(screen)
    }

    fn messages(&self, log: &Path, _key: &str, reach: Reach) -> Vec<Message> {
        messages::read_end(log, reach, message)
    }

    fn own_variables(&self) -> &'static [&'static str] {
        &[
            "CODEX_CI",
            "CODEX_MANAGED_",
            "CODEX_SANDBOX",
            "CODEX_SANDBOX_",
            "CODEX_SESSION_ID",
            "CODEX_THREAD_ID",
        ]
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    timestamp: Text,
    payload: Item,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    r#type: Text,
    role: Text,
    phase: Text,
    content: Raw,
    item: Lenient<Box<Item>>,
}

pub(super) fn message(line: &[u8]) -> Option<(Text, Content)> {
    let Line { timestamp, payload } = serde_json::from_slice(line).ok()?;
    let content = match (payload.r#type.or_empty(), &payload.item.0) {
        ("item_completed", Some(item)) if item.r#type.or_empty() == "UserMessage" => {
            Content::Prompt(Some(text_of(&item.content)))
        }
        ("message", _) if payload.role.or_empty() == "assistant" => {
            messages::said(text_of(&payload.content), payload.phase.or_empty() == "commentary")?
        }
        ("function_call" | "custom_tool_call", _) => Content::Call,
        _ => return None,
    };
    Some((timestamp, content))
}
