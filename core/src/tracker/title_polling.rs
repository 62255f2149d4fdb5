//! When the titles and screens of panes must be read.

use std::time::Duration;

use super::Tracker;
use super::title_matching::MAX_UNNAMED_AGE;
use crate::evidence::Tracked;
use crate::{Moment, Pane, Phase, Session};

/// How often to read titles while a change is expected at any moment.
const FAST_TITLE_POLL: Duration = Duration::from_millis(100);
/// How often to read titles while a change is only possible.
const SLOW_TITLE_POLL: Duration = Duration::from_millis(500);

impl Tracker {
    /// How soon titles must be read again. No event tells of a new one. `None` while nothing
    /// that a title could show would matter before the next check.
    pub fn title_interval(&self, now: Moment) -> Option<Duration> {
        let titled_agents: Vec<_> =
            self.titled_panes().map(|(_, occupant, _)| &occupant.agent).collect();
        if titled_agents.is_empty() {
            return None;
        }
        let live = self.live.iter().filter_map(|id| self.sessions.get(id));
        live.filter(|tracked| titled_agents.contains(&&tracked.session.agent))
            .filter_map(|Tracked { session, evidence, .. }| {
                let turn = session.open_turn();
                let begun = turn.map_or(session.created_at, |turn| turn.started_at);
                let young = |at| now.since(at) < MAX_UNNAMED_AGE;
                let expected = !evidence.named_by_title && session.key.is_some() && young(begun)
                    || evidence
                        .unconfirmed_requests
                        .iter()
                        .any(|unconfirmed| young(unconfirmed.at))
                    || evidence.turn.answered
                        && matches!(session.phase(), Some(Phase::Closing(end)) if young(end.at))
                    || evidence.open_request_at.or(evidence.close_dialog_at).is_some();
                let possible = turn.is_some() || !session.tasks.is_empty();
                expected.then_some(FAST_TITLE_POLL).or(possible.then_some(SLOW_TITLE_POLL))
            })
            .min()
    }

    /// The panes whose screen must be read, because a question about a plan waits there.
    pub fn plan_panes(&self) -> Vec<Pane> {
        let waiting = self.live_sessions().filter(|session| session.waits_on_plan());
        waiting.filter_map(Session::pane).cloned().collect()
    }
}
