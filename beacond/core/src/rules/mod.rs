//! What a fact does to one session.
//!
//! Hooks and logs say *why* something happened; a gauge (the status file or the title) says
//! *whether* the agent is at work. Newer positive evidence wins, and silence changes nothing.

mod declarations;
mod endings;
mod gauge;
mod requests;
mod starts;
mod tasks;

use std::time::Duration;

use crate::evidence::{Evidence, Tracked};
use crate::journal::Journal;
use crate::{
    End, Fact, Moment, Note, Observation, Outcome, Phase, Policy, Session, Source, TitleRank, Turn,
};

/// A line that is older than this when it is read is history, not news.
const NEWS: Duration = Duration::from_secs(5);

/// One session, and everything that a rule may use while it changes it.
pub(crate) struct Rules<'a> {
    pub session: &'a mut Session,
    pub evidence: &'a mut Evidence,
    pub journal: &'a mut Journal,
    pub policy: &'a Policy,
    pub rng: &'a mut fastrand::Rng,
    /// Turns that changed and are no longer the session's latest.
    pub history: &'a mut Vec<Turn>,
    pub now: Moment,
}

/// Where and when a fact came from.
#[derive(Clone, Copy)]
pub(crate) struct Report<'a> {
    pub at: Moment,
    pub source: Source,
    pub key: Option<&'a str>,
    pub subagent: Option<&'a str>,
}

impl Report<'_> {
    pub fn new(at: Moment, source: Source) -> Self {
        Report { at, source, key: None, subagent: None }
    }
}

impl<'a> Rules<'a> {
    pub fn new(
        tracked: &'a mut Tracked,
        policy: &'a Policy,
        rng: &'a mut fastrand::Rng,
        history: &'a mut Vec<Turn>,
        now: Moment,
    ) -> Self {
        let Tracked { session, evidence, journal } = tracked;
        Rules { session, evidence, journal, policy, rng, history, now }
    }

    pub fn observe(&mut self, observation: &Observation) {
        let report = Report {
            at: observation.at,
            source: observation.source,
            key: observation.turn_key.as_deref(),
            subagent: observation.subagent.as_deref(),
        };
        self.evidence.heard_at = self.evidence.heard_at.max(report.at);
        self.noted(report, observation.fact.name(), |rules| rules.apply(report, &observation.fact));
    }

    /// Runs a rule and records what it did to the state.
    pub fn noted(&mut self, report: Report, what: &'static str, rule: impl FnOnce(&mut Self)) {
        let before = self.session.state();
        rule(self);
        let after = self.session.state();
        if before != after || report.source != Source::Timer {
            self.journal.write(report.at, report.source, Note::Observed { what, before, after });
        }
        if before != after {
            self.session.changed_at = report.at.max(self.session.changed_at).min(self.now);
        }
    }

    fn apply(&mut self, report: Report, fact: &Fact) {
        let own = report.subagent.is_none();
        match fact {
            Fact::Titled(rank, title) => self.titled(report, *rank, title),
            Fact::Stopping { tasks, again } if own => {
                self.stopping(report, tasks.as_deref(), *again)
            }
            Fact::Stopped { subagents } if own => self.stopped(report, *subagents),
            Fact::Failed(failure) if own => {
                let end = End::stated(Outcome::Failed, report.at);
                self.ending(report, End { failure: Some(failure.clone()), ..end });
            }
            Fact::Interrupted if own => {
                self.ending(report, End::stated(Outcome::Interrupted, report.at));
            }
            Fact::Prompted { by, text } if own => self.prompted(report, by, text.as_deref()),
            // What is left could only bring an ended session back to life.
            _ if !self.session.is_live() => {}
            Fact::Declared(declaration) => self.declared(report, declaration),
            Fact::Queued => self.evidence.turn.queued = self.session.is_in_turn(),
            Fact::Unqueued => self.evidence.turn.queued = false,
            Fact::Resumed => self.at_work(report),
            Fact::ChoreStarted => self.chore_started(report),
            Fact::ChoreFinished => self.chore_finished(report),
            Fact::CallStarted(call) => self.call_started(report, call),
            Fact::CallFinished(call) => self.call_finished(report, call),
            Fact::StepFinished => self.step_finished(report),
            Fact::MayAsk(call, ask) => self.may_ask(report, call, ask),
            Fact::Asked(call, ask) => self.asked(report, call, ask),
            Fact::StillAsking(ask) => self.still_asking(report, ask),
            Fact::AutoReview(on) => self.evidence.auto_review = *on,
            Fact::Proposed(plan) if self.session.is_in_turn() => {
                self.evidence.turn.plan = Some(plan.clone());
            }
            Fact::TaskStarted(task) => self.task_started(report, task),
            Fact::TaskEnded { id, wakes } => self.task_ended(report, id, *wakes),
            Fact::Activity(activity) => self.gauge(report, *activity),
            Fact::StillResting => self.still_resting(report),
            Fact::Parked { job } => self.evidence.parked = Some(job.clone()),
            _ => {}
        }
    }

    /// Does whatever has fallen due.
    pub fn advance(&mut self) {
        let now = self.now;
        let report = Report::new(now, Source::Timer);
        let fallen = |deadline: &mut Option<Moment>| deadline.take_if(|at| *at <= now).is_some();
        if let Some((_, rest)) = self.evidence.rest.take_if(|(due, _)| *due <= now) {
            let reading = Report::new(rest.since, rest.source);
            self.noted(report, "the rest lasted", |rules| rules.read_gauge(reading, rest.activity));
        }
        if fallen(&mut self.evidence.open_at) {
            self.noted(report, "busy with no prompt", Self::open_unexplained_turn);
        }
        if fallen(&mut self.evidence.ask_at) {
            self.noted(report, "waiting with no request", Self::open_unexplained_request);
        }
        if fallen(&mut self.evidence.turn.due) {
            self.noted(report, "nothing followed the end", Self::move_on);
        }
        if fallen(&mut self.evidence.answered_at) {
            self.noted(report, "the dialog stayed closed", Self::dialog_closed);
        }
    }

    fn titled(&mut self, report: Report, rank: TitleRank, title: &str) {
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
            && report.source == Source::StatusFile
            && self.evidence.gauge.is_some()
        {
            self.session.cleared_at = self.now;
        }
    }

    fn is_history(&self, at: Moment) -> bool {
        self.now.since(at) > NEWS
    }

    fn set_phase(&mut self, phase: Phase, due: Option<Moment>) {
        if let Some(turn) = &mut self.session.turn {
            turn.phase = phase;
            self.evidence.turn.due = due;
        }
    }
}
