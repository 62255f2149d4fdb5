//! Keeps a restore point for each agent in a pane, and tells being cut off from being closed.
//!
//! An agent that goes down with its server exits just as one that the person quits does. So its
//! point is dropped only once the server has answered a later listing.

use std::time::Duration;

use super::Tracker;
use crate::evidence::Tracked;
use crate::{
    AlertKind, CutOff, Hosting, ListedPoint, Moment, Occupant, Outcome, Pane, RestorePoint, Server,
    Session, SessionId,
};

/// With no daemon to list the server, an agent that ended this long before the last one had quit.
const MAX_SPREAD: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Downfall {
    Server,
    Machine,
}

impl Tracker {
    pub(super) fn points_listed(&mut self, server: &Server, points: Vec<ListedPoint>) {
        self.listed_points.retain(|pane, _| pane.server != *server);
        self.listed_points.extend(points.into_iter().map(|it| (it.point.pane.clone(), it)));
    }

    /// The server has answered a listing that began at `at`.
    pub(super) fn review_points(&mut self, server: &Server, at: Moment) {
        for id in self.with_point_on(server) {
            let has_quit = |session: &Session| {
                let pane = session.details.restore_point.as_ref().map(|point| &point.pane);
                session.ended_at.is_some_and(|ended_at| ended_at <= at)
                    && pane.and_then(|pane| self.resumed_in(pane)) != Some(&session.id)
            };
            if self.get(&id).is_some_and(has_quit) {
                self.set_point(&id, None);
            }
        }
        for (pane, id) in self.shown_on(server) {
            self.follow_point(&id);
            if let Some(resumed) = self.resumed_in(&pane).cloned() {
                self.set_point(&resumed, self.listed_points.get(&pane).map(|it| it.point.clone()));
                self.follow_start(&resumed, &pane);
            }
        }
    }

    /// The ended session whose conversation a pane has reopened. Some agents say nothing of that
    /// until the next prompt.
    fn resumed_in(&self, pane: &Pane) -> Option<&SessionId> {
        let placeholder = self.shown_in(pane).filter(|shown| shown.is_placeholder())?;
        let key = self.listed_points.get(pane)?.resumed_key.as_ref()?;
        self.by_key(&placeholder.agent, key).filter(|it| !it.is_live()).map(|it| &it.id)
    }

    /// Gives a live session the point of its pane.
    pub(super) fn follow_point(&mut self, id: &SessionId) {
        let Some(Tracked { session, evidence, .. }) = self.sessions.get(id) else { return };
        if !session.is_live() {
            return;
        }
        let can_return = !session.is_placeholder()
            && !session.is_selftest()
            && !evidence.run.is_headless
            && !evidence.run.is_quitting
            && session.hosting != Hosting::Service;
        let point = session.pane().filter(|_| can_return).and_then(|pane| {
            let kept = session.details.restore_point.as_ref().filter(|point| point.pane == *pane);
            self.listed_points.get(pane).map(|listed| &listed.point).or(kept)
        });
        let pane = session.pane().filter(|pane| self.shown.get(pane) == Some(id)).cloned();
        self.set_point(id, point.cloned());
        if let Some(pane) = pane {
            self.follow_start(id, &pane);
        }
    }

    /// Gives a session the start of the agent that the pane's last listing found.
    fn follow_start(&mut self, id: &SessionId, pane: &Pane) {
        let Some((session, listed)) = self.get(id).zip(self.listed_points.get(pane)) else {
            return;
        };
        let in_front = self.info(pane).and_then(|info| info.occupant.as_ref());
        let is_its_own = |occupant: &Occupant| {
            let runs_it = session.runs_in(occupant.process.id) || !session.is_live();
            occupant.agent == session.agent && runs_it
        };
        if in_front.is_some_and(is_its_own) && session.details.start.as_ref() != Some(&listed.start)
        {
            let start = listed.start.clone();
            self.update_session(id, |rules| rules.session.details.start = Some(start));
        }
    }

    fn set_point(&mut self, id: &SessionId, point: Option<RestorePoint>) {
        let differs =
            |it: &Session| it.details.restore_point != point || it.details.cut_off.is_some();
        if self.get(id).is_some_and(differs) {
            self.update_session(id, |rules| {
                rules.session.details.restore_point = point;
                rules.session.details.cut_off = None;
            });
        }
    }

    /// Leaves out those that have been cut off already.
    fn with_point_on(&self, server: &Server) -> Vec<SessionId> {
        let is_on_it = |session: &&Session| {
            let point = session.details.restore_point.as_ref();
            session.details.cut_off.is_none() && point.is_some_and(|it| it.pane.server == *server)
        };
        let sessions = self.with_point.iter().filter_map(|id| self.get(id));
        sessions.filter(is_on_it).map(|session| session.id.clone()).collect()
    }

    /// To be called before the server's sessions lose their panes.
    pub(super) fn cut_off(&mut self, server: &Server, at: Moment, downfall: Downfall) {
        self.listed_points.retain(|pane, _| pane.server != *server);
        for id in self.with_point_on(server) {
            self.update_session(&id, |rules| {
                let session = &mut *rules.session;
                let Some(point) = &session.details.restore_point else { return };
                // A conversation that was reopened and not prompted has an old end, and no pane.
                let ended_at = session.ended_at.filter(|_| session.pane() == Some(&point.pane));
                let had_quit = ended_at.is_some_and(|ended_at| at.since(ended_at) > MAX_SPREAD);
                if had_quit || point.is_only_pane && downfall == Downfall::Server {
                    return session.details.restore_point = None;
                }
                let end = session.turn.as_ref().and_then(|turn| turn.end());
                let ended_with_it = end
                    .is_some_and(|end| end.outcome == Outcome::Ended && Some(end.at) == ended_at);
                session.details.cut_off = Some(CutOff {
                    at,
                    was_in_turn: session.open_turn().is_some() || ended_with_it,
                    seen: rules.evidence.run.is_quiet,
                    announces: None,
                });
            });
            self.just_cut_off.push(id);
        }
    }

    /// One alert stands for all that a batch has cut off.
    pub(super) fn announce_cut_offs(&mut self) {
        let mut ids = std::mem::take(&mut self.just_cut_off);
        ids.retain(|id| self.get(id).is_some_and(|it| it.details.cut_off.is_some()));
        let unseen = ids.iter().filter_map(|id| self.get(id)).filter(|it| it.is_cut_off_unseen());
        let urgency =
            |it: &&Session| (!it.is_snoozed(), it.details.cut_off.map(|it| it.was_in_turn));
        let Some(first) = unseen.max_by_key(urgency).map(|it| it.id.clone()) else { return };
        // The person has seen the last ones, and has chosen to leave them.
        self.forget_cut_offs(|id, cut_off| cut_off.seen && !ids.contains(id));
        self.update_session(&first, |rules| {
            if let Some(cut_off) = &mut rules.session.details.cut_off {
                cut_off.announces = Some(ids.len() as u32);
            }
            rules.evidence.to_announce.push(AlertKind::Failed);
        });
    }

    pub(super) fn forget_cut_offs(&mut self, matches: impl Fn(&SessionId, CutOff) -> bool) {
        for id in self.with_point.clone() {
            if self.get(&id).and_then(|it| it.details.cut_off).is_some_and(|it| matches(&id, it)) {
                self.set_point(&id, None);
            }
        }
    }
}
