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
        let is_busy = footer.iter().any(|line| line.contains(" to interrupt"));
        match status.filter(|line| line.starts_with(SPINNER) && line.contains('…')) {
            Some(line) if line.contains("Compacting") => Sighting::Unclear,
            Some(_) => Sighting::Working,
            // The person's own command is no turn, and leaves nothing in the log until it ends.
            None if status.is_some_and(|line| line.starts_with("! ")) && is_busy => {
                Sighting::Unclear
            }
            None if is_busy => Sighting::Working,
            None => {
                sighting::resting(above, &["⎿  Interrupted", "⎿ \u{a0}Interrupted", "Declined to"])
            }
        }
    }

    fn viewer_title(&self, arguments: &[String], title: &str) -> Option<ParsedTitle> {
        viewer::title(arguments, title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_persons_own_command_is_no_work() {
        let under = |above| Claude.sighting(&format!("{above}\n───\n❯ \n───\n  esc to interrupt"));
        assert_eq!(under("! sleep 9\n  ⎿  Running… (1s)"), Sighting::Unclear);
        assert_eq!(under("! ls\n  ⎿  a\n● It holds"), Sighting::Working);
    }
}
