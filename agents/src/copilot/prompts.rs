//! How Copilot CLI takes a prompt, and its answers in the log.

use std::path::Path;

use beacon_system::json::Text;

use super::Copilot;
use super::events::Line;
use crate::kit::{composer, messages};
use crate::seam::{Composer, Content, Message, Prompts, Reach};

impl Prompts for Copilot {
    fn composer(&self, screen: &str) -> Option<Composer> {
        composer::between_rules(screen, '❯')
    }

    /// Its keys cannot be changed.
    fn submit_key(&self, _home: &Path, _is_working: bool) -> Option<String> {
        Some("Enter".to_owned())
    }

    fn messages(&self, log: &Path, _key: &str, reach: Reach) -> Vec<Message> {
        messages::read_end(log, reach, message)
    }

    fn own_variables(&self) -> &'static [&'static str] {
        &[
            "COPILOT_AGENT_SESSION_ID",
            "COPILOT_CLI",
            "COPILOT_CLI_",
            "COPILOT_LOADER_PID",
            "COPILOT_PROJECT_DIR",
            "COPILOT_RUN_APP",
        ]
    }
}

pub(super) fn message(line: &[u8]) -> Option<(Text, Content)> {
    let line: Line = serde_json::from_slice(line).ok()?;
    let data = line.data.0.filter(|_| line.agent_id.get().is_none())?;
    let text = data.content.or_empty().to_owned();
    let content = match line.r#type.or_empty() {
        // It keeps a long paste in a file, and names that.
        "user.message" => Content::Prompt(Some(text).filter(|it| !it.contains("<pasted_content "))),
        "assistant.message" => {
            messages::said(text, data.tool_requests.0.is_some_and(|calls| !calls.is_empty()))?
        }
        _ => return None,
    };
    Some((line.timestamp, content))
}
