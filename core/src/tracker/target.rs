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

/// What else it can be called by.
#[derive(Clone, Debug, Default)]
pub struct Aliases {
    /// The one that is shown, and the one that it would have with no name.
    pub labels: [String; 2],
    pub branch: Option<String>,
    pub first_id: Option<String>,
    pub is_live: bool,
    pub is_live_in_pane: bool,
}

impl Tracker {
    /// As [`Tracker::resolve`], with the labels and branches of the remote sessions, by their ids.
    pub fn resolve(
        &self,
        target: &str,
        socket: Option<&Path>,
        remote: &[Names],
        remote_aliases: impl Fn(&str) -> Aliases,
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
        let aliases = |names: &Names| match self.get(&SessionId(names.id.to_owned())) {
            Some(session) => Aliases {
                labels: [session.label(), session.unnamed_label()],
                branch: session.details.checkout.branch.clone(),
                first_id: Some(session.first_id().0.clone()),
                is_live: session.is_live(),
                is_live_in_pane: session.is_live() && session.pane().is_some(),
            },
            None => remote_aliases(names.id),
        };
        let is_labelled = |names: &Names| aliases(names).labels[0] == typed;
        let is_labelled_in_any_case = |names: &Names| is(&aliases(names).labels[0]);
        let may_be_meant = |names: &Names| {
            let Aliases { labels, branch, first_id, .. } = aliases(names);
            let others = labels.iter().chain(&branch).chain(&first_id);
            is(names.project) || others.into_iter().any(|name| is(name))
        };
        let matchers: [&dyn Fn(&Names) -> bool; 10] = [
            &|names| is(names.id) || names.is_listed && names.key.is_some_and(is),
            &|names| names.key.is_some_and(is),
            &|names| {
                let on_server = |at| {
                    host.is_some()
                        || names.host.is_none() && socket.is_none_or(|socket| socket == at)
                };
                names.pane.is_some_and(|(id, at)| Some(id) == pane && on_server(at))
            },
            &|names| names.is_listed && is_labelled(names),
            &|names| names.is_listed && is_labelled_in_any_case(names),
            &|names| names.is_listed && may_be_meant(names),
            // Ids are random, so one may well begin with a short name.
            &|names| names.is_listed && prefix(names),
            &is_labelled_in_any_case,
            &may_be_meant,
            &prefix,
        ];
        for matcher in matchers.iter().filter(|_| !target.is_empty()) {
            let found = Vec::from_iter(all.iter().filter(|names| matcher(names)));
            // An agent that has been started again on a branch, or under a name, takes it over.
            let has_heir = |names: &Names| {
                let own = aliases(names);
                let is_heir = |other: &&Names| {
                    let theirs = aliases(other);
                    theirs.is_live_in_pane
                        && theirs.labels == own.labels
                        && other.host == names.host
                };
                !own.is_live && own.labels[0] != names.project && found.iter().any(is_heir)
            };
            let found = found.iter().filter(|names| !has_heir(names));
            let mut ids = Vec::from_iter(found.map(|names| SessionId(names.id.to_owned())));
            match ids.len() {
                0 => {}
                1 => return Ok(ids.remove(0)),
                _ => return Err(TargetError::Ambiguous(ids)),
            }
        }
        Err(TargetError::NotFound)
    }
}
