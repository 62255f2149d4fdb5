//! `tui.terminal_title`, which lists the items of Codex's title.

use std::path::Path;

use super::notify;
use super::title::Item;
use crate::kit::folder::read_settings;
use crate::seam::{Advice, TitleSettings};

pub const FIX: &str = "in Codex's config.toml, under [tui], set terminal_title = [\"activity\", \"thread-id\", \"thread-name\", \"project-name\"]";
const DEFAULT: [Item; 3] = [Item::Activity, Item::Name, Item::Project];

pub fn read(home: &Path) -> TitleSettings {
    in_config(&read_settings(&home.join("config.toml")).unwrap_or_default())
}

pub(crate) fn in_config(text: &str) -> TitleSettings {
    let items = notify::parse(text).ok().and_then(|config| {
        let list = config.get("tui")?.get("terminal_title")?.as_array()?;
        Some(list.iter().filter_map(|word| word.as_str()).map(str::to_owned).collect())
    });
    TitleSettings { items }
}

pub fn items(settings: &TitleSettings) -> Vec<Item> {
    match &settings.items {
        Some(words) => words.iter().filter_map(|word| Item::named(word)).collect(),
        None => DEFAULT.into(),
    }
}

pub fn gap(settings: &TitleSettings) -> Option<Advice> {
    let items = items(settings);
    let has_thread = items.contains(&Item::Name) || items.contains(&Item::Id);
    let cause = match (has_thread, items.contains(&Item::Activity)) {
        (true, true) => return None,
        (true, false) => {
            "Codex's `terminal_title` has no `activity`, so an approval clears only when its command ends"
        }
        (false, _) => {
            "Codex's `terminal_title` has no thread in it, so a thread gets its pane only while its prompt is on the screen"
        }
    };
    Some(Advice { cause, fix: FIX })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_that_lacks_the_thread_or_the_activity_is_named() {
        let cause = |text| gap(&in_config(text)).map_or("", |advice| advice.cause);
        assert_eq!(cause(""), "");
        assert_eq!(cause("[tui]\nterminal_title = ['spinner', 'session-id']"), "");
        assert!(cause("tui.terminal_title = ['thread']").contains("no `activity`"));
        assert!(cause("tui = { terminal_title = [] }").contains("no thread"));
    }
}
