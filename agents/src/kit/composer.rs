//! Reads the box in which an agent's prompts are typed.

use super::dialog;
use crate::seam::Composer;

/// How many lines of a footer may stand below the box, suggestions included.
const MAX_LINES_BELOW: usize = 24;

const SEARCHES: [&str; 5] = [
    "reverse-i-search",
    "(reverse-i-search",
    "search prompts",
    "search history",
    "no matching prompt",
];

/// One line of a screen.
pub struct Row {
    pub text: String,
    /// Without what is drawn faint, as a hint is.
    pub typed: String,
    /// Its start, up to the first change of style.
    pub lead: String,
}

/// Takes the colours out of a screen.
pub fn rows(screen: &str) -> Vec<Row> {
    let mut is_faint = false;
    let row = |line: &str| {
        let mut parts = line.split('\x1b');
        let mut pieces = vec![(is_faint, parts.next().unwrap_or_default())];
        for part in parts {
            match part.strip_prefix('[').and_then(|rest| rest.split_once('m')) {
                Some((codes, text)) => {
                    is_faint = is_faint_after(codes, is_faint);
                    pieces.push((is_faint, text));
                }
                // The end of a hyperlink's address.
                None => pieces.extend(part.strip_prefix('\\').map(|text| (is_faint, text))),
            }
        }
        // A cursor that is drawn on a hint's first letter makes that one letter plain.
        let is_cursor = |index: usize| {
            pieces[index].1.chars().count() == 1
                && pieces[index + 1..].iter().find(|it| !it.1.is_empty()).is_some_and(|it| it.0)
                && line.contains("\x1b[7m")
                && pieces[..index].iter().any(|it| !it.1.trim().is_empty())
        };
        let plain = (0..pieces.len()).filter(|index| !pieces[*index].0 && !is_cursor(*index));
        Row {
            text: String::from_iter(pieces.iter().map(|it| it.1)).trim_end().to_owned(),
            typed: plain.map(|index| pieces[index].1).collect(),
            lead: pieces
                .iter()
                .map(|it| it.1)
                .find(|it| !it.is_empty())
                .unwrap_or_default()
                .to_owned(),
        }
    };
    let mut rows = Vec::from_iter(screen.lines().map(row));
    while rows.pop_if(|row| row.text.is_empty()).is_some() {}
    rows
}

fn is_faint_after(codes: &str, mut is_faint: bool) -> bool {
    let mut codes = codes.split(';');
    while let Some(code) = codes.next() {
        match code {
            "2" => is_faint = true,
            "" | "0" | "22" => is_faint = false,
            // A colour's own numbers follow.
            "38" | "48" | "58" => {
                let length = if codes.next() == Some("2") { 3 } else { 1 };
                codes.nth(length - 1);
            }
            _ => {}
        }
    }
    is_faint
}

/// The rows between the screen's last two edges, and those below. An edge may carry a label.
pub(crate) fn last_box(rows: &[Row], is_edge: impl Fn(&str) -> bool) -> Option<(&[Row], &[Row])> {
    let bottom = rows.iter().rposition(|row| is_edge(&row.text))?;
    let top = rows[..bottom].iter().rposition(|row| is_edge(&row.text))?;
    let below = &rows[bottom + 1..];
    (below.len() <= MAX_LINES_BELOW).then(|| (&rows[top + 1..bottom], below))
}

pub fn is_rule(line: &str) -> bool {
    line.starts_with("──") && line.ends_with('─')
}

/// A box between two rules, whose first row starts with `mark`, or with `!` for a command.
pub(crate) fn between_rules(rows: &[Row], mark: char) -> Option<Composer> {
    let (inside, below) = last_box(rows, is_rule)?;
    let first = inside.first()?;
    if first.text.starts_with('!') {
        return Some(Composer::Draft);
    }
    let is_choice =
        |row: &Row| row.text.trim_start().starts_with(mark) && dialog::choice(&row.text).is_some();
    let has_choices = below.iter().chain([first]).any(is_choice)
        && below.iter().any(|row| row.text.to_lowercase().contains("esc to cancel"));
    let is_menu = has_choices || is_searching(below);
    let typed = String::from_iter(inside.iter().map(|row| row.typed.as_str()));
    (first.text.starts_with(mark) && !is_menu)
        .then(|| holding(typed.strip_prefix(mark).unwrap_or(&typed), &[]))
}

/// A search of earlier prompts takes the keys, and leaves the box looking as it did.
pub(crate) fn is_searching(footer: &[Row]) -> bool {
    let mut lines = footer.iter().map(|row| row.text.trim().to_lowercase());
    lines.any(|line| SEARCHES.iter().any(|label| line.starts_with(label)))
}

/// `hints` are how the texts begin that an empty box shows.
pub fn holding(text: &str, hints: &[&str]) -> Composer {
    let text = text.trim();
    let is_empty = text.is_empty() || hints.iter().any(|hint| text.starts_with(hint));
    if is_empty { Composer::Empty } else { Composer::Draft }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_is_no_draft_and_a_colour_is_not_faint() {
        for (inside, expected) in [
            ("❯ \x1b[7m \x1b[0m", Some(Composer::Empty)),
            ("❯ \x1b[2mTry this\x1b[0m", Some(Composer::Empty)),
            ("❯ \x1b[7mT\x1b[0;2mry this\x1b[0m", Some(Composer::Empty)),
            ("❯ \x1b[38;5;2mgreen", Some(Composer::Draft)),
            ("❯ \x1b[38;2;2;2;2mx", Some(Composer::Draft)),
            ("❯\n  second line", Some(Composer::Draft)),
            ("! ", Some(Composer::Draft)),
            (" Allow it?\n ❯ Yes", None),
        ] {
            let screen = format!("said\n────\n{inside}\n────\n footer\n\n");
            assert_eq!(between_rules(&rows(&screen), '❯'), expected, "{inside}");
        }
        assert_eq!(between_rules(&rows("────\n›\n────\n  reverse-i-search:"), '›'), None);
    }
}
