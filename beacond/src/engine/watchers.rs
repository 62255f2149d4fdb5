//! Publishes changes. A watcher that falls behind is cut off, and never waited for.

use std::collections::HashSet;

use beacon_core::{SessionId, Tracker};
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{Settings, Snapshot, Warnings, WatchResponse};
use tokio::sync::broadcast;

use crate::view;

pub const MAX_WATCHERS: usize = 256;
/// How many changes a watcher may fall behind by.
const BACKLOG: usize = 1024;

pub struct Stream {
    pub snapshot: WatchResponse,
    pub changes: broadcast::Receiver<WatchResponse>,
}

pub struct Full;

pub struct Watchers {
    instance: String,
    revision: u64,
    sender: broadcast::Sender<WatchResponse>,
    listed: HashSet<SessionId>,
    warnings: Warnings,
}

impl Watchers {
    pub fn new(tracker: &Tracker) -> Watchers {
        Watchers {
            instance: format!("{:016x}", fastrand::u64(..)),
            revision: 0,
            warnings: Warnings::default(),
            sender: broadcast::Sender::new(BACKLOG),
            listed: tracker.sessions().filter(|s| s.is_listed()).map(|s| s.id.clone()).collect(),
        }
    }

    pub fn subscribe(&self, tracker: &Tracker, settings: Settings) -> Result<Stream, Full> {
        if self.sender.receiver_count() >= MAX_WATCHERS {
            return Err(Full);
        }
        let sessions = tracker.sessions().filter(|session| session.is_listed()).map(view::session);
        let mut sessions: Vec<_> = sessions.collect();
        sessions.sort_by_key(beacon_proto::inbox_order);
        let snapshot = self.response(Update::Snapshot(Snapshot {
            sessions,
            settings: Some(settings),
            warnings: Some(self.warnings.clone()),
            mutes: None,
        }));
        Ok(Stream { snapshot, changes: self.sender.subscribe() })
    }

    pub fn session_changed(&mut self, id: &SessionId, tracker: &Tracker) {
        match tracker.get(id).filter(|session| session.is_listed()) {
            Some(session) => {
                self.listed.insert(id.clone());
                self.publish(|| Update::Session(Box::new(view::session(session))));
            }
            None if self.listed.remove(id) => self.publish(|| Update::Removed(id.0.clone())),
            None => {}
        }
    }

    /// Returns whether they have changed.
    pub fn warn(&mut self, warnings: Warnings) -> bool {
        let changed = std::mem::replace(&mut self.warnings, warnings.clone()) != warnings;
        if changed {
            self.publish(|| Update::Warnings(warnings));
        }
        changed
    }

    pub fn publish(&mut self, update: impl FnOnce() -> Update) {
        self.revision += 1;
        if self.sender.receiver_count() > 0 {
            let _ = self.sender.send(self.response(update()));
        }
    }

    fn response(&self, update: Update) -> WatchResponse {
        WatchResponse {
            instance: self.instance.clone(),
            revision: self.revision,
            update: Some(update),
        }
    }
}
