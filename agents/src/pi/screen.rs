//! Pi's screen. Its dialogs are other extensions' own, so no key is known to be safe in one.

use super::Pi;
use crate::kit::dialog;
use crate::seam::{Dialogs, Screen};

/// Its title shows no state.
impl Screen for Pi {}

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
