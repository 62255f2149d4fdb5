//! What is let go with time, and at the limits. A session with a process of its own always stays.

use std::time::Duration;

use super::Tracker;
use crate::evidence::Tracked;
use crate::rules::FactMeta;
use crate::{Binding, Hosting, LostPrompts, Moment, NoPane, Session, SessionId, Source};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// How long a session with no known process may be silent.
const MAX_SILENCE: Duration = DAY;
/// How long what waits for the person is kept with nothing behind it. It spans a holiday week.
const MAX_UNATTENDED: Duration = Duration::from_secs(7 * 24 * 3600);
/// Ended sessions are held in memory, so their number is bounded as well as their age.
const MAX_ENDED: usize = 5_000;

impl Tracker {
    pub(super) fn sweep(&mut self) {
        let now = self.now;
        for id in self.live_where(|tracked| is_abandoned(tracked, now)) {
            self.abandon(&id, "silent for too long, with no process");
        }

        let max_unread = MAX_UNATTENDED.max(self.policy.history);
        self.forget_cut_offs(|_, cut_off| now.since(cut_off.at) >= max_unread);
        let is_old = |lost: LostPrompts| now.since(lost.at) >= max_unread;
        let old = self.sessions().filter(|it| it.details.lost_prompts.is_some_and(is_old));
        for id in Vec::from_iter(old.map(|session| session.id.clone())) {
            self.update_session(&id, |rules| rules.session.details.lost_prompts = None);
        }
        let stale = self.sessions().filter(|session| has_stale_outcome(session, max_unread, now));
        for id in stale.map(|session| session.id.clone()).collect::<Vec<_>>() {
            self.update_session(&id, |rules| {
                let meta = FactMeta::new(now, Source::Timer);
                rules.journaled(meta, "unread for too long after it ended", |rules| {
                    rules.session.unread = None
                });
            });
        }

        // What has been read goes first.
        let ended =
            self.sessions().filter_map(|s| Some((s.is_unread(), s.ended_at?, s.id.clone())));
        let mut ended: Vec<_> = ended.collect();
        ended.sort();
        let excess = ended.len().saturating_sub(MAX_ENDED);
        for (index, (is_unread, ended_at, id)) in ended.iter().enumerate() {
            if index < excess || !is_unread && now.since(*ended_at) >= self.policy.history {
                self.remove(id);
            }
        }
    }

    /// Ends the longest silent of the sessions that have no process, to make room for one that has.
    /// Returns false if there is none.
    pub(super) fn make_room(&mut self) -> bool {
        let live = self.live.iter().filter_map(|id| self.sessions.get(id));
        let unproved = live.filter(|tracked| tracked.session.processes().next().is_none());
        let least_likely = unproved
            .min_by_key(|tracked| (tracked.session.pane().is_some(), tracked.evidence.heard_at));
        let Some(id) = least_likely.map(|tracked| tracked.session.id.clone()) else { return false };
        self.abandon(&id, "made room at the limit of live sessions");
        true
    }

    /// Its turn ends at its last sign of life, so that the silence is not billed.
    fn abandon(&mut self, id: &SessionId, why: &'static str) {
        let Some(tracked) = self.sessions.get(id) else { return };
        self.end(id, FactMeta::new(tracked.evidence.heard_at, Source::Timer), why);
        if self.get(id).is_some() {
            self.update_session(id, |rules| rules.session.ended_at = Some(rules.now));
        }
    }
}

/// Whether nothing could ever report its end, and it has had long enough to report anything else.
fn is_abandoned(Tracked { session, evidence, .. }: &Tracked, now: Moment) -> bool {
    let rests_in_a_pane = session.pane().is_some() && session.open_turn().is_none();
    // A shared server outlives the terminal of a conversation, and keeps its request open.
    let own_process = session.process.filter(|_| session.hosting != Hosting::Shared);
    if own_process.or(session.viewer).is_some() || rests_in_a_pane {
        return false;
    }
    let silence =
        now.since(evidence.heard_at).saturating_sub(evidence.turn.slept(evidence.heard_at, now));
    silence >= if session.requests.is_empty() { MAX_SILENCE } else { MAX_UNATTENDED }
}

fn has_stale_outcome(session: &Session, max_unread: Duration, now: Moment) -> bool {
    let (Some(ended_at), Some(unread)) = (session.ended_at, session.unread) else { return false };
    let pane_has_gone = matches!(session.binding, Binding::None(NoPane::Gone | NoPane::Superseded));
    pane_has_gone && now.since(ended_at) >= DAY || now.since(unread.at) >= max_unread
}
