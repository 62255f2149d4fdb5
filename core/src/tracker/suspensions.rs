//! Which processes must be checked for a stop, and which sessions one concerns.

use std::collections::BTreeMap;

use super::Tracker;
use crate::evidence::Tracked;
use crate::rules::FactMeta;
use crate::{Hosting, Moment, ProcessId, Session, SessionId, Source};

impl Tracker {
    /// The processes whose stop or start would change a state, and whether each counts as stopped.
    /// No event tells of either.
    pub fn suspendable(&self) -> BTreeMap<ProcessId, bool> {
        let mut processes = BTreeMap::new();
        for Tracked { session, evidence, .. } in
            self.live.iter().filter_map(|id| self.sessions.get(id))
        {
            let is_stopped = evidence.suspension.is_some();
            let is_active = session.open_turn().is_some() || !session.requests.is_empty();
            if let Some(process) = in_terminal(session).filter(|_| is_stopped || is_active) {
                *processes.entry(process).or_default() |= is_stopped;
            }
        }
        processes
    }

    pub(super) fn suspended(&mut self, process: ProcessId, at: Moment) {
        for id in self.stopped_with(process) {
            self.update_session(&id, |rules| {
                let meta = FactMeta::new(at.max(rules.evidence.heard_at), Source::Process);
                rules.journaled(meta, "suspended", |rules| rules.suspend(meta));
            });
        }
    }

    pub(super) fn continued(&mut self, process: ProcessId, at: Moment) {
        for id in self.stopped_with(process) {
            self.update_session(&id, |rules| rules.continued(at));
        }
    }

    fn stopped_with(&self, process: ProcessId) -> Vec<SessionId> {
        let sessions = self.run_by(process).filter(|session| in_terminal(session) == Some(process));
        sessions.map(|session| session.id.clone()).collect()
    }
}

/// The process that Ctrl+Z would stop. A service is followed as well with its viewer as without.
fn in_terminal(session: &Session) -> Option<ProcessId> {
    match session.hosting {
        Hosting::Own | Hosting::Nested => session.process.or(session.viewer),
        Hosting::Shared => session.viewer,
        Hosting::Service => None,
    }
}
