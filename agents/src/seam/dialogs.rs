//! The dialogs on an agent's screen, and the keys that answer them.

use beacon_core::{Body, Request};

/// An agent whose hooks tell and answer everything needs none of these.
pub trait Dialogs {
    /// Whether the agent has finished starting, and shows its prompt.
    fn shows_prompt(&self, _screen: &str) -> bool {
        false
    }

    /// The text of a dialog that holds up an agent's start, from its heading on.
    fn startup_dialog(&self, _screen: &str) -> Option<String> {
        None
    }

    /// Whether a turn can stop at a dialog that only the screen tells of.
    fn has_silent_dialogs(&self) -> bool {
        false
    }

    /// The text of such a dialog.
    fn silent_dialog(&self, _screen: &str) -> Option<String> {
        None
    }

    /// Whether this request, for which no hook waits, can be answered by a key.
    fn answers_by_key(&self, _request: &Request) -> bool {
        false
    }

    /// `None` unless the screen's dialog asks about this very request.
    fn approval(&self, _screen: &str, _request: &Body) -> Option<Approval> {
        None
    }
}

/// A dialog that asks for permission. Keys are named as in the API's `SendInput`.
#[derive(Debug, PartialEq)]
pub struct Approval {
    /// The key that grants this one use, and nothing that lasts.
    pub approve: Option<String>,
    pub deny: Option<String>,
    /// What the dialog asks for that the request does not say.
    pub unshown_terms: Vec<String>,
}
