//! A process's claim to a pane, and its check against a listing.

use std::collections::BTreeSet;

use super::Tracker;
use crate::evidence::PendingClaim;
use crate::{Binding, Claim, NoPane, Occupant, Pane, Proof, Server, Session, SessionId};

impl Tracker {
    /// The servers that hold a session's pane, or that a session says do.
    pub fn servers(&self) -> BTreeSet<Server> {
        let bound = self.shown.keys().map(|pane| &pane.server);
        bound.chain(self.claimed_servers()).cloned().collect()
    }

    /// Whether a session waits for a listing to learn its pane.
    pub fn awaits_listing(&self) -> bool {
        self.claimed_servers().next().is_some()
    }

    fn claimed_servers(&self) -> impl Iterator<Item = &Server> {
        let claims =
            self.claimants.iter().filter_map(|id| self.sessions.get(id)?.evidence.claim.as_ref());
        claims.map(|pending| pending.claim.server())
    }

    pub(super) fn claim(&mut self, id: &SessionId, claim: &Claim) {
        let pending = PendingClaim { claim: claim.clone(), received_at: self.now };

        self.update_session(id, |rules| {
            rules.evidence.claim = Some(pending);
            if rules.session.pane().is_none() {
                rules.session.binding = Binding::None(NoPane::Unchecked);
            }
        });
        self.check_claim(id);
    }

    pub(super) fn no_claim(&mut self, id: &SessionId) {
        let Some(session) = self.get(id) else { return };
        let occupant = session.pane().and_then(|pane| self.occupant(pane));
        let moved = session.process.is_some() && session.viewer.is_none();
        let still_there = occupant.is_some_and(|occupant| session.runs_in(occupant.process.id));
        if session.pane().is_none() || moved && !still_there {
            self.unbind(id, NoPane::OutsideAnyPlace);
        }
    }

    /// The session that was heard from last is checked last, so it wins a pane that two claim.
    pub(super) fn check_claims(&mut self) {
        let mut claimants: Vec<_> = self.claimants.iter().cloned().collect();
        claimants.sort_by_key(|id| self.sessions.get(id).map(|tracked| tracked.evidence.heard_at));
        for id in &claimants {
            self.check_claim(id);
        }
    }

    fn check_claim(&mut self, id: &SessionId) {
        let Some(tracked) = self.sessions.get(id) else { return };
        let Some(PendingClaim { claim, received_at }) = &tracked.evidence.claim else { return };
        let Some(panes) = self.listings.get(claim.server()) else { return };
        let server = claim.server().clone();
        let is_fresh = panes.at >= *received_at;
        // A closed pane's terminal device goes to the next pane that opens.
        let proved = (panes.infos.values().filter_map(|info| Some((info.id, claim.proof(info)?))))
            .filter(|(_, proof)| is_fresh || *proof != Proof::Terminal)
            .min_by_key(|(_, proof)| *proof == Proof::Terminal);
        match proved {
            Some((pane_id, proof)) => {
                let pane = Pane { server, id: pane_id };
                match self.rival_in_front(&tracked.session, &pane) {
                    // The launcher in front has started another program, or its program has moved on.
                    Some((rival, launcher))
                        if launcher.is_wrapper
                            && launcher.agent == tracked.session.agent
                            && claim.descends_from(launcher.process.id.pid) =>
                    {
                        self.replaced_in_pane(&rival, self.now);
                        self.bind(id, &pane, proof);
                    }
                    // A job in the background, or one that has exited, leaves the pane to that one.
                    Some(_) => self.unbind(id, NoPane::Superseded),
                    None => self.bind(id, &pane, proof),
                }
            }
            None if is_fresh => self.unbind(id, NoPane::Disproved),
            None => return,
        }
        self.drop_claim(id);
    }

    /// The other conversation that the agent in front in a pane runs, if that is not this one's.
    fn rival_in_front(&self, ours: &Session, pane: &Pane) -> Option<(SessionId, &Occupant)> {
        let occupant = self.occupant(pane)?;
        let holder = &self.live_conversation_in(pane)?.session;
        let is_rival = holder.id != ours.id
            && holder.runs_in(occupant.process.id)
            && ours.process.is_some()
            && !ours.runs_in(occupant.process.id);
        is_rival.then(|| (holder.id.clone(), occupant))
    }

    pub(super) fn drop_claim(&mut self, id: &SessionId) {
        self.update_session(id, |rules| rules.evidence.claim = None);
    }
}
