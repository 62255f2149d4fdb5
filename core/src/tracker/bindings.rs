//! Which session each pane shows. A pane is given on proof, and never by folder alone.

use super::Tracker;
use crate::{Binding, NoPane, Note, Pane, Proof, Server, Session, SessionId, Source};

impl Tracker {
    /// Gives a session its pane back once the one that took it is over, and is read or less urgent.
    pub(super) fn restore_displaced(&mut self, server: &Server) {
        let Some(panes) = self.listings.get_mut(server) else { return };
        let mut still_displaced = Vec::new();
        for (pane_id, id, proof) in std::mem::take(&mut panes.displaced).into_iter().rev() {
            let pane = Pane { server: server.clone(), id: pane_id };
            let waits = |displaced: &&Session| {
                displaced.is_live() && displaced.has_no_pane_because(NoPane::Superseded)
            };
            let Some(displaced) = self.get(&id).filter(waits) else { continue };
            let keeps = |holder: &Session| {
                holder.is_live() || holder.is_unread() && displaced.requests.is_empty()
            };
            if self.info(&pane).is_none() {
                self.pane_gone(&id, self.now);
            } else if self.shown_in(&pane).is_some_and(keeps) {
                still_displaced.push((pane_id, id, proof));
            } else {
                self.bind(&id, &pane, proof);
            }
        }
        still_displaced.reverse();
        self.listings.entry(server.clone()).or_default().displaced = still_displaced;
    }

    /// Shows a pane as an agent with no known conversation.
    pub(super) fn bind_placeholder(&mut self, pane: &Pane) {
        let (agent, viewer, folder) = match (self.occupant(pane), self.shown_in(pane)) {
            (Some(occupant), _) => {
                (occupant.agent.clone(), Some(occupant.process.id), occupant.folder.clone())
            }
            (None, Some(last)) => (last.agent.clone(), last.process, last.folder.clone()),
            (None, None) => return,
        };
        let Some(id) = self.add(agent, None, self.now) else { return };
        self.update_session(&id, |rules| {
            rules.session.viewer = viewer;
            rules.session.folder = folder;
        });
        self.bind(&id, pane, Proof::Foreground);
    }

    pub(super) fn bind(&mut self, id: &SessionId, pane: &Pane, proof: Proof) {
        if self.shown.get(pane) == Some(id) {
            return;
        }
        self.free_pane_for(id, pane);
        let names = self.info(pane).map(|info| info.names.clone()).unwrap_or_default();
        self.update_session(id, |rules| {
            rules.session.binding = Binding::In { pane: pane.clone(), proof, names };
            rules.evidence.bound_at = rules.now;
            rules.evidence.was_left = false;
            rules.journal.write(rules.now, Source::Place, Note::bound(pane.id, proof));
        });
    }

    /// Takes a pane from the session that it shows, which ends unless it can go on unseen.
    fn free_pane_for(&mut self, id: &SessionId, pane: &Pane) {
        let Some(last) = self.shown_in(pane) else { return };
        let Some(next) = self.get(id) else { return };
        let last_id = last.id.clone();
        let shares_pane = self.shares_pane(&last.agent) || last.is_only_reported();
        let same_process =
            next.viewer.or(next.process).is_some_and(|process| last.runs_in(process));
        // With no process to watch, nothing would tell of its end unless it says so itself.
        let untraceable = last.processes().next().is_none() && !shares_pane;
        if last.is_placeholder() || last.is_live() && (same_process || untraceable) {
            return self.replaced_in_pane(&last_id, self.now);
        }
        if shares_pane
            && last.is_live()
            && let Some(proof) = last.binding.proof()
        {
            let displaced = &mut self.listings.entry(pane.server.clone()).or_default().displaced;
            displaced.retain(|(_, other, _)| *other != last_id);
            displaced.push((pane.id, last_id.clone(), proof));
        }
        self.unbind(&last_id, NoPane::Superseded);
    }

    pub(super) fn unbind(&mut self, id: &SessionId, why: NoPane) {
        if self.get(id).is_none_or(|session| session.has_no_pane_because(why)) {
            return;
        }
        self.update_session(id, |rules| {
            rules.session.binding = Binding::None(why);
            rules.journal.write(rules.now, Source::Place, Note::unbound(why));
        });
    }
}
