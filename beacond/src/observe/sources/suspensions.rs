//! Notices an agent being stopped or continued. Only its parent is told, so this has to look.

use std::time::Duration;

use beacon_core::{Input, ProcessId, Tracker};
use beacon_system::process;

use super::Sources;
use crate::base::now;

const POLL: Duration = Duration::from_secs(1);

impl Sources {
    /// Looks only while a turn or a request is open, or an agent is stopped in one.
    pub async fn follow_suspensions(self) {
        let engine = &self.0.setup.engine;
        let mut looked_at = now();
        while let Ok(processes) = engine.read(Tracker::suspendable).await {
            if processes.is_empty() {
                self.0.sessions_changed.notified().await;
            }
            let last_look = std::mem::replace(&mut looked_at, now());
            let change = |(process, was_stopped)| match (was_stopped, is_stopped(process)?) {
                (false, true) => Some(Input::Suspended(process, looked_at)),
                // Dated early, so that nothing which the agent has said since seems to come before.
                (true, false) => Some(Input::Continued(process, last_look)),
                _ => None,
            };
            let changes = Vec::from_iter(processes.into_iter().filter_map(change));
            if !changes.is_empty() {
                engine.send(changes).await;
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

/// `None` if it has exited.
fn is_stopped(id: ProcessId) -> Option<bool> {
    process::info(id.pid).filter(|info| info.stamp == id.stamp).map(|info| info.is_stopped)
}
