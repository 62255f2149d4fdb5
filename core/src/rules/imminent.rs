//! Requests that are believed only after a moment, since the agent may answer them by itself.

use std::time::Duration;

use super::requests::MAX_REQUESTS;
use super::{FactMeta, Rules};
use crate::evidence::UnconfirmedRequest;
use crate::timings::CONFIRMATION_TIMEOUT;
use crate::{Ask, Call, RequestKind, Source};

impl Rules<'_> {
    pub(super) fn soon_asks(&mut self, meta: FactMeta, call: &Call, ask: &Ask) {
        let is_known = call.id.is_none() && !self.session.requests.is_empty();
        if !is_known && self.evidence.imminent_requests.len() < MAX_REQUESTS {
            let grace = self.grace(meta, ask);
            self.evidence.imminent_requests.push(UnconfirmedRequest {
                call: call.clone(),
                ask: ask.clone(),
                subagent: meta.subagent.map(str::to_owned),
                at: meta.at,
                grace,
            });
        }
    }

    /// If it was told of late, its answer will be too.
    fn grace(&self, meta: FactMeta, ask: &Ask) -> Duration {
        let mut flags = self.session.details.start.iter().flat_map(|start| &start.flags);
        let will_grant = ask.kind == RequestKind::Permission
            && flags.any(|flag| Some(flag.name.as_str()) == self.evidence.traits.granting_flag);
        self.now.since(meta.at) + if will_grant { CONFIRMATION_TIMEOUT } else { Duration::ZERO }
    }

    pub(super) fn open_imminent_requests(&mut self) {
        let now = self.now;
        let due = self.evidence.imminent_requests.extract_if(.., |request| request.due() <= now);
        for UnconfirmedRequest { call, ask, subagent, at, .. } in Vec::from_iter(due) {
            let meta =
                FactMeta { subagent: subagent.as_deref(), ..FactMeta::new(at, Source::Hook) };
            self.journaled(FactMeta::new(now, Source::Timer), "the dialog stayed open", |rules| {
                rules.asked(meta, &call, &ask)
            });
        }
    }
}
