//! Which session an observation is about, when its conversation may be held by several processes.
//!
//! Each process is a session of its own. They all write to one log, whose lines name no process.

use std::time::Duration;

use super::Tracker;
use crate::evidence::Tracked;
use crate::{
    Agent, Fact, Hosting, Moment, Observation, Pane, ProcessId, Session, SessionId, Source,
};

/// A log's last lines about a turn are stamped up to this long after its end.
const MAX_LOG_LAG: Duration = Duration::from_secs(2);

pub(super) enum Holder {
    Known(SessionId),
    /// No session holds the conversation in this process.
    Missing,
    /// It could be about any of several, whose hooks and readings must tell instead.
    Unclear,
}

impl Tracker {
    pub(super) fn holders<'a>(
        &'a self,
        agent: &Agent,
        key: &str,
    ) -> impl Iterator<Item = &'a Tracked> + use<'a> {
        let ids = self.by_key.get(&(agent.clone(), key.to_owned()));
        ids.into_iter().flatten().filter_map(|id| self.sessions.get(id))
    }

    pub(super) fn holder_of(&self, observation: &Observation) -> Holder {
        let holders = Vec::from_iter(self.holders(&observation.agent, &observation.key));
        let Some(likeliest) = self.by_key(&observation.agent, &observation.key) else {
            return Holder::Missing;
        };
        let known = |tracked: &&Tracked| Holder::Known(tracked.session.id.clone());
        let process = own_process(observation).filter(|_| !self.shares_pane(&observation.agent));
        let in_process =
            holders.iter().find(|holder| process.is_some() && holder.session.process == process);
        // A process that opens a conversation may name the last turn of another.
        let turn_key = observation.turn_key.as_deref().filter(|_| observation.fact != Fact::Opened);
        let of_turn = || holders.iter().find(|holder| holder.knows_turn(turn_key));
        if let Some(holder) = in_process.or_else(of_turn) {
            return known(holder);
        }
        if process.is_some() {
            let free = holders.iter().filter(|holder| !holder.has_own_process());
            let latest =
                free.max_by_key(|holder| (holder.session.is_live(), holder.session.changed_at));
            return latest.map_or(Holder::Missing, known);
        }
        if observation.source != Source::Log || matches!(observation.fact, Fact::Titled(..)) {
            return Holder::Known(likeliest.id.clone());
        }
        let mut writers = holders;
        writers.retain(|holder| holder.was_live_at(observation.at));
        match writers.len() {
            0 => return Holder::Known(likeliest.id.clone()),
            1 => {}
            // Only a queued prompt starts a turn that no hook has told of.
            _ if turn_key.is_some() => writers.retain(|holder| holder.evidence.turn.queued),
            _ => writers.retain(|holder| holder.was_in_turn_at(observation.at)),
        }
        match &writers[..] {
            [only] => known(only),
            _ => Holder::Unclear,
        }
    }

    /// Whether a guest speaks of a conversation that is not its own.
    pub(super) fn is_trespass(&self, observation: &Observation) -> bool {
        let Some(origin) = observation.origin.as_ref().filter(|origin| origin.is_guest) else {
            return false;
        };
        let Some(own) = origin.process.map(|process| process.id) else { return true };
        let reopens = matches!(observation.fact, Fact::Opened | Fact::Prompted { .. });
        let is_anothers = |session: &Session| match (session.process, session.viewer) {
            _ if !session.is_live() => !reopens,
            (Some(_), _) => true,
            (None, Some(_)) => origin.hosting != Hosting::Shared,
            (None, None) => session.is_only_reported(),
        };
        let holders = self.holders(&observation.agent, &observation.key);
        let (ours, others): (Vec<_>, Vec<_>) =
            holders.map(|holder| &holder.session).partition(|session| session.runs_in(own));
        ours.is_empty() && others.into_iter().any(is_anothers)
    }

    /// Whether a hook has been heard from the agent in this pane since the daemon started.
    pub fn is_hooked(&self, pane: &Pane) -> bool {
        self.live_conversation_in(pane).is_some_and(|tracked| tracked.evidence.is_hooked)
    }

    /// Whether it has ended while another session still holds its conversation.
    pub fn is_outlived(&self, session: &Session) -> bool {
        let mut holders = session.key.iter().flat_map(|key| self.holders(&session.agent, key));
        !session.is_live() && holders.any(|holder| holder.session.is_live())
    }

    /// A title belongs to the conversation, so every session that holds it has the same.
    pub(super) fn share_titles(&mut self, from: &SessionId) {
        let Some(session) = self.get(from) else { return };
        let Some(key) = &session.key else { return };
        let titles = session.titles.clone();
        let others =
            self.holders(&session.agent, key).filter(|other| other.session.titles != titles);
        for id in Vec::from_iter(others.map(|other| other.session.id.clone())) {
            self.update_session(&id, |rules| rules.session.titles.clone_from(&titles));
        }
    }
}

/// The process behind an observation, if that runs this conversation apart from any other's.
fn own_process(observation: &Observation) -> Option<ProcessId> {
    let origin = observation.origin.as_ref().filter(|origin| origin.hosting != Hosting::Shared)?;
    // A tool that reports for itself has said which session it means.
    let is_reported = matches!(observation.fact, Fact::Declared(_));
    origin.process.map(|process| process.id).filter(|_| !is_reported)
}

impl Tracked {
    fn knows_turn(&self, key: Option<&str>) -> bool {
        self.session.turn.iter().chain(&self.evidence.earlier_turns.0).any(|turn| turn.has_key(key))
    }

    fn has_own_process(&self) -> bool {
        let session = &self.session;
        session.is_live() && session.process.is_some() && session.hosting != Hosting::Shared
    }

    fn was_live_at(&self, at: Moment) -> bool {
        self.session.created_at <= at && self.session.ended_at.is_none_or(|ended_at| at <= ended_at)
    }

    fn was_in_turn_at(&self, at: Moment) -> bool {
        self.session.turn.as_ref().is_some_and(|turn| {
            turn.started_at <= at && turn.end().is_none_or(|end| at <= end.at + MAX_LOG_LAG)
        })
    }
}
