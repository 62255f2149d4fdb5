//! Gives a session its folder, and puts right a project that was guessed while that did not answer.

use super::Tracker;
use crate::{Folder, Observation, SessionId, Source};

/// The session's finished turns still carry the guess.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CorrectedProject {
    pub session: SessionId,
    pub guess: String,
    pub project: String,
}

impl Tracker {
    pub(super) fn folder_answered(&mut self, folder: Folder) {
        let there = self
            .sessions()
            .filter(|session| session.folder.as_ref().is_some_and(|own| own.cwd == folder.cwd));
        for id in there.map(|session| session.id.clone()).collect::<Vec<_>>() {
            self.offer_folder(&id, &folder);
        }
        self.late_folders.push(folder);
    }

    /// An observation that holds a guess can arrive after the answer has.
    pub(super) fn late_folder(&self, cwd: &str) -> Option<Folder> {
        self.late_folders.0.iter().rfind(|folder| folder.cwd == cwd).cloned()
    }

    /// A conversation that moves to another folder takes its log along. A `cd` in a tool does not.
    pub(super) fn follow_move(&mut self, id: &SessionId, observation: &Observation) {
        let logs =
            self.get(id).and_then(|session| session.log.as_ref()).zip(observation.log.as_ref());
        let has_moved = logs.is_some_and(|(old, new)| old.parent() != new.parent());
        if has_moved && observation.source == Source::Hook && observation.subagent.is_none() {
            self.update_session(id, |rules| rules.session.folder.clone_from(&observation.folder));
        }
    }

    /// A session keeps its folder, though that folder's project may be put right.
    pub(super) fn offer_folder(&mut self, id: &SessionId, folder: &Folder) {
        match self.get(id).and_then(|session| session.folder.as_ref()) {
            Some(own) if !folder.improves_on(own) => return,
            Some(own) => self.corrected_projects.push(CorrectedProject {
                session: id.clone(),
                guess: own.project.clone(),
                project: folder.project.clone(),
            }),
            None => {}
        }
        self.update_session(id, |rules| rules.session.folder = Some(folder.clone()));
    }
}
