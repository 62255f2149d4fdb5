//! Requests: when a person is really being asked, and when they have answered.

use std::time::Duration;

use super::{FactMeta, Rules};
use crate::evidence::UnconfirmedRequest;
use crate::screen_requests::is_of_screen;
use crate::timings::END_DEBOUNCE;
use crate::{Activity, Ask, Call, Moment, Phase, Request, RequestId, RequestKind};

/// Calls that ask together do so within this time. An older one was decided without a dialog.
const MAX_REQUEST_SPREAD: Duration = Duration::from_secs(2);
pub(super) const MAX_REQUESTS: usize = 64;

impl Rules<'_> {
    pub(super) fn may_ask(&mut self, meta: FactMeta, call: &Call, ask: &Ask) {
        let call = self.identify(call);
        let reading = self
            .evidence
            .reading
            .filter(|_| self.evidence.turn.seen_active || meta.subagent.is_some());
        let unexplained = self.session.requests.iter().any(|request| request.ask.is_unknown());
        match reading {
            _ if self.session.waits_on_screen() => self.asked(meta, &call, ask),
            None if self.evidence.auto_review => self.at_work(meta),
            None => self.asked(meta, &call, ask),
            Some(reading)
                if reading.activity == Activity::Waiting
                    && (reading.traits().is_exact || unexplained) =>
            {
                self.asked(meta, &call, ask);
            }
            Some(_) => {
                self.at_work(meta);
                let subagent = meta.subagent.map(str::to_owned);
                if self.evidence.unconfirmed_requests.len() < MAX_REQUESTS {
                    self.evidence.unconfirmed_requests.push(UnconfirmedRequest {
                        call,
                        ask: ask.clone(),
                        subagent,
                        at: meta.at,
                        grace: Duration::ZERO,
                    });
                }
            }
        }
    }

    /// Gives a request the id of the running call that it is about.
    fn identify(&self, call: &Call) -> Call {
        let taken = |running: &Call| {
            let open = self.session.requests.iter().map(|request| &request.call);
            let unconfirmed =
                self.evidence.unconfirmed_requests.iter().map(|unconfirmed| &unconfirmed.call);
            open.chain(unconfirmed).any(|other| other.id == running.id)
        };
        let mut running = self.evidence.running_calls.0.iter().rev();
        running.find(|running| running.is(call) && !taken(running)).unwrap_or(call).clone()
    }

    pub(super) fn asked(&mut self, meta: FactMeta, call: &Call, ask: &Ask) {
        if call.id.as_ref().is_some_and(|id| self.evidence.finished_calls.0.contains(id)) {
            return;
        }
        self.at_work(meta);
        let in_time = match self.session.phase() {
            Some(Phase::Working) => true,
            Some(Phase::Done(end)) => meta.subagent.is_some() && meta.at > end.at,
            _ => meta.subagent.is_some(),
        };
        if in_time && self.session.turn.as_ref().is_none_or(|turn| meta.at >= turn.started_at) {
            let subagent = meta.subagent.map(str::to_owned);
            self.open_request(call.clone(), ask.clone(), subagent, meta.at);
        }
    }

    pub(super) fn still_asking(&mut self, meta: FactMeta, ask: &Ask) {
        let answered = self.evidence.reading.is_some_and(|reading| {
            self.evidence
                .unconfirmed_requests
                .iter()
                .all(|unconfirmed| unconfirmed.at < reading.since)
        });
        if answered || !self.session.requests.is_empty() || self.session.open_turn().is_none() {
            return;
        }
        self.confirm_requests(meta);
        if self.session.requests.is_empty() && meta.at >= self.evidence.turn.worked_at {
            self.open_request(Call::default(), ask.clone(), None, meta.at);
        }
    }

    /// The agent waits, so the calls that might have asked did.
    pub(super) fn confirm_requests(&mut self, meta: FactMeta) {
        let Some(newest) =
            self.evidence.unconfirmed_requests.iter().map(|unconfirmed| unconfirmed.at).max()
        else {
            return;
        };
        let may_show_last_dialog = meta.at.since(newest) < meta.reading_traits().dialog_lag;
        if may_show_last_dialog && !self.session.requests.is_empty() {
            return;
        }
        for unconfirmed in std::mem::take(&mut self.evidence.unconfirmed_requests) {
            if newest.since(unconfirmed.at) <= MAX_REQUEST_SPREAD {
                self.open_request(
                    unconfirmed.call,
                    unconfirmed.ask,
                    unconfirmed.subagent,
                    unconfirmed.at.max(meta.at),
                );
            }
        }
    }

    pub(super) fn open_unexplained_request(&mut self) {
        let Some(reading) = self.evidence.reading else { return };
        if reading.activity == Activity::Waiting && self.session.requests.is_empty() {
            if self.session.open_turn().is_none() && self.session.tasks.is_empty() {
                self.open_unexplained_turn();
            }
            self.open_request(
                Call::default(),
                Ask::unknown(RequestKind::Permission),
                None,
                reading.since,
            );
        }
    }

    /// Opens a request, unless another source has opened the same one.
    pub fn open_request(&mut self, call: Call, ask: Ask, subagent: Option<String>, at: Moment) {
        self.evidence.open_request_at = None;
        self.evidence.imminent_requests.retain(|imminent| imminent.call.id.is_some());
        let requests = &mut self.session.requests;
        let same = |request: &Request| call.id.is_some() && request.call.id == call.id;
        let is_vague = |request: &Request| request.ask.is_unknown() || is_of_screen(request);
        let index = (requests.iter().position(same)).or_else(|| requests.iter().position(is_vague));
        if let Some(index) = index {
            let request = &mut requests[index];
            request.call = call;
            request.ask = ask;
            request.subagent = subagent;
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
    pub(crate) fn drop_requests(&mut self, at: Moment, matches: impl Fn(&Request) -> bool) {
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
            turn.note_wait(from, until);
        }
    }

    /// Follows the question about a plan, whose dismissal shows nowhere but on the screen.
    pub(crate) fn plan_on_screen(&mut self, meta: FactMeta, shown: bool) {
        let was_shown = std::mem::replace(&mut self.evidence.plan_on_screen, shown);
        if was_shown && !shown && matches!(self.session.phase(), Some(Phase::Held { .. })) {
            // If it was accepted, the next turn starts before this falls due.
            self.evidence.close_dialog_at = Some(meta.at + END_DEBOUNCE);
        }
    }

    pub(super) fn dialog_closed(&mut self) {
        if self.session.waits_on_plan() {
            return self.close_turn_silently(self.now);
        }
        if let Some(reading) =
            self.evidence.reading.filter(|reading| reading.activity != Activity::Waiting)
        {
            self.drop_requests(reading.since, |request| request.asked_at <= reading.since);
        }
    }
}
