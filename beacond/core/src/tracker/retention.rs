//! What is let go with time. Running and unread records stay.

use std::time::Duration;

use super::Tracker;
use crate::rules::FactMeta;
use crate::{Binding, NoPane, Source};

/// How long a session that cannot be reached stays live, or stays unread.
const MAX_UNREACHABLE_AGE: Duration = Duration::from_secs(24 * 3600);
/// History is held in memory, so its size is bounded as well as its age.
const MAX_HISTORY: usize = 5_000;

impl Tracker {
    pub(super) fn sweep(&mut self) {
        let now = self.now;
        // Nothing could ever report the end of a session with neither process nor pane.
        let untraceable = self.live_where(|tracked| {
            let session = &tracked.session;
            session.process.or(session.viewer).is_none()
                && session.pane().is_none()
                && session.open_turn().is_none()
                && now.since(tracked.evidence.heard_at) >= MAX_UNREACHABLE_AGE
        });
        for id in untraceable {
            self.end(&id, FactMeta::new(now, Source::Timer), "silent for a day, with no process");
        }

        let unreachable = self.sessions().filter(|session| {
            let gone =
                matches!(session.binding(), Binding::None(NoPane::Gone | NoPane::Superseded));
            let ended_at = session.ended_at.filter(|_| gone && session.unread.is_some());
            ended_at.is_some_and(|ended_at| now.since(ended_at) >= MAX_UNREACHABLE_AGE)
        });
        for id in unreachable.map(|session| session.id.clone()).collect::<Vec<_>>() {
            self.update_session(&id, |rules| {
                let meta = FactMeta::new(now, Source::Timer);
                rules.journaled(meta, "stale: its pane has gone", |rules| {
                    rules.session.unread = None
                });
            });
        }

        let read = self.sessions().filter(|session| !session.is_unread());
        let mut history: Vec<_> = read.filter_map(|s| Some((s.ended_at?, s.id.clone()))).collect();
        history.sort();
        let excess = history.len().saturating_sub(MAX_HISTORY);
        for (index, (ended_at, id)) in history.iter().enumerate() {
            if index < excess || now.since(*ended_at) >= self.policy.history {
                self.remove(id);
            }
        }
    }
}
