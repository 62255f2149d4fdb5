//! A turn: from a person's prompt to its outcome.

use std::ops::Range;
use std::time::Duration;

use crate::{Moment, TurnId, words};

/// The rest of a turn's waits count only in their sum.
const MAX_WAITS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub id: TurnId,
    pub kind: TurnKind,
    /// The agent's ids for it, oldest first. Queued and injected prompts each add one.
    pub keys: Vec<String>,
    pub started_at: Moment,
    pub phase: Phase,
    /// Time spent waiting on the person, over the requests that have been answered.
    pub waited: Duration,
    /// When it waited, counted from its start.
    pub waits: Vec<Range<Duration>>,
    pub asleep: Duration,
    /// The person has entered its time somewhere else.
    pub logged: bool,
}

impl Turn {
    pub fn end(&self) -> Option<&End> {
        match &self.phase {
            Phase::Done(end) => Some(end),
            _ => None,
        }
    }

    pub fn is_open(&self) -> bool {
        self.end().is_none()
    }

    /// Its length up to its end, or up to `now` while it is open, less time asleep.
    pub fn duration(&self, now: Moment) -> Duration {
        let until = self.end().map_or(now, |end| end.at);
        until.since(self.started_at).saturating_sub(self.asleep)
    }

    pub(crate) fn note_wait(&mut self, from: Moment, until: Moment) {
        if from < until && self.waits.len() < MAX_WAITS {
            self.waits.push(from.since(self.started_at)..until.since(self.started_at));
        }
    }

    pub(crate) fn has_key(&self, key: Option<&str>) -> bool {
        key.is_some_and(|key| self.keys.iter().any(|known| known == key))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnKind {
    Prompted,
    /// Started by a schedule or a loop. It is not announced as ready.
    Injected,
    Housekeeping,
    /// Only its end was seen. It is history, and is never announced.
    Unseen,
}

impl TurnKind {
    /// The agent shortens its context at the person's request, and gives no answer.
    pub(crate) const COMPACTION: TurnKind = TurnKind::Housekeeping;
}

words!(TurnKind {
    Prompted => "prompted", Injected => "injected", Housekeeping => "chore", Unseen => "unseen",
});

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    Working,
    /// An end was reported, and waits to be confirmed or overtaken. It still shows as working.
    Closing(End),
    /// The agent has been at its prompt `since` then, and something still holds the outcome.
    Held {
        since: Moment,
    },
    Done(End),
}

#[derive(Clone, Debug, PartialEq)]
pub struct End {
    pub outcome: Outcome,
    pub at: Moment,
    pub failure: Option<Failure>,
    /// No source stated this outcome, so a late report may correct it.
    pub presumed: bool,
}

impl End {
    pub(crate) fn stated(outcome: Outcome, at: Moment) -> End {
        End { outcome, at, failure: None, presumed: false }
    }

    pub(crate) fn presumed(outcome: Outcome, at: Moment) -> End {
        End { outcome, at, failure: None, presumed: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Ready,
    Failed,
    Interrupted,
    /// The agent went first.
    Ended,
}

words!(Outcome {
    Ready => "ready", Failed => "failed", Interrupted => "interrupted", Ended => "ended",
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The agent's code for it, such as `rate_limit`.
    pub reason: String,
    /// The provider's words. They may quote a prompt, so they are private.
    pub message: Option<String>,
}
