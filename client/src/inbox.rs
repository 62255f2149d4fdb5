//! The one reducer for `Watch`, so that every frontend shows the same inbox.

use std::collections::BTreeMap;

use beacon_proto::time;
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{Finding, Group, Mute, Request, Session, Settings, WatchResponse};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inbox {
    sessions: BTreeMap<String, Session>,
    pub settings: Settings,
    pub warnings: Vec<Finding>,
    pub mutes: Vec<Mute>,
}

impl Inbox {
    pub fn apply(&mut self, response: WatchResponse) {
        match response.update {
            Some(Update::Snapshot(snapshot)) => {
                self.sessions = snapshot.sessions.into_iter().map(|s| (s.id.clone(), s)).collect();
                self.settings = snapshot.settings.unwrap_or_default();
                self.warnings = snapshot.warnings.unwrap_or_default().findings;
                self.mutes = snapshot.mutes.unwrap_or_default().mutes;
            }
            Some(Update::Session(session)) => {
                self.sessions.insert(session.id.clone(), *session);
            }
            Some(Update::Removed(id)) => {
                self.sessions.remove(&id);
            }
            Some(Update::Settings(settings)) => self.settings = settings,
            Some(Update::Warnings(warnings)) => self.warnings = warnings.findings,
            Some(Update::Mutes(mutes)) => self.mutes = mutes.mutes,
            // A newer daemon has more to say than this client knows about.
            None => {}
        }
    }

    pub fn get(&self, id: &str) -> Option<&Session> {
        self.sessions.get(id)
    }

    /// The requests that have not been dismissed, oldest first.
    pub fn queue(&self) -> Vec<(&Session, &Request)> {
        let all = self
            .sessions
            .values()
            .flat_map(|session| session.requests.iter().map(move |request| (session, request)));
        let mut queue: Vec<_> = all.filter(|(_, request)| !request.dismissed).collect();
        queue.sort_by_key(|(_, request)| request.ask_time.map(time::ms));
        queue
    }

    pub fn unordered(&self) -> impl Iterator<Item = &Session> {
        self.sessions.values()
    }

    /// In the inbox's order.
    pub fn sessions(&self) -> Vec<&Session> {
        let mut sessions: Vec<_> = self.sessions.values().collect();
        sessions.sort_by_key(|session| inbox_order(session));
        sessions
    }
}

/// A sort key: by group, then whoever has waited longest. Recent is newest first.
pub fn inbox_order(session: &Session) -> (i32, i64) {
    let asked = session.requests.first().and_then(|request| request.ask_time);
    let started = session.turn.as_ref().and_then(|turn| turn.start_time);
    let since = asked.or(started.filter(|_| session.group() == Group::Running));
    let since = since.or(session.change_time).map_or(0, time::ms);
    (session.group, if session.group() == Group::Recent { -since } else { since })
}
