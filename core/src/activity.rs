//! Readings of whether an agent is at work, and how far each kind can be believed.

use std::time::Duration;

use crate::timings::CONFIRMATION_TIMEOUT;
use crate::{Moment, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Busy,
    /// A dialog waits on the person.
    Waiting,
    /// At the prompt, with shells running in the background.
    Shells,
    Resting,
}

/// What a source said that the agent is doing, and since when.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ActivityReading {
    pub source: Source,
    pub activity: Activity,
    pub since: Moment,
}

impl ActivityReading {
    pub fn traits(&self) -> &'static ReadingTraits {
        ReadingKind::of(self.source).traits()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ReadingKind {
    /// The agent records each change with its time.
    Stamped,
    /// A display that Beacon polls, which lags and flickers.
    Sampled,
    /// From a source whose job is not to follow activity.
    Incidental,
}

impl ReadingKind {
    pub fn of(source: Source) -> ReadingKind {
        match source {
            Source::StatusFile => ReadingKind::Stamped,
            Source::Title => ReadingKind::Sampled,
            _ => ReadingKind::Incidental,
        }
    }

    pub fn traits(self) -> &'static ReadingTraits {
        match self {
            ReadingKind::Stamped => &STAMPED,
            ReadingKind::Sampled => &SAMPLED,
            ReadingKind::Incidental => &INCIDENTAL,
        }
    }
}

/// The properties and timings of one kind of reading.
#[derive(Debug)]
pub(crate) struct ReadingTraits {
    /// It misses no change and gives each its true time, so it is believed with no second source.
    pub is_exact: bool,
    /// It stays busy while subagents run, and tells rest with shells from plain rest.
    pub covers_tasks: bool,
    /// It comes from a viewer, and the turn may go on while no viewer shows it.
    pub is_from_viewer: bool,
    /// How long it must stay busy to open a turn that no prompt explains. `None` never opens one.
    pub min_turn: Option<Duration>,
    /// How long rest must last to be believed. `None` believes it at once.
    pub rest_debounce: Option<RestDebounce>,
    /// How long work after a dialog must last to mean an answer. `None` believes it at once.
    pub answer_debounce: Option<Duration>,
    /// How long it may go on showing a dialog that has been answered.
    pub dialog_lag: Duration,
    /// How long it may run ahead of the hook or the log line that explains it.
    pub max_lead: Duration,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RestDebounce {
    pub usual: Duration,
    /// While a prompt may follow.
    pub extended: Duration,
    /// While the log is yet to tell how the turn ended, which it may never do.
    pub before_end: Duration,
    /// While the log has a prompt in its queue. A busy machine can take seconds to start it.
    pub before_prompt: Duration,
}

const STAMPED: ReadingTraits = ReadingTraits {
    is_exact: true,
    covers_tasks: true,
    is_from_viewer: false,
    // Commands such as `/clear` keep the agent busy for less than this.
    min_turn: Some(Duration::from_millis(600)),
    // It shows rest for an instant between two turns, and just before an interrupt is reported.
    rest_debounce: Some(RestDebounce {
        usual: Duration::from_millis(150),
        extended: Duration::from_millis(500),
        before_end: Duration::from_secs(1),
        before_prompt: CONFIRMATION_TIMEOUT,
    }),
    answer_debounce: None,
    dialog_lag: Duration::ZERO,
    max_lead: Duration::from_millis(500),
};

const SAMPLED: ReadingTraits = ReadingTraits {
    is_exact: false,
    covers_tasks: false,
    is_from_viewer: true,
    min_turn: None,
    rest_debounce: None,
    // It shows work for a moment between a declined dialog and the interrupt that follows.
    answer_debounce: Some(Duration::from_millis(250)),
    dialog_lag: Duration::from_millis(600),
    max_lead: CONFIRMATION_TIMEOUT,
};

const INCIDENTAL: ReadingTraits =
    ReadingTraits { is_from_viewer: false, dialog_lag: Duration::ZERO, ..SAMPLED };
