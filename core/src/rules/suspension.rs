//! An agent whose process is stopped, as by Ctrl+Z.
//!
//! Its turn ends as interrupted and goes on as a new one, so that no record spans the pause.

use super::{FactMeta, Rules};
use crate::evidence::Suspension;
use crate::{
    Activity, AlertKind, Fact, Hosting, Moment, Observation, Outcome, Phase, Source, TaskKind,
};

impl Rules<'_> {
    pub(crate) fn suspend(&mut self, meta: FactMeta) {
        if self.evidence.suspension.is_some() {
            return;
        }
        let mut suspension = Suspension { since: meta.at, ..Suspension::default() };
        if self.session.hosting == Hosting::Shared {
            // The turn goes on in the server. Its title stands still, so hooks must be believed.
            self.evidence.reading = None;
            if !self.evidence.auto_review {
                self.confirm_requests(meta);
            }
        } else {
            self.set_aside(meta.at, &mut suspension);
        }
        self.evidence.suspension = Some(suspension);
    }

    fn set_aside(&mut self, at: Moment, suspension: &mut Suspension) {
        if matches!(self.session.phase(), Some(Phase::Closing(_))) {
            self.resolve_pending_phase();
        }
        let is_held = |rules: &Self| matches!(rules.session.phase(), Some(Phase::Held { .. }));
        // A shell is not stopped with the agent, and the answer is there already.
        if is_held(self)
            && self.session.requests.is_empty()
            && self.holding_task() == Some(TaskKind::Shell)
        {
            self.resolve_pending_phase();
        }
        suspension.requests.clone_from(&self.session.requests);
        suspension.was_held = is_held(self);
        suspension.was_queued = self.evidence.turn.queued;
        if self.session.open_turn().is_some() {
            self.set_phase(Phase::Working, None);
            self.close_turn_silently(at);
        }
        self.drop_requests(at, |_| true);
        self.evidence.open_turn_at = None;
        self.evidence.open_request_at = None;
    }

    /// What a stopped process could not have said proves that it runs again.
    pub(super) fn continue_if_heard(&mut self, observation: &Observation) {
        let Some(suspension) = &self.evidence.suspension else { return };
        // These may be dated by when they were read.
        let is_undated = matches!(observation.fact, Fact::Opened | Fact::Titled(..));
        if observation.at > suspension.since
            && !is_undated
            && self.session.hosting != Hosting::Shared
        {
            self.continued(observation.at);
        }
    }

    pub fn continued(&mut self, at: Moment) {
        let Some(suspension) = self.evidence.suspension.take() else { return };
        let meta = FactMeta::new(at.max(suspension.since), Source::Process);
        if self.session.is_live() && self.session.hosting != Hosting::Shared {
            self.journaled(meta, "continued", |rules| rules.take_up(meta, suspension));
        }
    }

    fn take_up(&mut self, meta: FactMeta, suspension: Suspension) {
        let was_cut = matches!(
            self.session.phase(),
            Some(Phase::Done(end)) if end.presumed && end.outcome == Outcome::Interrupted
        );
        let was_at_work = self.evidence.reading.is_none() || self.reading_shows_work();
        let goes_on = was_cut && (was_at_work || suspension.was_held);
        if goes_on {
            self.start_rest_of_turn(meta);
            self.evidence.turn.queued = suspension.was_queued;
        }
        self.session.requests = suspension.requests;
        if goes_on && suspension.was_held {
            self.set_phase(Phase::Held { since: meta.at }, None);
            self.evidence.plan_on_screen = false;
            self.review_hold(self.now);
        }
        // A restart forgets the requests that were set aside.
        if self.evidence.reading.is_some_and(|reading| reading.activity == Activity::Waiting) {
            self.evidence.open_request_at = Some(self.now);
        }
    }

    fn start_rest_of_turn(&mut self, meta: FactMeta) {
        let Some(cut) = &mut self.session.turn else { return };
        let kind = cut.kind;
        let keys = std::mem::take(&mut cut.keys);
        let evidence = std::mem::take(&mut self.evidence.turn);
        self.start(meta, kind);
        self.evidence.turn = evidence;
        self.evidence.to_announce.retain(|kind| *kind != AlertKind::Start);
        if let Some(turn) = &mut self.session.turn {
            turn.keys = keys;
        }
    }
}
