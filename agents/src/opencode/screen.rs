//! OpenCode's screen. It has no dialog at start-up, and its plugin answers the rest.

use beacon_core::Sighting;

use super::OpenCode;
use crate::kit::sighting;
use crate::seam::{Dialogs, Screen};

/// Its title shows no state.
impl Screen for OpenCode {
    /// Its last lines tell, with or without `--mini`.
    fn sighting(&self, screen: &str) -> Sighting {
        let lines = sighting::lines(screen);
        let footer = sighting::last(&lines, 3);
        let has = |words: &str| footer.iter().any(|line| line.contains(words));
        let is_prompt = |line: &&str| line.contains(" commands") || line.ends_with(" cmd");
        if !footer.iter().any(is_prompt) {
            let is_request = has("Allow once") || has(" dismiss") || has(" confirm");
            return if is_request { sighting::request(&lines) } else { Sighting::Unclear };
        }
        let is_of_box = |line: &&&str| line.trim_start().starts_with(['┃', '╹']);
        let above = lines.iter().rposition(is_prompt).map_or(&lines[..], |end| &lines[..end]);
        let above = &above[..above.len() - above.iter().rev().take_while(is_of_box).count()];
        match footer.iter().any(|line| is_prompt(line) && line.contains(" interrupt")) {
            true if above.last().is_some_and(|it| it.contains("Compaction ·")) => {
                Sighting::Unclear
            }
            true => Sighting::Working,
            false => sighting::resting(above, &["· interrupted", "Aborted"]),
        }
    }
}

impl Dialogs for OpenCode {
    fn starts_slowly(&self) -> bool {
        true
    }

    fn shows_prompt(&self, screen: &str) -> bool {
        screen.contains(" commands") || screen.trim_end().ends_with(" cmd")
    }
}
