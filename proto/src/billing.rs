//! The one way that time entries are added up, for `stats`, an export and Clockify alike.

use std::collections::HashMap;
use std::ops::Range;

use beacon_system::ranges;

use crate::time;
use crate::v1::TimeEntry;

/// Gives each moment of a project's work to the first turn that has it. Times are in milliseconds.
#[derive(Default)]
pub struct Ledger {
    /// By project: the work that a later turn could still overlap.
    counted: HashMap<String, Vec<Range<i64>>>,
}

impl Ledger {
    /// The work that no earlier turn of this project has. Turns come in the order that they began.
    pub fn add(&mut self, project: &str, entry: &TimeEntry) -> Vec<Range<i64>> {
        let counted = self.counted.entry(project.to_owned()).or_default();
        let start = entry.start_time.map_or(0, time::ms);
        counted.retain(|piece| piece.end > start);
        let work = entry.at_work();
        let own = work.iter().flat_map(|piece| ranges::subtract(piece.clone(), counted)).collect();
        *counted = ranges::merge(counted.drain(..).chain(work));
        own
    }
}

/// Gives whole seconds, and carries what that leaves over, so that any run of them is out by less
/// than a second.
#[derive(Clone, Copy, Default)]
pub struct Rounding {
    pub carried_ms: i64,
}

impl Rounding {
    pub fn seconds(&mut self, milliseconds: u64) -> u64 {
        let due = self.carried_ms.saturating_add_unsigned(milliseconds);
        let seconds = (due.saturating_add(500) / 1000).max(0);
        self.carried_ms = due - seconds * 1000;
        seconds as u64
    }
}
