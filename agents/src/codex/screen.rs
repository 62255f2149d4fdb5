//! What Codex's pane shows.

use std::path::Path;

use beacon_core::{ParsedTitle, PromptStart, Sighting};

use super::{Codex, title, title_settings};
use crate::kit::{composer, dialog, sighting};
use crate::seam::{Advice, Screen, TitleSettings};

/// Prompts that are queued stand between the status and the box.
const MAX_LINES_BELOW_STATUS: usize = 10;
const MAX_BOX_LINES: usize = 16;

impl Screen for Codex {
    fn sighting(&self, screen: &str) -> Sighting {
        let lines = sighting::lines(screen);
        let is_box = |top: &usize| {
            let rest = &lines[*top..];
            let is_choice = |line: &&str| dialog::choice(line).is_some() && line.contains('›');
            rest.len() <= MAX_BOX_LINES && !rest.iter().any(is_choice) && !dialog::names_a_key(rest)
        };
        let Some(top) = lines.iter().rposition(|line| line.starts_with('›')).filter(is_box)
        else {
            return sighting::request_or_menu(&lines);
        };
        let above = &lines[..top - usize::from(top > 0 && composer::is_rule(lines[top - 1]))];
        let is_status =
            |line: &&&str| !line.starts_with([' ', '›']) && line.contains(" to interrupt)");
        match sighting::last(above, MAX_LINES_BELOW_STATUS).iter().rfind(is_status) {
            Some(line) if line.contains("Compacting") || line.contains("MCP server") => {
                Sighting::Unclear
            }
            Some(_) => Sighting::Working,
            None => sighting::resting(above, &["■ Conversation interrupted"]),
        }
    }

    fn parse_title(&self, text: &str, settings: &TitleSettings, cwd: &Path) -> Option<ParsedTitle> {
        title::parse(text, &title_settings::items(settings), cwd)
    }

    fn title_settings(&self, home: &Path) -> TitleSettings {
        title_settings::read(home)
    }

    fn title_gap(&self, settings: &TitleSettings) -> Option<Advice> {
        title_settings::gap(settings)
    }

    /// Each follows a `›`, as far as a blank line. An editor may draw its margin before that.
    fn prompts(&self, screen: &str) -> Vec<PromptStart> {
        let prompt = |after: &str| {
            let lines = after.lines().take_while(|line| !line.trim().is_empty());
            PromptStart::of(&lines.collect::<String>())
        };
        screen.split("› ").skip(1).filter_map(prompt).collect()
    }

    fn title_advice(&self) -> Option<&'static str> {
        Some(title_settings::FIX)
    }

    /// The question has no hook, no log line and no title, so only the screen shows it go.
    fn shows_plan(&self, screen: &str) -> bool {
        screen.contains("Implement this plan?")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_read_across_its_lines_and_no_further() {
        let screen = "› Fix the\n  build\n   \n• Done.\n\n 7 › go on\n";
        let expected = ["Fix the build", "go on"].map(|text| PromptStart::of(text).unwrap());
        assert_eq!(Codex.prompts(screen), expected);
    }
}
