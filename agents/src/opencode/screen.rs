//! OpenCode's screen. It has no dialog at start-up, and its plugin answers the rest.

use super::OpenCode;
use crate::seam::{Dialogs, Screen};

/// Its title shows no state.
impl Screen for OpenCode {}

impl Dialogs for OpenCode {
    fn starts_slowly(&self) -> bool {
        true
    }

    fn shows_prompt(&self, screen: &str) -> bool {
        screen.contains(" commands")
    }
}
