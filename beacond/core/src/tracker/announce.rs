//! Turns what a batch left true into alerts, once for each need.

use super::Tracker;
use crate::{Alert, AlertId, AlertKind, Hosting, Note, SessionId, Source, Verdict};

impl Tracker {
    pub(super) fn announce(&mut self, id: &SessionId) {
        let mut raised = Vec::new();
        self.update_session(id, |rules| {
            let mut needs = Vec::new();
            // Of several outcomes in one batch, only the last is announced.
            for kind in std::mem::take(&mut rules.evidence.to_announce) {
                let is_outcome = |kind| matches!(kind, AlertKind::Ready | AlertKind::Failed);
                needs.retain(|(other, _)| {
                    *other != kind && !(is_outcome(kind) && is_outcome(*other))
                });
                needs.push((kind, None));
            }
            for request in rules.session.requests.iter_mut().filter(|request| !request.announced) {
                request.announced = true;
                needs.push((AlertKind::Attention, Some(request.id.clone())));
            }
            for (kind, request) in needs {
                let alert = Alert {
                    id: AlertId::random(rules.rng),
                    session: id.clone(),
                    kind,
                    request,
                    at: rules.now,
                };
                let verdict = if rules.session.hosting == Hosting::Nested {
                    Verdict::Nested
                } else if rules.session.is_demo() {
                    Verdict::Demo
                } else if !alert.is_true_of(rules.session) {
                    Verdict::Overtaken
                } else if !rules.policy.alerts.contains(&kind) {
                    Verdict::SwitchedOff
                } else {
                    raised.push(alert);
                    Verdict::Raised
                };
                rules.journal.write(rules.now, Source::Timer, Note::Alert(kind, verdict));
            }
        });
        self.changes.alerts.append(&mut raised);
    }
}
