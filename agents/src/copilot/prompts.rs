//! How Copilot CLI takes a prompt, and its answers in the log.

use std::path::Path;

use beacon_system::json::Text;

use super::Copilot;
use super::events::Line;
use crate::kit::{composer, messages};
use crate::seam::{Composer, Content, Message, Prompts, Reach};

impl Prompts for Copilot {
    fn composer(&self, screen: &str) -> Option<Composer> {
        let rows = composer::rows(screen);
        shaded_box(&rows).or_else(|| composer::between_rules(&rows, '❯'))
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

/// Its box where the terminal tells its colours. In shell mode it has a hint, and so counts as a draft.
fn shaded_box(rows: &[composer::Row]) -> Option<Composer> {
    let (inside, below) = composer::last_box(rows, |line| line.starts_with(['╻', '╹']))?;
    let is_covered = below.iter().any(|row| row.text.contains(['╰', '─']));
    let lines = inside.iter().map(|row| row.text.strip_prefix('┃'));
    let text: String = lines.collect::<Option<_>>().filter(|_| !is_covered)?;
    Some(composer::holding(&text, &[]))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shaded_box_is_read_unless_a_dialog_or_a_search_is_below_it() {
        for (inside, below, expected) in [
            ("┃", " / commands", Some(Composer::Empty)),
            ("┃\n┃ second line", " / commands", Some(Composer::Draft)),
            ("┃ Execute shell command", " esc exit shell mode", Some(Composer::Draft)),
            ("┃", "╭──╮\n│ ❯ 1. Yes │\n╰──╯", None),
            ("┃", "────\n(reverse-i-search)`':\n────", None),
        ] {
            let screen = format!("said\n╻▄▄▄\n{inside}\n╹▀▀▀\n{below}\n");
            assert_eq!(Copilot.composer(&screen), expected, "{screen}");
        }
    }
}
