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

    /// Whether a request that is open, or set aside while its agent is stopped, has this hook.
    pub fn awaits_hook(&self, held_hook_id: &str) -> bool {
        let live = self.live.iter().filter_map(|id| self.sessions.get(id));
        let mut requests = live.flat_map(|tracked| {
            let set_aside = tracked.evidence.suspension.iter().flat_map(|it| &it.requests);
            tracked.session.requests.iter().chain(set_aside)
        });
        requests.any(|request| request.ask.held_hook_id.as_deref() == Some(held_hook_id))
    }

    pub(super) fn dismissed(&mut self, id: &RequestId) {
        let Some(session) = self.request(id).map(|(session, _)| session.id.clone()) else { return };
        self.update_session(&session, |rules| {
            for request in rules.session.requests.iter_mut().filter(|request| request.id == *id) {
                request.dismissed = true;
                request.seen = true;
            }
        });
    }

    pub(super) fn hook_released(&mut self, held_hook_id: &str) {
        for id in self.live_where(|tracked| {
            !tracked.session.requests.is_empty()
                || tracked.evidence.suspension.is_some()
                || !tracked.evidence.unconfirmed_requests.is_empty()
                || !tracked.evidence.imminent_requests.is_empty()
        }) {
            self.update_session(&id, |rules| {
                let set_aside =
                    rules.evidence.suspension.iter_mut().flat_map(|it| &mut it.requests);
                let open = rules
                    .session
                    .requests
                    .iter_mut()
                    .chain(set_aside)
                    .map(|request| &mut request.ask);
                let unconfirmed = rules.evidence.unconfirmed_requests.iter_mut();
                let coming = unconfirmed.chain(&mut rules.evidence.imminent_requests);
                for ask in open.chain(coming.map(|request| &mut request.ask)) {
                    ask.forget_held_hook(held_hook_id);
                }
            });
        }
    }
}
