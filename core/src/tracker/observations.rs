//! Which session an observation is about: a known one, a new one, or one opened again.

use super::holders::Holder;
use super::{MAX_LIVE_SESSIONS, Tracker};
use crate::{
    Agent, Binding, Claim, Fact, Hosting, Moment, NoPane, Observation, Origin, Prompter, Session,
    SessionId, Source,
};

impl Tracker {
    pub(super) fn observed(&mut self, mut observation: Observation) {
        observation.at = observation.at.max(Moment(0)).min(self.now);
        if let Some(late) =
            observation.folder.as_ref().and_then(|folder| self.late_folder(&folder.cwd))
        {
            observation.folder = Some(late);
        }
        if self.is_trespass(&observation) {
            return;
        }
        let known = match self.holder_of(&observation) {
            Holder::Known(id) => Some(id),
            Holder::Missing => self.arrived_at_service(&observation),
            Holder::Unclear => return,
        };
        match (&observation.fact, &known) {
            (Fact::Spent(cost), Some(id)) => return self.spent(id, *cost),
            (Fact::Quotas(quotas), Some(id)) => return self.quotas_read(id, quotas),
            (Fact::Spent(_) | Fact::Quotas(_) | Fact::Uses(_), None) => return,
            _ => {}
        }
        let is_new = known.is_none();
        let other_holder = self.by_key(&observation.agent, &observation.key).filter(|_| is_new);
        let other_holder = other_holder.map(|other| other.id.clone());
        let Some(id) = known.or_else(|| self.create(&observation)) else { return };
        if let Some(other) = &other_holder {
            self.share_titles(other);
        }
        let Some(session) = self.get(&id) else { return };

        // Only these show that the person has this conversation in front of them.
        let is_in_view = observation.subagent.is_none()
            && matches!(
                observation.fact,
                Fact::Opened | Fact::Declared(_) | Fact::Prompted { by: Prompter::Person, .. }
            );
        let is_current = session.ended_at.is_none_or(|ended_at| observation.at > ended_at);
        // A log repeats the prompt of a turn that a shared server finishes after its viewer left.
        let repeats =
            session.turn.as_ref().is_some_and(|turn| turn.has_key(observation.turn_key.as_deref()));
        let revives = is_in_view && is_current && !repeats;
        if revives && !session.is_live() {
            self.revive(&id);
        }
        if let Some(folder) = &observation.folder {
            self.offer_folder(&id, folder);
            self.follow_move(&id, &observation);
            self.follow_work_folder(&id, &observation);
        }
        self.update_session(&id, |rules| {
            if observation.log.is_some() && observation.subagent.is_none() {
                rules.session.log.clone_from(&observation.log);
            }
        });
        // A reading names its process only to say whose it is.
        let is_reading =
            observation.source == Source::StatusFile && observation.fact != Fact::Opened;
        if let Some(origin) = observation.origin.as_ref().filter(|_| !is_reading) {
            self.record_origin(&id, origin, observation.at, is_new || revives);
        }
        match observation.fact {
            Fact::Closed(closure) => self.closed(&id, &observation, closure),
            _ => self.update_session(&id, |rules| rules.observe(&observation)),
        }
        if matches!(observation.fact, Fact::Titled(..)) {
            self.share_titles(&id);
        }
    }

    /// An ended conversation has been opened again, and not necessarily where it was.
    fn revive(&mut self, id: &SessionId) {
        let Some(session) = self.get(id) else { return };
        let occupant = session.pane().and_then(|pane| self.occupant(pane));
        if !occupant.is_some_and(|occupant| session.runs_in(occupant.process.id)) {
            self.unbind(id, NoPane::Unproved);
            self.update_session(id, |rules| {
                rules.session.process = None;
                rules.session.viewer = None;
            });
        }
        self.update_session(id, |rules| {
            rules.session.ended_at = None;
            rules.evidence.run = Default::default();
        });
    }

    pub(super) fn demo(&mut self, observation: Observation) {
        let known =
            self.by_key(&observation.agent, &observation.key).map(|session| session.id.clone());
        if let Some(id) = known.or_else(|| self.create(&observation)) {
            self.update_session(&id, |rules| {
                rules.session.binding = Binding::None(NoPane::Demo);
                rules.session.folder.clone_from(&observation.folder);
                rules.observe(&observation);
            });
        }
    }

    /// The session that was moving to a service under this key.
    fn arrived_at_service(&mut self, observation: &Observation) -> Option<SessionId> {
        let id = self
            .moving_to_service
            .iter()
            .find(|(job, _)| observation.key.starts_with(*job))?
            .1
            .clone();
        self.update_session(&id, |rules| {
            let session = &mut *rules.session;
            session.key = Some(observation.key.clone());
            session.viewer = session.viewer.or(session.process);
            session.process = None;
            session.hosting = Hosting::Service;
            session.log = None;
            rules.evidence.moving_to_service = None;
            rules.evidence.reading = None;
            rules.evidence.turn.seen_active = false;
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
            Fact::Closed(_)
            | Fact::MovedToService { .. }
            | Fact::Titled(..)
            | Fact::TaskEnded { .. } => false,
            Fact::Quiet | Fact::Headless | Fact::ContextSize(_) | Fact::Limited(_) => false,
            Fact::Opened | Fact::Prompted { .. } => true,
            _ => observation.source == Source::Hook,
        };
        if !begins {
            return None;
        }
        let placeholder = origin.and_then(|origin| self.placeholder_of(origin, &observation.agent));
        if let Some(id) = placeholder.map(|session| session.id.clone()) {
            self.update_session(&id, |rules| {
                rules.session.key = Some(observation.key.clone());
                rules.session.folder = observation.folder.clone().or(rules.session.folder.take());
            });
            return Some(id);
        }
        if self.live.len() >= MAX_LIVE_SESSIONS
            && origin.is_some_and(|origin| origin.process.is_some())
        {
            self.make_room();
        }
        self.add(observation.agent.clone(), Some(observation.key.clone()), observation.at)
    }

    /// The row that stands for this process, or for the launcher that has started it.
    fn placeholder_of(&self, origin: &Origin, agent: &Agent) -> Option<&Session> {
        let process = origin.process.filter(|_| origin.hosting == Hosting::Own)?;
        let of_launcher = || {
            let claim = origin.claim.as_ref()?;
            let mut panes = self.listings.get(claim.server())?.infos.values();
            let launcher = panes.find_map(|info| {
                info.occupant
                    .as_ref()
                    .filter(|it| it.is_wrapper && claim.descends_from(it.process.id.pid))
            })?;
            self.run_by(launcher.process.id).find(|it| it.is_placeholder() && it.agent == *agent)
        };
        self.run_by(process.id).find(|session| session.is_placeholder()).or_else(of_launcher)
    }

    pub(super) fn add(
        &mut self,
        agent: Agent,
        key: Option<String>,
        at: Moment,
    ) -> Option<SessionId> {
        // A placeholder stands for an agent that has been seen in a pane.
        if self.live.len() >= MAX_LIVE_SESSIONS && !(key.is_none() && self.make_room()) {
            self.changes.refused += 1;
            return None;
        }
        let id = std::iter::repeat_with(|| SessionId::random(&mut self.rng))
            .find(|id| !self.sessions.contains_key(id))?;
        self.insert(Session::new(id.clone(), agent, key, at));
        Some(id)
    }

    /// Learns which process runs a session, and follows up its claim to a pane.
    fn record_origin(&mut self, id: &SessionId, origin: &Origin, at: Moment, is_in_view: bool) {
        let Some(session) = self.get(id).filter(|session| session.is_live()) else { return };
        let process = origin.process.map(|process| process.id);
        let unbound =
            matches!(session.binding, Binding::None(NoPane::Unproved | NoPane::OutsideAnyPlace));
        if !is_in_view && (session.process.is_some() || process.is_none()) && !unbound {
            return;
        }
        let hosting = if session.hosting == Hosting::Service && !is_in_view {
            session.hosting
        } else {
            origin.hosting
        };
        self.update_session(id, |rules| {
            if let Some(new) = origin
                .process
                .filter(|new| !rules.session.runs_in(new.id) && hosting == Hosting::Own)
            {
                rules.session.note_launch(new);
                rules.session.viewer = None;
                rules.evidence.reading = None;
            }
            rules.session.hosting = hosting;
            rules.session.process = process.or(rules.session.process);
        });
        match (hosting, &origin.claim) {
            (Hosting::Nested, _) => {
                self.unbind(id, NoPane::Nested);
                self.update_session(id, |rules| rules.session.unread = None);
            }
            (_, Some(claim)) => self.claim(id, claim),
            (Hosting::Own, None) => self.no_claim(id),
            (Hosting::Shared | Hosting::Service, None) => {}
        }
        let stated = matches!(origin.claim, Some(Claim::Stated(_)));
        // One process draws one conversation at a time.
        if let Some(process) = process.filter(|_| is_in_view && hosting == Hosting::Own && !stated)
        {
            let others =
                self.run_by(process).map(|other| other.id.clone()).filter(|other| other != id);
            for other in others.collect::<Vec<_>>() {
                self.replaced_in_pane(&other, at);
            }
        }
    }
}
