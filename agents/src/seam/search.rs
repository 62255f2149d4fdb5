//! Looks for words in what was said. Only a line whose bytes may hold a word is parsed.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use beacon_system::json::Text;
use beacon_system::text;
use regex::{Regex, bytes};
use unicode_normalization::UnicodeNormalization;

use super::prompts::Content;

pub const MAX_WORDS: usize = 16;
pub const MAX_WORD_CHARS: usize = 200;
/// How much of a long line is kept before the match, and in all.
const LEAD_CHARS: usize = 24;
const LINE_CHARS: usize = 200;

/// A keyboard gives the first of each, and a model or another language may write the others.
const LOOKALIKES: [&str; 4] = ["'’‘ʼ", "\"“”„", "iIİ", " \u{a0}\u{202f}"];

#[derive(Clone)]
pub struct Query(Vec<Word>);

#[derive(Clone)]
struct Word {
    in_text: Regex,
    in_json: bytes::Regex,
}

impl Query {
    /// `None` past the limits.
    pub fn new(words: &[String]) -> Option<Query> {
        let word = |word: &str| {
            (word.chars().count() <= MAX_WORD_CHARS).then_some(())?;
            let pattern = |spell: fn(char) -> String| {
                let one = |c: char| {
                    let spelled =
                        spellings(c).into_iter().map(|it| String::from_iter(it.chars().map(spell)));
                    format!("(?:{})", Vec::from_iter(spelled).join("|"))
                };
                String::from_iter(word.nfc().map(one))
            };
            Some(Word {
                in_text: Regex::new(&pattern(as_in_text)).ok()?,
                in_json: bytes::Regex::new(&pattern(as_in_json)).ok()?,
            })
        };
        let words = words.iter().map(|word| word.trim()).filter(|word| !word.is_empty());
        let words = Vec::from_iter(words);
        (words.len() <= MAX_WORDS).then_some(())?;
        words.into_iter().map(word).collect::<Option<_>>().map(Query)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The texts that read as this character on a screen.
fn spellings(c: char) -> BTreeSet<String> {
    let alike = LOOKALIKES.iter().find(|alike| alike.contains(c));
    let chars = alike.map_or(vec![c], |alike| alike.chars().collect());
    chars.into_iter().flat_map(|c| [c.to_string(), c.nfd().collect()]).collect()
}

fn as_in_text(c: char) -> String {
    format!("(?i:{})", regex::escape(&c.to_string()))
}

/// A pattern for each way that JSON may spell a character, in either letter case.
fn as_in_json(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        return format!("(?i-u:{c})");
    }
    let upper = c.to_uppercase().next().unwrap_or(c);
    let mut cases = BTreeSet::from_iter([c, upper].into_iter().chain(upper.to_lowercase().take(1)));
    cases.extend((upper == 'Σ').then_some('ς'));
    let escaped = |case: char| {
        let units = Vec::from(case.encode_utf16(&mut [0; 2]));
        String::from_iter(units.iter().map(|unit| format!(r"\\u(?i-u:{unit:04x})")))
    };
    let plain = regex::escape(&c.to_string());
    let mut forms = vec![format!("(?i:{plain})")];
    forms.extend(matches!(c, '"' | '\\' | '/').then(|| format!(r"\\{plain}")));
    forms.extend(cases.into_iter().map(escaped));
    format!("(?:{})", forms.join("|"))
}

/// The search of one conversation.
pub struct Search<'a> {
    query: &'a Query,
    is_cancelled: &'a AtomicBool,
    missing: Vec<&'a Word>,
    /// The line with the most words so far, and their number.
    best: (usize, String),
}

impl<'a> Search<'a> {
    pub fn new(query: &'a Query, is_cancelled: &'a AtomicBool) -> Search<'a> {
        Search { query, is_cancelled, missing: query.0.iter().collect(), best: (0, String::new()) }
    }

    pub fn is_over(&self) -> bool {
        self.missing.is_empty() || self.is_cancelled.load(Ordering::Relaxed)
    }

    /// The best line, if every word was found.
    pub fn finish(self) -> Option<String> {
        self.missing.is_empty().then_some(self.best.1)
    }

    /// Takes a prompt, an answer, a title or a branch.
    pub fn see(&mut self, said: &str) {
        if self.missing.extract_if(.., |word| word.in_text.is_match(said)).count() == 0 {
            return;
        }
        for line in said.lines() {
            let starts = self.query.0.iter().filter_map(|word| word.in_text.find(line));
            let starts = Vec::from_iter(starts.map(|found| found.start()));
            if let Some(first) = starts.iter().min().filter(|_| starts.len() > self.best.0) {
                self.best = (starts.len(), excerpt(line, *first));
            }
        }
    }

    /// Goes through whole lines of JSON. `parse` gives what a line says, if it is a message, and
    /// `labels` any title or branch that it names.
    pub(crate) fn in_lines(
        &mut self,
        block: &[u8],
        parse: impl Fn(&[u8]) -> Option<Content>,
        labels: impl Fn(&[u8]) -> Option<Vec<Text>>,
    ) {
        for word in self.missing.clone() {
            let mut rest = block;
            while self.missing.iter().any(|it| std::ptr::eq(*it, word))
                && let Some(found) = word.in_json.find(rest)
            {
                let (before, after) = rest.split_at(found.start());
                let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
                let end =
                    memchr::memchr(b'\n', after).map_or(rest.len(), |at| before.len() + at + 1);
                if let Some(
                    Content::Prompt(Some(text))
                    | Content::Answer(text)
                    | Content::Part { text, .. },
                ) = parse(&rest[start..end])
                {
                    self.see(&text);
                }
                let labels = labels(&rest[start..end]).filter(|_| !self.is_over());
                labels.iter().flatten().for_each(|label| self.see(label.or_empty()));
                rest = &rest[end..];
            }
        }
    }
}

fn excerpt(line: &str, at: usize) -> String {
    let start = line[..at].char_indices().nth_back(LEAD_CHARS).map_or(0, |(start, _)| start);
    let kept = String::from_iter(line[start..].chars().take(LINE_CHARS));
    format!("{}{}", if start > 0 { "…" } else { "" }, text::line(kept.trim()))
}
