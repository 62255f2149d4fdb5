//! What each part has to say for `doctor`, and a count of everything dropped or refused.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use beacon_proto::v1::{Finding, Severity};
use tokio::sync::Notify;

use crate::base::lock;

const MAX_COUNTERS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Health {
    board: Arc<Mutex<Board>>,
    faults_changed: Arc<Notify>,
}

#[derive(Debug, Default)]
struct Board {
    findings: BTreeMap<String, Finding>,
    counters: BTreeMap<(&'static str, String), u64>,
}

impl Health {
    /// Replaces the last word on `subject`.
    pub fn set(&self, subject: &str, finding: Finding) {
        let last = lock(&self.board).findings.insert(subject.to_owned(), finding.clone());
        if last.as_ref() == Some(&finding) {
            return;
        }
        if is_fault(&finding) {
            tracing::warn!(part = finding.part, "{}", finding.message);
        }
        if is_fault(&finding) || last.as_ref().is_some_and(is_fault) {
            self.faults_changed.notify_one();
        }
    }

    pub fn clear(&self, subject: &str) {
        if lock(&self.board).findings.remove(subject).as_ref().is_some_and(is_fault) {
            self.faults_changed.notify_one();
        }
    }

    /// For the engine alone, which tells the watchers.
    pub async fn faults_changed(&self) {
        self.faults_changed.notified().await;
    }

    /// Counts a loss. `what` must hold none of the user's text.
    pub fn count(&self, part: &'static str, what: &str, number: u64) {
        if number == 0 {
            return;
        }
        let counters = &mut lock(&self.board).counters;
        let key = (part, what.to_owned());
        let key = if counters.len() < MAX_COUNTERS || counters.contains_key(&key) {
            key
        } else {
            (part, "other losses".to_owned())
        };
        *counters.entry(key).or_default() += number;
    }

    pub fn faults(&self) -> Vec<Finding> {
        lock(&self.board).findings.values().filter(|finding| is_fault(finding)).cloned().collect()
    }

    pub fn findings(&self) -> Vec<Finding> {
        let board = lock(&self.board);
        let counted = board.counters.iter().map(|((part, what), number)| {
            Finding::notice(part, format!("{what}: {number} since the daemon started"))
        });
        board.findings.values().cloned().chain(counted).collect()
    }
}

fn is_fault(finding: &Finding) -> bool {
    finding.severity() == Severity::Fault
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn only_a_fault_that_comes_or_goes_wakes_the_engine() {
        let health = Health::default();
        let wakes = |finding: Option<Finding>| {
            match finding {
                Some(finding) => health.set("disk", finding),
                None => health.clear("disk"),
            }
            health.faults_changed().now_or_never().is_some()
        };
        let ok = Some(Finding::ok("disk", "fine"));
        let full = Some(Finding::fault("disk", "full", "make room"));
        let steps = [ok.clone(), full.clone(), full.clone(), ok, None, full, None];
        assert_eq!(steps.map(wakes), [false, true, false, true, false, true, true]);
    }
}
