//! Works out which session the person means.

use std::path::Path;

use super::Tracker;
use crate::{PaneId, SessionId};

#[derive(Debug, PartialEq, Eq)]
pub enum TargetError {
    NotFound,
    Ambiguous(Vec<SessionId>),
}

/// What a session can be called by.
#[derive(Clone, Copy, Debug)]
pub struct Names<'a> {
    pub id: &'a str,
    pub key: Option<&'a str>,
    pub project: &'a str,
    pub pane: Option<(PaneId, &'a Path)>,
    /// `None` for this machine.
    pub host: Option<&'a str>,
    pub is_listed: bool,
}

impl Tracker {
    /// Resolves a Beacon id or its prefix, an agent's session id, a `%N` on the server at
    /// `socket`, or a project name, among these sessions and `remote` ones. `@HOST` after it keeps
    /// to that host. A whole name beats a prefix, and the inbox beats history.
    pub fn resolve(
        &self,
        target: &str,
        socket: Option<&Path>,
        remote: &[Names],
    ) -> Result<SessionId, TargetError> {
        let typed = target.trim();
        let whole = typed.to_lowercase();
        let on =
            |names: &Names, host: &str| names.host.is_some_and(|own| own.to_lowercase() == host);
        let hosted =
            whole.split_once('@').filter(|(_, host)| remote.iter().any(|names| on(names, host)));
        let (target, host) =
            hosted.map_or((whole.as_str(), None), |(name, host)| (name, Some(host)));
        let own = self.sessions().map(|session| Names {
            id: &session.id.0,
            key: session.key.as_deref(),
            project: session.project(),
            pane: session.pane().map(|pane| (pane.id, &*pane.server.socket)),
            host: None,
            is_listed: session.is_listed(),
        });
        let all: Vec<_> = own
            .chain(remote.iter().copied())
            .filter(|names| host.is_none_or(|host| on(names, host)))
            .collect();

        let is = |text: &str| text.to_lowercase() == target;
        let pane = PaneId::parse(target);
        let prefix = |names: &Names| {
            let key = names.key.filter(|_| target.len() >= 8);
            names.id.starts_with(target) || key.is_some_and(|key| key.starts_with(target))
        };
        let matchers: [&dyn Fn(&Names) -> bool; 8] = [
            &|names| is(names.id) || names.is_listed && names.key.is_some_and(is),
            &|names| names.key.is_some_and(is),
            &|names| {
                let on_server = |at| {
                    host.is_some()
                        || names.host.is_none() && socket.is_none_or(|socket| socket == at)
                };
                names.pane.is_some_and(|(id, at)| Some(id) == pane && on_server(at))
            },
            &|names| names.is_listed && names.project == typed,
            &|names| names.is_listed && is(names.project),
            &|names| names.is_listed && prefix(names),
            &|names| is(names.project),
            &prefix,
        ];
        for matcher in matchers.iter().filter(|_| !target.is_empty()) {
            let mut ids: Vec<_> = all
                .iter()
                .filter(|names| matcher(names))
                .map(|names| SessionId(names.id.to_owned()))
                .collect();
            match ids.len() {
                0 => {}
                1 => return Ok(ids.remove(0)),
                _ => return Err(TargetError::Ambiguous(ids)),
            }
        }
        Err(TargetError::NotFound)
    }
}
