//! Keeps the user's text from being anything but text.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const MAX_SHORT_BYTES: usize = 600;

/// Replaces what could steer a terminal or reorder its line, and keeps line ends and tabs.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if steers(c) { '\u{fffd}' } else { c }).collect()
}

/// Whether [`printable`] replaces it.
pub fn steers(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() && c != '\n' && c != '\t' || reorders
}

/// As [`printable`], on one line.
pub fn line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// As [`line`], cut to `columns` with an ellipsis.
pub fn fit(text: &str, columns: usize) -> String {
    let line = line(text);
    if line.width() <= columns {
        return line;
    }
    let mut used = 0;
    let kept = line.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used < columns
    });
    kept.chain((columns > 0).then_some('…')).collect()
}

/// Cut to a length that suits an id, a name or a summary.
pub fn truncated(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_SHORT_BYTES)].to_owned()
}

/// The last lines of a program's output, each cut to a length that a person or a model can read.
pub fn last_lines(text: &str, most: usize) -> String {
    let mut lines = Vec::from_iter(text.lines().rev().take(most).map(truncated));
    lines.reverse();
    printable(&lines.join("\n"))
}

/// Such as `a, b and 3 more`.
pub fn some_of(names: &[String], most: usize) -> String {
    let shown = Vec::from_iter(names.iter().take(most).map(|name| line(name))).join(", ");
    match names.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// As [`fit`], filled out with spaces.
pub fn pad(text: &str, columns: usize) -> String {
    let text = fit(text, columns);
    format!("{text}{}", " ".repeat(columns.saturating_sub(text.width())))
}

/// For a notification server that reads a body as markup.
pub fn for_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// For text that is quoted in a prompt. An agent would attach the file that follows a bare `@`.
pub fn for_prompt(text: &str) -> String {
    text.replace('@', "\\@")
}

/// One spelling for a name with accents, which Finder stores apart from their letters.
pub fn composed(name: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(name).collect()
}

/// What all spellings of a name have in common, whatever their accents' form and their case.
pub fn folded(name: &str) -> String {
    composed(name).to_lowercase()
}

pub fn width(text: &str) -> usize {
    line(text).width()
}

/// Such as `1 session` or `3 sessions`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// Such as `950`, `12k` or `3.4M`.
pub fn magnitude(number: u64) -> String {
    match number {
        ..10_000 => number.to_string(),
        10_000..1_000_000 => format!("{}k", number / 1000),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_are_replaced() {
        assert_eq!(line("a\x1b]0;x\x07\n b\u{202e}\u{9b}"), "a�]0;x� b��");
    }

    #[test]
    fn wide_characters_count_twice() {
        assert_eq!(pad("日本語です", 6), "日本… ");
        assert_eq!(pad("日本", 6), "日本  ");
    }
}
