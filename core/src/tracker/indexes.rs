//! Keeps the tracker's indexes in step with its sessions.

use std::collections::hash_map;

use super::Tracker;
use crate::SessionId;
use crate::evidence::Tracked;

impl Tracker {
    pub(super) fn index(&mut self, id: &SessionId) {
        let Some(tracked @ Tracked { session, evidence, .. }) = self.sessions.get(id) else {
            return;
        };
        if let Some(key) = &session.key {
            self.by_key.entry((session.agent.clone(), key.clone())).or_default().insert(id.clone());
        }
        if let Some(pane) = session.pane() {
            self.shown.insert(pane.clone(), id.clone());
        }
        if let Some(due) = tracked.deadline() {
            self.deadlines.insert((due, id.clone()));
        }
        if session.details.restore_point.is_some() {
            self.with_point.insert(id.clone());
        }
        if evidence.claim.is_some() {
            self.claimants.insert(id.clone());
        }
        if session.is_live() {
            self.live.insert(id.clone());
            self.by_process.extend(session.processes().map(|process| (process, id.clone())));
            if let Some(job) = &evidence.moving_to_service {
                self.moving_to_service.insert(job.clone(), id.clone());
            }
        }
    }

    pub(super) fn unindex(&mut self, id: &SessionId) {
        let Some(tracked @ Tracked { session, evidence, .. }) = self.sessions.get(id) else {
            return;
        };
        if let Some(key) = &session.key
            && let hash_map::Entry::Occupied(mut holders) =
                self.by_key.entry((session.agent.clone(), key.clone()))
        {
            holders.get_mut().remove(id);
            if holders.get().is_empty() {
                holders.remove();
            }
        }
        if let Some(pane) = session.pane() {
            self.shown.remove(pane);
        }
        if let Some(due) = tracked.deadline() {
            self.deadlines.remove(&(due, id.clone()));
        }
        if let Some(job) = &evidence.moving_to_service {
            self.moving_to_service.remove(job);
        }
        for process in session.processes() {
            self.by_process.remove(&(process, id.clone()));
        }
        self.claimants.remove(id);
        self.with_point.remove(id);
        self.live.remove(id);
    }
}
