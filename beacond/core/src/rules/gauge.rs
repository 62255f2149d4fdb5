//! What follows from a source that says only whether the agent is at work.

use std::time::Duration;

use super::endings::{PATIENCE, SETTLE};
use super::{Report, Rules};
use crate::evidence::Gauge;
use crate::{Activity, End, Outcome, Phase, Source, TaskKind, TurnKind};

/// Commands such as `/clear` keep the agent busy for less than this, and are no turn.
const BLIP: Duration = Duration::from_millis(600);
/// A status file shows rest for an instant between two turns, and just before an interrupt is told.
const BLINK: Duration = Duration::from_millis(150);
/// How long a gauge may run ahead of the hook or the log line that explains it.
const LEAD: Duration = Duration::from_millis(500);
/// A title spins for a moment between a declined dialog and the interrupt that follows.
const FLICKER: Duration = Duration::from_millis(250);

impl Rules<'_> {
    pub fn gauge(&mut self, report: Report, activity: Activity) {
        if self.evidence.rest.is_some_and(|(_, rest)| report.at < rest.since) {
            return;
        }
        let rests = matches!(activity, Activity::Resting | Activity::Shells);
        if report.source == Source::StatusFile && rests {
            let blink = if self.evidence.turn.queued || self.log_owes_end() { LEAD } else { BLINK };
            let gauge = Gauge { source: report.source, activity, since: report.at };
            self.evidence.rest = Some((report.at + blink, gauge));
            self.evidence.open_at = None;
        } else {
            self.evidence.rest = None;
            self.read_gauge(report, activity);
        }
    }

    /// Until the log confirms a stop, the rest after it may be an interrupt that is yet to be told.
    fn log_owes_end(&self) -> bool {
        let turn = &self.evidence.turn;
        let is_stopping = matches!(self.session.phase(), Some(Phase::Closing(end)) if end.outcome == Outcome::Ready);
        is_stopping && turn.logged && !turn.stopped
    }

    pub(super) fn log_confirmed_end(&mut self) {
        self.evidence.turn.stopped = true;
        if let Some((due, rest)) =
            self.evidence.rest.as_mut().filter(|_| !self.evidence.turn.queued)
        {
            *due = rest.since + BLINK;
        }
    }

    pub(super) fn read_gauge(&mut self, report: Report, activity: Activity) {
        let last = self.evidence.gauge;
        if last.is_some_and(|last| report.at < last.since) {
            return;
        }
        // A title is sampled, so a repeat is no news. A status file stamps each change.
        let changed = last.is_none_or(|last| {
            last.activity != activity
                || report.source == Source::StatusFile && report.at > last.since
        });
        if changed {
            self.evidence.gauge = Some(Gauge { source: report.source, activity, since: report.at });
        }
        let was = last.map(|last| last.activity);
        match activity {
            Activity::Waiting => self.waiting(report, changed),
            Activity::Busy if changed => self.busy(report, was),
            Activity::Shells | Activity::Resting if changed => self.resting(report, activity, was),
            _ => {}
        }
        self.evidence.turn.gauged |= self.session.open_turn().is_some() && self.gauge_shows_work();
        // After a restart, this is the first word on whether a stop that was reported has happened.
        if let Some(Phase::Closing(end)) = self.session.phase()
            && last.is_none()
            && !end.presumed
            && self.confirmation_due(end).is_none()
        {
            self.evidence.turn.due = None;
        }
    }

    pub(super) fn gauge_shows_work(&self) -> bool {
        let activity = self.evidence.gauge.map(|gauge| gauge.activity);
        matches!(activity, Some(Activity::Busy | Activity::Waiting))
    }

    fn waiting(&mut self, report: Report, changed: bool) {
        self.evidence.answered_at = None;
        self.confirm_requests(report);
        if changed && self.session.requests.is_empty() {
            self.evidence.ask_at = Some(report.at + FLICKER);
        }
    }

    fn busy(&mut self, report: Report, was: Option<Activity>) {
        self.evidence.ask_at = None;
        if report.source == Source::StatusFile {
            self.drop_requests(report.at, |request| {
                request.asked_at <= report.at && matches!(was, Some(Activity::Waiting) | None)
            });
        } else if matches!(was, Some(Activity::Waiting) | None) && !self.session.requests.is_empty()
        {
            self.evidence.answered_at = Some(self.now + FLICKER);
        }
        let left_rest = matches!(was, Some(Activity::Shells | Activity::Resting));
        match self.session.phase() {
            Some(Phase::Closing(end)) if end.presumed => self.resume(report),
            // A shared server went on with the turn while no pane showed it.
            Some(Phase::Done(end))
                if end.outcome == Outcome::Ended && report.source == Source::Title =>
            {
                self.reopen(report);
            }
            _ if report.source != Source::StatusFile => {}
            Some(Phase::Held { .. }) if left_rest => self.evidence.open_at = Some(report.at + BLIP),
            Some(Phase::Done(end)) if report.at <= end.at || was == Some(Activity::Waiting) => {}
            Some(Phase::Done(_)) | None => self.evidence.open_at = Some(report.at + BLIP),
            Some(_) => {}
        }
    }

    pub(super) fn open_unexplained_turn(&mut self) {
        let Some(gauge) = self.evidence.gauge.filter(|_| self.gauge_shows_work()) else { return };
        let report = Report::new(gauge.since, gauge.source);
        match self.session.phase() {
            Some(Phase::Held { .. }) => self.resume(report),
            Some(Phase::Done(_)) | None => self.start(report, TurnKind::Prompted),
            Some(_) => {}
        }
    }

    fn resting(&mut self, report: Report, activity: Activity, was: Option<Activity>) {
        (self.evidence.open_at, self.evidence.ask_at) = (None, None);
        let started_at = self.session.turn.as_ref().map(|turn| turn.started_at).unwrap_or_default();
        let current = report.at >= self.evidence.turn.worked_at.max(started_at);
        let status_file = report.source == Source::StatusFile;
        if status_file && (current || !self.session.is_in_turn()) {
            self.set_presence(TaskKind::Subagent, false);
            self.set_presence(TaskKind::Shell, activity == Activity::Shells);
        }
        if !self.session.is_in_turn() && (status_file || was == Some(Activity::Waiting)) {
            self.drop_requests(report.at, |request| {
                request.asked_at <= report.at
                    && (status_file || request.subagent.is_some() || request.ask.is_unknown())
            });
        }
        if !current {
            return;
        }
        let gauged = self.evidence.turn.gauged;
        match self.session.phase().cloned() {
            Some(Phase::Closing(end)) if status_file && !end.presumed => self.move_on(),
            Some(Phase::Closing(end)) if !end.presumed => {
                let due = self.evidence.turn.due.unwrap_or(report.at + SETTLE);
                self.evidence.turn.due = Some(due.min(report.at + SETTLE));
            }
            // The file shows rest for an instant before the agent is woken with a result.
            Some(Phase::Held { .. }) if status_file => self.review_hold(self.now + LEAD + LEAD),
            Some(Phase::Working) if status_file || gauged => {
                let wait = if status_file && gauged { LEAD } else { PATIENCE };
                // With nothing but the gauge to go by, it may well have finished: in doubt, alert.
                let alone = !self.evidence.turn.hooked && self.session.log.is_none();
                let worked = report.at.since(started_at) >= PATIENCE;
                let outcome = if alone && worked { Outcome::Ready } else { Outcome::Interrupted };
                self.set_phase(
                    Phase::Closing(End::presumed(outcome, report.at)),
                    Some(self.now + wait),
                );
            }
            _ => {}
        }
    }

    /// The agent says that it is at its prompt, which confirms an end that nothing else has.
    pub(super) fn still_resting(&mut self, report: Report) {
        if matches!(self.session.phase(), Some(Phase::Closing(end)) if end.at <= report.at) {
            self.move_on();
        }
    }
}
