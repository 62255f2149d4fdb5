//! Reads the parts that dialogs in a terminal have in common.

/// What marks the selected choice.
const CURSORS: [char; 3] = ['❯', '›', '>'];
/// A footer that has wrapped in a narrow pane takes this many lines.
const MAX_FOOTER_LINES: usize = 3;

/// One of a dialog's numbered choices.
pub struct Choice {
    pub number: u32,
    /// With its wrapped lines joined.
    pub label: String,
}

/// Any dialog at all: one whose last lines name a key or ask for a code, or that has a cursor on
/// one of several numbered choices. It goes by no wording, so it holds for dialogs yet to come.
pub fn any(screen: &str) -> Option<String> {
    let lines = lines(screen);
    let has_cursor = |line: &&str| line.trim_start().starts_with(CURSORS) && choice(line).is_some();
    // An agent indents its dialogs, and a shell does not, so this leaves out what an earlier run drew.
    let is_drawn = |line: &&&str| {
        line.is_empty() || line.starts_with(' ') || line.starts_with(CURSORS) || is_rule(line)
    };
    let drawn = &lines[lines.len() - lines.iter().rev().take_while(is_drawn).count()..];
    let asks_for_text = drawn.last().is_some_and(|line| line.ends_with(" >"));
    let choices = drawn.iter().filter_map(|line| choice(line)).count();
    let is_menu = choices > 1 && drawn.iter().any(has_cursor);
    let is_dialog = names_a_key(drawn) || asks_for_text || is_menu;
    let has_words = |line: &&&str| line.chars().any(char::is_alphabetic);
    let text = Vec::from_iter(drawn.iter().filter(has_words).map(|line| line.trim()));
    is_dialog.then(|| text.join("\n"))
}

/// Whether the last lines say what Enter or Esc does, other than to stop work.
pub(crate) fn names_a_key(lines: &[&str]) -> bool {
    let footer = lines.iter().rev().take_while(|line| line.starts_with(' '));
    footer.take(MAX_FOOTER_LINES).any(|line| {
        let line = line.to_lowercase().replace("esc to interrupt", "");
        line.split_whitespace().any(|word| matches!(word, "enter" | "esc"))
    })
}

/// The screen's lines, without trailing blanks.
pub fn lines(screen: &str) -> Vec<&str> {
    screen.trim_end().lines().map(str::trim_end).collect()
}

pub fn is_rule(line: &str) -> bool {
    !line.is_empty() && line.chars().all(|c| matches!(c, '─' | '╌'))
}

pub fn choice(line: &str) -> Option<Choice> {
    let (number, label) = line.trim_start().trim_start_matches(CURSORS).split_once(". ")?;
    Some(Choice { number: number.trim_start().parse().ok()?, label: label.trim().to_owned() })
}

/// The lines above the last list of choices, and those choices.
pub(crate) fn split_choices<'a>(lines: &'a [&'a str]) -> Option<(&'a [&'a str], Vec<Choice>)> {
    let first = lines.iter().rposition(|line| choice(line).is_some_and(|it| it.number == 1))?;
    let mut choices: Vec<Choice> = Vec::new();
    for line in lines[first..].iter().take_while(|line| !line.is_empty()) {
        match choice(line) {
            Some(next) => choices.push(next),
            None => choices.last_mut()?.label += &format!(" {}", line.trim()),
        }
    }
    Some((&lines[..first], choices))
}

/// A dialog numbers and marks the lines of a diff, so their letters alone are compared.
pub(crate) fn shows_changes(shown: &str, diff: &str) -> bool {
    let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphabetic()));
    let shown = letters(shown);
    let mut changed = diff.lines().filter(|line| line.starts_with(['+', '-']));
    changed.all(|line| shown.contains(&letters(line)))
}

/// A screen wraps and indents text, so spacing is left out of comparisons.
pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialog_is_told_by_its_shape_and_starts_at_its_heading() {
        for (screen, heading) in [
            ("$ agent\n────\n Trust it?\n\n ❯ No\n   Yes\n\n enter to confirm\n\n", "Trust it?"),
            ("  Update\n\n› 1. Now\n  2. Skip\n\n  enter continue · esc skip", "Update"),
            ("  Sign in\n> 1. Here\n  2. There\n\n  Press enter to continue", "Sign in"),
            (" Theme\n ❯ 1. Dark\n   2. Light\n╌╌╌\n  1 a preview\n╌╌╌\n  Syntax theme", "Theme"),
            (" Sign in\n\n Paste code here if prompted >", "Sign in"),
        ] {
            assert_eq!(any(screen).unwrap().lines().next(), Some(heading));
        }
    }

    #[test]
    fn work_and_what_an_earlier_run_left_are_no_dialog() {
        for screen in [
            "",
            " Trust it?\n ❯ 1. Yes\n   2. No\n enter to confirm\n$ agent",
            "  Starting servers (2s • esc to interrupt)",
            "  Steps:\n  1. Build\n  2. Test",
        ] {
            assert_eq!(any(screen), None, "{screen}");
        }
    }
}
