//! The parts of which each agent's screen is read as working, asking or at rest.

use std::hash::{DefaultHasher, Hash, Hasher};

use beacon_core::Sighting;

use super::{composer, dialog};

/// How the choices begin that a request has and a menu does not.
const ANSWERS: [&str; 9] = [
    "Yes",
    "Allow",
    "Accept",
    "Submit",
    "Type something",
    "Type your own",
    "Enter a custom",
    "Other (type",
    "None of the above",
];
/// How far from the bottom a dialog's choices may begin, and how much of its subject is kept.
const MAX_DIALOG_LINES: usize = 20;
const FRAMES: [char; 3] = ['│', '┃', ' '];
const CURSORS: [char; 5] = ['❯', '›', '>', '●', '→'];

/// The screen's lines that hold anything.
pub(crate) fn lines(screen: &str) -> Vec<&str> {
    screen.lines().map(str::trim_end).filter(|line| !bare(line).is_empty()).collect()
}

/// The last `count` of these.
pub(crate) fn last<'a>(lines: &'a [&'a str], count: usize) -> &'a [&'a str] {
    &lines[lines.len().saturating_sub(count)..]
}

/// The lines above the last two edges, those from the first edge on, and those below the second.
pub(crate) fn around_box<'a>(
    lines: &'a [&'a str],
    is_edge: impl Fn(&str) -> bool,
) -> Option<[&'a [&'a str]; 3]> {
    let bottom = lines.iter().rposition(|line| is_edge(line))?;
    let top = lines[..bottom].iter().rposition(|line| is_edge(line))?;
    Some([&lines[..top], &lines[top..bottom], &lines[bottom + 1..]])
}

/// `conversation` is what stands above the box, and `notices` are the agent's for an interrupt.
pub(crate) fn resting(conversation: &[&str], notices: &[&str]) -> Sighting {
    let mut hasher = DefaultHasher::new();
    // A clock or a spinner is no change.
    let letters = conversation.iter().flat_map(|line| line.chars()).filter(|c| c.is_alphabetic());
    letters.for_each(|letter| letter.hash(&mut hasher));
    let is_notice = |line: &&str| notices.iter().any(|notice| line.contains(notice));
    Sighting::Resting {
        digest: hasher.finish(),
        is_interrupted: last(conversation, 2).iter().any(is_notice),
    }
}

/// For a screen that lacks the box for prompts: a request if it offers a request's choices.
pub(crate) fn request_or_menu(lines: &[&str]) -> Sighting {
    let is_answer = |line: &&str| {
        let words = bare(line).trim_start_matches(CURSORS).trim_start();
        let label = dialog::choice(words).map_or(words.to_owned(), |choice| choice.label);
        let is_choice = label != bare(line) || label.starts_with("Other (type");
        is_choice && ANSWERS.iter().any(|answer| label.starts_with(answer))
    };
    match last(lines, MAX_DIALOG_LINES).iter().any(is_answer) {
        true => request(lines),
        false => Sighting::Unclear,
    }
}

/// The dialog at the end of these lines, without its frame and its cursor.
pub(crate) fn request(lines: &[&str]) -> Sighting {
    let is_edge = |line: &&&str| composer::is_rule(line) || line.starts_with(['╰', '╭']);
    let inside = lines.iter().rev().skip_while(is_edge);
    let margin = inside.clone().next().and_then(|line| line.trim_start().chars().next());
    let is_inside = |line: &&&str| match margin {
        Some(frame) if FRAMES.contains(&frame) => line.trim_start().starts_with(frame),
        _ => {
            line.starts_with([' ', '╌']) || dialog::choice(line).is_some() || line.starts_with('→')
        }
    };
    let inside = inside.take_while(is_inside).take(MAX_DIALOG_LINES * 2);
    let words = inside.map(|line| bare(line).trim_start_matches(CURSORS).trim_start());
    let mut words = Vec::from_iter(words.filter(|line| line.chars().any(char::is_alphanumeric)));
    words.reverse();
    Sighting::Asking(words.join("\n"))
}

fn bare(line: &str) -> &str {
    line.trim_matches(FRAMES)
}
