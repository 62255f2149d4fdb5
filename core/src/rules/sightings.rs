//! What follows from an agent's screen. It counts only once the other sources have had time to say
//! the same, and have not.

use std::time::Duration;

use super::{FactMeta, Rules};
use crate::evidence::{Evidence, Tracked, UntoldWork};
use crate::screen_requests::{SCREEN, ask, is_of_screen};
use crate::{
    Call, End, LostSource, Moment, Outcome, Phase, Request, RequestKind, Session, Sighting, Source,
    TurnKind,
};

/// Two readings, so that a flicker makes nothing.
const DWELL: Duration = Duration::from_millis(400);
/// How long the other sources get to tell what the screen shows.
const GRACE: Duration = Duration::from_millis(900);
/// The same, for the start of a turn while they are believed to work.
const TRUSTED_GRACE: Duration = Duration::from_millis(1900);
/// The same, for a prompt that Beacon has typed and that no screen has shown as work.
const TYPED_GRACE: Duration = Duration::from_secs(8);
/// How long a screen must be still for a turn to end, if no hook will tell.
const SETTLE: Duration = Duration::from_millis(1300);
/// The same, if one was expected to.
const TRUSTED_SETTLE: Duration = Duration::from_secs(6);
/// A screen may go on showing work for this long after a turn's end.
const MAX_LAG: Duration = Duration::from_secs(3);
/// An agent that is starting may draw its box for less than this before a dialog.
const MIN_FIRST_REST: Duration = Duration::from_secs(2);
/// A request may be told of this long before its dialog is drawn.
const MAX_DIALOG_LAG: Duration = Duration::from_millis(2500);
/// An agent that draws this often and for this long, and is not understood, cannot be followed.
const MAX_UNCLEAR: (u32, Duration) = (20, Duration::from_secs(30));

impl Rules<'_> {
    /// `may_be_told_elsewhere` is whether another session may be the one that works here.
    pub(crate) fn screen_read(&mut self, shown: Sighting, at: Moment, may_be_told_elsewhere: bool) {
        self.note_sighting(&shown, at);
        let meta = FactMeta::new(at, Source::Screen);
        if may_be_told_elsewhere {
            self.evidence.screen.untold_work = None;
            return;
        }
        self.follow_untold_work(&shown, at);
        match shown {
            Sighting::Asking(text) => self.dialog_sighted(meta, &text),
            Sighting::Working => self.close_dialog_sighted(meta),
            Sighting::Resting { is_interrupted, .. } => {
                self.close_dialog_sighted(meta);
                self.rest_sighted(meta, is_interrupted);
            }
            Sighting::Unclear => self.unclear_sighted(at),
        }
    }

    pub(super) fn prompt_typed(&mut self) {
        let is_told = self.session.open_turn().is_some() || self.is_trusted();
        if !is_told {
            let work = UntoldWork { since: self.now, is_certain: true };
            self.evidence.screen.untold_work = Some(work);
        }
    }

    fn note_sighting(&mut self, shown: &Sighting, at: Moment) {
        let screen = &mut self.evidence.screen;
        let has_rested = matches!(screen.shown, Some(Sighting::Resting { .. }));
        screen.has_started |=
            has_rested && at.since(screen.since) >= MIN_FIRST_REST || *shown == Sighting::Working;
        if !screen.shown.as_ref().is_some_and(|last| is_same(last, shown)) {
            screen.since = at;
        }
        screen.shown = Some(shown.clone());
        screen.read_at = at;
        match shown {
            Sighting::Working => screen.worked_at = Some(at),
            Sighting::Asking(_) => screen.asked_at = Some(at),
            Sighting::Resting { .. } => screen.rested_at = Some(at),
            Sighting::Unclear => return,
        }
        self.session.details.blindness.remove(&LostSource::Screen);
    }

    fn is_trusted(&self) -> bool {
        is_trusted(self.session, self.evidence)
    }

    /// How long the screen has shown the same while nothing else has happened.
    fn uncontested(&self, at: Moment) -> Duration {
        let evidence = &self.evidence;
        at.since(evidence.screen.since.max(evidence.heard_at).max(self.session.changed_at))
    }

    fn follow_untold_work(&mut self, shown: &Sighting, at: Moment) {
        let is_free = self.session.open_turn().is_none()
            && self.session.requests.is_empty()
            && self.session.tasks.is_empty();
        let is_new_work = is_free && self.is_new_work(shown, at);
        let is_trusted = self.is_trusted();
        let screen = &mut self.evidence.screen;
        let first = UntoldWork { since: at, is_certain: false };
        let work = screen.untold_work.take().or(is_new_work.then_some(first));
        let Some(mut work) = work.filter(|it| is_free && (it.is_certain || is_new_work)) else {
            return;
        };
        work.is_certain |= !is_trusted && at.since(work.since) >= DWELL;
        let was_shown = screen.worked_at.max(screen.asked_at).is_some_and(|it| it >= work.since);
        let grace = match self.session.details.blindness.is_empty() {
            true if !was_shown => TYPED_GRACE,
            true if is_trusted => TRUSTED_GRACE,
            _ => GRACE,
        };
        if at.since(work.since) < grace {
            screen.untold_work = Some(work);
            return;
        }
        let meta = FactMeta::new(work.since, Source::Screen);
        self.journaled(meta, "at work, and nothing else tells of it", |rules| {
            rules.session.unread = None;
            let details = &mut rules.session.details;
            details.snoozed_until.take_if(|_| !details.checks.is_retry_sent);
            rules.start(meta, TurnKind::Prompted);
            rules.evidence.turn.read_from_history = false;
            rules.evidence.turn.opened_by_screen = true;
            rules.evidence.turn.accepted = true;
        });
    }

    fn is_new_work(&self, shown: &Sighting, at: Moment) -> bool {
        let screen = &self.evidence.screen;
        let end = self.session.turn.as_ref().and_then(|turn| turn.end());
        let is_past_end = end.is_none_or(|end| {
            screen.rested_at.is_some_and(|it| it >= end.at) || at.since(end.at) > MAX_LAG
        });
        let has_started = screen.has_started || end.is_some();
        match shown {
            Sighting::Working => is_past_end,
            // One before the agent's start is no turn, and one at rest is most likely the person's.
            Sighting::Asking(_) => {
                is_past_end && has_started && (!self.is_trusted() || screen.untold_work.is_some())
            }
            Sighting::Resting { .. } | Sighting::Unclear => false,
        }
    }

    fn dialog_sighted(&mut self, meta: FactMeta, text: &str) {
        if self.session.open_turn().is_none() {
            return;
        }
        // Its title shows rest behind a dialog that it does not count as one.
        if matches!(self.session.phase(), Some(Phase::Closing(end)) if end.presumed) {
            self.set_phase(Phase::Working, None);
        }
        let since = self.evidence.screen.since;
        let is_answered =
            |it: &Request| is_of_screen(it) && it.ask.body.is_some() && it.asked_at < since;
        if meta.at.since(since) >= DWELL && self.session.requests.iter().any(is_answered) {
            self.drop_requests(since, is_answered);
        }
        if !self.session.requests.is_empty() || self.uncontested(meta.at) < GRACE {
            return;
        }
        self.journaled(meta, "a dialog shows, and nothing else tells of it", |rules| {
            rules.confirm_requests(meta);
            let is_ruled_out =
                rules.has_exact_reading() && are_answers_told(rules.session, rules.evidence);
            if rules.session.requests.is_empty() && !is_ruled_out {
                rules.open_request(Call::with_id(SCREEN), ask(SCREEN, text), None, since);
            }
        });
    }

    fn has_exact_reading(&self) -> bool {
        self.evidence.reading.is_some_and(|reading| reading.traits().is_exact)
    }

    fn close_dialog_sighted(&mut self, meta: FactMeta) {
        let screen = &self.evidence.screen;
        let are_told = are_answers_told(self.session, self.evidence);
        let is_answered = |request: &Request| match screen.asked_at {
            _ if is_of_screen(request) => true,
            _ if are_told => false,
            Some(at) if request.asked_at <= at => true,
            // It was answered between two readings.
            _ => {
                request.ask.kind == RequestKind::Permission
                    && meta.at.since(screen.since.max(request.asked_at)) >= MAX_DIALOG_LAG
            }
        };
        let answered = self.session.requests.iter().filter(|request| is_answered(request));
        let answered = Vec::from_iter(answered.map(|request| request.id.clone()));
        let has_stayed_closed = screen.asked_at.is_none_or(|at| meta.at.since(at) >= DWELL * 2);
        if !answered.is_empty() && has_stayed_closed && !self.session.waits_on_plan() {
            let at = screen.since;
            self.journaled(meta, "the dialog closed", |rules| {
                rules.drop_requests(at, |request| answered.contains(&request.id));
            });
        }
    }

    fn rest_sighted(&mut self, meta: FactMeta, is_interrupted: bool) {
        let turn = &self.evidence.turn;
        let is_end_expected = turn.seen_by_hook && !turn.answered;
        let is_soon = !is_end_expected || turn.has_rested || is_interrupted && !turn.seen_active;
        let still = self.uncontested(meta.at);
        if !self.session.is_at_work_alone() || still < SETTLE {
            return;
        }
        let is_read_as_work = turn.seen_active && self.reading_shows_work();
        let since = self.evidence.screen.since;
        let is_dialog_alone = turn.opened_by_screen
            && !(turn.seen_by_hook || turn.seen_in_log)
            && self.session.turn.as_ref().is_some_and(|turn| !self.has_shown_turn(turn));
        match self.session.phase() {
            Some(Phase::Working) if !is_read_as_work && (is_soon || still >= TRUSTED_SETTLE) => {
                // Nothing says that it did not finish: in doubt, alert.
                let outcome = if is_interrupted { Outcome::Interrupted } else { Outcome::Ready };
                self.journaled(meta, "at rest, and nothing else tells of it", |rules| {
                    if is_dialog_alone {
                        return rules.void_open_turn();
                    }
                    rules.set_phase(Phase::Closing(End::presumed(outcome, since)), None);
                    rules.resolve_pending_phase();
                });
            }
            // The reading that should confirm the end has stuck.
            Some(Phase::Closing(_)) if is_read_as_work && still >= TRUSTED_SETTLE => {
                self.evidence.reading = None;
                self.journaled(meta, "at rest", Self::resolve_pending_phase);
            }
            _ => {}
        }
    }

    fn unclear_sighted(&mut self, at: Moment) {
        let screen = &mut self.evidence.screen;
        screen.unclear_readings += 1;
        let is_unknown = screen.rested_at.or(screen.worked_at).or(screen.asked_at).is_none()
            && screen.unclear_readings >= MAX_UNCLEAR.0
            && at.since(screen.since) >= MAX_UNCLEAR.1;
        if is_unknown && self.session.is_placeholder() && self.session.requests.is_empty() {
            self.session.details.blindness.insert(LostSource::Screen);
        }
    }
}

/// Whether its sources have been heard from, and none is known to have failed.
pub(crate) fn is_trusted(session: &Session, evidence: &Evidence) -> bool {
    let has_exact_reading = evidence.reading.is_some_and(|reading| reading.traits().is_exact);
    session.details.blindness.is_empty() && (evidence.is_hooked || has_exact_reading)
}

/// Whether a source other than the screen tells when a dialog opens and closes in this turn.
pub(crate) fn are_answers_told(session: &Session, evidence: &Evidence) -> bool {
    // A status file may count a dialog as work, and leave it to the log.
    let awaits_log = session.turn.as_ref().is_some_and(|turn| evidence.awaits_log(turn));
    match evidence.traits.activity_source {
        Some(_) => evidence.turn.seen_active && !awaits_log,
        None => evidence.turn.seen_by_hook && evidence.is_hooked,
    }
}

impl Tracked {
    /// Whether the last sighting differs from the state, so that another must follow.
    pub(crate) fn is_screen_unsettled(&self, now: Moment) -> bool {
        let Tracked { session, evidence, .. } = self;
        let screen = &evidence.screen;
        let differs = match screen.shown {
            Some(Sighting::Asking(_)) => {
                session.open_turn().is_some()
                    && session
                        .requests
                        .iter()
                        .all(|it| is_of_screen(it) && it.asked_at < screen.since)
            }
            Some(Sighting::Working) => !session.requests.is_empty(),
            Some(Sighting::Resting { .. }) => {
                session.is_in_turn() && screen.read_at >= session.changed_at
            }
            Some(Sighting::Unclear) | None => false,
        };
        let contested_at = screen.since.max(session.changed_at);
        let awaits_end = evidence.turn.has_rested && session.is_in_turn();
        screen.untold_work.is_some()
            || (awaits_end || differs) && now.since(contested_at) < TRUSTED_SETTLE * 2
    }
}

/// A dialog stays the same while its cursor moves, a clock in it runs, or the person types in it.
fn is_same(last: &Sighting, now: &Sighting) -> bool {
    let subject = |text: &str| {
        let lines = text.lines().take_while(|line| !line.starts_with("1. "));
        String::from_iter(lines.flat_map(str::chars).filter(|c| c.is_alphabetic()))
    };
    match (last, now) {
        (Sighting::Asking(last), Sighting::Asking(now)) => subject(last) == subject(now),
        _ => last == now,
    }
}
