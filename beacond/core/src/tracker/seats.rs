//! Which session each pane shows. A pane is given on proof, and never by folder alone.

use std::collections::{BTreeMap, BTreeSet};

use super::Tracker;
use crate::evidence::PendingClaim;
use crate::rules::Report;
use crate::{
    Agent, Caption, Claim, Hosting, Listing, Moment, NoPane, Note, Occupant, Pane, PaneId,
    PaneInfo, ProcessId, Proof, Seat, Server, Session, SessionId, Source,
};

/// The latest listing of one server.
#[derive(Debug, Default)]
pub(super) struct Panes {
    pub at: Moment,
    pub infos: BTreeMap<PaneId, PaneInfo>,
    /// The title that each pane's last agent left behind. A killed one does not clear it.
    leftovers: BTreeMap<PaneId, (ProcessId, Caption)>,
    /// The tools that lost a pane to another while they ran, oldest first. No listing can find them again.
    displaced: Vec<(PaneId, SessionId, Proof)>,
}

impl Tracker {
    /// The servers that hold a session's pane, or that a session says do.
    pub fn servers(&self) -> BTreeSet<Server> {
        let seated = self.shown.keys().map(|pane| &pane.server);
        seated.chain(self.claimed_servers()).cloned().collect()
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

        self.with(id, |rules| {
            rules.evidence.claim = Some(pending);
            if rules.session.pane().is_none() {
                rules.session.seat = Seat::None(NoPane::Unchecked);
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
            self.unseat(id, NoPane::OutsideTmux);
        }
    }

    fn check_claim(&mut self, id: &SessionId) {
        let Some(tracked) = self.sessions.get(id) else { return };
        let Some(PendingClaim { claim, received_at }) = &tracked.evidence.claim else { return };
        let Some(panes) = self.listings.get(claim.server()) else { return };
        let (server, is_fresh) = (claim.server().clone(), panes.at >= *received_at);
        // A closed pane's terminal device goes to the next pane that opens.
        let proved = (panes.infos.values().filter_map(|info| Some((info.id, claim.proof(info)?))))
            .filter(|(_, proof)| is_fresh || *proof != Proof::Terminal)
            .min_by_key(|(_, proof)| *proof == Proof::Terminal);
        match proved {
            Some((pane_id, proof)) => {
                let pane = Pane { server, id: pane_id };
                // A job in the background, or one that has exited, leaves the pane to the agent in front.
                let in_front = self.occupant(&pane).map(|occupant| occupant.process.id);
                let holder =
                    self.shown_in(&pane).filter(|shown| shown.id != *id && shown.is_live());
                let yields = holder.zip(in_front).is_some_and(|(holder, in_front)| {
                    let ours = &tracked.session;
                    holder.key.is_some()
                        && holder.runs_in(in_front)
                        && ours.process.is_some()
                        && !ours.runs_in(in_front)
                });
                if yields {
                    self.unseat(id, NoPane::Superseded);
                } else {
                    self.seat(id, &pane, proof);
                }
            }
            None if is_fresh => self.unseat(id, NoPane::Disproved),
            None => return,
        }
        self.drop_claim(id);
    }

    fn drop_claim(&mut self, id: &SessionId) {
        self.with(id, |rules| rules.evidence.claim = None);
    }

    pub(super) fn listed(&mut self, listing: Listing) {
        let Listing { server, at, panes: infos } = listing;
        let panes = self.listings.entry(server.clone()).or_default();
        panes.at = at;
        panes.infos = infos.into_iter().map(|info| (info.id, info)).collect();
        panes.drop_leftover_captions();

        let mut claimants: Vec<_> = self.claimants.iter().cloned().collect();
        claimants.sort_by_key(|id| self.sessions.get(id).map(|tracked| tracked.evidence.heard_at));
        claimants.iter().for_each(|id| self.check_claim(id));

        for (pane, id) in self.shown_on(&server) {
            match self.info(&pane).map(|info| info.place.clone()) {
                Some(listed) => self.rename_place(&id, listed),
                None => self.pane_gone(&id, at),
            }
        }
        let occupied = self.listings[&server].infos.values();
        let occupied: Vec<_> = occupied.map(|info| (info.id, info.occupant.clone())).collect();
        for (id, occupant) in occupied {
            let pane = Pane { server: server.clone(), id };
            // The pane changed hands while this listing was on its way.
            let holder = self.shown.get(&pane).and_then(|id| self.sessions.get(id));
            if holder.is_some_and(|holder| holder.evidence.seated_at > at) {
                continue;
            }
            match occupant {
                Some(occupant) => self.occupied(&pane, &occupant, at),
                None => self.unoccupied(&pane),
            }
        }
        self.hand_back(&server);
    }

    /// Gives a tool its pane again once the one that took it is over, and is read or needed less.
    fn hand_back(&mut self, server: &Server) {
        let Some(panes) = self.listings.get_mut(server) else { return };
        let mut still_displaced = Vec::new();
        for (pane_id, id, proof) in std::mem::take(&mut panes.displaced).into_iter().rev() {
            let pane = Pane { server: server.clone(), id: pane_id };
            let waits =
                |tool: &&Session| tool.is_live() && tool.seat == Seat::None(NoPane::Superseded);
            let Some(tool) = self.get(&id).filter(waits) else { continue };
            let keeps = |holder: &Session| {
                holder.is_live() || holder.is_unread() && tool.requests.is_empty()
            };
            if self.info(&pane).is_none() {
                self.pane_gone(&id, self.now);
            } else if self.shown_in(&pane).is_some_and(keeps) {
                still_displaced.push((pane_id, id, proof));
            } else {
                self.seat(&id, &pane, proof);
            }
        }
        still_displaced.reverse();
        self.listings.entry(server.clone()).or_default().displaced = still_displaced;
    }

    fn occupied(&mut self, pane: &Pane, occupant: &Occupant, at: Moment) {
        let process = occupant.process.id;
        match self.shown_in(pane) {
            Some(shown) if shown.runs_in(process) => {}
            shown => {
                // A wrapper, or an agent that Beacon's hook could not pick out among its ancestors.
                let adopts = shown.filter(|shown| shown.is_live() && shown.agent == occupant.agent);
                let adopts =
                    adopts.filter(|shown| shown.viewer.is_none() && shown.hosting == Hosting::Own);
                let adopts = adopts.filter(|shown| shown.process.is_none() || occupant.is_wrapper);
                let adopts = adopts.map(|shown| shown.id.clone());
                let owners = self
                    .run_by(process)
                    .filter(|session| session.hosting == Hosting::Own && session.key.is_some());
                let owner = owners.max_by_key(|session| session.changed_at);
                match (owner.map(|session| session.id.clone()), adopts) {
                    (Some(owner), _) => self.seat(&owner, pane, Proof::Foreground),
                    (None, Some(id)) => {
                        self.with(&id, |rules| rules.session.viewer = Some(process))
                    }
                    (None, None) => self.seat_vacancy(pane),
                }
            }
        }
        if let Some(caption) = &occupant.caption {
            self.captioned(pane, occupant, caption, at);
        }
    }

    fn unoccupied(&mut self, pane: &Pane) {
        let vacancy =
            self.shown_in(pane).filter(|shown| shown.key.is_none() && shown.viewer.is_none());
        if let Some(id) = vacancy.map(|shown| shown.id.clone()) {
            self.remove(&id);
        }
    }

    /// Shows a pane as an agent with no known conversation.
    pub(super) fn seat_vacancy(&mut self, pane: &Pane) {
        let (agent, viewer, folder) = match (self.occupant(pane), self.shown_in(pane)) {
            (Some(occupant), _) => {
                (occupant.agent.clone(), Some(occupant.process.id), occupant.folder.clone())
            }
            (None, Some(last)) => (last.agent.clone(), last.process, last.folder.clone()),
            (None, None) => return,
        };
        let Some(id) = self.add(agent, None, self.now) else { return };
        self.with(&id, |rules| (rules.session.viewer, rules.session.folder) = (viewer, folder));
        self.seat(&id, pane, Proof::Foreground);
    }

    pub(super) fn seat(&mut self, id: &SessionId, pane: &Pane, proof: Proof) {
        if self.shown.get(pane) == Some(id) {
            return;
        }
        if let (Some(last), Some(next)) = (self.shown_in(pane), self.get(id)) {
            let same_process =
                next.viewer.or(next.process).is_some_and(|process| last.runs_in(process));
            // Several tools may report from one pane, and each says itself when it is over.
            let untraceable =
                last.processes().next().is_none() && !matches!(last.agent, Agent::Custom(_));
            let (last_id, was_live) = (last.id.clone(), last.is_live());
            if last.key.is_none() || was_live && (same_process || untraceable) {
                self.left_behind(&last_id, self.now);
            } else {
                if let (Agent::Custom(_), Seat::In { proof, .. }, true) =
                    (&last.agent, last.seat.clone(), was_live)
                {
                    let displaced =
                        &mut self.listings.entry(pane.server.clone()).or_default().displaced;
                    displaced.retain(|(_, other, _)| *other != last_id);
                    displaced.push((pane.id, last_id.clone(), proof));
                }
                self.unseat(&last_id, NoPane::Superseded);
            }
        }

        let place = self.info(pane).map(|info| info.place.clone()).unwrap_or_default();
        self.with(id, |rules| {
            rules.session.seat = Seat::In { pane: pane.clone(), proof, place };
            rules.evidence.seated_at = rules.now;
            rules.journal.write(rules.now, Source::Tmux, Note::Seated(pane.id, proof));
        });
    }

    pub(super) fn unseat(&mut self, id: &SessionId, why: NoPane) {
        if self.get(id).is_none_or(|session| session.seat == Seat::None(why)) {
            return;
        }
        self.with(id, |rules| {
            rules.session.seat = Seat::None(why);
            rules.journal.write(rules.now, Source::Tmux, Note::Unseated(why));
        });
    }

    fn rename_place(&mut self, id: &SessionId, listed: crate::Place) {
        if self.get(id).is_some_and(
            |session| matches!(&session.seat, Seat::In { place, .. } if *place != listed),
        ) {
            self.with(id, |rules| {
                if let Seat::In { place, .. } = &mut rules.session.seat {
                    *place = listed;
                }
            });
        }
    }

    fn pane_gone(&mut self, id: &SessionId, at: Moment) {
        self.unseat(id, NoPane::Gone);
        if self
            .get(id)
            .is_some_and(|session| session.is_live() && session.hosting != Hosting::Service)
        {
            self.end(id, Report::new(at, Source::Tmux), "its pane closed");
        }
    }

    pub(super) fn server_gone(&mut self, server: &Server, at: Moment) {
        self.listings.remove(server);
        for (_, id) in self.shown_on(server) {
            self.pane_gone(&id, at);
        }
        for id in self.claimants.clone() {
            let claim = self.sessions.get(&id).and_then(|tracked| tracked.evidence.claim.as_ref());
            if claim.is_none_or(|pending| pending.claim.server() == server) {
                self.drop_claim(&id);
                // A living agent may only have inherited the variables of a server that is gone.
                match self.get(&id).and_then(|session| session.process) {
                    Some(_) => self.unseat(&id, NoPane::Gone),
                    None => self.pane_gone(&id, at),
                }
            }
        }
    }

    pub(super) fn forget_occupant(&mut self, process: ProcessId) {
        for info in self.listings.values_mut().flat_map(|panes| panes.infos.values_mut()) {
            info.occupant.take_if(|occupant| occupant.process.id == process);
        }
    }

    fn shown_on(&self, server: &Server) -> Vec<(Pane, SessionId)> {
        let on_server = self.shown.iter().filter(|(pane, _)| pane.server == *server);
        on_server.map(|(pane, id)| (pane.clone(), id.clone())).collect()
    }

    /// Whether its server's latest listing had it.
    pub fn has_pane(&self, pane: &Pane) -> bool {
        self.info(pane).is_some()
    }

    fn info(&self, pane: &Pane) -> Option<&PaneInfo> {
        self.listings.get(&pane.server)?.infos.get(&pane.id)
    }

    pub(super) fn occupant(&self, pane: &Pane) -> Option<&Occupant> {
        self.info(pane)?.occupant.as_ref()
    }
}

impl Panes {
    fn drop_leftover_captions(&mut self) {
        self.leftovers.retain(|id, _| self.infos.contains_key(id));
        for info in self.infos.values_mut() {
            let Some(occupant) = &mut info.occupant else { continue };
            let leftover =
                self.leftovers.get(&info.id).filter(|(by, _)| *by != occupant.process.id);
            match occupant.caption.clone() {
                Some(caption) if leftover.is_some_and(|(_, left)| *left == caption) => {
                    occupant.caption = None
                }
                Some(caption) => {
                    drop(self.leftovers.insert(info.id, (occupant.process.id, caption)))
                }
                None => drop(self.leftovers.remove(&info.id)),
            }
        }
    }
}
