//! How sessions begin, change hands and end.

use super::{MAX_LIVE_SESSIONS, Tracker};
use crate::evidence::Tracked;
use crate::rules::Report;
use crate::{
    Agent, Claim, Closure, Fact, Hosting, Moment, NoPane, Observation, Origin, Process, ProcessId,
    Prompter, Seat, Session, SessionId, Source,
};

impl Tracker {
    pub(super) fn observed(&mut self, mut observation: Observation) {
        observation.at = observation.at.max(Moment(0)).min(self.now);
        let known = self.find(&observation);
        let is_new = known.is_none();
        let Some(id) = known.or_else(|| self.create(&observation)) else { return };
        let Some(session) = self.get(&id) else { return };

        // Only these show that the person has this conversation in front of them.
        let presents = observation.subagent.is_none()
            && matches!(
                observation.fact,
                Fact::Opened | Fact::Declared(_) | Fact::Prompted { by: Prompter::Person, .. }
            );
        let is_current = session.ended_at.is_none_or(|ended_at| observation.at > ended_at);
        // A log repeats the prompt of a turn that a shared server finishes after its viewer left.
        let repeats =
            session.turn.as_ref().is_some_and(|turn| turn.has_key(observation.turn_key.as_deref()));
        let revives = presents && is_current && !repeats;
        if revives && !session.is_live() {
            self.revive(&id);
        }
        self.with(&id, |rules| {
            if rules.session.folder.is_none() {
                rules.session.folder.clone_from(&observation.folder);
            }
            if observation.log.is_some() && observation.subagent.is_none() {
                rules.session.log.clone_from(&observation.log);
            }
        });
        if let Some(origin) = &observation.origin {
            self.originates(&id, origin, observation.at, is_new || revives);
        }
        match observation.fact {
            Fact::Closed(closure) => self.closed(&id, &observation, closure),
            _ => self.with(&id, |rules| rules.observe(&observation)),
        }
    }

    /// An ended conversation has been opened again, and not necessarily where it was.
    fn revive(&mut self, id: &SessionId) {
        let Some(session) = self.get(id) else { return };
        let occupant = session.pane().and_then(|pane| self.occupant(pane));
        if !occupant.is_some_and(|occupant| session.runs_in(occupant.process.id)) {
            self.unseat(id, NoPane::Unproved);
            self.with(id, |rules| (rules.session.process, rules.session.viewer) = (None, None));
        }
        self.with(id, |rules| rules.session.ended_at = None);
    }

    pub(super) fn demo(&mut self, observation: Observation) {
        if let Some(id) = self.find(&observation).or_else(|| self.create(&observation)) {
            self.with(&id, |rules| {
                rules.session.seat = Seat::None(NoPane::Demo);
                rules.session.folder.clone_from(&observation.folder);
                rules.observe(&observation);
            });
        }
    }

    fn find(&mut self, observation: &Observation) -> Option<SessionId> {
        if let Some(session) = self.by_key(&observation.agent, &observation.key) {
            return Some(session.id.clone());
        }
        let id = self.parked.iter().find(|(job, _)| observation.key.starts_with(*job))?.1.clone();
        self.with(&id, |rules| {
            let session = &mut *rules.session;
            session.key = Some(observation.key.clone());
            (session.viewer, session.process) = (session.viewer.or(session.process), None);
            (session.hosting, session.log) = (Hosting::Service, None);
            (rules.evidence.parked, rules.evidence.gauge) = (None, None);
            rules.evidence.turn.gauged = false;
        });
        Some(id)
    }

    fn create(&mut self, observation: &Observation) -> Option<SessionId> {
        let origin = observation.origin.as_ref();
        let begins = match observation.fact {
            _ if matches!(observation.source, Source::Notify | Source::Index) => false,
            // A service keeps spare conversations ready, which nobody has asked for.
            Fact::Opened if observation.source == Source::Hook => {
                origin.is_none_or(|origin| origin.hosting != Hosting::Service)
            }
            Fact::Closed(_) | Fact::Parked { .. } | Fact::Titled(..) | Fact::TaskEnded { .. } => {
                false
            }
            Fact::Opened | Fact::Prompted { .. } => true,
            _ => observation.source == Source::Hook,
        };
        if !begins {
            return None;
        }
        let process = origin
            .filter(|origin| origin.hosting == Hosting::Own)
            .and_then(|origin| origin.process);
        let vacant = process
            .and_then(|process| self.run_by(process.id).find(|session| session.key.is_none()));
        if let Some(id) = vacant.map(|session| session.id.clone()) {
            self.with(&id, |rules| {
                rules.session.key = Some(observation.key.clone());
                rules.session.folder = observation.folder.clone().or(rules.session.folder.take());
            });
            return Some(id);
        }
        self.add(observation.agent.clone(), Some(observation.key.clone()), observation.at)
    }

    pub(super) fn add(
        &mut self,
        agent: Agent,
        key: Option<String>,
        at: Moment,
    ) -> Option<SessionId> {
        if self.live.len() >= MAX_LIVE_SESSIONS {
            self.changes.refused += 1;
            return None;
        }
        let id = std::iter::repeat_with(|| SessionId::random(&mut self.rng))
            .find(|id| !self.sessions.contains_key(id))?;
        self.insert(Session::new(id.clone(), agent, key, at));
        Some(id)
    }

    /// Learns which process runs a session, and follows up its claim to a pane.
    fn originates(&mut self, id: &SessionId, origin: &Origin, at: Moment, presents: bool) {
        let Some(session) = self.get(id).filter(|session| session.is_live()) else { return };
        let process = origin.process.map(|process| process.id);
        let unplaced = matches!(session.seat, Seat::None(NoPane::Unproved | NoPane::OutsideTmux));
        if !presents && (session.process.is_some() || process.is_none()) && !unplaced {
            return;
        }
        let hosting = if session.hosting == Hosting::Service && !presents {
            session.hosting
        } else {
            origin.hosting
        };
        self.with(id, |rules| {
            if let Some(new) = origin
                .process
                .filter(|new| !rules.session.runs_in(new.id) && hosting == Hosting::Own)
            {
                launched(rules.session, new);
                rules.session.viewer = None;
                rules.evidence.gauge = None;
            }
            rules.session.hosting = hosting;
            rules.session.process = process.or(rules.session.process);
        });
        match (hosting, &origin.claim) {
            (Hosting::Nested, _) => {
                self.unseat(id, NoPane::Nested);
                self.with(id, |rules| rules.session.unread = None);
            }
            (_, Some(claim)) => self.claim(id, claim),
            (Hosting::Own, None) => self.no_claim(id),
            (Hosting::Shared | Hosting::Service, None) => {}
        }
        let stated = matches!(origin.claim, Some(Claim::Stated(_)));
        // One process draws one conversation at a time.
        if let Some(process) = process.filter(|_| presents && hosting == Hosting::Own && !stated) {
            let others =
                self.run_by(process).map(|other| other.id.clone()).filter(|other| other != id);
            for other in others.collect::<Vec<_>>() {
                self.left_behind(&other, at);
            }
        }
    }

    fn closed(&mut self, id: &SessionId, observation: &Observation, closure: Closure) {
        let Some(session) = self.get(id) else { return };
        let report = Report::new(observation.at, observation.source);
        let from = observation.origin.as_ref().and_then(|origin| origin.process);
        let hosting = observation.origin.as_ref().map_or(session.hosting, |origin| origin.hosting);
        // A shared server closes a thread when it unloads it, even one that a pane is opening.
        let on_show =
            hosting == Hosting::Shared && session.viewer.is_some() && session.pane().is_some();
        let moved_on =
            from.is_some_and(|from| session.process.is_some() && !session.runs_in(from.id));
        let overtaken = session.turn.as_ref().is_some_and(|turn| observation.at < turn.started_at);
        if on_show || moved_on || overtaken {
            return self.with(id, |rules| rules.noted(report, "closed, but still in use", |_| {}));
        }
        let pane = session.pane().cloned();
        self.with(id, |rules| {
            rules.noted(report, "closed", |rules| rules.end_session(observation.at));
            if closure == Closure::Replaced {
                rules.session.unread = None;
            }
        });
        if let Some(pane) = pane.filter(|_| closure == Closure::Replaced) {
            self.seat_vacancy(&pane);
        }
    }

    /// The person has switched this session's process to another conversation.
    pub(super) fn left_behind(&mut self, id: &SessionId, at: Moment) {
        let Some(session) = self.get(id) else { return };
        if session.key.is_none() {
            return self.remove(id);
        }
        self.unseat(id, NoPane::Superseded);
        self.with(id, |rules| {
            // They were at its prompt, so they have seen what it last said.
            rules.session.unread = None;
            let goes_on = rules.session.hosting != Hosting::Own || rules.evidence.captioned;
            if !(goes_on && rules.session.open_turn().is_some()) {
                rules.noted(Report::new(at, Source::Tmux), "replaced in its pane", |rules| {
                    rules.retire(at);
                    rules.end_session(at);
                });
            }
            (rules.evidence.gauge, rules.evidence.captioned) = (None, false);
            rules.evidence.turn.gauged = false;
        });
    }

    /// A conversation that went on out of sight is over once its turn is.
    pub(super) fn end_if_left_behind(&mut self, id: &SessionId) {
        let over = self.get(id).is_some_and(|session| {
            session.is_live()
                && session.seat == Seat::None(NoPane::Superseded)
                && session.hosting == Hosting::Shared
                && session.open_turn().is_none()
        });
        if over {
            self.end(id, Report::new(self.now, Source::Tmux), "no pane shows it");
        }
    }

    pub(super) fn exited(&mut self, process: ProcessId, at: Moment) {
        let mut servers = self.servers().into_iter().chain(self.listings.keys().cloned());
        if let Some(server) = servers.find(|server| server.process == process) {
            self.server_gone(&server, at);
        }
        self.forget_occupant(process);
        for id in self.run_by(process).map(|session| session.id.clone()).collect::<Vec<_>>() {
            let Some(Tracked { session, evidence, .. }) = self.sessions.get(&id) else { continue };
            let report = Report::new(at.max(evidence.heard_at), Source::Process);
            let was_host = session.process == Some(process);
            match session.hosting {
                Hosting::Service if !was_host => {
                    self.unseat(&id, NoPane::Unproved);
                    self.with(&id, |rules| rules.session.viewer = None);
                }
                // The viewer starts a new server, and its title tells what became of the turn.
                Hosting::Shared if was_host && session.viewer.is_some() => {
                    self.with(&id, |rules| {
                        (rules.session.process, rules.session.tasks) = (None, Vec::new());
                        rules.review_hold(report.at);
                    });
                }
                _ => self.end(&id, report, "exited"),
            }
        }
    }

    /// Ends even the sessions whose process was never known.
    pub(super) fn rebooted(&mut self, at: Moment) {
        for server in self.servers() {
            self.server_gone(&server, at);
        }
        for id in self.live_where(|tracked| !tracked.session.is_demo()) {
            self.end(&id, Report::new(at, Source::Process), "the machine restarted");
        }
    }

    pub(super) fn end(&mut self, id: &SessionId, report: Report, why: &'static str) {
        if self.get(id).is_some_and(|session| session.key.is_none()) {
            return self.remove(id);
        }
        self.with(id, |rules| rules.noted(report, why, |rules| rules.end_session(report.at)));
    }
}

/// A new process starts with a clean screen.
pub(super) fn launched(session: &mut Session, process: Process) {
    session.cleared_at = session.cleared_at.max(process.launched_at);
}
