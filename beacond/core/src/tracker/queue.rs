//! Requests across all sessions: which is next, and what the person does with one.

use super::Tracker;
use crate::{Pane, Request, RequestId, Session};

impl Tracker {
    pub fn requests(&self) -> impl Iterator<Item = (&Session, &Request)> {
        self.live_sessions()
            .flat_map(|session| session.requests.iter().map(move |request| (session, request)))
    }

    pub fn request(&self, id: &RequestId) -> Option<(&Session, &Request)> {
        self.requests().find(|(_, request)| request.id == *id)
    }

    /// The oldest request, else the oldest unread outcome. If the person is at one of those
    /// already, the one after it.
    pub fn next_in_line(&self, is_here: impl Fn(&Pane) -> bool) -> Option<&Session> {
        let place = |session: &Session| {
            let asked = session.requests.iter().find(|request| !request.dismissed);
            asked
                .map(|request| (0, request.asked_at))
                .or(session.unread.map(|unread| (1, unread.at)))
        };
        let mut line: Vec<_> = self
            .sessions()
            .filter(|session| session.pane().is_some() && place(session).is_some())
            .collect();
        line.sort_by_key(|session| place(session));
        let here = line.iter().position(|session| session.pane().is_some_and(&is_here));
        here.and_then(|here| line.get(here + 1)).or(line.first()).copied()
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
