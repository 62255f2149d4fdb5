//! What a fact does to one session.
//!
//! Hooks and logs say *why* something happened; an activity reading says *whether* the agent is
//! at work. Newer positive evidence wins, and silence changes nothing.

mod blindness;
mod calls;
mod checks;
mod confirmation;
mod declarations;
mod endings;
mod housekeeping_or_turn;
mod imminent;
mod limits;
mod logs;
mod outcomes;
mod readings;
mod remarks;
mod requests;
mod sightings;
mod starts;
mod suspension;
mod tasks;
mod team;

use std::time::Duration;

use crate::activity::{ReadingKind, ReadingTraits};
use crate::evidence::{Evidence, Tracked};
use crate::journal::Journal;
use crate::{
    AlertKind, End, Fact, Moment, Note, Observation, Outcome, Phase, Policy, Prompter, Session,
    Source, TitleRank, Turn,
};

pub(crate) use sightings::{are_answers_told, is_trusted};

/// A line that is older than this when it is read tells of the past, not of the present.
const MAX_LIVE_AGE: Duration = Duration::from_secs(5);

/// One session, and everything that a rule may use while it changes it.
pub(crate) struct Rules<'a> {
    pub session: &'a mut Session,
    pub evidence: &'a mut Evidence,
    pub journal: &'a mut Journal,
    pub policy: &'a Policy,
    pub rng: &'a mut fastrand::Rng,
    /// Turns that changed and are no longer the session's latest.
    pub changed_turns: &'a mut Vec<Turn>,
    pub now: Moment,
}

/// Where and when a fact came from.
#[derive(Clone, Copy)]
pub(crate) struct FactMeta<'a> {
    pub at: Moment,
    pub source: Source,
    pub turn_key: Option<&'a str>,
    pub subagent: Option<&'a str>,
}

impl FactMeta<'_> {
    pub fn new(at: Moment, source: Source) -> Self {
        FactMeta { at, source, turn_key: None, subagent: None }
    }

    fn reading_traits(&self) -> &'static ReadingTraits {
        ReadingKind::of(self.source).traits()
    }
}

impl<'a> Rules<'a> {
    pub fn new(
        tracked: &'a mut Tracked,
        policy: &'a Policy,
        rng: &'a mut fastrand::Rng,
        changed_turns: &'a mut Vec<Turn>,
        now: Moment,
    ) -> Self {
        let Tracked { session, evidence, journal } = tracked;
        Rules { session, evidence, journal, policy, rng, changed_turns, now }
    }

    pub fn observe(&mut self, observation: &Observation) {
        // These come with every event, and would crowd the journal.
        match observation.fact {
            Fact::Quiet => return self.evidence.run.is_quiet = true,
            Fact::Headless => return self.evidence.run.is_headless = true,
            Fact::ContextSize(size) => return self.session.details.context_size = Some(size),
            Fact::Uses(ref tool) => return self.evidence.turn.tool.clone_from(tool),
            _ => {}
        }
        let meta = FactMeta {
            at: observation.at,
            source: observation.source,
            turn_key: observation.turn_key.as_deref(),
            subagent: observation.subagent.as_deref(),
        };
        self.source_spoke(observation);
        if self.is_left_to_hooks(meta, &observation.fact) {
            return;
        }
        self.evidence.heard_at = self.evidence.heard_at.max(meta.at);
        self.continue_if_heard(observation);
        self.journaled(meta, observation.fact.name(), |rules| rules.apply(meta, &observation.fact));
    }

    /// Runs a rule and records what it did to the state.
    pub(crate) fn journaled(
        &mut self,
        meta: FactMeta,
        what: &'static str,
        rule: impl FnOnce(&mut Self),
    ) {
        let before = self.session.state();
        rule(self);
        let after = self.session.state();
        if before != after || meta.source != Source::Timer {
            self.journal.write(meta.at, meta.source, Note::Observed { what, before, after });
        }
        if before != after {
            self.session.changed_at = meta.at.max(self.session.changed_at).min(self.now);
        }
    }

    fn apply(&mut self, meta: FactMeta, fact: &Fact) {
        let own = meta.subagent.is_none();
        match fact {
            Fact::Titled(rank, title) => self.titled(meta, *rank, title),
            Fact::Prompted { text: Some(text), by: Prompter::Person }
                if own && self.is_reread(meta) =>
            {
                self.titled(meta, TitleRank::FirstPrompt, text);
            }
            _ if own && self.is_reread(meta) => {}
            Fact::Stopping { tasks, again } if own => self.stopping(meta, tasks.as_deref(), *again),
            Fact::Stopped { subagents } if own => self.stopped(meta, *subagents),
            Fact::Failed(failure) if own => {
                let end = End::stated(Outcome::Failed, meta.at);
                self.ending(meta, End { failure: Some(failure.clone()), ..end });
            }
            Fact::Interrupted if own => {
                self.ending(meta, End::stated(Outcome::Interrupted, meta.at));
            }
            Fact::Prompted { by, text } if own => self.prompted(meta, by, text.as_deref()),
            // What is left could only bring an ended session back to life.
            _ if !self.session.is_live() => {}
            Fact::Declared(declaration) => self.declared(meta, declaration),
            Fact::Queued => self.set_queued(true),
            Fact::Unqueued => self.set_queued(false),
            Fact::Resumed => self.at_work(meta),
            Fact::HousekeepingStarted if self.housekeeping_would_hide_tasks() => {}
            Fact::HousekeepingStarted => {
                self.hook_names_housekeeping(meta);
                self.compaction_started(meta);
            }
            Fact::HousekeepingFinished => self.compaction_finished(meta),
            Fact::CallStarted(call) => self.call_started(meta, call),
            Fact::CallFinished(call) => self.call_finished(meta, call),
            Fact::StepFinished => self.step_finished(meta),
            Fact::MayAsk(call, ask) => self.may_ask(meta, call, ask),
            Fact::Asked(call, ask) => self.asked(meta, call, ask),
            Fact::SoonAsks(call, ask) => self.soon_asks(meta, call, ask),
            Fact::Answered(answered) if own => self.answered(meta, *answered),
            Fact::StillAsking(ask) => self.still_asking(meta, ask),
            Fact::AutoReview(on) => self.evidence.auto_review = *on,
            Fact::Proposed(plan) if self.session.is_in_turn() => {
                self.evidence.turn.plan = Some(plan.clone());
            }
            Fact::TaskStarted(task) => self.task_started(meta, task),
            Fact::TaskEnded { id, wakes } => self.task_ended(meta, id, *wakes),
            Fact::RelayableCall(call, ask) => self.relayable_call(meta, call, ask),
            Fact::RelayedRequest(ask) => self.relayed_request(meta, ask),
            Fact::TeammateWoken(id) => self.teammate_woken(meta, id),
            Fact::Limited(until) if own => self.limited(meta, *until),
            Fact::Scheduled => self.evidence.has_schedule = true,
            Fact::MenuOpened => self.menu_opened(meta),
            Fact::MenuClosed => self.evidence.shows_menu = false,
            Fact::Activity(activity) => self.activity_read(meta, *activity),
            Fact::StillResting => self.still_resting(meta),
            Fact::MovedToService { job } => self.evidence.moving_to_service = Some(job.clone()),
            _ => {}
        }
    }

    /// Does whatever has fallen due.
    pub fn advance(&mut self) {
        let now = self.now;
        let meta = FactMeta::new(now, Source::Timer);
        let take_if_due =
            |deadline: &mut Option<Moment>| deadline.take_if(|at| *at <= now).is_some();
        if let Some(rest) = self.evidence.pending_rest.take_if(|rest| rest.due <= now) {
            let rest_meta = FactMeta::new(rest.reading.since, rest.reading.source);
            self.journaled(meta, "the rest lasted", |rules| {
                rules.accept_reading(rest_meta, rest.reading.activity)
            });
        }
        if take_if_due(&mut self.evidence.open_turn_at) {
            self.journaled(meta, "busy with no prompt", Self::open_unexplained_turn);
        }
        if take_if_due(&mut self.evidence.open_request_at) {
            self.journaled(meta, "waiting with no request", Self::open_unexplained_request);
        }
        self.open_imminent_requests();
        if self.session.details.snoozed_until.is_some_and(|until| until <= now) {
            self.journaled(meta, "the snooze ended", Self::end_snooze);
        }
        if self.session.limited_until().is_some_and(|until| until <= now) {
            self.journaled(meta, "the limit ended", Self::end_limit);
        }
        if take_if_due(&mut self.evidence.turn.due) {
            self.journaled(meta, "nothing followed the end", Self::resolve_pending_phase);
        }
        if take_if_due(&mut self.evidence.run.announce_at) {
            self.evidence.run.has_waited = true;
            self.evidence.to_announce.push(AlertKind::Ready);
        }
        if take_if_due(&mut self.evidence.sources.review_at) {
            self.review_sources();
        }
        if take_if_due(&mut self.evidence.close_dialog_at) {
            self.journaled(meta, "the dialog stayed closed", Self::dialog_closed);
        }
    }

    fn titled(&mut self, meta: FactMeta, rank: TitleRank, title: &str) {
        let before = self.session.titles.clone();
        self.session.titles.set(rank, title);
        if before.agent != self.session.titles.agent {
            self.evidence.former_name = before.agent;
        }
        // A rename is typed at the prompt, and moves the last answer into the past.
        let renamed = before.person != self.session.titles.person;
        let after_turn = matches!(self.session.phase(), Some(Phase::Done(_)));
        if renamed
            && after_turn
            && meta.reading_traits().is_exact
            && self.evidence.reading.is_some()
        {
            self.session.cleared_at = self.now;
        }
    }

    fn is_old(&self, at: Moment) -> bool {
        self.now.since(at) > MAX_LIVE_AGE
    }

    /// Whether a log that is read again tells of a turn that was cut off. Its lines had their say,
    /// and would now seem to correct the end that was presumed.
    fn is_reread(&self, meta: FactMeta) -> bool {
        let Some(turn) = &self.session.turn else { return false };
        let of_turn = |end: &End| turn.has_key(meta.turn_key) || meta.at <= end.at;
        meta.source == Source::Log
            && self.is_old(meta.at)
            && meta.at <= self.session.changed_at
            && turn.end().is_some_and(|end| end.presumed && of_turn(end))
    }

    fn set_phase(&mut self, phase: Phase, due: Option<Moment>) {
        if let Some(turn) = &mut self.session.turn {
            turn.phase = phase;
            self.evidence.turn.due = due;
        }
    }
}
