//! The agents in panes from which no hook has been heard, so that their files must tell of them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use beacon_agents::HOOKS;
use beacon_agents::seam::Stray;
use beacon_core::{Pane, PaneId, Server, Tracker};
use beacon_system::process;

use super::Panes;
use crate::observe::occupant::Found;

/// A conversation that no pane holds may be written for a long time.
const MIN_ASKED_GAP: Duration = Duration::from_millis(500);

impl Panes {
    pub(super) async fn strays(
        &self,
        server: &Server,
        occupants: &BTreeMap<PaneId, Found>,
    ) -> Vec<Stray> {
        let may_stray = |found: &Found| {
            beacon_agents::profile(found.occupant.agent.name()).is_some_and(|it| it.may_stray())
        };
        let possible = occupants.iter().filter(|(_, found)| may_stray(found));
        let possible =
            possible.map(|(id, found)| (Pane { server: server.clone(), id: *id }, found.clone()));
        let possible = Vec::from_iter(possible);
        if possible.is_empty() {
            return Vec::new();
        }
        let unhooked = self.engine.read(|tracker| {
            Vec::from_iter(
                possible.into_iter().filter_map(|(pane, found)| stray(tracker, &pane, found)),
            )
        });
        let mut strays = unhooked.await.unwrap_or_default();
        for stray in &mut strays {
            let pid = stray.process.id.pid;
            stray.is_headless =
                beacon_agents::find(HOOKS, stray.agent.name()).is_some_and(|hooks| {
                    hooks
                        .is_headless(&|name| process::variable(pid, name), &process::arguments(pid))
                });
        }
        strays
    }

    pub async fn list_for_readers(self: Arc<Self>) {
        loop {
            self.sources.listing_wanted().await;
            self.list_soon();
            tokio::time::sleep(MIN_ASKED_GAP).await;
        }
    }
}

fn stray(tracker: &Tracker, pane: &Pane, Found { occupant, title, .. }: Found) -> Option<Stray> {
    let shown =
        tracker.shown_in(pane).filter(|shown| shown.is_live() && shown.agent == occupant.agent);
    if shown.is_some() && tracker.is_hooked(pane) {
        return None;
    }
    let own = shown.filter(|shown| shown.processes().any(|id| id == occupant.process.id));
    Some(Stray {
        key: own.and_then(|session| session.key.clone()),
        agent: occupant.agent,
        process: occupant.process,
        cwd: occupant.folder?.cwd,
        title,
        activity: occupant.title.map(|title| title.activity),
        is_headless: false,
    })
}
