//! What Claude Code's pane shows. Its title says nothing inside a multiplexer.

use beacon_core::{ParsedTitle, Sighting};

use super::{Claude, viewer};
use crate::kit::{composer, sighting};
use crate::seam::{Prompts, Screen};

const SPINNER: [char; 7] = ['·', '✢', '✳', '✶', '✻', '✽', '*'];
/// A list of tasks may stand between the spinner and the box.
const MAX_LINES_BELOW_SPINNER: usize = 16;

impl Screen for Claude {
    /// A status line or a draft takes away the footer's hint, and a streaming answer the spinner.
    fn sighting(&self, screen: &str) -> Sighting {
        let lines = sighting::lines(screen);
        let parts = sighting::around_box(&lines, composer::is_rule);
        let has_box = |[_, _, footer]: &[&[&str]; 3]| {
            self.composer(screen).is_some() && !footer.iter().any(|it| it.contains("to cancel"))
        };
        let Some([above, _, footer]) = parts.filter(has_box) else {
            return sighting::request_or_menu(&lines);
        };
        let mut recent = sighting::last(above, MAX_LINES_BELOW_SPINNER).iter().rev();
        let status = recent.find(|line| !line.starts_with([' ', '❯']));
        match status.filter(|line| line.starts_with(SPINNER) && line.contains('…')) {
            Some(line) if line.contains("Compacting") => Sighting::Unclear,
            Some(_) => Sighting::Working,
            None if footer.iter().any(|line| line.contains(" to interrupt")) => Sighting::Working,
            None => {
                sighting::resting(above, &["⎿  Interrupted", "⎿ \u{a0}Interrupted", "Declined to"])
            }
        }
    }

    fn viewer_title(&self, arguments: &[String], title: &str) -> Option<ParsedTitle> {
        viewer::title(arguments, title)
    }
}
