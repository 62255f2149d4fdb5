//! Follows one conversation's log. Of its past, only the titles and the last turn are reported.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_core::{Fact, Moment, Observation, Prompter};
use beacon_proto::v1::Finding;
use beacon_system::json::{Raw, Text};
use beacon_system::text::count;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::tail::{Opened, Tail};
use super::{events, facts, limits};
use crate::seam::ReadContext;

/// The start of a log, which holds what the conversation is and its first prompt.
const HEAD_BYTES: u64 = 512 << 10;
/// How far from the end to look for the start of the last turn.
const MAX_LAST_TURN_BYTES: u64 = 32 << 20;
/// How far before its marker that line, and what leads up to it, may begin.
const MARGIN_BYTES: u64 = 256 << 10;
/// What a log has grown by is read this much at a time, so that memory does not follow its size.
const SLICE_BYTES: u64 = 1 << 20;
/// Turns this recent may be unknown to the core, and are no history.
const RECENT: Duration = Duration::from_secs(5);

/// One agent's kind of log.
pub trait Format {
    /// Text that the line which starts a turn holds.
    const TURN_MARKER: &'static str;

    fn parse(&mut self, line: &[u8], context: &ReadContext) -> Parsed;

    /// What has changed since the last line, of the things that its lines told of.
    fn review(&mut self, _context: &ReadContext) -> Vec<Observation> {
        Vec::new()
    }
}

pub type Parsed = serde_json::Result<Vec<Observation>>;

#[derive(Debug)]
pub struct Log<F> {
    tail: Tail,
    pub format: F,
    pub known_since: Option<Moment>,
    pub is_in_turn: bool,
    pub read_at: Moment,
    lines: u64,
    broken: u64,
    has_seen_a_prompt: bool,
}

impl<F: Format> Log<F> {
    pub fn new(path: PathBuf, format: F) -> Log<F> {
        Log {
            tail: Tail::new(path),
            format,
            known_since: None,
            is_in_turn: false,
            read_at: Moment::default(),
            lines: 0,
            broken: 0,
            has_seen_a_prompt: false,
        }
    }

    pub fn path(&self) -> &PathBuf {
        &self.tail.path
    }

    pub fn exists(&self) -> bool {
        self.tail.has_been_read()
    }

    pub fn read(&mut self, context: &mut ReadContext) {
        let Some(opened) = self.tail.open() else { return };
        self.read_at = context.now;
        if opened.is_fresh {
            let found = self.read_afresh(&opened, context);
            return self.report(found, context);
        }
        loop {
            let from = self.tail.offset();
            let mut found = Vec::new();
            self.lines(&opened, opened.length.min(from + SLICE_BYTES), context, &mut found);
            self.report(found, context);
            if self.tail.offset() == from || self.tail.offset() >= opened.length {
                return;
            }
            if let Some(hand_over) = context.hand_over {
                hand_over(std::mem::take(&mut context.found));
            }
        }
    }

    /// What is still of use in a log that has not been read before.
    fn read_afresh(&mut self, opened: &Opened, context: &ReadContext) -> Vec<Observation> {
        let mut found = Vec::new();
        if opened.length > 2 * HEAD_BYTES {
            self.lines(opened, HEAD_BYTES, context, &mut found);
            found = found.into_iter().filter_map(lasting).collect();
            let start =
                opened.find_last(F::TURN_MARKER, MAX_LAST_TURN_BYTES).unwrap_or(opened.length);
            self.tail.skip_to(start.saturating_sub(MARGIN_BYTES));
        }
        self.lines(opened, opened.length, context, &mut found);
        self.note_prompts(&found);
        let starts_turn =
            |seen: &Observation| matches!(seen.fact, Fact::Prompted { by: Prompter::Person, .. });
        let last = found.iter().rfind(|seen| starts_turn(seen));
        let same_turn = |seen: &&Observation| {
            last.is_some_and(|last| {
                seen.turn_key == last.turn_key && (seen.turn_key.is_some() || seen.at == last.at)
            })
        };
        let last_start =
            found.iter().filter(|seen| starts_turn(seen)).find(same_turn).map(|seen| seen.at);
        let known = self.known_since.map(|since| since - RECENT);
        let from = last_start.into_iter().chain(known).fold(context.now - RECENT, Moment::min);
        let keep = |seen: Observation| if seen.at >= from { Some(seen) } else { lasting(seen) };
        found.into_iter().filter_map(keep).collect()
    }

    fn note_prompts(&mut self, found: &[Observation]) {
        self.has_seen_a_prompt |=
            found.iter().any(|seen| matches!(seen.fact, Fact::Prompted { .. }));
    }

    fn report(&mut self, found: Vec<Observation>, context: &mut ReadContext) {
        self.note_prompts(&found);
        for mut observation in found {
            if observation.subagent.is_none() {
                observation.log = Some(self.tail.path.clone());
            }
            let limit = limits::before(&observation.fact, observation.at);
            context.found.extend(limit.map(|fact| Observation { fact, ..observation.clone() }));
            context.found.push(observation);
        }
    }

    /// What the two ends of the log tell, which is enough to list it by.
    pub fn skim(mut self, context: &ReadContext) -> Vec<Observation> {
        let mut found = Vec::new();
        if let Some(opened) = self.tail.open() {
            self.lines(&opened, MARGIN_BYTES, context, &mut found);
            self.tail.skip_to(opened.length.saturating_sub(MARGIN_BYTES / 4));
            self.lines(&opened, opened.length, context, &mut found);
        }
        found
    }

    fn lines(
        &mut self,
        opened: &Opened,
        until: u64,
        context: &ReadContext,
        found: &mut Vec<Observation>,
    ) {
        let read = self.tail.read(opened, until, |line| {
            self.lines += 1;
            // A line that makes its parser panic would do so again after every restart.
            match catch_unwind(AssertUnwindSafe(|| self.format.parse(line, context))) {
                Ok(Ok(observations)) => found.extend(observations),
                _ => self.broken += 1,
            }
        });
        if read.is_err() {
            self.tail.retry();
        }
    }
}

/// What is still worth reporting of an observation from the past.
fn lasting(seen: Observation) -> Option<Observation> {
    Some(Observation { fact: facts::lasting(seen.fact)?, ..seen })
}

/// A line's own time. Lines with none count as written when they are read.
pub fn stamp(timestamp: &Text, context: &ReadContext) -> Moment {
    moment(timestamp).unwrap_or(context.now)
}

pub fn moment(timestamp: &Text) -> Option<Moment> {
    Some(Moment(timestamp.get()?.parse::<jiff::Timestamp>().ok()?.as_millisecond()))
}

/// What is wrong with an agent's logs, which it calls `name`, and what Beacon `loses` by it.
pub fn findings<'a, F: Format + 'a>(
    agent: &str,
    name: &str,
    loses: &str,
    logs: impl Iterator<Item = &'a Log<F>>,
) -> Vec<Finding> {
    let mut missing = 0;
    let mut unknown = 0;
    let mut broken = 0;
    let mut overlong = 0;
    for log in logs {
        let expected = log.known_since.is_some();
        missing += u64::from(expected && !log.exists());
        unknown += u64::from(expected && log.lines > 8 && !log.has_seen_a_prompt);
        broken += log.broken;
        overlong += log.tail.overlong;
    }
    let fix = "update Beacon if the agent has changed its files";
    [
        (
            missing,
            format!(
                "no {name} was found for {}, so Beacon misses {loses}",
                count(missing, "session")
            ),
        ),
        (
            unknown,
            format!(
                "the {name} of {} has no turn that Beacon can read, so it misses {loses}",
                count(unknown, "session")
            ),
        ),
        (broken, format!("{} of a {name} did not parse", count(broken, "line"))),
        (
            overlong,
            format!("skipped {} of a {name} at the limit of 16 MiB", count(overlong, "line")),
        ),
    ]
    .into_iter()
    .filter(|(number, _)| *number > 0)
    .map(|(_, message)| Finding::notice(agent, message).with_fix(fix))
    .collect()
}

/// The first line of a log, where that says whose it is.
pub fn header<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let mut tail = Tail::new(path.to_owned());
    let opened = tail.open()?;
    let mut header = None;
    tail.read(&opened, 1, |line| header = serde_json::from_slice(line).ok()).ok()?;
    header
}

/// An id goes on a command line, so it must be nothing else.
pub fn is_id(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

/// The text of a message, which is a string or a list of parts.
pub fn text_of(content: &Raw) -> String {
    parts_of(content).join("\n")
}

/// The same, less the parts that the agent has added, each of which is in tags of its own.
pub fn typed_text_of(content: &Raw) -> String {
    let mut parts = parts_of(content);
    parts.retain(|part| !(events::is_context(part) && part.trim_end().ends_with('>')));
    parts.join("\n")
}

fn parts_of(content: &Raw) -> Vec<String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Part {
        text: Text,
    }
    let parts: Vec<Part> = content.read();
    let plain: Text = content.read();
    let texts = parts.iter().map(|part| &part.text).chain([&plain]).filter_map(Text::get);
    texts.map(str::to_owned).collect()
}

/// The time of a log's last line that has one. A copy of the file has a later time of its own.
pub fn last_written(path: &Path) -> Option<Moment> {
    #[derive(Deserialize)]
    struct Line {
        timestamp: Text,
    }
    let within = |bytes: u64| {
        let mut tail = Tail::new(path.to_owned());
        let opened = tail.open()?;
        tail.skip_to(opened.length.saturating_sub(bytes));
        let mut last = None;
        let stamp = |line: &[u8]| moment(&serde_json::from_slice::<Line>(line).ok()?.timestamp);
        tail.read(&opened, opened.length, |line| last = stamp(line).or(last)).ok()?;
        last
    };
    [8 << 10, MARGIN_BYTES, 16 * MARGIN_BYTES].into_iter().find_map(within)
}
