//! What a believed end does: the turn is held or closed, and its outcome announced.

use super::Rules;
use crate::evidence::TeamEvidence;
use crate::timings::CONFIRMATION_TIMEOUT;
use crate::{
    AlertKind, Call, End, Failure, Hosting, Moment, Note, Outcome, Phase, Source, TaskKind,
    TurnKind, Unread, Verdict,
};

impl Rules<'_> {
    /// Takes the turn out of the phase that it was waiting in.
    pub(super) fn resolve_pending_phase(&mut self) {
        match self.session.phase().cloned() {
            Some(Phase::Closing(end)) if end.outcome == Outcome::Ready => self.back_at_prompt(end),
            Some(Phase::Closing(end)) => {
                // A prompt that a hook blocked leaves the screen as it was before.
                if end.presumed && !self.evidence.turn.accepted {
                    self.session.cleared_at = end.at;
                    self.name_untold_housekeeping();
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
        // A pause that came during the turn is told once the agent is free.
        if let Some(due) = &mut self.evidence.team.report_due {
            *due = end.at + CONFIRMATION_TIMEOUT;
        }
        if let Some(plan) = self.evidence.turn.plan.take() {
            self.set_phase(Phase::Held { since: end.at }, None);
            self.evidence.plan_on_screen = false;
            self.open_request(Call::default(), plan, None, end.at);
        } else if self.holding_task().is_some() || self.evidence.team.report_due.is_some() {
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
        if turn.kind == TurnKind::COMPACTION && end.outcome == Outcome::Ready {
            self.session.cleared_at = end.at;
        }
        // A subagent's dialog outlives the failure of the turn that started it.
        let failed = end.outcome == Outcome::Failed;
        self.drop_requests(end.at, |request| !failed || request.subagent.is_none());
        self.evidence.unconfirmed_requests.clear();
        self.evidence.imminent_requests.retain(|imminent| imminent.subagent.is_some());
        self.evidence.running_calls.0.clear();
        self.evidence.open_request_at = None;
        self.evidence.turn.queued = false;
        self.evidence.team.report_due = None;
        self.set_phase(Phase::Done(end), None);
        self.review_sources_soon();
    }

    pub(super) fn announce_outcome(&mut self) {
        let turn = self.session.turn.clone().filter(|turn| turn.kind != TurnKind::Housekeeping);
        let Some((turn, end)) = turn.as_ref().and_then(|turn| Some((turn, turn.end()?))) else {
            return;
        };
        let (was_held, is_retry) = self.take_hold(&turn.id);
        let kind = match end.outcome {
            Outcome::Ready => AlertKind::Ready,
            Outcome::Failed => AlertKind::Failed,
            _ => return,
        };
        let silenced = match turn.kind {
            _ if self.session.hosting == Hosting::Nested => Some(Verdict::Nested),
            TurnKind::Unseen => Some(Verdict::History),
            _ if self.evidence.turn.read_from_history && self.is_old(end.at) => {
                Some(Verdict::History)
            }
            TurnKind::Injected if kind == AlertKind::Ready && !was_held => Some(Verdict::Injected),
            _ => None,
        };
        match silenced {
            Some(verdict) => {
                self.journal.write(self.now, Source::Timer, Note::Alert(kind, verdict))
            }
            None if kind == AlertKind::Ready && self.hold_answer(is_retry) => {}
            None => {
                self.session.unread = Some(Unread { outcome: end.outcome, at: end.at });
                self.evidence.to_announce.push(kind);
            }
        }
    }

    /// Closes the open turn with no alert, because the person has moved on from it.
    pub(crate) fn close_turn_silently(&mut self, at: Moment) {
        let end = match self.session.phase() {
            Some(Phase::Working) => End::presumed(Outcome::Interrupted, at),
            Some(Phase::Closing(end)) => end.clone(),
            Some(Phase::Held { since }) => End::stated(Outcome::Ready, *since),
            Some(Phase::Done(_)) | None => return,
        };
        self.session.details.checks.is_retry_sent = false;
        self.close(end);
    }

    /// The agent says that it exits. With no log, that may be all it says of a failed run.
    pub fn exit(&mut self, at: Moment) {
        let has_failed = (self.evidence.traits.fails_by_exiting || self.session.log.is_none())
            && self.evidence.run.is_headless
            && self.session.phase() == Some(&Phase::Working);
        if has_failed {
            let failure = Some(Failure { reason: "no_answer".to_owned(), message: None });
            self.finish(End { failure, ..End::stated(Outcome::Failed, at) });
        }
        self.end_session(at);
    }

    /// The agent has gone. An end that it had reported stands, and is announced.
    pub(crate) fn end_session(&mut self, at: Moment) {
        match self.session.phase().cloned() {
            Some(Phase::Closing(end)) if !end.presumed => self.finish(end),
            Some(Phase::Held { since })
                if matches!(self.holding_task(), Some(TaskKind::Shell | TaskKind::Watch)) =>
            {
                self.finish(End::stated(Outcome::Ready, since));
            }
            Some(Phase::Done(_)) | None => {}
            Some(_) => self.close(End::presumed(Outcome::Ended, at)),
        }
        self.drop_requests(at, |_| true);
        self.evidence.imminent_requests.clear();
        self.evidence.is_hooked = false;
        self.evidence.screen = Default::default();
        self.evidence.sources = Default::default();
        self.session.details.blindness.clear();
        self.evidence.suspension = None;
        self.session.tasks.clear();

        self.evidence.team = TeamEvidence::default();
        self.evidence.has_schedule = false;
        self.session.ended_at.get_or_insert(at);
        self.evidence.reading = None;
        self.evidence.pending_rest = None;
        self.evidence.open_turn_at = None;
        self.evidence.open_request_at = None;
    }
}
