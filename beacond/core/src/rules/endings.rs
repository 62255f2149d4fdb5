//! How a turn ends: a report starts the closing, and a second source or a pause confirms it.

use std::time::Duration;

use super::{Report, Rules};
use crate::{
    AlertKind, Call, End, Hosting, Moment, Note, Outcome, Phase, Source, Task, TaskKind, TurnKind,
    Unread, Verdict,
};

/// How long after a stop a queued prompt may still start the next turn.
pub(super) const SETTLE: Duration = Duration::from_millis(400);
/// How long to wait for a source that should confirm an end, and may have broken.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);

impl Rules<'_> {
    pub(super) fn stopping(&mut self, report: Report, tasks: Option<&[Task]>, again: bool) {
        // The hook is about to say the same, and knows what is still running.
        if report.source == Source::Log && self.evidence.turn.hooked {
            return;
        }
        // A second stop proves that the first was blocked.
        let last = self.session.turn.as_ref().and_then(|turn| turn.end());
        let alone = !self.evidence.turn.gauged && !self.evidence.turn.logged;
        if again && alone && self.session.is_live() && last.is_some_and(|end| report.at > end.at) {
            self.reopen(report);
        }
        if let Some(tasks) = tasks.filter(|_| self.session.is_live() && !self.is_stale(report)) {
            self.tasks_listed(report, tasks);
        }
        self.ending(report, End::stated(Outcome::Ready, report.at));
    }

    pub(super) fn stopped(&mut self, report: Report, subagents: Option<u32>) {
        if self.session.is_in_turn() && !self.is_stale(report) {
            self.log_confirmed_end();
            if let Some(count) = subagents {
                self.subagents_counted(count);
            }
        }
        self.ending(report, End::stated(Outcome::Ready, report.at));
    }

    /// Whether the turn has gone on since this end.
    fn is_stale(&self, report: Report) -> bool {
        let Some(turn) = &self.session.turn else { return false };
        // A log is in order, but a hook can be overtaken by the next prompt.
        let overtaken = report.source != Source::Log
            && turn.has_key(report.key)
            && turn.keys.last().map(String::as_str) != report.key;
        let of_earlier_turn = self.evidence.earlier.0.iter().any(|turn| turn.has_key(report.key));
        overtaken
            || of_earlier_turn
            || report.at < self.evidence.turn.worked_at.max(turn.started_at)
    }

    /// Whether this is the end of a turn whose start was missed, and no echo of the last end.
    fn is_unseen(&self, report: Report) -> bool {
        self.session.turn.as_ref().is_none_or(|turn| {
            let is_other =
                report.key.is_some() && !turn.keys.is_empty() && !turn.has_key(report.key);
            is_other && turn.end().is_some_and(|end| !end.presumed && report.at > end.at + PATIENCE)
        })
    }

    pub(super) fn ending(&mut self, report: Report, end: End) {
        if self.is_stale(report) {
            return self.correct_earlier_turn(report, end);
        }
        let of_next_prompt = self.evidence.turn.queued
            && report.key.is_some()
            && self.session.turn.as_ref().is_some_and(|turn| !turn.has_key(report.key));
        let end = match self.session.phase() {
            _ if report.source == Source::Hook && self.is_unseen(report) => {
                self.start(report, TurnKind::Unseen);
                return self.finish(end);
            }
            None => return,
            Some(Phase::Done(done)) => {
                let in_time = self.session.ended_at.is_none_or(|ended_at| end.at <= ended_at);
                if done.presumed && in_time && done.outcome != end.outcome {
                    self.session.cleared_at = self.session.cleared_at.min(Moment(done.at.0 - 1));
                    self.finish(end);
                }
                return;
            }
            Some(Phase::Held { .. }) if end.outcome == Outcome::Ready => {
                return self.review_hold(report.at);
            }
            // The agent also reports a plain stop after a failure or an interrupt.
            Some(Phase::Closing(first))
                if !first.presumed && end.outcome == Outcome::Ready && !of_next_prompt =>
            {
                let at =
                    if first.outcome == Outcome::Ready { end.at.max(first.at) } else { first.at };
                End { at, ..first.clone() }
            }
            Some(_) => end,
        };
        let due = self.confirmation_due(&end);
        self.set_phase(Phase::Closing(end), due);
        if due.is_some_and(|due| due <= report.at) {
            self.move_on();
        }
    }

    /// When to believe an end if nothing more is heard. `None` leaves it to the gauge.
    pub(super) fn confirmation_due(&self, end: &End) -> Option<Moment> {
        let turn = &self.evidence.turn;
        let subagents = self.session.tasks.iter().any(|task| task.kind == TaskKind::Subagent);
        let gauge = self.evidence.gauge.filter(|_| turn.gauged).map(|gauge| gauge.source);
        let status_file = gauge == Some(Source::StatusFile);
        let working = gauge.is_some() && self.gauge_shows_work();
        let wait = match end.outcome {
            _ if status_file && !working => Duration::ZERO,
            // Subagents keep the status file busy, so it cannot confirm anything.
            _ if turn.queued && status_file && !subagents => return None,
            Outcome::Ready if turn.queued && gauge.is_none() && !turn.logged => Duration::ZERO,
            _ if turn.queued => PATIENCE,
            Outcome::Failed if status_file => SETTLE,
            Outcome::Ready if subagents => Duration::ZERO,
            Outcome::Ready if turn.stopped && status_file => PATIENCE,
            Outcome::Ready if turn.stopped && (turn.logged || gauge.is_some()) => SETTLE,
            // Someone else's stop hook may run for minutes, and then block the stop.
            Outcome::Ready if working => return None,
            Outcome::Ready if turn.logged => PATIENCE,
            Outcome::Ready if gauge.is_some() => SETTLE,
            _ => Duration::ZERO,
        };
        Some(end.at + wait)
    }

    /// Takes the turn out of the phase that it was waiting in.
    pub(super) fn move_on(&mut self) {
        match self.session.phase().cloned() {
            Some(Phase::Closing(end)) if end.outcome == Outcome::Ready => self.back_at_prompt(end),
            Some(Phase::Closing(end)) => {
                // A prompt that a hook blocked leaves the screen as it was before.
                if end.presumed && !self.evidence.turn.accepted {
                    self.session.cleared_at = end.at;
                }
                self.finish(end);
            }
            Some(Phase::Held { since }) => {
                let finished = self.evidence.finished_tasks.0.iter().map(|(_, at)| *at).max();
                self.finish(End::stated(Outcome::Ready, finished.unwrap_or(since).max(since)));
            }
            _ => {}
        }
    }

    fn back_at_prompt(&mut self, end: End) {
        self.drop_requests(end.at, |request| request.subagent.is_none());
        if let Some(plan) = self.evidence.turn.plan.take() {
            self.set_phase(Phase::Held { since: end.at }, None);
            self.evidence.plan_on_screen = false;
            self.open_request(Call::default(), plan, None, end.at);
        } else if self.holding_task().is_some() {
            self.set_phase(Phase::Held { since: end.at }, None);
            self.evidence.to_announce.push(AlertKind::Background);
            self.review_hold(end.at);
        } else {
            self.finish(end);
        }
    }

    pub(super) fn finish(&mut self, end: End) {
        self.close(end);
        self.announce_outcome();
    }

    fn close(&mut self, mut end: End) {
        let Some(turn) = &mut self.session.turn else { return };
        end.at = end.at.max(turn.started_at);
        // A turn that was held ends when it came to rest, which may be before a sleep.
        turn.asleep = turn.asleep.saturating_sub(self.evidence.turn.slept(end.at, self.now));
        if turn.kind == TurnKind::Chore && end.outcome == Outcome::Ready {
            self.session.cleared_at = end.at;
        }
        // A subagent's dialog outlives the failure of the turn that started it.
        let failed = end.outcome == Outcome::Failed;
        self.drop_requests(end.at, |request| !failed || request.subagent.is_none());
        self.evidence.maybe.clear();
        self.evidence.running_calls.0.clear();
        (self.evidence.ask_at, self.evidence.turn.queued) = (None, false);
        self.set_phase(Phase::Done(end), None);
    }

    pub(super) fn announce_outcome(&mut self) {
        let Some(turn) = &self.session.turn else { return };
        let Some(end) = turn.end() else { return };
        let kind = match end.outcome {
            Outcome::Ready if turn.kind != TurnKind::Chore => AlertKind::Ready,
            Outcome::Failed => AlertKind::Failed,
            _ => return,
        };
        let silenced = match turn.kind {
            _ if self.session.hosting == Hosting::Nested => Some(Verdict::Nested),
            TurnKind::Unseen => Some(Verdict::History),
            _ if self.evidence.turn.recalled && self.is_history(end.at) => Some(Verdict::History),
            TurnKind::Injected if kind == AlertKind::Ready => Some(Verdict::Injected),
            _ => None,
        };
        match silenced {
            Some(verdict) => {
                self.journal.write(self.now, Source::Timer, Note::Alert(kind, verdict))
            }
            None => {
                self.session.unread = Some(Unread { outcome: end.outcome, at: end.at });
                self.evidence.to_announce.push(kind);
            }
        }
    }

    /// Closes the open turn without a word, because the person has moved on from it.
    pub fn retire(&mut self, at: Moment) {
        let end = match self.session.phase() {
            Some(Phase::Working) => End::presumed(Outcome::Interrupted, at),
            Some(Phase::Closing(end)) => end.clone(),
            Some(Phase::Held { since }) => End::stated(Outcome::Ready, *since),
            Some(Phase::Done(_)) | None => return,
        };
        self.close(end);
    }

    /// The agent has gone. An end that it had reported stands, and is announced.
    pub fn end_session(&mut self, at: Moment) {
        match self.session.phase().cloned() {
            Some(Phase::Closing(end)) if !end.presumed => self.finish(end),
            Some(Phase::Held { since }) if self.holding_task() == Some(TaskKind::Shell) => {
                self.finish(End::stated(Outcome::Ready, since));
            }
            Some(Phase::Done(_)) | None => {}
            Some(_) => self.close(End::presumed(Outcome::Ended, at)),
        }
        self.drop_requests(at, |_| true);
        self.session.tasks.clear();
        self.session.ended_at.get_or_insert(at);
        let evidence = &mut *self.evidence;
        (evidence.gauge, evidence.rest, evidence.open_at, evidence.ask_at) =
            (None, None, None, None);
    }

    fn correct_earlier_turn(&mut self, report: Report, end: End) {
        let mut earlier = self.evidence.earlier.0.iter_mut();
        let Some(turn) = earlier.find(|turn| turn.has_key(report.key)) else { return };
        if turn.end().is_some_and(|done| done.presumed) {
            turn.phase = Phase::Done(End { at: end.at.max(turn.started_at), ..end });
            self.history.push(turn.clone());
        }
    }
}
