//! Teammates: when each is at work, and the requests that their lead shows for them.

use std::time::Duration;

use super::{FactMeta, Rules};
use crate::evidence::UnconfirmedRequest;
use crate::timings::CONFIRMATION_TIMEOUT;
use crate::{Activity, Ask, Call, Task, TaskKind};

const MAX_CALLS: usize = 64;
/// The agent takes this long at most to pass a request on.
const RELAY_LAG: Duration = Duration::from_secs(2);

impl Rules<'_> {
    pub(super) fn teammate_seen(&mut self, id: &String) {
        let team = &mut self.evidence.team;
        team.exists = true;
        if !team.members.0.contains(id) {
            team.members.push(id.clone());
        }
    }

    pub(super) fn teammate_woken(&mut self, meta: FactMeta, id: &String) {
        if self.evidence.team.members.0.contains(id) {
            self.task_started(meta, &Task { id: id.clone(), kind: TaskKind::Teammate });
        }
    }

    pub(super) fn relayable_call(&mut self, meta: FactMeta, call: &Call, ask: &Ask) {
        let calls = &mut self.evidence.team.calls;
        if calls.len() == MAX_CALLS {
            calls.remove(0);
        }
        let subagent = meta.subagent.map(str::to_owned);
        calls.push(UnconfirmedRequest {
            call: call.clone(),
            ask: ask.clone(),
            subagent,
            at: meta.at,
            grace: Duration::ZERO,
        });
    }

    /// Opens the request with the text of the call that it must be about, or else with the notice's.
    pub(super) fn relayed_request(&mut self, meta: FactMeta, notice: &Ask) {
        self.evidence.team.relayed_at = meta.at;
        let calls = &mut self.evidence.team.calls;
        let index = calls.iter().position(|running| {
            running.subagent.as_deref() == meta.subagent && running.ask.tool == notice.tool
        });
        match index.map(|index| calls.remove(index)) {
            Some(running) => self.asked(meta, &running.call, &running.ask),
            None => self.asked(meta, &Call::default(), notice),
        }
    }

    /// Requests that reach the agent together share one notice, so only its waiting on tells of the rest.
    pub(super) fn expect_next_request(&mut self, meta: FactMeta) {
        let waits =
            self.evidence.reading.is_some_and(|reading| reading.activity == Activity::Waiting);
        let team = &mut self.evidence.team;
        if !waits || !self.session.requests.is_empty() || team.calls.is_empty() {
            return;
        }
        let came_with_it = team.relayed_at - RELAY_LAG..=team.relayed_at;
        let index = team.calls.iter().position(|running| came_with_it.contains(&running.at));
        match index.map(|index| team.calls.remove(index)) {
            Some(next) => self.open_request(next.call, next.ask, next.subagent, meta.at),
            None => self.evidence.open_request_at = Some(meta.at + CONFIRMATION_TIMEOUT),
        }
    }

    /// Forgets the running calls of one teammate.
    pub(super) fn forget_calls_of(&mut self, id: Option<&str>) {
        self.evidence.team.calls.retain(|running| running.subagent.as_deref() != id);
    }
}
