//! Changes to a session's gauges, activity and surroundings, which are published and cause no commit.

use std::collections::BTreeSet;

use super::Tracker;
use crate::evidence::Tracked;
use crate::{Details, Gauges, Quota, Session, SessionId, Surroundings};

impl Tracker {
    /// An agent whose files hold no quota may have told of it in another way.
    pub(super) fn gauged(&mut self, id: &SessionId, mut gauges: Gauges) {
        let Some(known) = self.get(id).map(|session| &session.details.gauges) else { return };
        if gauges.quotas.is_empty() {
            gauges.quotas.clone_from(&known.quotas);
        }
        if gauges != *known {
            self.publish(id, |details| details.gauges = gauges.clone());
        }
    }

    pub(super) fn quotas_read(&mut self, id: &SessionId, quotas: &[Quota]) {
        self.publish(id, |details| details.gauges.quotas = quotas.to_vec());
    }

    pub(super) fn surveyed(&mut self, id: &SessionId, surroundings: &Surroundings) {
        self.publish(id, |details| details.surroundings.clone_from(surroundings));
    }

    pub(super) fn follow_activity(&mut self, id: &SessionId) {
        let Some(Tracked { session, evidence, .. }) = self.sessions.get(id) else { return };
        let tool = evidence.turn.tool.clone().filter(|_| session.is_in_turn());
        if tool != session.details.activity {
            self.publish(id, |details| details.activity.clone_from(&tool));
        }
    }

    /// Housekeeping is in no report, so its cost goes to the turn before it.
    pub(super) fn spent(&mut self, id: &SessionId, micro_usd: u64) {
        let turn = self.get(id).and_then(Session::last_turn).map(|turn| turn.id.clone());
        self.changes.costs.extend(turn.map(|turn| (turn, micro_usd)));
    }

    fn publish(&mut self, id: &SessionId, change: impl Fn(&mut Details)) {
        let Some(tracked) = self.sessions.get_mut(id) else { return };
        if let Some(Some(before)) = self.touched.get_mut(id) {
            change(&mut before.details);
        }
        change(&mut tracked.session.details);
        self.regauged.insert(id.clone());
    }

    /// The sessions whose gauges have changed since the last call.
    pub fn take_regauged(&mut self) -> BTreeSet<SessionId> {
        std::mem::take(&mut self.regauged)
    }
}
