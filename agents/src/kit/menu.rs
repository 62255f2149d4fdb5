//! Finds a choice in a list that a cursor moves through, numbered or not.

use super::dialog::squeezed;

const CURSORS: [char; 3] = ['❯', '›', '●'];
/// A dialog is within this many lines of the bottom.
const MAX_LINES: usize = 60;

/// Whether the screen shows this text, however it is wrapped or boxed.
pub fn shows(screen: &str, text: &str) -> bool {
    let plain = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
    plain(screen).contains(&plain(text))
}

/// Where the cursor is, as seen from the choice with this label.
#[derive(Debug, PartialEq, Eq)]
pub enum Cursor {
    On,
    Above,
    Below,
}

/// `None` unless the screen ends with a list that has a cursor and this choice. With `is_whole`, a
/// label that only begins so does not count.
pub fn cursor(screen: &str, label: &str, is_whole: bool) -> Option<Cursor> {
    let lines = last_lines(screen);
    let cursor = lines.iter().position(|line| line.starts_with(CURSORS))?;
    let wanted = squeezed(label);
    let is_it = |line: &&str| {
        let shown = squeezed(label_of(line));
        shown == wanted || !is_whole && shown.starts_with(&wanted)
    };
    let Some(found) = lines.iter().position(is_it) else {
        // A list that scrolls may have it out of sight, and comes round again after its end.
        return lines.iter().any(|line| matches!(*line, "▲" | "▼")).then_some(Cursor::Above);
    };
    Some(match found {
        // A field that the choice has opened may have a cursor of its own.
        _ if lines[found].starts_with(CURSORS) => Cursor::On,
        _ if found < cursor => Cursor::Above,
        _ => Cursor::Below,
    })
}

pub fn cursor_line(screen: &str) -> Option<&str> {
    last_lines(screen).into_iter().find(|line| line.starts_with(CURSORS))
}

/// From the bottom up, without the sides of a box.
fn last_lines(screen: &str) -> Vec<&str> {
    let lines = screen.trim_end().lines().rev().take(MAX_LINES);
    lines.map(|line| line.trim().trim_matches('│').trim()).collect()
}

/// Without the cursor, number and box before it, and the description after it.
fn label_of(line: &str) -> &str {
    let line = line.trim_start_matches(CURSORS).trim_start();
    let numbered = line.split_once(". ").filter(|(number, _)| number.parse::<u32>().is_ok());
    let line = numbered.map_or(line, |(_, rest)| rest).trim_start();
    let ticked = ["[ ]", "[x]", "[✓]"].iter().find_map(|tick| line.strip_prefix(tick));
    ticked.unwrap_or(line).trim_start().split("  ").next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_not_taken_for_one_that_it_begins() {
        let screen = "› Go?\n\n│ 1.  Yes   Do it │\n│ ● 2. No │\n│ 3. Yes, always │\n";
        let found = ["Yes", "No", "Yes, always", "Maybe"].map(|label| cursor(screen, label, true));
        assert_eq!(found, [Some(Cursor::Below), Some(Cursor::On), Some(Cursor::Above), None]);
    }
}
