//! What follows from a source that says only whether the agent is at work.

use std::time::Duration;

use super::{FactMeta, Rules};
use crate::activity::ActivityReading;
use crate::evidence::PendingRest;
use crate::timings::{CONFIRMATION_TIMEOUT, END_DEBOUNCE};
use crate::{Activity, End, Moment, Outcome, Phase, TurnKind};

/// How long the agent must wait, with nothing to say for what, before a request is opened.
const REQUEST_DEBOUNCE: Duration = Duration::from_millis(250);

/// How long it may take until a screen has been read.
const SILENT_DIALOG_LAG: Duration = Duration::from_millis(1500);

impl Rules<'_> {
    pub(crate) fn activity_read(&mut self, meta: FactMeta, activity: Activity) {
        if self.evidence.pending_rest.is_some_and(|rest| meta.at < rest.reading.since) {
            return;
        }
        let rests = matches!(activity, Activity::Resting | Activity::Shells);
        let reading = ActivityReading { source: meta.source, activity, since: meta.at };
        if rests && let Some(rest) = self.pending_rest(reading) {
            self.evidence.pending_rest = Some(rest);
            self.evidence.open_turn_at = None;
        } else {
            self.evidence.pending_rest = None;
            self.accept_reading(meta, activity);
        }
    }

    /// `None` if such a reading of rest is believed at once.
    fn pending_rest(&self, reading: ActivityReading) -> Option<PendingRest> {
        let debounce = reading.traits().rest_debounce?;
        let turn = &self.evidence.turn;
        let had_shells = self.evidence.reading.is_some_and(|it| it.activity == Activity::Shells);
        // The end of a shell wakes the agent, and its log may be the later to say so.
        let has_shell_ended = had_shells && reading.activity == Activity::Resting;
        let wait = if turn.queued && turn.seen_in_log {
            debounce.before_prompt
        } else if self.awaits_end_in_log() {
            debounce.before_end
        } else if turn.queued || has_shell_ended {
            debounce.extended
        } else {
            debounce.usual
        };
        Some(PendingRest { reading, due: reading.since + wait })
    }

    fn review_pending_rest(&mut self) {
        let rest = self.evidence.pending_rest;
        self.evidence.pending_rest = rest.and_then(|rest| self.pending_rest(rest.reading));
    }

    pub(super) fn set_queued(&mut self, is_queued: bool) {
        self.evidence.turn.queued = is_queued;
        self.review_pending_rest();
    }

    /// Until the log confirms a stop, the rest after it may be an interrupt not yet reported.
    fn awaits_end_in_log(&self) -> bool {
        let turn = &self.evidence.turn;
        let is_stopping = matches!(self.session.phase(), Some(Phase::Closing(end)) if end.outcome == Outcome::Ready);
        is_stopping && turn.seen_in_log && !turn.stopped && !turn.answered
    }

    pub(super) fn log_confirmed_end(&mut self) {
        self.evidence.turn.stopped = true;
        self.review_pending_rest();
    }

    pub(super) fn accept_reading(&mut self, meta: FactMeta, activity: Activity) {
        let last = self.evidence.reading;
        if last.is_some_and(|last| meta.at < last.since) {
            return;
        }
        // A sampled repeat says nothing, but an exact one with a later time is a new change.
        let changed = last.is_none_or(|last| {
            last.activity != activity || meta.reading_traits().is_exact && meta.at > last.since
        });
        if changed {
            self.evidence.reading =
                Some(ActivityReading { source: meta.source, activity, since: meta.at });
        }
        let was = last.map(|last| last.activity);
        match activity {
            Activity::Waiting => self.waiting(meta, changed),
            Activity::Busy if changed => self.busy(meta, was),
            Activity::Shells | Activity::Resting if changed => self.resting(meta, activity, was),
            _ => {}
        }
        if self.reading_shows_work() {
            self.activity_source_spoke();
        }
        self.evidence.turn.seen_active |=
            self.session.open_turn().is_some() && self.reading_shows_work();
        // After a restart, this is the first word on whether a stop that was reported has happened.
        if let Some(Phase::Closing(end)) = self.session.phase()
            && last.is_none()
            && !end.presumed
            && self.confirmation_due(end).is_none()
        {
            self.evidence.turn.due = None;
        }
    }

    pub(super) fn reading_shows_work(&self) -> bool {
        let activity = self.evidence.reading.map(|reading| reading.activity);
        matches!(activity, Some(Activity::Busy | Activity::Waiting))
    }

    fn waiting(&mut self, meta: FactMeta, changed: bool) {
        self.evidence.close_dialog_at = None;
        self.confirm_requests(meta);
        if changed && self.session.requests.is_empty() {
            self.evidence.open_request_at = Some(meta.at + REQUEST_DEBOUNCE);
        }
    }

    fn busy(&mut self, meta: FactMeta, was: Option<Activity>) {
        self.evidence.open_request_at = None;
        self.evidence.turn.has_rested = false;
        self.close_answered_dialog(meta, was);
        let traits = meta.reading_traits();
        match self.session.phase() {
            Some(Phase::Closing(end)) if end.presumed => self.resume(meta),
            // A shared server went on with the turn while no pane showed it.
            Some(Phase::Done(end)) if end.outcome == Outcome::Ended && traits.is_from_viewer => {
                self.reopen(meta);
            }
            _ => {
                if let Some(min_turn) = traits.min_turn
                    && self.is_unexplained_work(meta.at, was)
                {
                    self.evidence.open_turn_at = Some(meta.at + min_turn);
                }
            }
        }
    }

    /// Work after a wait means that the person has answered.
    fn close_answered_dialog(&mut self, meta: FactMeta, was: Option<Activity>) {
        let may_have_waited = matches!(was, Some(Activity::Waiting) | None);
        match meta.reading_traits().answer_debounce.filter(|_| self.evidence.traits.title_flickers)
        {
            None => self
                .drop_requests(meta.at, |request| may_have_waited && request.asked_at <= meta.at),
            Some(debounce) if may_have_waited && !self.session.requests.is_empty() => {
                self.evidence.close_dialog_at = Some(self.now + debounce);
            }
            Some(_) => {}
        }
    }

    fn is_unexplained_work(&self, at: Moment, was: Option<Activity>) -> bool {
        match self.session.phase() {
            Some(Phase::Working | Phase::Closing(_)) => false,
            Some(Phase::Held { .. }) => matches!(was, Some(Activity::Shells | Activity::Resting)),
            Some(Phase::Done(end)) => at > end.at && was != Some(Activity::Waiting),
            None => true,
        }
    }

    pub(super) fn open_unexplained_turn(&mut self) {
        let Some(reading) = self.evidence.reading.filter(|_| self.reading_shows_work()) else {
            return;
        };
        let meta = FactMeta::new(reading.since, reading.source);
        match self.session.phase() {
            // The work may be a teammate's.
            _ if self.evidence.team.exists => {}
            Some(Phase::Held { .. }) => self.resume(meta),
            Some(Phase::Done(_)) | None => self.start(meta, TurnKind::Prompted),
            Some(_) => {}
        }
    }

    /// The command that opens a menu keeps the agent busy for a moment, and that is no turn.
    pub(super) fn menu_opened(&mut self, meta: FactMeta) {
        self.evidence.shows_menu = true;
        let busy = |reading: &ActivityReading| reading.activity == Activity::Busy;
        let Some(reading) = self.evidence.reading.filter(busy) else { return };
        if meta.at.since(reading.since) > CONFIRMATION_TIMEOUT || meta.at < reading.since {
            return;
        }
        self.evidence.open_turn_at = None;
        let opened_by_reading = self.session.open_turn().is_some_and(|turn| {
            turn.started_at == reading.since && turn.kind != TurnKind::Housekeeping
        });
        if opened_by_reading {
            self.compaction_finished(meta);
        }
    }

    fn resting(&mut self, meta: FactMeta, activity: Activity, was: Option<Activity>) {
        self.evidence.open_turn_at = None;
        self.evidence.open_request_at = None;
        let traits = meta.reading_traits();
        let started_at = self.session.turn.as_ref().map(|turn| turn.started_at).unwrap_or_default();
        let is_current = meta.at >= self.evidence.turn.worked_at.max(started_at);
        if traits.covers_tasks && (is_current || !self.session.is_in_turn()) {
            self.tasks_rested(activity, was);
        }
        if !self.session.is_in_turn() && (traits.is_exact || was == Some(Activity::Waiting)) {
            self.drop_requests(meta.at, |request| {
                request.asked_at <= meta.at
                    && (traits.is_exact || request.subagent.is_some() || request.ask.is_unknown())
            });
        }
        if !is_current {
            return;
        }
        match self.session.phase() {
            Some(Phase::Closing(end)) if end.presumed => {}
            Some(Phase::Closing(_)) if traits.is_exact => self.resolve_pending_phase(),
            Some(Phase::Closing(_)) => {
                let latest = meta.at + END_DEBOUNCE;
                self.evidence.turn.due = Some(self.evidence.turn.due.unwrap_or(latest).min(latest));
            }
            // It shows rest for an instant before the agent is woken with a task's result.
            Some(Phase::Held { .. }) if traits.covers_tasks => {
                self.review_hold(self.now + traits.max_lead * 2)
            }
            Some(Phase::Working) if self.is_end_left_to_screen() => {
                self.evidence.turn.has_rested = true
            }
            Some(Phase::Working) if traits.is_exact || self.evidence.turn.seen_active => {
                self.presume_end(meta, started_at);
            }
            _ => {}
        }
    }

    /// The agent is at rest, and no source has said how its turn ended.
    fn presume_end(&mut self, meta: FactMeta, started_at: Moment) {
        let turn = &self.evidence.turn;
        if turn.answered {
            let end = End::presumed(Outcome::Ready, meta.at);
            return self.set_phase(Phase::Closing(end), Some(self.presumed_answer_due()));
        }
        let wait =
            if turn.seen_active { meta.reading_traits().max_lead } else { CONFIRMATION_TIMEOUT };
        // With nothing but readings to go by, it may well have finished: in doubt, alert.
        let readings_only = !turn.seen_by_hook && self.session.log.is_none();
        let worked = meta.at.since(started_at) >= CONFIRMATION_TIMEOUT;
        let outcome = if readings_only && worked { Outcome::Ready } else { Outcome::Interrupted };
        self.set_phase(Phase::Closing(End::presumed(outcome, meta.at)), Some(self.now + wait));
    }

    /// Where a hook should have told of the end, the screen may be about to show why none has.
    pub(super) fn presumed_answer_due(&self) -> Moment {
        let may_ask = self.evidence.traits.has_silent_dialogs && self.evidence.turn.seen_by_hook;
        self.now + if may_ask { SILENT_DIALOG_LAG } else { END_DEBOUNCE }
    }

    /// The agent says that it is at its prompt, which confirms an end that nothing else has.
    pub(super) fn still_resting(&mut self, meta: FactMeta) {
        if matches!(self.session.phase(), Some(Phase::Closing(end)) if end.at <= meta.at) {
            self.resolve_pending_phase();
        }
    }
}
