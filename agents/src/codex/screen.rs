//! What Codex's pane shows. Its title is `[activity] [thread id... |] [name |] project`.

use beacon_core::{Activity, ParsedTitle};

use super::Codex;
use crate::seam::Screen;

impl Screen for Codex {
    fn parse_title(&self, title: &str) -> Option<ParsedTitle> {
        parse_title(title)
    }

    fn title_advice(&self) -> Option<&'static str> {
        Some(
            "in Codex's config.toml, under [tui], set terminal_title = [\"activity\", \"thread-id\", \"thread-name\", \"project-name\"]",
        )
    }

    /// The question has no hook, no log line and no title, so only the screen shows it go.
    fn shows_plan(&self, screen: &str) -> bool {
        screen.contains("Implement this plan?")
    }

    fn answers_by_key(&self) -> bool {
        true
    }

    fn answer_key(&self, screen: &str, command: &str, approve: bool) -> Option<&'static str> {
        shows_approval(screen, command).then_some(if approve { "y" } else { "Escape" })
    }
}

/// `None` if the title is empty, as it is once Codex has exited.
fn parse_title(title: &str) -> Option<ParsedTitle> {
    let title = Some(title.trim()).filter(|title| !title.is_empty())?;
    let dialog = ["[ ! ] Action Required", "[ . ] Action Required"]
        .iter()
        .find_map(|mark| title.strip_prefix(mark));
    let (activity, rest) =
        match (dialog, title.strip_prefix(|c| ('\u{2800}'..='\u{28ff}').contains(&c))) {
            (Some(rest), _) => (Activity::Waiting, rest.strip_prefix(" | ").unwrap_or(rest)),
            (None, Some(rest)) => (Activity::Busy, rest),
            (None, None) => (Activity::Resting, title),
        };
    let mut parts: Vec<_> = rest.trim().split(" | ").collect();
    let key_prefix =
        parts.iter().position(|part| is_thread_id(part)).map(|index| parts.remove(index));
    let name =
        parts.split_last().map(|(_project, name)| name.join(" | ")).filter(|name| !name.is_empty());
    Some(ParsedTitle {
        activity,
        key_prefix: key_prefix.map(|id| id.trim_end_matches('.').to_owned()),
        name,
    })
}

fn is_thread_id(part: &str) -> bool {
    let id = part.strip_suffix("...").unwrap_or(part);
    let fits = |(index, c): (usize, char)| {
        if matches!(index, 8 | 13 | 18 | 23) { c == '-' } else { c.is_ascii_hexdigit() }
    };
    (24..=36).contains(&id.len()) && id.chars().enumerate().all(fits)
}

/// The screen wraps and indents the command, so spacing is left out of the comparison.
fn shows_approval(screen: &str, command: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>().replace('›', "");
    let dialog = screen
        .rsplit_once("Would you like to run the following command?")
        .map(|(_, dialog)| squeezed(dialog));
    dialog.is_some_and(|dialog| dialog.contains(&format!("${}1.Yes", squeezed(command))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialog_matches_only_its_whole_command() {
        let screen = "$ ls\nWould you like to run the following command?\n  $ rm -r a\n  b\n› 1. Yes, proceed";
        assert!(shows_approval(screen, "rm -r a b"));
        assert!(["rm -r a", "ls", "a b"].iter().all(|other| !shows_approval(screen, other)));
    }

    #[test]
    fn titles_give_activity_id_and_name() {
        let id = "01a2ae14-fa62-7083-b3cb-5dbe8";
        for (title, activity, key_prefix, name) in [
            ("api".to_owned(), Activity::Resting, None, None),
            ("⠋ api".to_owned(), Activity::Busy, None, None),
            ("⠹ Fix a | b | api".to_owned(), Activity::Busy, None, Some("Fix a | b")),
            (
                "[ . ] Action Required | Fix it | api".to_owned(),
                Activity::Waiting,
                None,
                Some("Fix it"),
            ),
            ("[ ! ] Action Required | api".to_owned(), Activity::Waiting, None, None),
            (format!("{id}... | api"), Activity::Resting, Some(id), None),
            (format!("⠋ {id}... | Fix it | api"), Activity::Busy, Some(id), Some("Fix it")),
        ] {
            let expected = ParsedTitle {
                activity,
                key_prefix: key_prefix.map(Into::into),
                name: name.map(Into::into),
            };
            assert_eq!(parse_title(&title), Some(expected), "{title}");
        }
        assert_eq!(parse_title(""), None);
    }
}
