//! Tool calls: signs of work, whose end also closes the requests about them.

use super::{FactMeta, Rules};
use crate::{Call, RequestKind, Source};

impl Rules<'_> {
    pub(super) fn call_started(&mut self, meta: FactMeta, call: &Call) {
        self.at_work(meta);
        self.evidence.running_calls.push(call.clone());
    }

    pub(super) fn call_finished(&mut self, meta: FactMeta, call: &Call) {
        // A call can finish after its turn has, so it proves work only where no turn is known.
        if self.session.turn.is_none() && meta.source == Source::Hook {
            self.at_work(meta);
        }
        let first = self.session.requests.iter().find(|request| request.call.is(call));
        // The answer to a request may be told as the end of a call of its own, while its tool runs.
        let is_only_answer =
            first.is_some() && !self.evidence.running_calls.0.iter().any(|it| it.is(call));
        if let Some(id) = first.map(|request| request.id.clone()) {
            self.drop_requests(meta.at, |request| request.id == id);
        } else if self.evidence.reading.is_none() {
            // With no reading, nothing else would close a request that names no call.
            self.drop_requests(meta.at, |request| {
                request.call == Call::default()
                    && request.ask.kind != RequestKind::Plan
                    && request.subagent.as_deref() == meta.subagent
                    && request.asked_at <= meta.at
            });
        }
        self.evidence.unconfirmed_requests.retain(|unconfirmed| !unconfirmed.call.is(call));
        self.evidence.imminent_requests.retain(|imminent| !imminent.call.is(call));
        self.evidence.team.calls.retain(|running| !running.call.is(call));
        self.evidence.running_calls.0.retain(|running| !running.is(call));
        self.evidence
            .turn
            .tool
            .take_if(|_| !is_only_answer && self.evidence.running_calls.0.is_empty());
        if let Some(id) = &call.id {
            self.evidence.finished_calls.push(id.clone());
        }
        self.expect_next_request(meta);
    }

    pub(super) fn step_finished(&mut self, meta: FactMeta) {
        self.forget_calls_of(meta.subagent);
        self.evidence.turn.tool.take_if(|_| meta.subagent.is_none());
        let ours = |subagent: &Option<String>| subagent.as_deref() == meta.subagent;
        self.evidence
            .unconfirmed_requests
            .retain(|unconfirmed| !ours(&unconfirmed.subagent) || unconfirmed.at > meta.at);
        self.drop_requests(meta.at, |request| {
            ours(&request.subagent) && request.asked_at <= meta.at && !request.ask.is_unknown()
        });
        self.expect_next_request(meta);
    }
}
