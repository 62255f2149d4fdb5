//! The title that an agent gives its pane.

use crate::Activity;
use crate::titles::one_line;

/// What an agent's pane title says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsedTitle {
    pub activity: Activity,
    pub key_prefix: Option<String>,
    pub name: Option<String>,
}

impl ParsedTitle {
    /// Whether the title shows this name, whole or cut short with dots.
    pub fn names(&self, name: &str) -> bool {
        let Some(shown) = &self.name else { return false };
        let shown = one_line(shown);
        let name = one_line(name);
        shown == name
            || shown.strip_suffix("...").is_some_and(|cut| !cut.is_empty() && name.starts_with(cut))
    }

    pub(crate) fn is_unnamed(&self) -> bool {
        self.key_prefix.is_none() && self.name.is_none()
    }
}
