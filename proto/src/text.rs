//! Keeps the user's text from being anything but text.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Replaces what could steer a terminal or reorder its line, and keeps line ends and tabs.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if steers(c) && c != '\n' && c != '\t' { '\u{fffd}' } else { c }).collect()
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

/// As [`fit`], filled out with spaces.
pub fn pad(text: &str, columns: usize) -> String {
    let text = fit(text, columns);
    format!("{text}{}", " ".repeat(columns.saturating_sub(text.width())))
}

/// As [`line`], for tmux formats and styles, where `#` starts both.
pub fn for_tmux(text: &str) -> String {
    line(text).replace('#', "##")
}

/// As [`for_tmux`], for `display-message`, which reads it as a time format first.
pub fn for_tmux_message(text: &str) -> String {
    for_tmux(text).replace('%', "%%")
}

/// For a notification server that reads a body as markup.
pub fn for_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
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
