//! How long to wait before believing that a turn has ended.
//!
//! An agent that reports an end may yet go on: another hook can block its stop, or a queued prompt
//! can start. How long that stays possible depends on which sources follow the turn.

use std::time::Duration;

use super::Rules;
use crate::timings::{CONFIRMATION_TIMEOUT, END_DEBOUNCE};
use crate::{End, Moment, Outcome, TaskKind};

/// What is known when an end is reported. [`Rules::end_case`] picks one.
#[derive(Clone, Copy)]
enum EndCase {
    /// An exact reading shows rest already. It can land just before the hook that explains it.
    AlreadyAtRest,
    /// A prompt is queued, and an exact reading stays busy into its turn, which may fire no hook.
    QueuedWithExactReading,
    /// A prompt was queued, and only hooks follow the turn. It may have joined this turn, so that
    /// no second stop comes, and nothing else would tell.
    QueuedWithHooksOnly,
    /// A prompt is queued, and its turn should show in a log or a reading within a second.
    Queued,
    /// It failed while an exact reading shows work. No hook blocks a failure, so rest follows soon.
    FailedWhileBusy,
    /// It was interrupted or it failed, and nothing is queued. No hook can take that back.
    CutShort,
    /// It stopped with subagents running. They hold the outcome back, and keep a reading busy.
    SubagentsRunning,
    /// It means to stop, and its team, though paused, may keep the reading busy for good.
    TeamPaused,
    /// It has stopped for certain, but an exact reading shows work. Rest, which tells of shells
    /// left running, or the next turn follows, unless the reading has broken.
    StoppedWhileBusy,
    /// It has stopped for certain. A prompt that was queued with no report would start at once.
    Stopped,
    /// It means to stop, and still shows work. Someone else's stop hook may run for minutes, and
    /// then block the stop.
    StopHookRunning,
    /// It means to stop, and its log, which records only an unblocked stop, has yet to agree.
    AwaitingLog,
    /// It means to stop, and a sampled reading shows rest, which may be the gap between two turns.
    SampledAtRest,
    /// No other source follows the turn. If the stop is blocked, the next hook reopens it.
    NoSecondSource,
}

impl EndCase {
    /// `None` waits for a reading of rest, however long that takes.
    fn wait(self) -> Option<Duration> {
        match self {
            Self::AlreadyAtRest
            | Self::QueuedWithHooksOnly
            | Self::CutShort
            | Self::SubagentsRunning
            | Self::NoSecondSource => Some(Duration::ZERO),
            Self::FailedWhileBusy | Self::Stopped | Self::SampledAtRest => Some(END_DEBOUNCE),
            Self::TeamPaused => Some(END_DEBOUNCE * 2),
            Self::Queued | Self::StoppedWhileBusy | Self::AwaitingLog => Some(CONFIRMATION_TIMEOUT),
            Self::QueuedWithExactReading | Self::StopHookRunning => None,
        }
    }
}

/// What the latest reading says. One that has shown no work in this turn counts as absent.
#[derive(Clone, Copy, PartialEq)]
enum TurnReading {
    Absent,
    ExactWork,
    ExactRest,
    SampledWork,
    SampledRest,
}

impl Rules<'_> {
    /// When to believe an end if nothing more is heard. `None` leaves it to a reading of rest.
    pub(super) fn confirmation_due(&self, end: &End) -> Option<Moment> {
        let wait = self.end_case(end.outcome).wait()?;
        Some(end.at + wait)
    }

    fn end_case(&self, outcome: Outcome) -> EndCase {
        let reading = self.turn_reading();
        match outcome {
            _ if reading == TurnReading::ExactRest => EndCase::AlreadyAtRest,
            _ if self.evidence.turn.queued => self.queued_case(outcome, reading),
            Outcome::Ready => self.stop_case(reading),
            Outcome::Failed if reading == TurnReading::ExactWork => EndCase::FailedWhileBusy,
            Outcome::Failed | Outcome::Interrupted | Outcome::Ended => EndCase::CutShort,
        }
    }

    fn queued_case(&self, outcome: Outcome, reading: TurnReading) -> EndCase {
        let hooks_only = reading == TurnReading::Absent && !self.evidence.turn.seen_in_log;
        // Subagents keep a reading busy, so with them it cannot confirm anything.
        if reading == TurnReading::ExactWork && !self.has_subagents() && !self.evidence.team.exists
        {
            EndCase::QueuedWithExactReading
        } else if hooks_only && outcome == Outcome::Ready {
            EndCase::QueuedWithHooksOnly
        } else {
            EndCase::Queued
        }
    }

    fn stop_case(&self, reading: TurnReading) -> EndCase {
        let turn = &self.evidence.turn;
        match reading {
            _ if self.has_subagents() => EndCase::SubagentsRunning,
            _ if self.evidence.team.exists => EndCase::TeamPaused,
            TurnReading::Absent if !turn.seen_in_log => EndCase::NoSecondSource,
            TurnReading::ExactWork if turn.stopped => EndCase::StoppedWhileBusy,
            _ if turn.stopped => EndCase::Stopped,
            TurnReading::ExactWork | TurnReading::SampledWork => EndCase::StopHookRunning,
            _ if turn.answered => EndCase::Stopped,
            _ if turn.seen_in_log => EndCase::AwaitingLog,
            _ => EndCase::SampledAtRest,
        }
    }

    fn turn_reading(&self) -> TurnReading {
        let Some(reading) = self.evidence.reading.filter(|_| self.evidence.turn.seen_active) else {
            return TurnReading::Absent;
        };
        match (reading.traits().is_exact, self.reading_shows_work()) {
            (true, true) => TurnReading::ExactWork,
            (true, false) => TurnReading::ExactRest,
            (false, true) => TurnReading::SampledWork,
            (false, false) => TurnReading::SampledRest,
        }
    }

    fn has_subagents(&self) -> bool {
        self.has_task(TaskKind::Subagent) || self.has_task(TaskKind::Teammate)
    }
}
