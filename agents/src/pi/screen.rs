//! Pi's screen. Its dialogs are other extensions' own, so no key is known to be safe in one.

use beacon_core::Sighting;

use super::Pi;
use crate::kit::{composer, dialog, sighting};
use crate::seam::{Dialogs, Screen};

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];

/// Its title shows no state.
impl Screen for Pi {
    /// A dialog takes the box's place, and the box's upper rule has the spinner.
    fn sighting(&self, screen: &str) -> Sighting {
        let lines = sighting::lines(screen);
        let Some([above, inside, _]) = sighting::around_box(&lines, composer::is_rule) else {
            return Sighting::Unclear;
        };
        let hint = inside.last().map_or(String::new(), |line| line.to_lowercase());
        if inside.len() > 2 && hint.ends_with(" cancel") {
            let is_request = hint.contains("↑↓ navigate") || hint.contains("submit");
            return if is_request { sighting::request(&inside[1..]) } else { Sighting::Unclear };
        }
        let spins = |line: &&&str| line.trim_start_matches(['─', ' ']).starts_with(SPINNER);
        match inside.first().filter(spins).or(above.last().filter(spins)) {
            Some(line)
                if ["Compacting", "Summariz", "Running"].iter().any(|it| line.contains(it)) =>
            {
                Sighting::Unclear
            }
            Some(_) => Sighting::Working,
            None => sighting::resting(above, &["Operation aborted"]),
        }
    }
}

impl Dialogs for Pi {
    /// The prompt is one line between two rules.
    fn shows_prompt(&self, screen: &str) -> bool {
        let lines = dialog::lines(screen);
        lines.windows(3).any(|three| dialog::is_rule(three[0]) && dialog::is_rule(three[2]))
    }

    /// A dialog takes the prompt's place.
    fn startup_dialog(&self, screen: &str) -> Option<String> {
        let lines = dialog::lines(screen);
        let bottom = lines.iter().rposition(|line| dialog::is_rule(line))?;
        let top = lines[..bottom].iter().rposition(|line| dialog::is_rule(line))?;
        dialog::any(&lines[top + 1..bottom].join("\n").replace("\n→", "\n "))
            .filter(|_| !self.shows_prompt(screen))
    }
}
