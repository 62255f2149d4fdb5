//! How OpenCode takes a prompt, and its answers in the database.

use std::path::Path;

use super::{OpenCode, database};
use crate::kit::folder::read_loose_json;
use crate::kit::{composer, keys, messages};
use crate::seam::{Channel, Composer, Message, Prompts, Reach, Stopping};

const HINTS: [&str; 1] = ["Ask anything"];
const FIRST_MESSAGES: u32 = 16;
const MOST_MESSAGES: u32 = 4096;
/// A sidebar, if there is one, starts after a gap of this many spaces.
const SIDEBAR_GAP: &str = "                        ";

impl Prompts for OpenCode {
    /// The box has a bar at its left, and its last row names the mode and the model.
    fn composer(&self, screen: &str) -> Option<Composer> {
        let rows = composer::rows(screen);
        let Some(bottom) = rows.iter().rposition(|row| row.text.trim_start().starts_with('╹'))
        else {
            return mini_composer(&rows);
        };
        let inside =
            rows[..bottom].iter().rev().map_while(|row| row.text.trim_start().strip_prefix('┃'));
        let mut inside = inside.map(|line| line.split(SIDEBAR_GAP).next().unwrap_or_default());
        // A dialog of its own dims the screen, and has `esc` to the right of its heading.
        let is_heading = |row: &composer::Row| {
            let mut parts = row.text.split("     ").map(str::trim).filter(|part| !part.is_empty());
            parts.next().is_some() && parts.any(|part| part == "esc" || part.starts_with("esc  "))
        };
        if rows[..bottom].iter().any(is_heading) {
            return None;
        }
        if inside.next()?.trim_start().starts_with("Shell") {
            return Some(Composer::Draft);
        }
        Some(composer::holding(
            &String::from_iter(Vec::from_iter(inside).into_iter().rev()),
            &HINTS,
        ))
    }

    fn channel(&self) -> Option<Channel> {
        Some(Channel::Plugin("plugin"))
    }

    fn submit_key(&self, home: &Path) -> Option<String> {
        let files = ["tui.jsonc", "tui.json"].map(|name| read_loose_json(&home.join(name)));
        let own = files.iter().find_map(|file| keys::listed(&file["keybinds"]["input_submit"]));
        keys::first_sendable(
            own.unwrap_or(vec!["return"]).into_iter().flat_map(|keys| keys.split(',')),
        )
    }

    fn stopping(&self) -> Stopping {
        Stopping { needs_second_escape: true, leaves_dialog: true, ..Stopping::default() }
    }

    fn command_marks(&self) -> &'static [char] {
        &['/', '!']
    }

    fn messages(&self, log: &Path, key: &str, reach: Reach) -> Vec<Message> {
        let mut limit = FIRST_MESSAGES;
        loop {
            let found = database::read(log, |it| it.last_messages(key, limit)).unwrap_or_default();
            if limit >= MOST_MESSAGES
                || found.len() < limit as usize / 2
                || messages::is_enough(&found, reach)
            {
                return found;
            }
            limit *= 4;
        }
    }

    fn own_variables(&self) -> &'static [&'static str] {
        &["AGENT", "OPENCODE", "OPENCODE_PID"]
    }
}

/// With `--mini` there is no box: the text stands between two blank rows, above the status line.
fn mini_composer(rows: &[composer::Row]) -> Option<Composer> {
    let [.., above, last, _, status] = rows else { return None };
    if status.text.trim_start().starts_with("SHELL") {
        return Some(Composer::Draft);
    }
    status.text.ends_with(" cmd").then(|| match above.text.is_empty() {
        true => composer::holding(&last.text, &HINTS),
        false => Composer::Draft,
    })
}
