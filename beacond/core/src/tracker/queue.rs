//! Requests across all sessions: what the person does with one.

use super::Tracker;
use crate::{Request, RequestId, Session};

impl Tracker {
    pub fn requests(&self) -> impl Iterator<Item = (&Session, &Request)> {
        self.live_sessions()
            .flat_map(|session| session.requests.iter().map(move |request| (session, request)))
    }

    pub fn request(&self, id: &RequestId) -> Option<(&Session, &Request)> {
        self.requests().find(|(_, request)| request.id == *id)
    }

    pub(super) fn dismissed(&mut self, id: &RequestId) {
        let Some(session) = self.request(id).map(|(session, _)| session.id.clone()) else { return };
        self.with(&session, |rules| {
            for request in rules.session.requests.iter_mut().filter(|request| request.id == *id) {
                (request.dismissed, request.seen) = (true, true);
            }
        });
    }

    pub(super) fn released(&mut self, ticket: &str) {
        for id in self.live_where(|tracked| {
            !tracked.session.requests.is_empty() || !tracked.evidence.maybe.is_empty()
        }) {
            self.with(&id, |rules| {
                let open = rules.session.requests.iter_mut().map(|request| &mut request.ask);
                for ask in open.chain(rules.evidence.maybe.iter_mut().map(|maybe| &mut maybe.ask)) {
                    ask.ticket.take_if(|held| held == ticket);
                }
            });
        }
    }
}
