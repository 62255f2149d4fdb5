//! What is known of each host and its sessions. The engine stores and publishes each change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_client::Inbox;
use beacon_client::words::HostWords;
use beacon_privacy::{Previews, Screened};
use beacon_proto::client::Client;
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{AnswerRoute, Finding, Group, Host, LinkFault, Session, Settings, State};
use beacon_proto::{Reason, time};
use beacon_system::text;
use prost::Message;
use tokio::sync::Notify;

use super::link::Link;
use super::{adopt, qualify};
use crate::base::api_error::ApiError;
use crate::base::health::Health;
use crate::base::{lock, now};
use crate::config::Remote;
use crate::convert::view;
use crate::engine::RemoteChanges;

const MAX_SESSIONS: usize = 1000;
const MAX_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Mirrors(Arc<Shared>);

struct Shared {
    board: Mutex<Board>,
    health: Health,
    woke: Notify,
    changed: Notify,
    /// Each daemon that mirrors this one holds a copy.
    watchers: Arc<()>,
}

#[derive(Default)]
struct Board {
    hosts: BTreeMap<String, Mirrored>,
    changes: RemoteChanges,
}

#[derive(Default)]
struct Mirrored {
    host: Host,
    /// With the daemon's instance, while the link is live.
    link: Option<(Client, String)>,
    settings: Settings,
    sessions: BTreeMap<String, Session>,
    bytes: usize,
}

impl Mirrors {
    pub fn new(stored: Vec<Session>, remotes: &[Remote], health: Health) -> Mirrors {
        let mut board = Board::default();
        for session in stored {
            let mirrored = board.hosts.entry(session.host().to_owned()).or_default();
            mirrored.host.name = session.host().to_owned();
            mirrored.host.unreachable_time = session.unreachable_time;
            mirrored.put(&session.id.clone(), Some(session), &mut RemoteChanges::new());
        }
        board.hosts.values_mut().for_each(|mirrored| mirrored.lose(&mut board.changes));
        let mirrors = Mirrors(Arc::new(Shared {
            board: Mutex::new(board),
            health,
            woke: Notify::new(),
            changed: Notify::new(),
            watchers: Arc::default(),
        }));
        mirrors.keep_only(remotes);
        mirrors
    }

    pub(super) fn health(&self) -> &Health {
        &self.0.health
    }

    pub fn sessions(&self) -> Vec<Session> {
        lock(&self.0.board)
            .hosts
            .values()
            .flat_map(|mirrored| mirrored.sessions.values().map(|session| mirrored.shown(session)))
            .collect()
    }

    pub fn hosts(&self) -> Vec<Host> {
        lock(&self.0.board)
            .hosts
            .values()
            .map(|mirrored| Host {
                sessions: mirrored.sessions.len() as u32,
                ..mirrored.host.clone()
            })
            .collect()
    }

    pub fn has(&self, host: &str) -> bool {
        lock(&self.0.board).hosts.contains_key(host)
    }

    pub(super) fn take_changes(&self) -> RemoteChanges {
        std::mem::take(&mut lock(&self.0.board).changes)
    }

    /// Another host's session keeps its private text only if that host has `previews` on too.
    pub fn screen(&self, session: Session, previews: Previews) -> Screened<Session> {
        let allows = |host| {
            lock(&self.0.board).hosts.get(host).is_some_and(|mirrored| mirrored.settings.previews())
        };
        let owner_allows = session.host.as_deref().is_none_or(allows);
        if owner_allows { previews } else { Previews::Off }.screen(session)
    }

    /// The hosts of which `inbox` does not tell the present: those that are lost, or only just back.
    pub fn unsettled(&self, inbox: &Inbox) -> BTreeSet<String> {
        let stale = inbox
            .unordered()
            .filter(|session| session.unreachable_time.is_some())
            .filter_map(|session| session.host.clone());
        self.hosts()
            .into_iter()
            .filter(|host| host.unreachable_time.is_some())
            .map(|host| host.name)
            .chain(stale)
            .collect()
    }

    /// Gives the owner's word a moment to arrive, so that a look right after an acknowledgement shows it.
    pub async fn until_read(&self, id: &str) {
        let Some((_, host)) = super::split(id) else { return };
        let is_unread = || {
            lock(&self.0.board)
                .hosts
                .get(host)
                .and_then(|mirrored| mirrored.sessions.get(id))
                .is_some_and(|session| session.unread)
        };
        let _ = tokio::time::timeout(Duration::from_secs(1), async {
            while is_unread() {
                self.0.changed.notified().await;
            }
        })
        .await;
    }

    /// Counts as a daemon that mirrors this one, for as long as it is kept.
    pub fn watcher(&self) -> Arc<()> {
        self.0.watchers.clone()
    }

    pub fn is_mirrored(&self) -> bool {
        Arc::strong_count(&self.0.watchers) > 1
    }

    pub fn woke(&self) {
        self.0.woke.notify_waiters();
    }

    pub(super) async fn waking(&self) {
        self.0.woke.notified().await;
    }

    pub(super) fn client(&self, host: &str) -> Result<Client, ApiError> {
        let board = lock(&self.0.board);
        let mirrored = board.hosts.get(host).ok_or_else(|| super::unknown(host))?;
        let lost = || {
            ApiError::new(
                Reason::HostUnreachable,
                format!("{host} is {}", mirrored.host.link()),
                "`beacon remote list` says why",
            )
        };
        mirrored.link.as_ref().map(|(client, _)| client.clone()).ok_or_else(lost)
    }

    /// Another name that leads to this run of a daemon.
    pub(super) fn twin(&self, host: &str, instance: &str) -> Option<String> {
        let board = lock(&self.0.board);
        let same = |(name, mirrored): &(&String, &Mirrored)| {
            *name != host && mirrored.link.as_ref().is_some_and(|(_, other)| other == instance)
        };
        board.hosts.iter().find(same).map(|(name, _)| name.clone())
    }

    pub(super) fn keep_only(&self, remotes: &[Remote]) {
        let Board { hosts, changes } = &mut *lock(&self.0.board);
        for (name, mirrored) in
            hosts.extract_if(.., |name, _| remotes.iter().all(|remote| remote.host != *name))
        {
            changes.extend(mirrored.sessions.into_keys().map(|id| (id, None)));
            self.0.health.clear(&subject(&name));
        }
        for Remote { host, .. } in remotes {
            let unlinked = Host {
                name: host.clone(),
                unreachable_time: view::stamp(now()),
                ..Host::default()
            };
            hosts.entry(host.clone()).or_insert(Mirrored { host: unlinked, ..Mirrored::default() });
        }
    }

    pub(super) fn connected(&self, host: &str, link: &Link) {
        self.change(host, |mirrored, changes| {
            mirrored.link = Some((link.client.clone(), link.instance.clone()));
            mirrored.host = Host {
                name: host.to_owned(),
                version: Some(link.version.clone()),
                ..Host::default()
            };
            mirrored.settings = link.snapshot.settings.unwrap_or_default();
            changes.extend(std::mem::take(&mut mirrored.sessions).into_keys().map(|id| (id, None)));
            mirrored.bytes = 0;
        });
        for session in &link.snapshot.sessions {
            self.apply(host, Some(Update::Session(Box::new(session.clone()))));
        }
        let message = format!("{host} is linked, and runs Beacon {}", link.version);
        let finding = match link.version == beacon_proto::VERSION {
            true => Finding::ok("remote", message),
            false => Finding::notice(
                "remote",
                format!("{message} where this is {}", beacon_proto::VERSION),
            )
            .with_fix("install the same release on both"),
        };
        self.0.health.set(&subject(host), finding);
    }

    pub(super) fn apply(&self, host: &str, update: Option<Update>) {
        self.change(host, |mirrored, changes| match update {
            Some(Update::Session(session)) => {
                let fits = |session: &Session| {
                    (mirrored.sessions.len() < MAX_SESSIONS
                        || mirrored.sessions.contains_key(&session.id))
                        && mirrored.bytes + session.encoded_len() <= MAX_BYTES
                };
                match adopt(*session, host).filter(fits) {
                    Some(session) => mirrored.put(&session.id.clone(), Some(session), changes),
                    None => self.0.health.count(
                        "remote",
                        &format!(
                            "sessions from {} refused as malformed, or past 1,000 or 16 MiB",
                            text::fit(host, 40)
                        ),
                        1,
                    ),
                }
            }
            Some(Update::Removed(id)) => mirrored.put(&qualify(&id, host), None, changes),
            Some(Update::Settings(settings)) => {
                mirrored.settings = settings;
                changes.extend(
                    mirrored
                        .sessions
                        .values()
                        .map(|session| (session.id.clone(), Some(mirrored.shown(session)))),
                );
            }
            _ => {}
        });
    }

    pub(super) fn lost(&self, host: &str, fault: LinkFault) {
        self.change(host, |mirrored, changes| {
            mirrored.lose(changes);
            let message = format!("{host} is {}: {}", mirrored.host.link(), fault.message);
            self.0.health.set(&subject(host), Finding::fault("remote", message, &fault.fix));
            mirrored.host.fault = Some(fault);
        });
    }

    fn change(&self, host: &str, change: impl FnOnce(&mut Mirrored, &mut RemoteChanges)) {
        let Board { hosts, changes } = &mut *lock(&self.0.board);
        if let Some(mirrored) = hosts.get_mut(host) {
            change(mirrored, changes);
        }
        self.0.changed.notify_waiters();
    }
}

impl Mirrored {
    fn put(&mut self, id: &str, session: Option<Session>, changes: &mut RemoteChanges) {
        let last = self.sessions.remove(id);
        if last != session {
            changes.insert(id.to_owned(), session.as_ref().map(|session| self.shown(session)));
        }
        self.bytes = self.bytes + session.as_ref().map_or(0, Message::encoded_len)
            - last.as_ref().map_or(0, Message::encoded_len);
        self.sessions.extend(session.map(|session| (id.to_owned(), session)));
    }

    /// Its requests can be answered from here only if the owner allows that.
    fn shown(&self, session: &Session) -> Session {
        let mut session = session.clone();
        if !self.settings.answering() {
            session
                .requests
                .iter_mut()
                .for_each(|request| request.set_answer_route(AnswerRoute::Unspecified));
        }
        session
    }

    /// Its sessions stay listed, with no claim left that may have stopped being true.
    fn lose(&mut self, changes: &mut RemoteChanges) {
        self.link = None;
        let since = *self.host.unreachable_time.get_or_insert(time::timestamp(now().0));
        for (id, session) in self.sessions.clone() {
            let unknown = Session {
                state: State::Unreachable.into(),
                group: Group::Recent.into(),
                unread: false,
                unread_outcome: 0,
                unread_time: None,
                requests: Vec::new(),
                background_tasks: 0,
                change_time: Some(since),
                unreachable_time: Some(since),
                ..session
            };
            self.put(&id, Some(unknown), changes);
        }
    }
}

fn subject(host: &str) -> String {
    format!("remote {host}")
}
