//! Publishes changes. A watcher that falls behind is cut off, and never waited for.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock};

use beacon_core::{SessionId, Tracker};
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{Mute, Mutes, Session, Settings, Snapshot, Warnings, WatchResponse};
use tokio::sync::broadcast;

use crate::convert::view;

pub const MAX_WATCHERS: usize = 256;
/// How many changes a watcher may fall behind by.
const BACKLOG: usize = 1024;

/// Names this run of the daemon.
pub static INSTANCE: LazyLock<String> = LazyLock::new(|| format!("{:016x}", fastrand::u64(..)));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Everywhere,
    /// For another daemon. It never gets what this one mirrors, so two hosts cannot loop.
    ThisHost,
}

pub struct Stream {
    pub snapshot: WatchResponse,
    pub changes: broadcast::Receiver<Arc<WatchResponse>>,
}

pub struct Full;

pub struct Watchers {
    everywhere: Feed,
    this_host: Feed,
    listed: HashSet<SessionId>,
    /// Other hosts' sessions, by id.
    remote: BTreeMap<String, Session>,
    warnings: Warnings,
    mutes: Vec<Mute>,
}

struct Feed {
    revision: u64,
    sender: broadcast::Sender<Arc<WatchResponse>>,
}

impl Watchers {
    pub fn new(tracker: &Tracker, remote: Vec<Session>, mutes: Vec<Mute>) -> Watchers {
        let feed = || Feed { revision: 0, sender: broadcast::Sender::new(BACKLOG) };
        Watchers {
            everywhere: feed(),
            this_host: feed(),
            remote: remote.into_iter().map(|session| (session.id.clone(), session)).collect(),
            warnings: Warnings::default(),
            mutes,
            listed: tracker.sessions().filter(|s| s.is_listed()).map(|s| s.id.clone()).collect(),
        }
    }

    pub fn subscribe(
        &self,
        reach: Reach,
        tracker: &Tracker,
        settings: Settings,
    ) -> Result<Stream, Full> {
        if self.everywhere.sender.receiver_count() + self.this_host.sender.receiver_count()
            >= MAX_WATCHERS
        {
            return Err(Full);
        }
        let (feed, mut sessions) = match reach {
            Reach::Everywhere => (&self.everywhere, self.remote.values().cloned().collect()),
            Reach::ThisHost => (&self.this_host, Vec::new()),
        };
        sessions
            .extend(tracker.sessions().filter(|session| session.is_listed()).map(view::session));
        sessions.sort_by_key(beacon_client::inbox_order);
        let snapshot = feed.response(Update::Snapshot(Snapshot {
            sessions,
            settings: Some(settings),
            warnings: Some(self.warnings.clone()),
            mutes: Some(Mutes { mutes: self.mutes.clone() }),
        }));
        Ok(Stream { snapshot, changes: feed.sender.subscribe() })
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

    pub fn remote_changed(&mut self, id: &str, session: Option<&Session>) {
        match session {
            Some(session) => self.remote.insert(id.to_owned(), session.clone()),
            None => self.remote.remove(id),
        };
        self.everywhere.publish(|| match session {
            Some(session) => Update::Session(Box::new(session.clone())),
            None => Update::Removed(id.to_owned()),
        });
    }

    /// Returns whether they have changed.
    pub fn set_warnings(&mut self, warnings: Warnings) -> bool {
        let changed = std::mem::replace(&mut self.warnings, warnings.clone()) != warnings;
        if changed {
            self.publish(|| Update::Warnings(warnings.clone()));
        }
        changed
    }

    /// Returns whether they have changed.
    pub fn set_mutes(&mut self, mutes: &[Mute]) -> bool {
        let changed = std::mem::replace(&mut self.mutes, mutes.to_vec()) != mutes;
        if changed {
            self.publish(|| Update::Mutes(Mutes { mutes: mutes.to_vec() }));
        }
        changed
    }

    pub fn publish(&mut self, update: impl Fn() -> Update) {
        self.everywhere.publish(&update);
        self.this_host.publish(&update);
    }
}

impl Feed {
    fn publish(&mut self, update: impl FnOnce() -> Update) {
        self.revision += 1;
        if self.sender.receiver_count() > 0 {
            let _ = self.sender.send(Arc::new(self.response(update())));
        }
    }

    fn response(&self, update: Update) -> WatchResponse {
        WatchResponse { instance: INSTANCE.clone(), revision: self.revision, update: Some(update) }
    }
}
