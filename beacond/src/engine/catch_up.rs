//! What happened while no daemon ran.

use beacon_core::{Input, Moment, Observation, Remark, Session, Tracker};
use beacon_system::{process, quiet};

use super::{Committed, Engine, Error, Received};
use crate::base::now;

/// Stands in for the time of an end that nobody saw.
pub(super) fn last_change(tracker: &Tracker) -> Moment {
    tracker.sessions().map(|session| session.changed_at).max().unwrap_or_else(now)
}

impl Engine {
    /// The sessions whose files must be read for [`Engine::catch_up`].
    pub fn live_sessions(&self) -> Vec<&Session> {
        self.tracker.live_sessions().collect()
    }

    /// Takes in all that happened while no daemon ran as one batch, so that only what is still
    /// true is announced.
    pub async fn catch_up(
        &mut self,
        mut past: Vec<Observation>,
        spooled: Vec<Received>,
    ) -> Result<(), Error> {
        let ids: Vec<_> = spooled.iter().map(|event| event.id.clone()).collect();
        past.extend(spooled.into_iter().flat_map(|event| self.admit(event)));
        past.sort_by_key(|observation| observation.at);
        for observation in past {
            self.tracker.apply(Input::Observed(Box::new(observation)), now());
        }
        self.end_processes();
        self.find_quiet_processes();
        self.suspend_processes();
        self.lose_held_prompts();
        self.tracker.apply(Input::Sweep, now());
        let committed = self.commit_and_publish(ids).await;

        let mut alerts = std::mem::take(&mut self.undelivered);
        let outdated = alerts.extract_if(.., |alert| {
            self.tracker.get(&alert.session).is_none_or(|session| !alert.is_true_of(session))
        });
        self.uncommitted.delivered.extend(outdated.map(|alert| alert.id));
        self.effects.after_commit(&self.tracker, Committed { alerts, ..Committed::default() });

        committed
    }

    /// Their text was in the memory of the last daemon.
    fn lose_held_prompts(&mut self) {
        let holders = self.tracker.sessions().filter(|session| session.details.queued > 0);
        let lost =
            |it: &Session| Input::Remarked(it.id.clone(), Remark::PromptsLost(it.details.queued));
        for input in Vec::from_iter(holders.map(lost)) {
            self.tracker.apply(input, now());
        }
    }

    fn find_quiet_processes(&mut self) {
        let agents = self.tracker.live_sessions().flat_map(Session::processes);
        for agent in agents.filter(|id| quiet::is_set_for(id.pid)).collect::<Vec<_>>() {
            self.tracker.apply(Input::Quiet(agent), now());
        }
    }

    fn suspend_processes(&mut self) {
        let at = last_change(&self.tracker);
        let agents = self.tracker.live_sessions().flat_map(Session::processes);
        let stopped = agents.filter(|id| process::info(id.pid).is_some_and(|info| info.is_stopped));
        for process in stopped.collect::<Vec<_>>() {
            self.tracker.apply(Input::Suspended(process, at), now());
        }
    }

    fn end_processes(&mut self) {
        let at = last_change(&self.tracker);
        let agents = self.tracker.live_sessions().flat_map(Session::processes);
        let all = agents.chain(self.tracker.servers().into_iter().map(|server| server.process));
        for gone in all.filter(|id| !process::is_running(id.pid, id.stamp)).collect::<Vec<_>>() {
            self.tracker.apply(Input::Exited(gone, at), now());
        }
    }
}
