//! How a turn starts, continues and reopens.

use std::time::Duration;

use super::{Report, Rules};
use crate::evidence::TurnEvidence;
use crate::{
    AlertKind, End, Moment, Outcome, Phase, Prompter, RequestKind, Source, TitleRank, Turn, TurnId,
    TurnKind,
};

/// A prompt this soon after a stop was queued: no person types that fast.
const CHAIN: Duration = Duration::from_millis(600);
/// Sources stamp one and the same prompt up to this far apart.
const SKEW: Duration = Duration::from_secs(1);
/// After this long at rest, a task's report starts a turn of its own, so the rest counts as no work.
const REOPEN: Duration = Duration::from_secs(300);
const MAX_KEYS: usize = 16;

impl Rules<'_> {
    pub(super) fn prompted(&mut self, report: Report, by: &Prompter, text: Option<&str>) {
        if let (Prompter::Person, Some(text)) = (by, text) {
            self.session.titles.set(TitleRank::FirstPrompt, text);
        }
        if self.is_late(report) {
            return self.late_prompt(report);
        }
        match by {
            Prompter::Person => self.person_prompted(report),
            Prompter::Machine => self.injected(report, false),
            Prompter::Task(id) => {
                let left_running = self.evidence.turn.left_running.as_ref();
                let of_last_turn = left_running.is_none_or(|left| {
                    id.as_ref().map_or(!left.is_empty(), |id| left.contains(id))
                });
                self.injected(report, of_last_turn);
                // A task that was only counted may be this one. The next stop counts again.
                for id in id.as_deref().into_iter().chain([""]) {
                    self.task_ended(report, id, true);
                }
            }
        }
        let turn = &mut self.evidence.turn;
        turn.hooked |= report.source == Source::Hook;
        if report.source == Source::Log {
            (turn.logged, turn.accepted, turn.queued) = (true, true, false);
        }
    }

    /// Whether a report is about something that the session has already moved past.
    fn is_late(&self, report: Report) -> bool {
        let is_live = self.session.is_live();
        let Some(turn) = &self.session.turn else { return !is_live };
        let in_time = match turn.end() {
            Some(end) => report.at > end.at,
            None => turn.has_key(report.key) || report.at + SKEW >= turn.started_at,
        };
        let of_earlier_turn = self.evidence.earlier.0.iter().any(|turn| turn.has_key(report.key));
        !is_live || !in_time || of_earlier_turn
    }

    /// Fills in history, and leaves the state alone.
    fn late_prompt(&mut self, report: Report) {
        let Some(turn) = &mut self.session.turn else { return };
        let same = turn.has_key(report.key) || report.key.is_none() || turn.keys.is_empty();
        if same && turn.kind == TurnKind::Unseen && report.source == Source::Hook {
            (turn.kind, turn.started_at) = (TurnKind::Prompted, report.at.min(turn.started_at));
            return self.announce_outcome();
        }
        let known = self.evidence.earlier.0.iter().any(|turn| turn.has_key(report.key));
        if same || known || report.source != Source::Hook || report.at >= turn.started_at {
            return;
        }
        let phase = Phase::Done(End::presumed(Outcome::Interrupted, turn.started_at));
        let missed = Turn { phase, ..self.new_turn(report, TurnKind::Prompted) };
        self.history.push(missed.clone());
        self.evidence.earlier.push(missed);
    }

    fn person_prompted(&mut self, report: Report) {
        if !self.is_history(report.at) || report.source == Source::Hook {
            self.session.unread.take_if(|unread| unread.at <= report.at);
        }
        let Some(turn) = self.session.open_turn() else {
            return self.start(report, TurnKind::Prompted);
        };
        let same_key = turn.has_key(report.key);
        // Two sources may give one prompt different ids, or none.
        let twin = report.at.since(turn.started_at) < SKEW
            && (report.source != Source::Hook || !self.evidence.turn.hooked);
        let continues = match &turn.phase {
            _ if same_key => true,
            Phase::Held { .. } | Phase::Done(_) => false,
            Phase::Closing(end) => {
                self.evidence.turn.queued || !end.presumed && report.at.since(end.at) < CHAIN
            }
            // With no id to go by, only the gauge tells a queued prompt from a fresh one.
            Phase::Working if report.key.is_none() => twin || self.evidence.turn.gauged,
            Phase::Working => {
                twin || self.evidence.turn.queued
                    || turn.keys.is_empty() && !self.evidence.turn.hooked
            }
        };
        if !continues {
            self.retire(report.at);
            return self.start(report, TurnKind::Prompted);
        }
        let again = report.source == Source::Hook && self.evidence.turn.hooked;
        self.evidence.turn.queued |= again && (same_key || report.key.is_none());
        if let Some(turn) = self.session.turn.as_mut().filter(|_| again || !same_key) {
            turn.kind = TurnKind::Prompted;
        }
        // The reply to a question that did not stop the turn arrives as a prompt.
        self.drop_requests(report.at, |request| {
            request.ask.kind == RequestKind::Question
                && request.subagent.is_none()
                && request.asked_at < report.at
        });
        self.resume(report);
    }

    fn injected(&mut self, report: Report, of_last_turn: bool) {
        match &self.session.turn {
            Some(turn) if turn.is_open() => self.resume(report),
            Some(turn) if of_last_turn => {
                let is_settled =
                    turn.logged || turn.end().is_some_and(|end| report.at.since(end.at) > REOPEN);
                if !is_settled || turn.kind == TurnKind::Injected || turn.has_key(report.key) {
                    return self.reopen(report);
                }
                self.session.unread = None;
                self.start(report, TurnKind::Prompted);
            }
            _ => self.start(report, TurnKind::Injected),
        }
    }

    /// The agent is working, whatever was believed.
    pub(super) fn at_work(&mut self, report: Report) {
        if report.subagent.is_some() || self.is_late(report) {
            return;
        }
        match &self.session.turn {
            Some(turn) => match turn.end() {
                None => self.resume(report),
                Some(_) if report.key.is_some() && !turn.has_key(report.key) => {
                    self.start(report, TurnKind::Prompted);
                }
                Some(end) if end.outcome == Outcome::Ready || end.presumed => self.reopen(report),
                // A call can still be starting as the turn is cut short.
                Some(end) if report.key.is_some() || report.at.since(end.at) < SKEW => return,
                Some(_) => self.start(report, TurnKind::Prompted),
            },
            None => self.start(report, TurnKind::Prompted),
        }
        self.evidence.turn.accepted = true;
        self.evidence.turn.hooked |= report.source == Source::Hook;
    }

    pub(super) fn chore_started(&mut self, report: Report) {
        let unexplained = !self.evidence.turn.hooked && !self.evidence.turn.logged;
        if self.is_late(report) || self.session.is_in_turn() && !unexplained {
            return;
        }
        if !self.session.is_in_turn() {
            self.retire(report.at);
            self.start(report, TurnKind::Chore);
        }
        if let Some(turn) = &mut self.session.turn {
            turn.kind = TurnKind::Chore;
        }
        (self.evidence.turn.accepted, self.evidence.turn.hooked) = (true, true);
    }

    pub(super) fn chore_finished(&mut self, report: Report) {
        let unexplained = !self.evidence.turn.hooked && !self.evidence.turn.logged;
        let Some(turn) = self.session.turn.as_mut().filter(|turn| turn.is_open()) else { return };
        if report.at >= turn.started_at && (turn.kind == TurnKind::Chore || unexplained) {
            turn.kind = TurnKind::Chore;
            self.finish(End::stated(Outcome::Ready, report.at));
        }
    }

    pub(super) fn start(&mut self, report: Report, kind: TurnKind) {
        let turn = self.new_turn(report, kind);
        if let Some(last) = self.session.turn.replace(turn) {
            self.history.push(last.clone());
            self.evidence.earlier.push(last);
        }
        self.evidence.open_at = None;
        self.evidence.turn = TurnEvidence {
            worked_at: report.at,
            gauged: self.gauge_shows_work(),
            recalled: report.source != Source::Hook && self.is_history(report.at),
            inherited: self.session.tasks.iter().map(|task| task.id.clone()).collect(),
            ..TurnEvidence::default()
        };
        if kind == TurnKind::Prompted && !self.evidence.turn.recalled {
            self.evidence.to_announce.push(AlertKind::Start);
        }
    }

    fn new_turn(&mut self, report: Report, kind: TurnKind) -> Turn {
        Turn {
            id: TurnId::random(self.rng),
            kind,
            keys: report.key.map(str::to_owned).into_iter().collect(),
            started_at: report.at,
            phase: Phase::Working,
            waited: Duration::ZERO,
            asleep: Duration::ZERO,
            logged: false,
        }
    }

    /// Carries the open turn on, past any end that came before this report.
    pub(super) fn resume(&mut self, report: Report) {
        let Some(turn) = &mut self.session.turn else { return };
        let new_key = report.key.filter(|_| !turn.has_key(report.key));
        if let Some(key) = new_key {
            if turn.keys.len() == MAX_KEYS {
                turn.keys.remove(1);
            }
            turn.keys.push(key.to_owned());
        }
        let paused_at = match &turn.phase {
            Phase::Closing(end) | Phase::Done(end) => end.at,
            Phase::Held { since } => *since,
            Phase::Working => Moment::default(),
        };
        // The hook that tells of an interrupt can be stamped after the queued prompt has begun.
        let is_next_prompt =
            new_key.is_some() && report.source == Source::Log && self.evidence.turn.queued;
        if report.at >= paused_at || is_next_prompt {
            self.set_phase(Phase::Working, None);
            let turn = &mut self.evidence.turn;
            (turn.worked_at, turn.stopped) = (turn.worked_at.max(report.at), false);
        }
    }

    /// Takes back the last outcome. The real end is announced in its turn.
    pub(super) fn reopen(&mut self, report: Report) {
        if let Some(turn) =
            self.session.turn.as_mut().filter(|turn| turn.kind != TurnKind::Injected)
        {
            turn.kind = TurnKind::Prompted;
            self.session.unread = None;
        }
        self.evidence.open_at = None;
        self.evidence.turn.gauged = self.gauge_shows_work();
        self.resume(report);
    }
}
