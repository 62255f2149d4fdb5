//! Works out which session the person means.

use std::path::Path;

use super::Tracker;
use crate::{PaneId, Session, SessionId};

#[derive(Debug, PartialEq, Eq)]
pub enum TargetError {
    NotFound,
    Ambiguous(Vec<SessionId>),
}

impl Tracker {
    /// Resolves a Beacon id or its prefix, an agent's session id, a `%N` on the server at
    /// `socket`, or a project name. A whole name beats a prefix, and the inbox beats history.
    pub fn resolve(&self, target: &str, socket: Option<&Path>) -> Result<&Session, TargetError> {
        let target = target.trim().to_lowercase();
        let is = |text: &str| text.to_lowercase() == target;
        let pane = PaneId::parse(&target);
        let prefix = |session: &Session| {
            let key = session.key.as_deref().filter(|_| target.len() >= 8);
            session.id.0.starts_with(&target) || key.is_some_and(|key| key.starts_with(&target))
        };
        let readings: [&dyn Fn(&Session) -> bool; 6] = [
            &|session| is(&session.id.0) || session.key.as_deref().is_some_and(is),
            &|session| {
                let on_server = |at: &Path| socket.is_none_or(|socket| socket == at);
                session.pane().is_some_and(|at| Some(at.id) == pane && on_server(&at.server.socket))
            },
            &|session| session.is_listed() && is(session.project()),
            &|session| session.is_listed() && prefix(session),
            &|session| is(session.project()),
            &prefix,
        ];
        for reading in readings.iter().filter(|_| !target.is_empty()) {
            match self.sessions().filter(|session| reading(session)).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return Ok(only),
                ref many => {
                    return Err(TargetError::Ambiguous(
                        many.iter().map(|s| s.id.clone()).collect(),
                    ));
                }
            }
        }
        Err(TargetError::NotFound)
    }

    /// The session whose unread request or outcome is the newest, preferring one with a pane.
    pub fn newest_unread(&self) -> Option<&Session> {
        self.sessions().filter(|session| session.is_listed() && session.is_unread()).max_by_key(
            |session| {
                let asked = session
                    .requests
                    .iter()
                    .filter(|request| !request.seen)
                    .map(|request| request.asked_at);
                (
                    session.pane().is_some(),
                    asked.chain(session.unread.map(|unread| unread.at)).max(),
                )
            },
        )
    }
}
