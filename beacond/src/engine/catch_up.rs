//! What happened while no daemon ran.

use beacon_core::{Input, Moment};
use beacon_system::process;

use super::Engine;
use crate::sources::Spool;
use crate::{now, view};

impl Engine {
    /// Takes in all that happened while no daemon ran as one batch, so that only what is still
    /// true is announced.
    pub async fn catch_up(&mut self, spool: &Spool) {
        if self.uncommitted.new_boot {
            self.tracker.apply(Input::Rebooted(self.last_lived()), now());
        }
        let (events, taken) = spool.take().await;
        let known = self.tracker.live_sessions().collect::<Vec<_>>();
        let mut past = self.parts.sources.catch_up(&known).await;
        let ids: Vec<_> = events.iter().map(|event| event.id.clone()).collect();
        past.extend(events.into_iter().flat_map(|event| self.admit(event)));
        past.sort_by_key(|observation| observation.at);
        for observation in past {
            self.tracker.apply(Input::Observed(Box::new(observation)), now());
        }
        self.end_processes();
        self.tracker.apply(Input::Sweep, now());
        if self.conclude(ids).await.is_ok() {
            spool.discard(taken);
        }
        for alert in std::mem::take(&mut self.undelivered) {
            match self.tracker.get(&alert.session).filter(|session| alert.is_true_of(session)) {
                Some(session) => self.parts.alerts.raise(alert, view::session(session)),
                None => self.uncommitted.delivered.push(alert.id),
            }
        }
        self.parts.sources.sessions_changed(self.tracker.live_sessions());
        if !self.config.previews {
            self.scrub().await;
        }
    }

    /// Stands in for the time of an end that nobody saw.
    fn last_lived(&self) -> Moment {
        self.tracker.sessions().map(|session| session.changed_at).max().unwrap_or_else(now)
    }

    fn end_processes(&mut self) {
        let at = self.last_lived();
        let agents = self.tracker.live_sessions().flat_map(beacon_core::Session::processes);
        let all = agents.chain(self.tracker.servers().into_iter().map(|server| server.process));
        for gone in all.filter(|id| !process::is_running(id.pid, id.stamp)).collect::<Vec<_>>() {
            self.tracker.apply(Input::Exited(gone, at), now());
        }
    }
}
