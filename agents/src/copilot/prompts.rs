//! How Copilot CLI takes a prompt, and its answers in the log.

use std::path::{Path, PathBuf};

use beacon_system::json::Text;

use super::events::Line;
use super::{Copilot, files, workspace};
use crate::kit::{composer, messages};
use crate::seam::{Composer, Content, Message, Prompts, Reach, Stopping};

impl Prompts for Copilot {
    fn composer(&self, screen: &str) -> Option<Composer> {
        let rows = composer::rows(&without_sidebar(screen));
        shaded_box(&rows).or_else(|| composer::between_rules(&rows, '❯'))
    }

    fn stopping(&self) -> Stopping {
        Stopping {
            needs_second_escape: true,
            puts_prompt_back: true,
            running_notice: Some("for background shells"),
            ..Stopping::default()
        }
    }

    fn insert_key(&self, screen: &str) -> Option<&'static str> {
        let rows = composer::rows(screen);
        rows.iter().rev().take(4).any(|row| row.text.contains("NORMAL")).then_some("i")
    }

    /// Its keys cannot be changed.
    fn submit_key(&self, _home: &Path) -> Option<String> {
        Some("Enter".to_owned())
    }

    /// `&` hands the task to an agent in the cloud.
    fn command_marks(&self) -> &'static [char] {
        &['/', '!', '&']
    }

    /// Its sidebar switches between conversations, and only its title follows.
    fn may_show_another(&self, log: &Path, pid: u32, title: &str) -> bool {
        let Some(own) = log.parent() else { return false };
        let is_held =
            |folder: &PathBuf| workspace::lock_holders(folder).any(|holder| holder == pid);
        let others = files::open_beside(own).into_iter().filter(|it| it != own && is_held(it));
        let others = Vec::from_iter(others);
        let is_titled = |folder: &Path| workspace::has_title(folder, title);
        !others.is_empty() && (!is_titled(own) || others.iter().any(|other| is_titled(other)))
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

/// An open sidebar is at the left of a bar. Its hint there means that it has the keyboard.
fn without_sidebar(screen: &str) -> String {
    let rows = composer::rows(screen);
    let left = rows.last().and_then(|row| row.text.split_once('│')).map(|(left, _)| left);
    if !left.is_some_and(|left| !left.is_empty() && left.trim().is_empty()) {
        return screen.to_owned();
    }
    let right = |line: &str| {
        let (left, right) = line.split_once('│').unwrap_or((line, ""));
        // A style goes on from the one side to the other.
        let styles = left.split('\x1b').skip(1).filter_map(|part| part.split_inclusive('m').next());
        String::from_iter(styles.map(|style| format!("\x1b{style}"))) + right + "\n"
    };
    screen.lines().map(right).collect()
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
        "session.info" if data.info_type.or_empty() == "rewind" => Content::Undo,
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
    fn the_box_beside_the_sidebar_is_read_unless_the_sidebar_has_the_keyboard() {
        let screen =
            |typed, hint| format!("One │────\nTwo │❯ {typed}\n    │────\n{hint}│ @ files\n");
        assert_eq!(Copilot.composer(&screen("", "    ")), Some(Composer::Empty));
        assert_eq!(Copilot.composer(&screen("go", "    ")), Some(Composer::Draft));
        assert_eq!(Copilot.composer(&screen("", "help")), None);
    }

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
