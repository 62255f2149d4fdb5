//! Processes, named so that a reused pid is not mistaken for them.

use crate::Moment;

/// A pid is reused, so it names a process only together with its start stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessId {
    pub pid: u32,
    pub stamp: u64,
}

#[derive(Clone, Copy, Debug, Eq)]
pub struct Process {
    pub id: ProcessId,
    pub launched_at: Moment,
}

/// The time of the launch is worked out from two clocks, so two looks at one process may differ in it.
impl PartialEq for Process {
    fn eq(&self, other: &Process) -> bool {
        self.id == other.id
    }
}
