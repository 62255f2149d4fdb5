//! The first words of a prompt, in a form that a screen's wrapping does not change.

/// It fits on one line of a narrow pane.
const MAX_CHARS: usize = 32;
/// A shorter prompt, such as `continue`, is typed in many places.
const MIN_DISTINCT_CHARS: usize = 16;

/// It is the user's private text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PromptStart(String);

impl PromptStart {
    /// `None` if the text is blank.
    pub fn of(text: &str) -> Option<PromptStart> {
        let start: String = text.chars().filter(|c| !c.is_whitespace()).take(MAX_CHARS).collect();
        (!start.is_empty()).then_some(PromptStart(start))
    }

    pub(crate) fn is_distinct(&self) -> bool {
        self.0.chars().count() >= MIN_DISTINCT_CHARS
    }

    /// Whether this is what a screen shows, where other text may follow a long prompt.
    pub(crate) fn is_shown_as(&self, shown: &PromptStart) -> bool {
        self == shown || self.is_distinct() && shown.0.starts_with(&self.0)
    }
}
