//! Reports that a turn has ended: which turn each is about, and whether it starts the closing.

use super::{FactMeta, Rules};
use crate::timings::CONFIRMATION_TIMEOUT;
use crate::{End, Moment, Outcome, Phase, Source, Task, TurnKind};

impl Rules<'_> {
    pub(super) fn stopping(&mut self, meta: FactMeta, tasks: Option<&[Task]>, again: bool) {
        // The hook is about to say the same, and knows what is still running.
        if meta.source == Source::Log && self.evidence.turn.seen_by_hook {
            return;
        }
        // A second stop proves that the first was blocked.
        let last = self.session.turn.as_ref().and_then(|turn| turn.end());
        let hooks_only = !self.evidence.turn.seen_active && !self.evidence.turn.seen_in_log;
        if again && hooks_only && self.session.is_live() && last.is_some_and(|end| meta.at > end.at)
        {
            self.reopen(meta);
        }
        if let Some(tasks) = tasks.filter(|_| self.session.is_live() && !self.is_stale(meta)) {
            self.tasks_listed(meta, tasks);
        }
        self.ending(meta, End::stated(Outcome::Ready, meta.at));
    }

    pub(super) fn stopped(&mut self, meta: FactMeta, subagents: Option<u32>) {
        if self.session.is_in_turn() && !self.is_stale(meta) {
            self.log_confirmed_end();
            if let Some(count) = subagents {
                self.subagents_counted(count);
            }
        }
        self.ending(meta, End::stated(Outcome::Ready, meta.at));
    }

    /// Whether the turn has gone on since this end.
    fn is_stale(&self, meta: FactMeta) -> bool {
        let Some(turn) = &self.session.turn else { return false };
        // A log is in order, but a hook can be overtaken by the next prompt.
        let overtaken = meta.source != Source::Log
            && turn.has_key(meta.turn_key)
            && turn.keys.last().map(String::as_str) != meta.turn_key;
        let of_earlier_turn =
            self.evidence.earlier_turns.0.iter().any(|turn| turn.has_key(meta.turn_key));
        overtaken || of_earlier_turn || meta.at < self.evidence.turn.worked_at.max(turn.started_at)
    }

    /// Whether this is the end of a turn whose start was missed, and no repeat of the last end.
    fn is_unseen(&self, meta: FactMeta) -> bool {
        self.session.turn.as_ref().is_none_or(|turn| {
            let is_other =
                meta.turn_key.is_some() && !turn.keys.is_empty() && !turn.has_key(meta.turn_key);
            is_other
                && turn
                    .end()
                    .is_some_and(|end| !end.presumed && meta.at > end.at + CONFIRMATION_TIMEOUT)
        })
    }

    pub(super) fn ending(&mut self, meta: FactMeta, end: End) {
        if self.is_stale(meta) {
            return self.correct_earlier_turn(meta, end);
        }
        let of_next_prompt = self.evidence.turn.queued
            && meta.turn_key.is_some()
            && self.session.turn.as_ref().is_some_and(|turn| !turn.has_key(meta.turn_key));
        let end = match self.session.phase() {
            _ if meta.source == Source::Hook && self.is_unseen(meta) => {
                self.start(meta, TurnKind::Unseen);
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
                return self.review_hold(meta.at);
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
        if due.is_some_and(|due| due <= meta.at) {
            self.resolve_pending_phase();
        }
    }

    fn correct_earlier_turn(&mut self, meta: FactMeta, end: End) {
        let mut earlier = self.evidence.earlier_turns.0.iter_mut();
        let Some(turn) = earlier.find(|turn| turn.has_key(meta.turn_key)) else { return };
        if turn.end().is_some_and(|done| done.presumed) {
            turn.phase = Phase::Done(End { at: end.at.max(turn.started_at), ..end });
            self.changed_turns.push(turn.clone());
        }
    }
}
