//! Notices an agent that is started by hand, by the output in its pane, before it runs any hook.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use beacon_core::{Pane, Server};
use beacon_system::process;

use super::Panes;
use crate::base::lock;
use crate::observe::occupant;

/// Between two looks. A pane may have output all day.
const PAUSE: Duration = Duration::from_secs(1);

impl Panes {
    pub async fn follow_arrivals(self: Arc<Self>) {
        let mut stirred = self.outputs.subscribe();
        loop {
            let may_have_pane = self.outputs.take_new_terminal();
            if may_have_pane && self.has_unlisted_pane().await || self.has_unlisted_agent().await {
                self.list_soon();
            }
            let _ = stirred.changed().await;
            tokio::time::sleep(PAUSE).await;
            stirred.mark_unchanged();
        }
    }

    async fn has_unlisted_pane(&self) -> bool {
        let servers = self.places.discover(BTreeSet::new()).await;
        let is_unlisted = |server: &Server| {
            let listed = lock(&self.memory.listings).get(server).cloned();
            let Some(listed) = listed else { return true };
            // A listing that is under way may have missed it.
            let Ok(listed) = listed.try_lock() else { return true };
            let mut children = process::children(server.process.pid).into_iter();
            let has_terminal = |pid| process::info(pid).is_some_and(|info| info.tty.is_some());
            children.any(|pid| listed.rows.iter().all(|row| row.root != pid) && has_terminal(pid))
        };
        servers.iter().any(is_unlisted)
    }

    async fn has_unlisted_agent(&self) -> bool {
        let listings = lock(&self.memory.listings).clone();
        let mut roots = Vec::new();
        for (server, listed) in listings {
            let Ok(listed) = listed.try_lock() else { continue };
            let is_vacant = |id| {
                let process = listed.occupants.get(id).map(|found| found.occupant.process.id);
                !process.is_some_and(|it| process::is_running(it.pid, it.stamp))
            };
            for row in &listed.rows {
                let pane = Pane { server: server.clone(), id: row.id };
                if self.outputs.has_new(&pane) && is_vacant(&row.id) && self.outputs.take(&pane) {
                    roots.push(row.root);
                }
            }
        }
        if roots.is_empty() {
            return false;
        }
        let config = self.config.borrow().clone();
        let search =
            move || roots.iter().any(|it| occupant::is_present(*it, &config.custom_agents));
        tokio::task::spawn_blocking(search).await.unwrap_or(false)
    }
}
