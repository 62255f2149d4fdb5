//! Requests: when a person is really being asked, and when they have answered.

use std::time::Duration;

use super::{Report, Rules};
use crate::evidence::Maybe;
use crate::{Activity, Ask, Call, Moment, Phase, Request, RequestId, RequestKind, Source};

/// Calls that ask together do so within this time. An older one was settled without a dialog.
const TOGETHER: Duration = Duration::from_secs(2);
/// How long a title may go on showing a dialog that has been answered.
const TITLE_LAG: Duration = Duration::from_millis(600);
const MAX_REQUESTS: usize = 64;

impl Rules<'_> {
    pub(super) fn call_started(&mut self, report: Report, call: &Call) {
        self.at_work(report);
        self.evidence.running_calls.push(call.clone());
    }

    pub(super) fn call_finished(&mut self, report: Report, call: &Call) {
        // A call can finish after its turn has, so it proves work only where no turn is known.
        if self.session.turn.is_none() && report.source == Source::Hook {
            self.at_work(report);
        }
        let first = self.session.requests.iter().find(|request| request.call.is(call));
        if let Some(id) = first.map(|request| request.id.clone()) {
            self.drop_requests(report.at, |request| request.id == id);
        } else if self.evidence.gauge.is_none() {
            // With no gauge, nothing else would close a request that names no call.
            self.drop_requests(report.at, |request| {
                request.call == Call::default()
                    && request.ask.kind != RequestKind::Plan
                    && request.subagent.as_deref() == report.subagent
                    && request.asked_at <= report.at
            });
        }
        self.evidence.maybe.retain(|maybe| !maybe.call.is(call));
        self.evidence.running_calls.0.retain(|running| !running.is(call));
        if let Some(id) = &call.id {
            self.evidence.finished_calls.push(id.clone());
        }
    }

    pub(super) fn step_finished(&mut self, report: Report) {
        let ours = |subagent: &Option<String>| subagent.as_deref() == report.subagent;
        self.evidence.maybe.retain(|maybe| !ours(&maybe.subagent) || maybe.at > report.at);
        self.drop_requests(report.at, |request| {
            ours(&request.subagent) && request.asked_at <= report.at && !request.ask.is_unknown()
        });
    }

    pub(super) fn may_ask(&mut self, report: Report, call: &Call, ask: &Ask) {
        let call = self.identify(call);
        let gauge =
            self.evidence.gauge.filter(|_| self.evidence.turn.gauged || report.subagent.is_some());
        let unexplained = self.session.requests.iter().any(|request| request.ask.is_unknown());
        match gauge {
            None if self.evidence.auto_review => self.at_work(report),
            None => self.asked(report, &call, ask),
            Some(gauge)
                if gauge.activity == Activity::Waiting
                    && (gauge.source == Source::StatusFile || unexplained) =>
            {
                self.asked(report, &call, ask);
            }
            Some(_) => {
                self.at_work(report);
                let subagent = report.subagent.map(str::to_owned);
                if self.evidence.maybe.len() < MAX_REQUESTS {
                    self.evidence.maybe.push(Maybe {
                        call,
                        ask: ask.clone(),
                        subagent,
                        at: report.at,
                    });
                }
            }
        }
    }

    /// Gives a request the id of the running call that it is about.
    fn identify(&self, call: &Call) -> Call {
        let taken = |running: &Call| {
            let open = self.session.requests.iter().map(|request| &request.call);
            let maybe = self.evidence.maybe.iter().map(|maybe| &maybe.call);
            open.chain(maybe).any(|other| other.id == running.id)
        };
        let mut running = self.evidence.running_calls.0.iter().rev();
        running.find(|running| running.is(call) && !taken(running)).unwrap_or(call).clone()
    }

    pub(super) fn asked(&mut self, report: Report, call: &Call, ask: &Ask) {
        if call.id.as_ref().is_some_and(|id| self.evidence.finished_calls.0.contains(id)) {
            return;
        }
        self.at_work(report);
        let in_time = match self.session.phase() {
            Some(Phase::Working) => true,
            Some(Phase::Done(end)) => report.subagent.is_some() && report.at > end.at,
            _ => report.subagent.is_some(),
        };
        if in_time && self.session.turn.as_ref().is_none_or(|turn| report.at >= turn.started_at) {
            let subagent = report.subagent.map(str::to_owned);
            self.open_request(call.clone(), ask.clone(), subagent, report.at);
        }
    }

    pub(super) fn still_asking(&mut self, report: Report, ask: &Ask) {
        let answered = self
            .evidence
            .gauge
            .is_some_and(|gauge| self.evidence.maybe.iter().all(|maybe| maybe.at < gauge.since));
        if answered || !self.session.requests.is_empty() || self.session.open_turn().is_none() {
            return;
        }
        self.confirm_requests(report);
        if self.session.requests.is_empty() && report.at >= self.evidence.turn.worked_at {
            self.open_request(Call::default(), ask.clone(), None, report.at);
        }
    }

    /// The agent waits, so the calls that might have asked did.
    pub(super) fn confirm_requests(&mut self, report: Report) {
        let Some(newest) = self.evidence.maybe.iter().map(|maybe| maybe.at).max() else { return };
        let maybe_last_dialog = report.source == Source::Title && !self.session.requests.is_empty();
        if maybe_last_dialog && report.at.since(newest) < TITLE_LAG {
            return;
        }
        for maybe in std::mem::take(&mut self.evidence.maybe) {
            if newest.since(maybe.at) <= TOGETHER {
                self.open_request(maybe.call, maybe.ask, maybe.subagent, maybe.at.max(report.at));
            }
        }
    }

    pub(super) fn open_unexplained_request(&mut self) {
        let Some(gauge) = self.evidence.gauge else { return };
        if gauge.activity == Activity::Waiting && self.session.requests.is_empty() {
            if self.session.open_turn().is_none() && self.session.tasks.is_empty() {
                self.open_unexplained_turn();
            }
            self.open_request(
                Call::default(),
                Ask::unknown(RequestKind::Permission),
                None,
                gauge.since,
            );
        }
    }

    /// Opens a request, unless another source has opened the same one.
    pub(super) fn open_request(
        &mut self,
        call: Call,
        ask: Ask,
        subagent: Option<String>,
        at: Moment,
    ) {
        self.evidence.ask_at = None;
        let requests = &mut self.session.requests;
        let same = |request: &Request| call.id.is_some() && request.call.id == call.id;
        let index = (requests.iter().position(same))
            .or_else(|| requests.iter().position(|request| request.ask.is_unknown()));
        if let Some(index) = index {
            let request = &mut requests[index];
            (request.call, request.ask, request.subagent) = (call, ask, subagent);
        } else if requests.len() < MAX_REQUESTS {
            let id = RequestId::random(self.rng);
            requests.push(Request {
                id,
                ask,
                call,
                subagent,
                asked_at: at,
                seen: false,
                announced: false,
                dismissed: false,
            });
        }
    }

    /// Closes the requests that match, and adds their wait to the turn once none is left.
    pub(super) fn drop_requests(&mut self, at: Moment, matches: impl Fn(&Request) -> bool) {
        let requests = &mut self.session.requests;
        let Some(first) = requests.iter().map(|request| request.asked_at).min() else { return };
        for request in requests.extract_if(.., |request| matches(request)) {
            if let Some(id) = request.call.id {
                self.evidence.finished_calls.push(id);
            }
        }
        // Overlapping waits count once: the rest is counted when the others close.
        let until =
            requests.iter().map(|request| request.asked_at).min().map_or(at, |next| next.min(at));
        if let Some(turn) = self.session.turn.as_mut().filter(|turn| turn.is_open()) {
            let from = first.max(turn.started_at);
            turn.waited += until.since(from).saturating_sub(self.evidence.turn.slept(from, until));
        }
    }

    /// Follows the question about a plan, whose dismissal shows nowhere but on the screen.
    pub fn plan_on_screen(&mut self, report: Report, shown: bool) {
        let was_shown = std::mem::replace(&mut self.evidence.plan_on_screen, shown);
        if was_shown && !shown && matches!(self.session.phase(), Some(Phase::Held { .. })) {
            // If it was accepted, the next turn starts before this falls due.
            self.evidence.answered_at = Some(report.at + super::endings::SETTLE);
        }
    }

    pub(super) fn dialog_closed(&mut self) {
        if self.session.waits_on_plan() {
            return self.retire(self.now);
        }
        if let Some(gauge) = self.evidence.gauge.filter(|gauge| gauge.activity != Activity::Waiting)
        {
            self.drop_requests(gauge.since, |request| request.asked_at <= gauge.since);
        }
    }
}
