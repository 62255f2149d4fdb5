//! The latest listing of each server, and what a new one changes.

use std::collections::BTreeMap;

use super::Tracker;
use crate::rules::FactMeta;
use crate::{
    Hosting, Listing, Moment, NoPane, Occupant, Pane, PaneId, PaneInfo, PaneNames, ParsedTitle,
    ProcessId, Proof, Server, Session, SessionId, Source,
};

/// The latest listing of one server.
#[derive(Debug, Default)]
pub(super) struct ServerPanes {
    pub at: Moment,
    pub infos: BTreeMap<PaneId, PaneInfo>,
    /// The title that each pane's last agent left behind. A killed one does not clear it.
    last_titles: BTreeMap<PaneId, (ProcessId, ParsedTitle)>,
    /// The sessions that share panes and lost theirs while they ran, oldest first. No listing can
    /// find them again.
    pub displaced: Vec<(PaneId, SessionId, Proof)>,
}

impl Tracker {
    pub(super) fn listed(&mut self, listing: Listing) {
        let Listing { server, at, panes: infos } = listing;
        let panes = self.listings.entry(server.clone()).or_default();
        let launchers = panes.launchers();
        panes.at = at;
        panes.infos = infos.into_iter().map(|info| (info.id, info)).collect();
        panes.drop_leftover_titles();

        self.check_claims();

        for (pane, id) in self.shown_on(&server) {
            match self.info(&pane).map(|info| info.names.clone()) {
                Some(listed) => self.update_pane_names(&id, listed),
                None => self.pane_gone(&id, at),
            }
        }
        let occupied = self.listings[&server].infos.values();
        let occupied: Vec<_> = occupied.map(|info| (info.id, info.occupant.clone())).collect();
        for (id, occupant) in occupied {
            let pane = Pane { server: server.clone(), id };
            // The pane went to another session while this listing was on its way.
            let holder = self.tracked_in(&pane);
            if holder.is_some_and(|holder| holder.evidence.bound_at > at) {
                continue;
            }
            match occupant {
                Some(occupant) => {
                    self.pass_on_from_launcher(&pane, &occupant, &launchers);
                    self.occupied(&pane, &occupant, at);
                }
                None => self.unoccupied(&pane),
            }
        }
        self.restore_displaced(&server);
        self.review_points(&server, at);
    }

    /// The row of a launcher stays that of the program which it has started, since a prompt or a
    /// name may be on its way to that row.
    fn pass_on_from_launcher(&mut self, pane: &Pane, occupant: &Occupant, launchers: &[ProcessId]) {
        let is_launchers = |shown: &&Session| {
            shown.is_live()
                && shown.is_placeholder()
                && shown.agent == occupant.agent
                && shown.viewer.is_some_and(|viewer| launchers.contains(&viewer))
        };
        let shown = self.shown_in(pane).filter(is_launchers).filter(|_| !occupant.is_wrapper);
        if let Some(id) = shown.map(|shown| shown.id.clone()) {
            self.update_session(&id, |rules| rules.session.viewer = Some(occupant.process.id));
        }
    }

    fn occupied(&mut self, pane: &Pane, occupant: &Occupant, at: Moment) {
        if let Some(title) = self.service_viewer_title(occupant) {
            return self.service_viewer_listed(pane, occupant, title);
        }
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
                    (Some(owner), _) => self.bind(&owner, pane, Proof::Foreground),
                    (None, Some(id)) => {
                        self.update_session(&id, |rules| rules.session.viewer = Some(process))
                    }
                    (None, None) => self.bind_placeholder(pane),
                }
            }
        }
        if let Some(title) = occupant.title.as_ref() {
            self.title_read(pane, occupant, title, at);
        }
    }

    fn unoccupied(&mut self, pane: &Pane) {
        let placeholder =
            self.shown_in(pane).filter(|shown| shown.is_placeholder() && shown.viewer.is_none());
        if let Some(id) = placeholder.map(|shown| shown.id.clone()) {
            self.remove(&id);
        }
    }

    fn update_pane_names(&mut self, id: &SessionId, listed: PaneNames) {
        let known = self.get(id).and_then(|session| session.binding.pane_names());
        if known.is_some_and(|known| *known != listed) {
            self.update_session(id, |rules| rules.session.binding.set_pane_names(listed));
        }
    }

    pub(super) fn pane_gone(&mut self, id: &SessionId, at: Moment) {
        self.unbind(id, NoPane::Gone);
        if self
            .get(id)
            .is_some_and(|session| session.is_live() && session.hosting != Hosting::Service)
        {
            self.end(id, FactMeta::new(at, Source::Place), "its pane closed");
        }
    }

    pub(super) fn server_gone(&mut self, server: &Server, at: Moment) {
        let displaced = self.listings.remove(server).map(|panes| panes.displaced);
        for (_, id, _) in displaced.unwrap_or_default() {
            if self.get(&id).is_some_and(|it| it.has_no_pane_because(NoPane::Superseded)) {
                self.pane_gone(&id, at);
            }
        }
        for (_, id) in self.shown_on(server) {
            self.pane_gone(&id, at);
        }
        for id in self.claimants.clone() {
            let claim = self.sessions.get(&id).and_then(|tracked| tracked.evidence.claim.as_ref());
            if claim.is_none_or(|pending| pending.claim.server() == server) {
                self.drop_claim(&id);
                // A living agent may only have inherited the variables of a server that is gone.
                match self.get(&id).and_then(|session| session.process) {
                    Some(_) => self.unbind(&id, NoPane::Gone),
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

    pub(super) fn shown_on(&self, server: &Server) -> Vec<(Pane, SessionId)> {
        let on_server = self.shown.iter().filter(|(pane, _)| pane.server == *server);
        on_server.map(|(pane, id)| (pane.clone(), id.clone())).collect()
    }

    /// Whether its server's latest listing had it.
    pub(crate) fn has_pane(&self, pane: &Pane) -> bool {
        self.info(pane).is_some()
    }

    pub(super) fn info(&self, pane: &Pane) -> Option<&PaneInfo> {
        self.listings.get(&pane.server)?.infos.get(&pane.id)
    }

    pub(super) fn occupant(&self, pane: &Pane) -> Option<&Occupant> {
        self.info(pane)?.occupant.as_ref()
    }
}

impl ServerPanes {
    fn launchers(&self) -> Vec<ProcessId> {
        let occupants = self.infos.values().filter_map(|info| info.occupant.as_ref());
        occupants.filter(|it| it.is_wrapper).map(|it| it.process.id).collect()
    }

    fn drop_leftover_titles(&mut self) {
        self.last_titles.retain(|id, _| self.infos.contains_key(id));
        for info in self.infos.values_mut() {
            let Some(occupant) = &mut info.occupant else { continue };
            let Some(title) = occupant.title.as_ref() else {
                self.last_titles.remove(&info.id);
                continue;
            };
            let process = occupant.process.id;
            let last = self.last_titles.get(&info.id);
            if last.is_some_and(|(set_by, left)| *set_by != process && left == title) {
                occupant.title = None;
            } else {
                self.last_titles.insert(info.id, (process, title.clone()));
            }
        }
    }
}
