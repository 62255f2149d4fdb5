//! Sessions on every host as one inbox: finds the one that is meant, and acts where it lives.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use beacon_core::{Aliases, Input, Names, Pane, PaneId, SessionId, TargetError, Tracker};
use beacon_proto::time;
use beacon_proto::v1::acknowledge_request::Which;
use beacon_proto::v1::{AcknowledgeRequest, GetSessionRequest, JumpResponse, Session, Target};
use tonic::Status;

use super::remote_jump::RemoteJump;
use crate::checkouts::Checkouts;
use crate::convert::view;
use crate::engine::Handle;
use crate::places::{Caller, Places};
use crate::remote::{self, Remotes};
use crate::{api_error, config};

pub struct Inbox {
    pub engine: Handle,
    pub places: Arc<Places>,
    pub remotes: Arc<Remotes>,
    pub checkouts: Arc<Checkouts>,
    pub config: config::Current,
}

impl Inbox {
    /// In the inbox's order.
    pub async fn list(&self, with_history: bool) -> Result<Vec<Session>, Status> {
        tokio::join!(self.places.list_if_stale(), self.checkouts.read_if_stale());
        let own = move |tracker: &Tracker| {
            tracker
                .sessions()
                .filter(|s| with_history || s.is_listed())
                .map(view::session)
                .collect()
        };
        let mut sessions: Vec<_> = self.engine.read(own).await?;
        sessions.extend(self.remotes.mirrors.sessions());
        sessions.sort_by_key(beacon_proto::inbox_order);
        Ok(sessions)
    }

    pub async fn resolve(
        &self,
        target: Option<Target>,
        caller: &Caller,
    ) -> Result<Session, Status> {
        let name = target.ok_or_else(|| api_error::invalid("a target is needed"))?.name;
        tokio::join!(self.places.list_if_stale(), self.checkouts.read_if_stale());
        let socket = caller.socket.as_deref().map(|socket| self.places.known_socket(socket));
        let mut found = self.matches(&name, socket.clone()).await?;
        // The agent may be newer than the last listing.
        if found.is_empty() && remote::split(&name).is_none() {
            self.places.list_now_briefly().await;
            self.checkouts.read_briefly(None).await;
            found = self.matches(&name, socket).await?;
        }
        // Only its owner knows a session that has left the inbox.
        if let Some((own, host)) = remote::split(&name)
            .filter(|(_, host)| found.is_empty() && self.remotes.mirrors.has(host))
        {
            let request =
                GetSessionRequest { target: Some(Target { name: own.to_owned() }), caller: None };
            let session = self
                .remotes
                .call(host, async |daemon| daemon.get_session(request).await)
                .await?
                .session;
            found.extend(session.and_then(|session| remote::adopt(session, host)));
        }
        match found.len() {
            1 => Ok(found.remove(0)),
            _ => Err(api_error::target(&name, &found)),
        }
    }

    async fn matches(&self, name: &str, socket: Option<PathBuf>) -> Result<Vec<Session>, Status> {
        let remote = self.remotes.mirrors.sessions();
        let name = name.to_owned();
        let found = self.engine.read(move |tracker| {
            let view = |id: &SessionId| {
                tracker
                    .get(id)
                    .map(view::session)
                    .or_else(|| remote.iter().find(|session| session.id == id.0).cloned())
            };
            let by_id =
                HashMap::<_, _>::from_iter(remote.iter().map(|session| (&*session.id, session)));
            let aliases =
                |id: &str| by_id.get(id).map(|session| aliases(session)).unwrap_or_default();
            let remote = Vec::from_iter(remote.iter().map(names));
            match tracker.resolve(&name, socket.as_deref(), &remote, aliases) {
                Ok(id) => Vec::from_iter(view(&id)),
                Err(TargetError::Ambiguous(ids)) => ids.iter().filter_map(view).collect(),
                Err(TargetError::NotFound) => Vec::new(),
            }
        });
        Ok(found.await?)
    }

    /// `by` says what asked, for the log.
    pub async fn jump(
        &self,
        id: &SessionId,
        caller: &Caller,
        by: &str,
    ) -> Result<JumpResponse, Status> {
        let result = match remote::split(&id.0) {
            Some((own, host)) => {
                let config = self.config.borrow().clone();
                RemoteJump { remotes: &self.remotes, places: &self.places, config: &config }
                    .jump(host, own, caller)
                    .await
            }
            None => self.places.jump(id, caller).await.map_err(Status::from),
        };
        match &result {
            Ok(JumpResponse { client, raised, note, .. }) => {
                tracing::info!(session = %id, by, client, raised, note, "jump landed")
            }
            Err(refusal) => {
                tracing::warn!(session = %id, by, "jump refused: {}", refusal.message())
            }
        }
        result
    }

    /// One host that fails does not keep the others unread.
    pub async fn acknowledge(&self, ids: &[SessionId]) -> Result<(), Status> {
        self.engine.apply(ids.iter().cloned().map(Input::Acknowledged).collect()).await?;
        let remote =
            ids.iter().filter_map(|id| remote::split(&id.0)).map(|(own, host)| async move {
                let request = AcknowledgeRequest {
                    which: Some(Which::Target(Target { name: own.to_owned() })),
                    ..AcknowledgeRequest::default()
                };
                self.remotes.call(host, async |daemon| daemon.acknowledge(request).await).await?;
                self.remotes.mirrors.until_read(own, host).await;
                Ok(())
            });
        futures_util::future::join_all(remote).await.into_iter().collect()
    }
}

fn aliases(session: &Session) -> Aliases {
    let unnamed = session.branch.as_ref().map(|branch| format!("{}/{branch}", session.project));
    Aliases {
        labels: [session.shown_label().to_owned(), unnamed.unwrap_or_default()],
        branch: session.branch.clone(),
        first_id: session
            .first_id
            .as_deref()
            .and_then(remote::split)
            .map(|(own, _)| own.to_owned()),
        is_live: session.state() != beacon_proto::v1::State::Ended,
        is_live_in_pane: session.shown_place().is_some()
            && session.state() != beacon_proto::v1::State::Ended,
    }
}

fn names(session: &Session) -> Names<'_> {
    Names {
        id: &session.id,
        key: session.session_id.as_deref(),
        project: &session.project,
        pane: session
            .pane
            .as_ref()
            .and_then(|pane| Some((PaneId::parse(&pane.id)?, Path::new(&pane.socket)))),
        host: session.host.as_deref(),
        is_listed: true,
    }
}

/// The session whose unread request or outcome is the newest, preferring one with a pane.
pub fn newest_unread(sessions: &[Session]) -> Option<&Session> {
    sessions.iter().filter(|session| session.unread).max_by_key(|session| {
        let asked = session
            .requests
            .iter()
            .filter(|request| !request.seen)
            .filter_map(|request| request.ask_time);
        (session.shown_place().is_some(), asked.chain(session.unread_time).map(time::ms).max())
    })
}

/// The oldest request, else the oldest unread outcome. From one of those, the one after it.
pub fn next_in_line<'a>(sessions: &'a [Session], here: Option<&Pane>) -> Option<&'a Session> {
    let position = |session: &Session| {
        let asked = session
            .requests
            .iter()
            .find(|request| !request.dismissed)
            .and_then(|request| request.ask_time);
        asked.map(|at| (0, time::ms(at))).or(session.unread_time.map(|at| (1, time::ms(at))))
    };
    let is_here = |session: &&Session| {
        let pane = session.pane.as_ref().filter(|_| session.host.is_none());
        pane.zip(here).is_some_and(|(pane, here)| {
            pane.server_pid == here.server.process.pid && pane.id == here.id.to_string()
        })
    };
    let mut line: Vec<_> = sessions
        .iter()
        .filter(|session| session.shown_place().is_some() && position(session).is_some())
        .collect();
    line.sort_by_key(|session| position(session));
    line.iter().position(is_here).and_then(|here| line.get(here + 1)).or(line.first()).copied()
}
