//! What each part has to say for `doctor`, and a count of everything dropped or refused.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use beacon_proto::v1::{Finding, Severity};

use crate::lock;

const MAX_COUNTERS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Health(Arc<Mutex<Board>>);

#[derive(Debug, Default)]
struct Board {
    findings: BTreeMap<String, Finding>,
    counters: BTreeMap<(&'static str, String), u64>,
}

impl Health {
    /// Replaces the last word on `subject`.
    pub fn set(&self, subject: &str, finding: Finding) {
        let last = lock(&self.0).findings.insert(subject.to_owned(), finding.clone());
        if finding.severity() == Severity::Fault && last.as_ref() != Some(&finding) {
            tracing::warn!(part = finding.part, "{}", finding.message);
        }
    }

    pub fn clear(&self, subject: &str) {
        lock(&self.0).findings.remove(subject);
    }

    /// Counts a loss. `what` must hold none of the user's text.
    pub fn count(&self, part: &'static str, what: &str, number: u64) {
        if number == 0 {
            return;
        }
        let counters = &mut lock(&self.0).counters;
        let key = (part, what.to_owned());
        let key = if counters.len() < MAX_COUNTERS || counters.contains_key(&key) {
            key
        } else {
            (part, "other losses".to_owned())
        };
        *counters.entry(key).or_default() += number;
    }

    pub fn faults(&self) -> Vec<Finding> {
        lock(&self.0)
            .findings
            .values()
            .filter(|finding| finding.severity() == Severity::Fault)
            .cloned()
            .collect()
    }

    pub fn findings(&self) -> Vec<Finding> {
        let board = lock(&self.0);
        let counted = board.counters.iter().map(|((part, what), number)| {
            Finding::notice(part, format!("{what}: {number} since the daemon started"))
        });
        board.findings.values().cloned().chain(counted).collect()
    }
}
