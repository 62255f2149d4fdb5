//! Turns what a batch left true into alerts, once for each need.

use super::Tracker;
use crate::{Alert, AlertId, AlertKind, Hosting, Note, ProcessId, SessionId, Source, Verdict};

impl Tracker {
    pub(super) fn quietened(&mut self, process: ProcessId) {
        self.quiet_processes.insert(process);
        for id in self.run_by(process).map(|session| session.id.clone()).collect::<Vec<_>>() {
            self.mark_if_quiet(&id);
        }
    }

    /// A server's environment says nothing of the conversations that it runs for others.
    fn mark_if_quiet(&mut self, id: &SessionId) {
        let Some(session) = self.get(id) else { return };
        let own = session.process.filter(|_| session.hosting == Hosting::Own);
        if own.iter().chain(&session.viewer).any(|process| self.quiet_processes.contains(process)) {
            self.update_session(id, |rules| rules.evidence.run.is_quiet = true);
        }
    }

    pub(super) fn announce(&mut self, id: &SessionId) {
        self.mark_if_quiet(id);
        self.sift_for_loop(id);
        let mut raised = Vec::new();
        self.update_session(id, |rules| {
            let is_quiet = rules.evidence.run.is_quiet;
            if is_quiet {
                rules.session.unread = None;
                rules.session.requests.iter_mut().for_each(|request| request.seen = true);
            }
            let is_supervised =
                rules.evidence.supervised_until.is_some_and(|until| until > rules.now);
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
                } else if kind == AlertKind::Failed && rules.has_just_lost_prompts() {
                    raised.push(alert);
                    Verdict::Raised
                } else if is_quiet {
                    Verdict::Quiet
                } else if kind == AlertKind::Ready && is_supervised {
                    rules.session.unread = None;
                    rules.evidence.supervised_until = None;
                    Verdict::Supervised
                } else if kind == AlertKind::Ready && rules.is_next_prompt_due() {
                    rules.evidence.withheld_answer = rules.session.unread.take();
                    Verdict::PromptWaits
                } else if rules.session.is_snoozed() {
                    Verdict::Snoozed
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
