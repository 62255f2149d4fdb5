//! The dialogs on an agent's screen, and the keys that answer them.

use beacon_core::{Body, Request};

/// An agent whose hooks tell and answer everything needs none of these.
pub trait Dialogs {
    /// Whether the agent has finished starting, and shows its prompt.
    fn shows_prompt(&self, _screen: &str) -> bool {
        false
    }

    /// Whether it can take many seconds to say anything, even that a flag is wrong.
    fn starts_slowly(&self) -> bool {
        false
    }

    /// The text of a dialog that holds up an agent's start, from its heading on.
    fn startup_dialog(&self, _screen: &str) -> Option<String> {
        None
    }

    /// Whether this request, for which no hook waits, can be answered by a key.
    fn answers_by_key(&self, _request: &Request) -> bool {
        false
    }

    /// How its questions and plans can be answered by keys, if they can.
    fn menu(&self) -> Option<Menu> {
        None
    }

    /// `None` unless the screen's dialog asks about this very request.
    fn approval(&self, _screen: &str, _request: &Body) -> Option<Approval> {
        None
    }
}

/// The wording of an agent's lists of choices. A choice is found by the start of its label.
#[derive(Clone, Copy, Debug)]
pub struct Menu {
    pub plan_heading: &'static str,
    /// The choice that starts the work, and leaves each tool to be approved as before.
    pub approve_plan: &'static str,
    /// The choice that takes feedback. It has a field for it unless `feedback_is_prompt`.
    pub refuse_plan: &'static str,
    pub feedback_is_prompt: bool,
    /// The choice that takes the person's own words, and the key that then opens its field.
    pub own_words: (&'static str, Option<&'static str>),
    /// The key that ticks an option where several may be chosen, and the choice that ends that.
    pub tick: Option<(&'static str, &'static str)>,
    /// What shows when several questions have been answered, and wait for Enter.
    pub review: Option<&'static str>,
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
