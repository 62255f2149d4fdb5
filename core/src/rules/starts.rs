//! How a turn starts, continues and reopens.

use std::time::Duration;

use super::{FactMeta, Rules};
use crate::evidence::TurnEvidence;
use crate::{
    AlertKind, End, Moment, Outcome, Phase, Prompter, RequestKind, Source, TitleRank, Turn, TurnId,
    TurnKind,
};

/// A prompt this soon after a stop was queued: no person types that fast.
const QUEUED_PROMPT_GAP: Duration = Duration::from_millis(600);
/// Sources stamp one and the same prompt up to this far apart.
const MAX_SOURCE_SKEW: Duration = Duration::from_secs(1);
/// After this long at rest, a task's report starts a turn of its own, so the rest counts as no work.
const MAX_REOPEN_AGE: Duration = Duration::from_secs(300);
const MAX_KEYS: usize = 16;

impl Rules<'_> {
    pub(super) fn prompted(&mut self, meta: FactMeta, by: &Prompter, text: Option<&str>) {
        if let (Prompter::Person, Some(text)) = (by, text) {
            self.session.titles.set(TitleRank::FirstPrompt, text);
            self.evidence.prompt_start = crate::PromptStart::of(text);
        }
        if self.is_late(meta) {
            return self.late_prompt(meta);
        }
        self.prompt_joins_housekeeping(meta);
        match by {
            Prompter::Person if self.log_will_name_prompter(meta) => return,
            Prompter::Person => self.person_prompted(meta),
            Prompter::Machine => {
                self.correct_prompter(meta);
                self.injected(meta, false);
            }
            Prompter::Task(id) => {
                let left_running = self.evidence.turn.left_running.as_ref();
                let of_last_turn = left_running.is_none_or(|left| {
                    id.as_ref().map_or(!left.is_empty(), |id| left.contains(id))
                });
                self.injected(meta, of_last_turn);
                self.task_reported(meta, id.as_deref());
            }
        }
        let turn = &mut self.evidence.turn;
        turn.seen_by_hook |= meta.source == Source::Hook;
        if meta.source == Source::Log {
            turn.seen_in_log = true;
            turn.accepted = true;
            turn.queued = false;
        }
    }

    /// A hook takes a scheduled prompt for a person's, and the log's line is a moment behind it.
    fn log_will_name_prompter(&self, meta: FactMeta) -> bool {
        meta.source == Source::Hook
            && self.evidence.has_schedule
            && self.evidence.turn.seen_in_log
            && !self.session.is_in_turn()
    }

    /// Takes back what followed from believing that a person had started this turn.
    fn correct_prompter(&mut self, meta: FactMeta) {
        let evidence = &mut self.evidence.turn;
        let Some(turn) = self.session.turn.as_mut().filter(|turn| turn.is_open()) else { return };
        let is_its_prompt = meta.source == Source::Log
            && !evidence.seen_in_log
            && (turn.keys.is_empty() || turn.has_key(meta.turn_key))
            && meta.at.since(turn.started_at) < MAX_SOURCE_SKEW;
        if is_its_prompt && !evidence.follows_held_turn {
            turn.kind = TurnKind::Injected;
            self.session.unread = self.session.unread.or(evidence.cleared_unread.take());
        }
    }

    /// Whether a report is about something that the session has already moved past.
    fn is_late(&self, meta: FactMeta) -> bool {
        let is_live = self.session.is_live();
        let Some(turn) = &self.session.turn else { return !is_live };
        let in_time = match turn.end() {
            Some(end) => meta.at > end.at,
            None if self.is_reread_from_log(meta) => false,
            None => turn.has_key(meta.turn_key) || meta.at + MAX_SOURCE_SKEW >= turn.started_at,
        };
        let of_earlier_turn =
            self.evidence.earlier_turns.0.iter().any(|turn| turn.has_key(meta.turn_key));
        !is_live || !in_time || of_earlier_turn
    }

    /// Fills in history, and leaves the state alone.
    fn late_prompt(&mut self, meta: FactMeta) {
        let Some(turn) = &mut self.session.turn else { return };
        let same = turn.has_key(meta.turn_key) || meta.turn_key.is_none() || turn.keys.is_empty();
        if same && turn.kind == TurnKind::Unseen && meta.source == Source::Hook {
            turn.kind = TurnKind::Prompted;
            turn.started_at = meta.at.min(turn.started_at);
            return self.announce_outcome();
        }
        let known = self.evidence.earlier_turns.0.iter().any(|turn| turn.has_key(meta.turn_key));
        if same || known || meta.source != Source::Hook || meta.at >= turn.started_at {
            return;
        }
        let phase = Phase::Done(End::presumed(Outcome::Interrupted, turn.started_at));
        let missed = Turn { phase, ..self.new_turn(meta, TurnKind::Prompted) };
        self.changed_turns.push(missed.clone());
        self.evidence.earlier_turns.push(missed);
    }

    fn person_prompted(&mut self, meta: FactMeta) {
        let is_news = !self.is_old(meta.at) || meta.source == Source::Hook;
        let cleared = self.session.unread.take_if(|unread| is_news && unread.at <= meta.at);
        let Some(turn) = self.session.open_turn() else {
            let is_retry = self.session.details.checks.is_retry_sent;
            self.session.details.snoozed_until.take_if(|_| is_news && !is_retry);
            // A prompt that Beacon held does not show that the person has been here.
            let is_persons = self.session.details.queued == 0;
            self.session.details.lost_prompts.take_if(|lost| is_persons && lost.at < meta.at);
            self.start(meta, TurnKind::Prompted);
            self.evidence.turn.cleared_unread = cleared;
            return;
        };
        let same_key = turn.has_key(meta.turn_key);
        // Two sources may give one prompt different ids, or none.
        let is_same_prompt = meta.at.since(turn.started_at) < MAX_SOURCE_SKEW
            && (meta.source != Source::Hook || !self.evidence.turn.seen_by_hook);
        let continues = match &turn.phase {
            _ if same_key => true,
            Phase::Working if self.is_first_word_on_screens_turn(meta) => true,
            Phase::Held { .. } | Phase::Done(_) => false,
            Phase::Closing(end) => {
                self.evidence.turn.queued
                    || !end.presumed && meta.at.since(end.at) < QUEUED_PROMPT_GAP
            }
            // With no id to go by, only a reading tells a queued prompt from a fresh one.
            Phase::Working if meta.turn_key.is_none() => {
                is_same_prompt || self.evidence.turn.seen_active
            }
            Phase::Working => {
                is_same_prompt
                    || self.evidence.turn.queued
                    || turn.keys.is_empty() && !self.evidence.turn.seen_by_hook
            }
        };
        if !continues {
            let was_held = !self.session.is_in_turn();
            self.close_turn_silently(meta.at);
            self.start(meta, TurnKind::Prompted);
            self.evidence.turn.follows_held_turn = was_held;
            return;
        }
        let again = meta.source == Source::Hook && self.evidence.turn.seen_by_hook;
        self.evidence.turn.queued |= again && (same_key || meta.turn_key.is_none());
        if let Some(turn) = self.session.turn.as_mut().filter(|_| again || !same_key) {
            turn.kind = TurnKind::Prompted;
        }
        // The reply to a question that did not stop the turn arrives as a prompt.
        self.drop_requests(meta.at, |request| {
            request.ask.kind == RequestKind::Question
                && request.subagent.is_none()
                && request.asked_at < meta.at
        });
        self.resume(meta);
    }

    /// A source that was late, or has come back, tells of the turn that the screen has opened.
    fn is_first_word_on_screens_turn(&self, meta: FactMeta) -> bool {
        let turn = &self.evidence.turn;
        let has_spoken =
            if meta.source == Source::Hook { turn.seen_by_hook } else { turn.seen_in_log };
        turn.opened_by_screen && !has_spoken
    }

    fn injected(&mut self, meta: FactMeta, of_last_turn: bool) {
        match &self.session.turn {
            Some(turn) if turn.is_open() => self.resume(meta),
            Some(turn) if of_last_turn => {
                let is_final = turn.logged
                    || turn.end().is_some_and(|end| meta.at.since(end.at) > MAX_REOPEN_AGE);
                if !is_final || turn.kind == TurnKind::Injected || turn.has_key(meta.turn_key) {
                    return self.reopen(meta);
                }
                self.session.unread = None;
                self.start(meta, TurnKind::Prompted);
            }
            _ => self.start(meta, TurnKind::Injected),
        }
    }

    /// The agent is working, whatever was believed.
    pub(super) fn at_work(&mut self, meta: FactMeta) {
        if meta.subagent.is_some() || self.is_late(meta) {
            return;
        }
        match &self.session.turn {
            Some(turn) => match turn.end() {
                None => self.resume(meta),
                Some(_) if meta.turn_key.is_some() && !turn.has_key(meta.turn_key) => {
                    self.start(meta, TurnKind::Prompted);
                }
                Some(end) if end.outcome == Outcome::Ready || end.presumed => self.reopen(meta),
                // A call can still be starting as the turn is cut short.
                Some(end) if meta.turn_key.is_some() || meta.at.since(end.at) < MAX_SOURCE_SKEW => {
                    return;
                }
                Some(_) => self.start(meta, TurnKind::Prompted),
            },
            None => self.start(meta, TurnKind::Prompted),
        }
        self.evidence.turn.accepted = true;
        self.evidence.turn.seen_by_hook |= meta.source == Source::Hook;
    }

    pub(super) fn compaction_started(&mut self, meta: FactMeta) {
        let unexplained = !self.evidence.turn.seen_by_hook && !self.evidence.turn.seen_in_log;
        if self.is_late(meta) || self.session.is_in_turn() && !unexplained {
            return;
        }
        if !self.session.is_in_turn() {
            self.close_turn_silently(meta.at);
            self.start(meta, TurnKind::COMPACTION);
        }
        if let Some(turn) = &mut self.session.turn {
            turn.kind = TurnKind::COMPACTION;
        }
        self.evidence.turn.accepted = true;
        self.evidence.turn.seen_by_hook = true;
    }

    pub(super) fn compaction_finished(&mut self, meta: FactMeta) {
        let unexplained = !self.evidence.turn.seen_by_hook && !self.evidence.turn.seen_in_log;
        let Some(turn) = self.session.turn.as_mut().filter(|turn| turn.is_open()) else { return };
        if meta.at >= turn.started_at && (turn.kind == TurnKind::COMPACTION || unexplained) {
            turn.kind = TurnKind::COMPACTION;
            self.finish(End::stated(Outcome::Ready, meta.at));
        }
    }

    pub(super) fn start(&mut self, meta: FactMeta, kind: TurnKind) {
        let turn = self.new_turn(meta, kind);
        // Any turn may yet prove to be housekeeping.
        self.session.turn_before_housekeeping = self.session.last_turn().cloned();
        if let Some(last) = self.session.turn.replace(turn) {
            self.changed_turns.push(last.clone());
            self.evidence.earlier_turns.push(last);
        }
        self.session.details.limit = None;
        self.evidence.open_turn_at = None;
        self.evidence.screen.untold_work = None;
        self.review_sources_soon();
        self.evidence.turn = TurnEvidence {
            worked_at: meta.at,
            seen_active: self.reading_shows_work(),
            read_from_history: meta.source != Source::Hook && self.is_old(meta.at),
            tasks_at_start: self.session.tasks.iter().map(|task| task.id.clone()).collect(),
            ..TurnEvidence::default()
        };
        if kind == TurnKind::Prompted && !self.evidence.turn.read_from_history {
            self.evidence.to_announce.push(AlertKind::Start);
        }
    }

    fn new_turn(&mut self, meta: FactMeta, kind: TurnKind) -> Turn {
        Turn {
            id: TurnId::random(self.rng),
            kind,
            keys: meta.turn_key.map(str::to_owned).into_iter().collect(),
            started_at: meta.at,
            phase: Phase::Working,
            waited: Duration::ZERO,
            waits: Vec::new(),
            asleep: Duration::ZERO,
            logged: false,
        }
    }

    /// Carries the open turn on, past any end that came before this report.
    pub(super) fn resume(&mut self, meta: FactMeta) {
        let Some(turn) = &mut self.session.turn else { return };
        let new_key = meta.turn_key.filter(|_| !turn.has_key(meta.turn_key));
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
            new_key.is_some() && meta.source == Source::Log && self.evidence.turn.queued;
        if meta.at >= paused_at || is_next_prompt {
            self.set_phase(Phase::Working, None);
            let turn = &mut self.evidence.turn;
            turn.worked_at = turn.worked_at.max(meta.at);
            turn.stopped = false;
        }
    }

    /// Takes back the last outcome. The real end is announced in its turn.
    pub(super) fn reopen(&mut self, meta: FactMeta) {
        if let Some(turn) =
            self.session.turn.as_mut().filter(|turn| turn.kind != TurnKind::Injected)
        {
            turn.kind = TurnKind::Prompted;
            self.session.unread = None;
        }
        self.evidence.open_turn_at = None;
        self.evidence.turn.seen_active = self.reading_shows_work();
        self.resume(meta);
    }
}
