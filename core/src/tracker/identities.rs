//! Hands a name, a parent and a first id from one conversation to the next in a pane.

use super::Tracker;
use crate::{Identity, Observation, Remark, Session, SessionId, Source};

impl Tracker {
    pub(super) fn remarked(&mut self, id: &SessionId, remark: Remark) {
        // A placeholder may have made way for its conversation meanwhile.
        let session = self.get(id).or_else(|| self.latest_of(id));
        let Some(id) = session.map(|session| session.id.clone()) else { return };
        self.hand_on_identity(&id);
        self.update_session(&id, |rules| rules.remarked(remark));
    }

    /// The session with this id or, if another has taken its place in its pane, that one.
    pub fn latest_of(&self, id: &SessionId) -> Option<&Session> {
        let first_id = self.get(id).map_or(id, Session::first_id);
        let heirs = self.live_sessions().filter(|session| session.first_id() == first_id);
        let in_pane = heirs.filter(|session| session.pane().is_some()).last();
        let all = || self.sessions().filter(|session| session.first_id() == first_id);
        in_pane.or_else(|| all().max_by_key(|session| session.changed_at))
    }

    /// Gives the session what its pane's last one had, and notes it for the next.
    pub(super) fn hand_on_identity(&mut self, id: &SessionId) {
        let live = self.get(id).filter(|session| session.is_live());
        let Some((session, pane)) = live.and_then(|session| Some((session, session.pane()?)))
        else {
            return;
        };
        let (pane, agent) = (pane.clone(), session.agent.clone());
        let last = self.identities.get(&pane).filter(|last| last.id != *id && last.agent == agent);
        let last = last.filter(|last| session.processes().any(|it| last.processes.contains(&it)));
        if let Some(last) = last.cloned() {
            // An agent may name no folder until the new conversation's first prompt.
            let folder = self.get(&last.id).and_then(|last| last.folder.clone());
            if let Some(folder) = folder.filter(|_| session.folder.is_none()) {
                self.offer_folder(id, &folder);
            }
            self.update_session(id, |rules| {
                let own = &mut rules.session.details.identity;
                let first_id = last.identity.first_id.unwrap_or(last.id);
                *own = Identity {
                    name: own.name.take().or(last.identity.name),
                    parent: own.parent.take().or(last.identity.parent),
                    first_id: Some(first_id).filter(|first_id| first_id != id),
                };
            });
        }
        let Some(session) = self.get(id) else { return };
        let in_front = self.info(&pane).and_then(|info| info.occupant.as_ref());
        let processes = session.processes().chain(in_front.map(|it| it.process.id)).collect();
        let identity = session.details.identity.clone();
        self.identities.insert(pane, Bearer { id: id.clone(), agent, processes, identity });
    }

    pub(super) fn forget_identities_of_closed_panes(&mut self) {
        let mut identities = std::mem::take(&mut self.identities);
        identities.retain(|pane, _| self.shown.contains_key(pane) || self.has_pane(pane));
        self.identities = identities;
    }

    /// An agent may move to another worktree of its repository.
    pub(super) fn follow_work_folder(&mut self, id: &SessionId, observation: &Observation) {
        let Some(session) = self.get(id) else { return };
        let Some((own, now)) = session.folder.as_ref().zip(observation.folder.as_ref()) else {
            return;
        };
        let is_own_word = observation.source == Source::Hook && observation.subagent.is_none();
        let moved = Some(&now.cwd).filter(|cwd| **cwd != own.cwd && now.project == own.project);
        if is_own_word && session.details.work_folder.as_ref() != moved {
            self.update_session(id, |rules| rules.session.details.work_folder = moved.cloned());
        }
    }
}

/// The latest session in a pane.
#[derive(Clone, Debug)]
pub(super) struct Bearer {
    id: SessionId,
    agent: crate::Agent,
    processes: Vec<crate::ProcessId>,
    identity: Identity,
}
