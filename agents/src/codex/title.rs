//! Reads Codex's title, which is the person's choice of items with ` | ` between them.
//!
//! An item with nothing to show is left out, and a running Codex may have older settings than its
//! file. So each item is taken out by its look, and what is left is the thread's name.

use std::path::Path;

use beacon_core::{Activity, ParsedTitle};

const BAR: &str = " | ";
const DIALOG_MARKS: [&str; 2] = ["[ ! ] Action Required", "[ . ] Action Required"];
const RUN_STATES: [&str; 6] = ["Ready", "Starting", "Working", "Thinking", "Waiting", "Undoing"];
const EFFORTS: [&str; 8] = ["default", "none", "minimal", "low", "medium", "high", "xhigh", "max"];

/// In the order that they are taken out, the most distinct first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Activity,
    Name,
    Id,
    App,
    Folder,
    RunState,
    Effort,
    Mode,
    Figure,
    Project,
    Model,
    Branch,
}

impl Item {
    /// `None` for a word that is not known. If Codex shows something for it, that joins the name.
    pub fn named(word: &str) -> Option<Item> {
        Some(match word {
            "activity" | "spinner" => Item::Activity,
            "thread-name" | "thread-title" | "thread" => Item::Name,
            "thread-id" | "session-id" => Item::Id,
            "app-name" => Item::App,
            "current-dir" => Item::Folder,
            "run-state" | "status" => Item::RunState,
            "reasoning" => Item::Effort,
            "fast-mode" | "daybreak" => Item::Mode,
            "context-remaining"
            | "context-used"
            | "context-usage"
            | "five-hour-limit"
            | "weekly-limit"
            | "codex-version"
            | "used-tokens"
            | "total-input-tokens"
            | "total-output-tokens"
            | "thread-credits"
            | "estimated-thread-cost"
            | "task-progress" => Item::Figure,
            "project-name" | "project" => Item::Project,
            "model" | "model-name" | "model-with-reasoning" => Item::Model,
            "git-branch" => Item::Branch,
            _ => return None,
        })
    }

    fn could_show(self, part: &str, cwd: &Path) -> bool {
        let words: Vec<_> = part.split(' ').collect();
        match self {
            Item::Activity | Item::Name | Item::Id => false,
            Item::App => part == "codex",
            Item::Folder => part.starts_with(['~', '/']),
            Item::RunState => RUN_STATES.contains(&part),
            Item::Effort => EFFORTS.contains(&part),
            Item::Mode => matches!(words[..], ["Fast" | "Daybreak", "on" | "off"]),
            Item::Figure => is_figure(&words),
            Item::Project => {
                cwd.iter().filter_map(|name| name.to_str()).any(|name| shows(part, name))
            }
            Item::Model => {
                words[0].contains(|c: char| c.is_ascii_digit() || c == '-')
                    && words[1..].iter().all(|word| EFFORTS.contains(word) || *word == "fast")
            }
            Item::Branch => words.len() == 1,
        }
    }
}

/// `None` if the title is empty, as it is once Codex has exited.
pub fn parse(title: &str, items: &[Item], cwd: &Path) -> Option<ParsedTitle> {
    let title = Some(title.trim()).filter(|title| !title.is_empty())?;
    let (activity, rest) = take_activity(title);
    let parts = rest.split(BAR).map(str::trim).filter(|part| !part.is_empty());
    let (ids, mut parts): (Vec<_>, Vec<_>) = parts.partition(|part| is_thread_id(part));
    let name_at = items.iter().position(|item| *item == Item::Name);
    let mut others: Vec<_> = items.iter().copied().zip(0..).collect();
    others.sort();
    let mut missed_project = None;
    for (item, index) in others {
        let is_before_name = name_at.is_some_and(|name_at| index < name_at);
        // A branch looks like a name of one word, and outside a repository there is none.
        let may_be_name = item == Item::Branch && name_at.is_some() && parts.len() == 1;
        let fits = |part: &&str| !may_be_name && item.could_show(part, cwd);
        let found = match is_before_name {
            true => parts.iter().position(fits),
            false => parts.iter().rposition(fits),
        };
        match found {
            Some(found) => drop(parts.remove(found)),
            None if item == Item::Project => missed_project = Some(is_before_name),
            None => {}
        }
    }
    // It is always shown, but the thread's folder need not be the process's.
    if let Some(is_first) = missed_project.filter(|_| !parts.is_empty()) {
        parts.remove(if is_first { 0 } else { parts.len() - 1 });
    }
    parts.dedup();
    Some(ParsedTitle {
        activity,
        key_prefix: ids.first().map(|id| id.trim_end_matches('.').to_owned()),
        name: Some(parts.join(BAR)).filter(|name| !name.is_empty()),
    })
}

/// A dialog's mark comes first. The spinner stands in its place in the list, with no bars.
fn take_activity(title: &str) -> (Activity, String) {
    if let Some(rest) = DIALOG_MARKS.iter().find_map(|mark| title.strip_prefix(mark)) {
        return (Activity::Waiting, rest.to_owned());
    }
    let is_spinner = |c: char| ('\u{2800}'..='\u{28ff}').contains(&c);
    match title.contains(is_spinner) {
        true => (Activity::Busy, title.replace(is_spinner, BAR)),
        false => (Activity::Resting, title.to_owned()),
    }
}

fn shows(part: &str, name: &str) -> bool {
    part == name || part.strip_suffix("...").is_some_and(|cut| name.starts_with(cut))
}

/// Such as `0.177.3`, `12K used`, `Context 80% left` or `Tasks 1/3`.
fn is_figure(words: &[&str]) -> bool {
    let is_number =
        |word: &str| word.trim_start_matches(['~', '$']).starts_with(|c: char| c.is_ascii_digit());
    match words {
        [number] | [number, "used" | "in" | "out" | "credits"] | ["Tasks", number] => {
            is_number(number)
        }
        [_, share] | [_, share, "left" | "used"] => share.ends_with('%'),
        _ => false,
    }
}

fn is_thread_id(part: &str) -> bool {
    let id = part.strip_suffix("...").unwrap_or(part);
    let fits = |(index, c): (usize, char)| {
        if matches!(index, 8 | 13 | 18 | 23) { c == '-' } else { c.is_ascii_hexdigit() }
    };
    (24..=36).contains(&id.len()) && id.chars().enumerate().all(fits)
}

#[cfg(test)]
mod tests {
    use Activity::{Busy, Resting, Waiting};

    use super::*;

    const USUAL: &str = "activity thread-name project-name";
    const ID: &str = "01a2ae14-fa62-7083-b3cb-5dbe8";

    fn read(items: &str, title: &str) -> Option<ParsedTitle> {
        let items: Vec<_> = items.split(' ').filter_map(Item::named).collect();
        parse(title, &items, Path::new("/home/u/api/src"))
    }

    #[test]
    fn the_activity_and_the_name_are_found_among_any_items() {
        let first = "project activity thread-name";
        let long = "activity git-branch thread-name project-name model-with-reasoning";
        for (items, title, activity, name) in [
            (USUAL, "api", Resting, None),
            (USUAL, "⠋ api", Busy, None),
            (USUAL, "⠹ Fix a | b | api", Busy, Some("Fix a | b")),
            (USUAL, "api | api", Resting, Some("api")),
            (USUAL, "Fix it | elsewhere", Resting, Some("Fix it")),
            (USUAL, "[ . ] Action Required | Fix it | api", Waiting, Some("Fix it")),
            (USUAL, "[ ! ] Action Required | api", Waiting, None),
            (first, "api ⠋", Busy, None),
            (first, "api ⠋ Fix it", Busy, Some("Fix it")),
            (first, "elsewhere | Fix it", Resting, Some("Fix it")),
            (long, "main | Fix it | api | GPT-6.3-Astra high", Resting, Some("Fix it")),
            (long, "Hotfix | api | GPT-6.3-Astra high", Resting, Some("Hotfix")),
            ("project git-branch", "api | main", Resting, None),
            ("thread task-progress weekly-limit", "Fix 404", Resting, Some("Fix 404")),
        ] {
            let expected = ParsedTitle { activity, key_prefix: None, name: name.map(Into::into) };
            assert_eq!(read(items, title), Some(expected), "{title}");
        }
        assert_eq!(read(USUAL, ""), None);
    }

    #[test]
    fn a_title_with_every_kind_of_item_gives_the_id_and_the_name() {
        let items = "app-name project-name current-dir run-state activity thread-name thread-id \
            git-branch model codex-version task-progress context-remaining thread-title";
        let title = format!(
            "codex | api | ~/api | Working ⠋ Fix it | {ID}... | GPT-6.3-Astra | 0.177.3 | \
             Context 100% left | Fix it"
        );
        let expected = ParsedTitle {
            activity: Busy,
            key_prefix: Some(ID.into()),
            name: Some("Fix it".into()),
        };
        assert_eq!(read(items, &title), Some(expected));
    }

    #[test]
    fn a_title_from_other_settings_still_names_its_thread() {
        for title in ["api | Fix #7", "Fix #7 | api | GPT-6.3-Astra", "Fix _7 | api"] {
            assert!(read(USUAL, title).unwrap().names("Fix #7"), "{title}");
        }
    }
}
