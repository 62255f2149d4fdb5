//! Names, snoozes and the like, which come from the person or the repository and not the agent.

use std::time::Duration;

use super::Rules;
use crate::{AlertKind, LostPrompts, Outcome, Remark, State, Unread};

/// Longer than a batch takes.
const LOSS_IS_NEWS: Duration = Duration::from_secs(10);

impl Rules<'_> {
    pub(crate) fn remarked(&mut self, remark: Remark) {
        let details = &mut self.session.details;
        match remark {
            Remark::Named(name) => details.identity.name = name,
            Remark::LaunchedBy(parent) => details.identity.parent = Some(parent),
            Remark::CheckedOut(checkout) => details.checkout = checkout,
            Remark::Changed(changes) => details.changes = changes,
            Remark::SnoozedUntil(None) => self.end_snooze(),
            Remark::SnoozedUntil(until) => {
                details.snoozed_until = until;
                self.mark_unread();
            }
            Remark::Unread => self.mark_unread(),
            Remark::InTerminal(terminal) => details.terminal = Some(terminal),
            Remark::Started(start) => {
                details.start.get_or_insert(*start);
            }
            Remark::NotRestored(point, cut_off) => {
                details.restore_point = Some(*point);
                details.cut_off = Some(cut_off);
                self.evidence.to_announce.extend(cut_off.announces.map(|_| AlertKind::Failed));
            }
            Remark::Restored => {
                details.cut_off = None;
                details.restore_point = None;
            }
            Remark::SupervisedUntil(until) => self.evidence.supervised_until = Some(until),
            Remark::Queued(count) => {
                self.evidence.is_queue_stalled &= count >= details.queued;
                details.queued = count;
                if count == 0 {
                    self.release_answer();
                }
            }
            Remark::Quitting => {
                details.restore_point = None;
                self.evidence.run.is_quitting = true;
            }
            Remark::Checked(check) => details.checks.last = check,
            Remark::Retrying => {
                details.checks.retries += 1;
                details.checks.is_retry_sent = true;
            }
            Remark::Released(turn, release) => self.release(&turn, release),
            Remark::LimitLifted => details.limit = None,
            Remark::PromptTyped => self.prompt_typed(),
            Remark::QueueStalled => {
                self.evidence.is_queue_stalled = true;
                self.release_answer();
            }
            Remark::PromptsLost(count) => {
                let earlier = details.lost_prompts.map_or(0, |lost| lost.count);
                details.lost_prompts = Some(LostPrompts { count: earlier + count, at: self.now });
                details.queued = details.queued.saturating_sub(count);
                details.snoozed_until = None;
                self.release_answer();
                self.evidence.to_announce.push(AlertKind::Failed);
            }
        }
    }

    pub(crate) fn is_next_prompt_due(&self) -> bool {
        self.session.details.queued > 0 && !self.evidence.is_queue_stalled
    }

    /// That is Beacon's own failure, so no setting for the agent's alerts hides it.
    pub(crate) fn has_just_lost_prompts(&self) -> bool {
        self.session.details.lost_prompts.is_some_and(|lost| self.now.since(lost.at) < LOSS_IS_NEWS)
    }

    /// Announces an answer after all, unless the next turn has begun.
    fn release_answer(&mut self) {
        let withheld = self.evidence.withheld_answer.take();
        let is_latest = |answer: &Unread| {
            self.session.turn.as_ref().is_some_and(|it| it.started_at <= answer.at)
        };
        if let Some(answer) = withheld.filter(is_latest)
            && !self.hold_answer(false)
        {
            self.session.unread.get_or_insert(answer);
            self.evidence.to_announce.push(AlertKind::Ready);
        }
    }

    fn mark_unread(&mut self) {
        if let Some(cut_off) = &mut self.session.details.cut_off {
            cut_off.seen = false;
        }
        for request in &mut self.session.requests {
            request.seen = false;
            request.dismissed = false;
        }
        let shows_outcome = !matches!(self.session.state(), State::Idle | State::Interrupted);
        let end = self.session.turn.as_ref().and_then(|turn| turn.end()).filter(|_| shows_outcome);
        let end = end.filter(|end| matches!(end.outcome, Outcome::Ready | Outcome::Failed));
        let unread = end.map(|end| Unread { outcome: end.outcome, at: self.now });
        self.session.unread = self.session.unread.or(unread);
    }

    /// Announces what the session still needs.
    pub(super) fn end_snooze(&mut self) {
        if self.session.details.snoozed_until.take().is_none() {
            return;
        }
        for request in self.session.requests.iter_mut().filter(|request| !request.dismissed) {
            request.seen = false;
            request.announced = false;
        }
        self.evidence.to_announce.extend(self.session.unread.map(|unread| match unread.outcome {
            Outcome::Failed => AlertKind::Failed,
            _ => AlertKind::Ready,
        }));
    }
}
