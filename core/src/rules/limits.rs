//! A usage limit: it holds until its time or the next turn, and its end is announced once.

use super::{FactMeta, Rules};
use crate::{AlertKind, Limit, Moment, Outcome, Unread};

impl Rules<'_> {
    pub(super) fn limited(&mut self, meta: FactMeta, until: Moment) {
        let is_of_latest_turn =
            self.session.turn.as_ref().is_some_and(|turn| turn.started_at <= meta.at);
        if is_of_latest_turn && until > self.now {
            self.session.details.limit = Some(Limit { until, is_over: false });
        }
    }

    pub(super) fn end_limit(&mut self) {
        let was_quit = !self.session.is_live() && self.session.details.restore_point.is_none();
        // An open turn has found a way to go on, such as another model.
        if was_quit || self.session.open_turn().is_some() {
            self.session.details.limit = None;
        }
        let Some(limit) = &mut self.session.details.limit else { return };
        limit.is_over = true;
        if self.policy.continues_after_limit && self.session.is_live() {
            return;
        }
        self.session.unread = Some(Unread { outcome: Outcome::Ready, at: self.now });
        self.evidence.to_announce.push(AlertKind::Ready);
    }
}
