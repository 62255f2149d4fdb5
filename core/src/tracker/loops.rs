//! Headless runs that follow each other in one pane, and are announced as one.

use std::time::Duration;

use super::Tracker;
use crate::evidence::Tracked;
use crate::{AlertKind, Moment, Note, Pane, SessionId, Source, Verdict};

/// How long an answer waits for the next run to start, so that the last run is the one announced.
const NEXT_RUN_WAIT: Duration = Duration::from_secs(2);
/// A run that starts this soon after another was last heard of belongs to its loop.
const MAX_GAP: Duration = Duration::from_secs(15);

#[derive(Debug, Default)]
pub(super) struct Loop {
    /// How many runs have joined.
    runs: u64,
    last_run: Option<SessionId>,
    active_at: Moment,
    announced: Vec<Announced>,
}

#[derive(Debug)]
struct Announced {
    kind: AlertKind,
    session: SessionId,
    number: u64,
}

impl Tracker {
    pub(super) fn join_loops(&mut self) {
        let touched = self.touched.keys().filter_map(|id| self.sessions.get(id));
        let mut runs = Vec::from_iter(touched.filter_map(new_run));
        runs.sort();
        for (_, id, pane) in runs {
            let mut loops = std::mem::take(&mut self.loops);
            loops.retain(|_, known| self.goes_on(known, &id));
            let joined = loops.entry(pane.clone()).or_default();
            joined.runs += 1;
            joined.last_run = Some(id.clone());
            let number = joined.runs;
            self.loops = loops;
            self.update_session(&id, |rules| rules.evidence.run.in_loop = Some((pane, number)));
        }
    }

    fn goes_on(&self, known: &Loop, next: &SessionId) -> bool {
        let last = known.last_run.as_ref().filter(|last| *last != next);
        let still_runs = last.and_then(|last| self.get(last)).is_some_and(|last| last.is_live());
        still_runs || self.now.since(known.active_at) <= MAX_GAP
    }

    /// Holds back or drops a run's outcome, so that its loop gives one alert of each kind.
    pub(super) fn sift_for_loop(&mut self, id: &SessionId) {
        let Some(Tracked { session, evidence, .. }) = self.sessions.get(id) else { return };
        let Some((pane, number)) = evidence.run.in_loop.clone() else { return };
        let is_outcome = |kind: &AlertKind| matches!(kind, AlertKind::Ready | AlertKind::Failed);
        let outcome = evidence.to_announce.iter().copied().rfind(is_outcome);
        let has_waited = evidence.run.has_waited;
        let Some(mut known) = self.loops.remove(&pane) else { return };
        known.active_at = known.active_at.max(session.ended_at.unwrap_or(self.now));
        // Once the person has read what was announced, the next outcome is news.
        known.announced.retain(|told| {
            let is_continued = told.session == *id && told.number < number;
            is_continued || self.get(&told.session).is_some_and(|run| run.unread.is_some())
        });
        if let Some(kind) = outcome {
            let repeats = known.announced.iter().find(|told| told.kind == kind);
            let stands_for_loop = repeats.is_some_and(|told| told.session == *id);
            if repeats.is_some() || kind == AlertKind::Ready && number < known.runs {
                self.update_session(id, |rules| {
                    rules.evidence.to_announce.retain(|kind| !is_outcome(kind));
                    rules.session.unread.take_if(|_| !stands_for_loop);
                    rules.journal.write(
                        rules.now,
                        Source::Timer,
                        Note::Alert(kind, Verdict::Looped),
                    );
                });
            } else if kind == AlertKind::Ready && !has_waited {
                self.update_session(id, |rules| {
                    rules.evidence.to_announce.retain(|kind| !is_outcome(kind));
                    rules.evidence.run.announce_at = Some(rules.now + NEXT_RUN_WAIT);
                });
            } else {
                known.announced.push(Announced { kind, session: id.clone(), number });
            }
        }
        self.loops.insert(pane, known);
    }
}

/// A headless run whose pane has become known, with the time that it began.
fn new_run(Tracked { session, evidence, .. }: &Tracked) -> Option<(Moment, SessionId, Pane)> {
    let run = &evidence.run;
    let is_new = run.is_headless && !run.is_quiet && run.in_loop.is_none();
    let pane = session.pane().filter(|_| is_new)?;
    Some((session.created_at, session.id.clone(), pane.clone()))
}
