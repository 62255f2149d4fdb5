//! Holds an answer back until the daemon has checked its work, so that the person is called once.

use std::time::Duration;

use super::Rules;
use crate::{AlertKind, HeldAnswer, Note, Outcome, Release, Source, TurnId, Unread, Verdict};

impl Rules<'_> {
    /// Call it as a turn gets its outcome. Gives whether an earlier answer was still held, and
    /// whether Beacon began this turn.
    pub(super) fn take_hold(&mut self, turn: &TurnId) -> (bool, bool) {
        let checks = &mut self.session.details.checks;
        let held = checks.held.take();
        // A turn may end twice, when a late report opens it again.
        let was_retry = held.as_ref().is_some_and(|held| held.turn == *turn && held.is_retry);
        (held.is_some(), std::mem::take(&mut checks.is_retry_sent) || was_retry)
    }

    /// Gives whether it does.
    pub(super) fn hold_answer(&mut self, is_retry: bool) -> bool {
        let details = &self.session.details;
        let is_wanted = self.policy.has_checks || details.surroundings.has_neighbours;
        let is_work = !self.session.is_demo() && !self.session.is_command() && details.queued == 0;
        let Some(turn) = self.session.last_turn().filter(|_| is_wanted && is_work) else {
            return false;
        };
        let held = HeldAnswer { turn: turn.id.clone(), is_retry };
        let checks = &mut self.session.details.checks;
        checks.held = Some(held);
        checks.retries = if is_retry { checks.retries } else { 0 };
        self.evidence.was_supervised =
            self.evidence.supervised_until.is_some_and(|it| it > self.now);
        self.journal.write(self.now, Source::Timer, Note::Alert(AlertKind::Ready, Verdict::Held));
        true
    }

    pub(super) fn release(&mut self, turn: &TurnId, release: Release) {
        if self.session.held_answer().is_none_or(|held| held.turn != *turn) {
            return;
        }
        self.session.details.checks.held = None;
        self.session.details.checks.is_retry_sent = false;
        let (outcome, kind) = match release {
            Release::CheckFailed => (Outcome::Failed, AlertKind::Failed),
            Release::Ready | Release::Unannounced => (Outcome::Ready, AlertKind::Ready),
        };
        // The agent that waited for it has had the answer by now.
        if std::mem::take(&mut self.evidence.was_supervised) {
            self.evidence.supervised_until = Some(self.now + Duration::from_secs(1));
        }
        self.session.unread = Some(Unread { outcome, at: self.now });
        self.evidence.to_announce.extend((release != Release::Unannounced).then_some(kind));
    }
}
