//! Sessions on every host as one inbox, and the one that a word means.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use beacon_core::{Aliases, Input, Names, PaneId, Remark, SessionId, TargetError, Tracker};
use beacon_proto::Reason;
use beacon_proto::v1::{GetSessionRequest, Session, Target};
use beacon_system::text;

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result, invalid};
use crate::convert::view;
use crate::places::{Caller, Refusal};
use crate::remote;

const MAX_MATCHES: usize = 12;

impl Actions {
    /// In the inbox's order.
    pub async fn list(&self, with_history: bool) -> Result<Vec<Session>> {
        tokio::join!(
            self.panes.list_if_stale(),
            self.checkouts.read_if_stale(),
            self.worktrees.glance()
        );
        let own = move |tracker: &Tracker| {
            tracker
                .sessions()
                .filter(|s| with_history || s.is_listed())
                .map(view::session)
                .collect()
        };
        let mut sessions: Vec<_> = self.engine.read(own).await?;
        sessions.extend(self.remotes.mirrors.sessions());
        sessions.sort_by_key(beacon_client::inbox_order);
        Ok(sessions)
    }

    pub async fn resolve(&self, target: Option<Target>, caller: &Caller) -> Result<Session> {
        let name = target.ok_or_else(|| invalid("a target is needed"))?.name;
        let mut found = self.sessions_named(&name, caller).await?;
        match found.len() {
            1 => Ok(found.remove(0)),
            _ => Err(no_single_match(&name, &found)),
        }
    }

    /// All that the name could mean.
    pub(super) async fn sessions_named(&self, name: &str, caller: &Caller) -> Result<Vec<Session>> {
        tokio::join!(self.panes.list_if_stale(), self.checkouts.read_if_stale());
        let socket = caller.socket.as_deref().map(|socket| self.places.known_socket(socket));
        let mut found = self.matches(name, socket.clone()).await?;
        let host = remote::split(name).map(|(_, host)| host);
        // The agent may be newer than the last listing.
        if found.is_empty() && host.is_none() {
            self.panes.list_now_briefly().await;
            self.checkouts.read_briefly(None).await;
            found = self.matches(name, socket).await?;
        }
        // Only its owner knows a session that has left the inbox.
        if found.is_empty() && host.is_some_and(|host| self.remotes.mirrors.has(host)) {
            let request =
                GetSessionRequest { target: Some(Target { name: name.to_owned() }), caller: None };
            found.extend(self.remotes.forward(&request).await?.and_then(|far| far.session));
        }
        Ok(found)
    }

    /// One of this machine's.
    pub(super) async fn session(&self, id: &SessionId) -> Result<beacon_core::Session> {
        let id = id.clone();
        Ok(self
            .engine
            .read(move |tracker| tracker.get(&id).cloned())
            .await?
            .ok_or(Refusal::Unknown)?)
    }

    /// Gives the session once that is stored.
    pub(super) async fn remark(&self, id: &SessionId, remark: Remark) -> Result<Session> {
        self.engine.apply(vec![Input::Remarked(id.clone(), remark)]).await?;
        Ok(view::session(&self.session(id).await?))
    }

    /// The same, with the pane and the branch that a quick turn may have ended without.
    pub async fn located(&self, session: Session) -> Session {
        let id = SessionId(session.id.clone());
        tokio::join!(
            self.panes.list_if_stale(),
            self.checkouts.read_briefly(Some([id.clone()].into()))
        );
        let Ok(now) = self.session(&id).await else { return session };
        let Session { pane, place, binding, label, branch, .. } = view::session(&now);
        Session { pane, place, binding, label, branch, ..session }
    }

    async fn matches(&self, name: &str, socket: Option<PathBuf>) -> Result<Vec<Session>> {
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
            match tracker.resolve(
                &beacon_system::text::composed(&name),
                socket.as_deref(),
                &remote,
                aliases,
            ) {
                Ok(id) => Vec::from_iter(view(&id)),
                Err(TargetError::Ambiguous(ids)) => ids.iter().filter_map(view).collect(),
                Err(TargetError::NotFound) => Vec::new(),
            }
        });
        Ok(found.await?)
    }
}

fn aliases(session: &Session) -> Aliases {
    let unnamed = session.branch.as_ref().map(|branch| format!("{}/{branch}", session.project));
    Aliases {
        labels: [session.label.as_str().to_owned(), unnamed.unwrap_or_default()],
        branch: session.branch.clone(),
        first_id: session.first_id.as_deref().map(|id| remote::own_id(id).to_owned()),
        is_live: session.state() != beacon_proto::v1::State::Ended,
        is_live_in_pane: session.place.is_some()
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

/// For a name that matches no session, or several.
pub(super) fn no_single_match(name: &str, matches: &[Session]) -> ApiError {
    let name = text::fit(name, 80);
    if matches.is_empty() {
        return ApiError::new(
            Reason::TargetNotFound,
            format!("no session matches `{name}`"),
            "list sessions with `beacon status`",
        );
    }
    let row = |session: &Session| {
        let pane = session.pane.as_ref().map(|pane| format!("  {}", pane.id)).unwrap_or_default();
        let agent = text::fit(&session.agent, 20);
        let label = text::fit(session.label.as_str(), 40);
        let title = session.title.iter().map(|title| format!("  {}", text::fit(title, 40)));
        format!("\n  {}  {agent}  {label}  {}{pane}", session.id, session.state().word())
            + &String::from_iter(title)
    };
    let rows: String = matches.iter().take(MAX_MATCHES).map(row).collect();
    ApiError::new(
        Reason::TargetAmbiguous,
        format!("`{name}` matches {} sessions:{rows}", matches.len()),
        "name one by its id",
    )
}
