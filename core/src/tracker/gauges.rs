//! Changes to a session's gauges, which are published and cause no commit.

use std::collections::BTreeSet;

use super::Tracker;
use crate::{Gauges, SessionId};

impl Tracker {
    pub(super) fn gauged(&mut self, id: &SessionId, gauges: Gauges) {
        let Some(tracked) = self.sessions.get_mut(id) else { return };
        if tracked.session.details.gauges == gauges {
            return;
        }
        if let Some(Some(before)) = self.touched.get_mut(id) {
            before.details.gauges = gauges.clone();
        }
        tracked.session.details.gauges = gauges;
        self.regauged.insert(id.clone());
    }

    /// The sessions whose gauges have changed since the last call.
    pub fn take_regauged(&mut self) -> BTreeSet<SessionId> {
        std::mem::take(&mut self.regauged)
    }
}
