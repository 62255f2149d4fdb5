//! Reads the end of a log, at a cost that does not depend on the log's size.

use std::path::Path;

use beacon_core::Moment;
use beacon_system::json::Text;

use super::log::moment;
use super::tail::Tail;
use crate::seam::{Content, Message, Reach, last_answer};

const FIRST_BYTES: u64 = 256 << 10;
const MOST_BYTES: u64 = 64 << 20;

/// `parse` gives a line's time and what it says, if it is a message.
pub(crate) fn read_end(
    log: &Path,
    reach: Reach,
    parse: impl Fn(&[u8]) -> Option<(Text, Content)>,
) -> Vec<Message> {
    let mut bytes = FIRST_BYTES;
    loop {
        let mut tail = Tail::new(log.to_owned());
        let Some(opened) = tail.open() else { return Vec::new() };
        tail.skip_to(opened.length.saturating_sub(bytes));
        let mut messages = Vec::new();
        // A line with no time of its own is no older than the one before it.
        let mut at = Moment::default();
        let _ = tail.read(&opened, opened.length, |line| {
            if let Some((time, content)) = parse(line) {
                at = moment(&time).unwrap_or(at);
                messages.push(Message { at, content });
            }
        });
        if bytes >= opened.length.min(MOST_BYTES) || is_enough(&messages, reach) {
            return messages;
        }
        bytes *= 4;
    }
}

/// The first message may be the rest of one that began earlier.
pub(crate) fn is_enough(messages: &[Message], reach: Reach) -> bool {
    match (reach, messages.split_first()) {
        (_, None) => false,
        (Reach::Since(since), Some((first, _))) => first.at < since,
        (Reach::LastAnswer, Some((_, rest))) => {
            rest.iter().any(|it| matches!(it.content, Content::Prompt(_) | Content::Undo))
                || last_answer(rest).is_some_and(|answer| Some(answer) == last_answer(messages))
        }
    }
}

/// An empty text is no answer, and one before a call is only a remark.
pub fn said(text: String, has_calls: bool) -> Option<Content> {
    if has_calls {
        Some(Content::Call)
    } else {
        (!text.trim().is_empty()).then_some(Content::Answer(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_whole_however_far_back_it_begins() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let long = "x".repeat(FIRST_BYTES as usize * 2);
        std::fs::write(&file, format!("a old\n? next\nc aside\n! call\nb {long}\nb end\n"))
            .unwrap();
        let parse = |line: &[u8]| {
            let (id, text) = std::str::from_utf8(line).ok()?.split_once(' ')?;
            let content = match id {
                "?" => Content::Prompt(None),
                "!" => Content::Call,
                _ => Content::Part { message: id.to_owned(), text: text.to_owned() },
            };
            Some((serde_json::from_str("\"2026-01-01T00:00:00Z\"").ok()?, content))
        };
        let answer = last_answer(&read_end(file.path(), Reach::LastAnswer, parse));
        assert!(answer == Some(format!("{long}\n\nend")));
    }
}
