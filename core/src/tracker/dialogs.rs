//! What only a screen can tell: a dialog that no hook tells of, and the terms of a request.

use super::Tracker;
use crate::evidence::Tracked;
use crate::rules::FactMeta;
use crate::screen_requests::{SCREEN, STARTUP, ask, is_of_screen, is_startup};
use crate::{Call, Moment, RequestId, Session, SessionId, Source, State};

impl Tracker {
    /// The sessions in panes that have done nothing since their agent was launched.
    pub fn unstarted(&self) -> impl Iterator<Item = &Session> {
        let shown = self.shown.values().filter_map(|id| self.sessions.get(id));
        shown.filter(|tracked| is_unstarted(tracked)).map(|tracked| &tracked.session)
    }

    pub(super) fn startup_dialog_read(&mut self, id: &SessionId, text: Option<String>, at: Moment) {
        let Some(tracked) = self.sessions.get(id).filter(|tracked| is_unstarted(tracked)) else {
            return;
        };
        // The dialog may have been answered while the screen was on its way.
        if text.is_some() && tracked.evidence.heard_at > at {
            return;
        }
        let meta = FactMeta::new(at, Source::Place);
        self.update_session(id, |rules| match text {
            Some(text) => rules.journaled(meta, "a start-up dialog shows", |rules| {
                rules.open_request(Call::with_id(STARTUP), ask(STARTUP, &text), None, at);
            }),
            None => rules.journaled(meta, "the start-up dialog closed", |rules| {
                rules.drop_requests(at, is_startup);
            }),
        });
    }

    pub(super) fn screen_dialog_read(&mut self, id: &SessionId, text: Option<String>, at: Moment) {
        let Some(Tracked { session, evidence, .. }) = self.sessions.get(id) else { return };
        let is_explained = !evidence.unconfirmed_requests.is_empty()
            || session.requests.iter().any(|request| !is_of_screen(request));
        let is_stale = evidence.heard_at > at || evidence.suspension.is_some();
        if !session.is_live() || text.is_some() && (is_explained || is_stale) {
            return;
        }
        let meta = FactMeta::new(at, Source::Place);
        self.update_session(id, |rules| match text {
            Some(text) => rules.journaled(meta, "a dialog shows", |rules| {
                rules.open_request(Call::with_id(SCREEN), ask(SCREEN, &text), None, at);
            }),
            None => rules.journaled(meta, "the dialog closed", |rules| {
                rules.drop_requests(at, is_of_screen);
            }),
        });
    }

    pub(super) fn terms_read(&mut self, id: &RequestId, terms: &[String]) {
        let Some(session) = self.request(id).map(|(session, _)| session.id.clone()) else { return };
        self.update_session(&session, |rules| {
            let request = rules.session.requests.iter_mut().find(|request| request.id == *id);
            if let Some(body) = request.and_then(|request| request.ask.body.as_mut()) {
                body.add_terms(terms);
            }
        });
    }
}

fn is_unstarted(Tracked { session, evidence, .. }: &Tracked) -> bool {
    evidence.suspension.is_none() && (session.state() == State::Idle || session.waits_at_startup())
}
