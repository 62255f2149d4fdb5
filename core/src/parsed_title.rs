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
    /// Whether the title shows this name, whole or cut short with dots. It may stand between bars,
    /// beside items that could not be told from it.
    pub fn names(&self, name: &str) -> bool {
        let Some(shown) = &self.name else { return false };
        // A place may store `#` as `_`, to keep it out of its own formats.
        let plain = |text: &str| one_line(text).replace('#', "_");
        let name = plain(name);
        let is_name = |shown: String| {
            let cut = shown.strip_suffix("...").filter(|cut| !cut.is_empty());
            shown == name || cut.is_some_and(|cut| name.starts_with(cut))
        };
        shown.split(" | ").chain([shown.as_str()]).map(plain).any(is_name)
    }

    pub(crate) fn is_unnamed(&self) -> bool {
        self.key_prefix.is_none() && self.name.is_none()
    }
}
