//! Reads Codex's box for prompts.
//!
//! By what the terminal tells of its colours, the box has rules, a shade or no edge at all. So it is
//! known by its mark, which has a style to itself, unlike that of a choice or an earlier prompt.

use std::ops::RangeInclusive;

use super::Codex;
use crate::kit::composer::{self, Row};
use crate::kit::dialog;
use crate::seam::{Composer, Dialogs};

const MARK: &str = "›";
const SHELL_MARK: &str = "!";
const FORK_NOTICE: &str = "• Fork created";
/// Braille dots, which drift through an empty shaded box.
const SPARKLES: RangeInclusive<char> = '\u{2800}'..='\u{28ff}';

pub fn read(screen: &str) -> Option<Composer> {
    let rows = composer::rows(screen);
    let top = rows.iter().rposition(|row| row.lead == MARK || row.lead == SHELL_MARK)?;
    let (first, below) = (&rows[top], &rows[top + 1..]);
    let is_left_behind = below.iter().any(|row| row.text.starts_with(MARK));
    let footer = below.rsplit(|row| row.text.is_empty() || composer::is_rule(&row.text)).next()?;
    if is_left_behind || composer::is_searching(footer) {
        return None;
    }
    if first.lead == SHELL_MARK || !shows_only_hint(first) {
        return Some(Composer::Draft);
    }
    let plain = Vec::from_iter(rows.iter().map(|row| row.text.as_str())).join("\n");
    // It draws an empty box before its start-up dialogs.
    let is_ready = Codex.shows_prompt(&plain) && dialog::any(&plain).is_none();
    (is_ready || plain.contains("to interrupt)")).then_some(Composer::Empty)
}

/// A fork keeps the title of its thread, so until its first prompt only this notice tells of it.
pub fn follows_fork(screen: &str) -> bool {
    let rows = composer::rows(screen);
    let since = rows.iter().rposition(|row| row.text.starts_with(FORK_NOTICE));
    let marks = |since: usize| rows[since..].iter().filter(|it| it.text.starts_with(MARK)).count();
    since.is_some_and(|since| marks(since) <= 1)
}

fn shows_only_hint(row: &Row) -> bool {
    let has_words = |text: &str| {
        text.trim_start_matches(MARK).chars().any(|c| !c.is_whitespace() && !SPARKLES.contains(&c))
    };
    has_words(&row.text) && !has_words(&row.typed)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN_MARK: &str = "\x1b[1m›\x1b[0m ";
    const HINT: &str = "\x1b[2mAsk Codex to do anything\x1b[0m";
    const FOOTER: &str = "  model · ~/p";

    #[test]
    fn a_fork_shows_until_its_first_prompt() {
        let screen =
            |between: &str| format!("› one\n• Done\n{between}\n{OWN_MARK}{HINT}\n{FOOTER}");
        let notice = "• Fork created. You can continue here.";
        assert!(follows_fork(&screen(notice)));
        assert!(!follows_fork(&screen(&format!("{notice}\n› two\n• Done"))));
        assert!(!follows_fork(&screen("")));
    }

    #[test]
    fn the_box_is_read_alike_with_rules_with_sparkles_and_with_no_edge() {
        for edge in ["────", "   ⠐    ⠠", ""] {
            for (inside, footer, expected) in [
                (format!("{OWN_MARK}{HINT}"), FOOTER, Some(Composer::Empty)),
                (format!("{OWN_MARK}{HINT}  ⠈  ⠄"), FOOTER, Some(Composer::Empty)),
                (format!("{OWN_MARK}{HINT}"), "  ? for shortcuts", None),
                (format!("{OWN_MARK}{HINT}"), "  model · ~/p\n  reverse-i-search:", None),
                (format!("{OWN_MARK}1. one\n\n  › three"), FOOTER, Some(Composer::Draft)),
                (format!("{OWN_MARK}\n  second line"), FOOTER, Some(Composer::Draft)),
                (format!("{OWN_MARK}one\n  search history"), FOOTER, Some(Composer::Draft)),
                ("\x1b[1m!\x1b[0m".to_owned(), FOOTER, Some(Composer::Draft)),
            ] {
                // Only an empty box sparkles.
                let edge = if inside.contains(HINT) {
                    edge
                } else {
                    edge.trim_matches([' ', '⠐', '⠠'])
                };
                let screen = format!("• said\n{edge}\n{inside}\n{edge}\n{footer}\n\n");
                assert_eq!(read(&screen), expected, "{screen}");
            }
        }
    }

    #[test]
    fn a_choice_and_an_earlier_prompt_are_no_box() {
        let earlier = "\x1b[1;2m› \x1b[0mFix it\n\n";
        let menu = "\x1b[1;7m› 1. Yes\x1b[0m\n  2. No\n";
        let of_earlier_run = format!("{OWN_MARK}draft\n\n{FOOTER}\n$ codex\n");
        for screen in [earlier, &format!("{earlier}{menu}"), &format!("{of_earlier_run}{menu}")] {
            assert_eq!(read(screen), None, "{screen}");
        }
    }
}
