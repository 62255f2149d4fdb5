//! Keeps the core's picture of the panes fresh: one listing for each server, never one per pane.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use beacon_agents::{Homes, STARTS, find};
use beacon_core::{Input, Listing, Moment, Pane, PaneId, PaneInfo, Server, Tracker};
use beacon_proto::v1::Finding;
use futures_util::future::join_all;
use tokio::time::Instant;

use super::{LastListing, Panes};
use crate::base::{lock, now};
use crate::config::Declared;
use crate::git::Folders;
use crate::observe::occupant::{self, Found};
use crate::places::{Client, Layout, PaneRow, is_running};

/// Whoever shows a pane this soon after its turn began is taken to have typed the prompt.
const JUST_PROMPTED: Duration = Duration::from_secs(2);
/// Of the routine listings that find nothing new, one in this many still looks at the processes.
const REPEATS_PER_INSPECTION: u32 = 10;

impl Panes {
    /// Makes sure of a listing of every server that began after `asked_at`.
    pub(super) async fn list_all(&self, asked_at: Instant, is_routine: bool) {
        let named = self.engine.read(Tracker::servers).await.unwrap_or_default();
        let mut servers = self.places.discover(named).await;
        servers.retain(|server| {
            self.sources.await_exit(server.process);
            is_running(server)
        });
        self.forget_all_but(&servers);
        join_all(servers.iter().map(|server| self.list_one(server, asked_at, is_routine))).await;
        for place in self.places.kinds() {
            let running = servers.iter().filter(|server| place.serves(server)).count();
            self.health.set(place.name(), place.finding(running));
        }
    }

    fn forget_all_but(&self, servers: &BTreeSet<Server>) {
        for (gone, _) in
            lock(&self.memory.listings).extract_if(.., |server, _| !servers.contains(server))
        {
            self.health.clear(&subject(&gone));
        }
        self.places.forget_all_but(servers);
        self.outputs.forget_all_but(|server| servers.contains(server));
        lock(&self.memory.title_gaps).retain(|server, _| servers.contains(server));
        lock(&self.memory.prompters).retain(|pane, _| servers.contains(&pane.server));
    }

    /// Makes sure of a listing that began after `asked_at`. One that fails changes nothing.
    pub async fn list(&self, server: &Server, asked_at: Instant) {
        self.list_one(server, asked_at, false).await;
    }

    /// A routine listing is one that only the clock has asked for.
    async fn list_one(&self, server: &Server, asked_at: Instant, is_routine: bool) {
        let last = lock(&self.memory.listings).entry(server.clone()).or_default().clone();
        let mut last = last.lock().await;
        if last.began.is_some_and(|began| began >= asked_at) {
            return;
        }
        let _held = self.places.hold(server).await;
        let earlier = last.began.replace(Instant::now());
        let at = now();
        let place = self.places.place_of(server);
        match place.layout(server).await {
            Ok(mut layout) => {
                self.health.clear(&subject(server));
                self.focus.note(&layout);
                let indicators = std::mem::take(&mut layout.indicators);
                let clients = layout.clients.clone();
                let is_repeat = is_routine && layout.panes == last.rows;
                last.repeats = if is_repeat { last.repeats + 1 } else { 0 };
                // The rows date each window's output, and an agent neither starts nor moves without any.
                if last.repeats > 1 && !last.repeats.is_multiple_of(REPEATS_PER_INSPECTION) {
                    last.began = earlier;
                } else {
                    self.report(server, at, layout, &mut last).await;
                    self.look_for_prompts(server).await;
                    self.note_prompters(server, at, clients).await;
                }
                self.publish_status(server, &indicators).await;
            }
            Err(_) if !is_running(server) => {}
            Err(error) => {
                let fault =
                    Finding::fault(place.name(), error.to_string(), place.repair_advice(server));
                self.health.set(&subject(server), fault);
            }
        }
    }

    async fn report(&self, server: &Server, at: Moment, layout: Layout, last: &mut LastListing) {
        let folders = self.folders.clone();
        let known = last.occupants.clone();
        let locked_titles = layout.locked_titles();
        let rows = layout.panes.clone();
        let config = self.config.borrow().clone();
        let inspection = tokio::task::spawn_blocking(move || {
            inspect(layout, &folders, &config.custom_agents, &known)
        });
        let Ok((mut panes, mut occupants)) = inspection.await else { return };
        super::titles::follow_settings(&mut occupants, &mut panes).await;
        self.note_title_gaps(server, &occupants, &locked_titles);
        let titles = |all: &BTreeMap<_, Found>| {
            Vec::from_iter(all.values().map(|found| found.occupant.title.clone()))
        };
        if titles(&occupants) != titles(&last.occupants) {
            self.note_change();
        }
        let homes = homes(occupants.values());
        let strays = self.strays(server, &occupants).await;
        self.read_footers(server, &rows, &mut occupants).await;
        let points =
            super::restore_points::points(server, &rows, &occupants, &self.config.borrow());
        if points != last.points {
            self.engine.send(vec![Input::PointsListed(server.clone(), points.clone())]).await;
            last.points = points;
        }
        self.guests.listed(server, occupants.values().filter_map(Found::guest).collect());
        last.occupants = occupants;
        last.rows = rows;
        self.look_for_plans(server, &mut panes).await;
        self.sources.listed(Listing { server: server.clone(), at, panes }, homes, strays).await;
        self.outputs.listed(server, &last.rows);
    }

    /// Notes the modes that only a screen tells, in the panes that have had output.
    async fn read_footers(
        &self,
        server: &Server,
        rows: &[PaneRow],
        occupants: &mut BTreeMap<PaneId, Found>,
    ) {
        let reader = |found: &Found| find(STARTS, found.occupant.agent.name())?.footer_reader();
        let has_changed = |row: &&PaneRow| {
            let found = occupants.get(&row.id).filter(|found| reader(found).is_some());
            found.is_some_and(|found| row.output_second >= found.footer_read_at)
        };
        let changed = BTreeSet::from_iter(rows.iter().filter(has_changed).map(|row| row.id));
        let Some(console) = self.places.place_of(server).console().filter(|_| !changed.is_empty())
        else {
            return;
        };
        let second = now().0 / 1000;
        let screens = console.screens(server, &Vec::from_iter(changed)).await;
        for (id, screen) in screens.unwrap_or_default() {
            let Some((found, text)) = occupants.get_mut(&id).zip(screen.text) else { continue };
            found.footer_read_at = second;
            if let Some(footer) = reader(found).and_then(|read| read(&text)) {
                found.start.footer = footer;
            }
        }
    }

    /// Reads the screens on which a question about a plan waits.
    async fn look_for_plans(&self, server: &Server, panes: &mut [PaneInfo]) {
        let Some(console) = self.places.place_of(server).console() else { return };
        let waiting = self.engine.read(Tracker::plan_panes).await.unwrap_or_default();
        for pane in waiting.iter().filter(|pane| pane.server == *server) {
            let info = panes.iter_mut().find(|info| info.id == pane.id);
            if let Some(occupant) = info.and_then(|info| info.occupant.as_mut())
                && let Ok(text) = console.text(pane).await
            {
                occupant.shows_plan =
                    beacon_agents::screen(&occupant.agent).map(|screen| screen.shows_plan(&text));
            }
        }
    }

    async fn note_prompters(&self, server: &Server, at: Moment, clients: Vec<Client>) {
        // The latest used goes last, so that it wins.
        let shown = clients
            .iter()
            .rev()
            .map(|client| (Pane { server: server.clone(), id: client.pane }, client.pid));
        let mut shown: Vec<_> = shown.collect();
        let prompted = self.engine.read(move |tracker| {
            let turn = |pane: &Pane| tracker.shown_in(pane)?.turn.as_ref();
            shown.retain(|(pane, _)| {
                turn(pane).is_some_and(|turn| at.since(turn.started_at) < JUST_PROMPTED)
            });
            shown
        });
        let prompted = prompted.await.unwrap_or_default();
        lock(&self.memory.prompters).extend(prompted);
    }
}

/// Each pane once, with its agent.
fn inspect(
    layout: Layout,
    folders: &Folders,
    declared: &[Declared],
    known: &BTreeMap<PaneId, Found>,
) -> (Vec<PaneInfo>, BTreeMap<PaneId, Found>) {
    let mut rows = layout.panes;
    // Of the workspaces that share a pane, name one that the person is on.
    rows.sort_by_key(|row| {
        (row.id, layout.clients.iter().all(|client| client.workspace_id != row.workspace_id))
    });
    rows.dedup_by_key(|row| row.id);
    let mut occupants = BTreeMap::new();
    let info = |row: PaneRow| {
        let found = occupant::find(row.root, &row.title, folders, declared, known.get(&row.id));
        let occupant = found.as_ref().map(|found| found.occupant.clone());
        occupants.extend(found.map(|found| (row.id, found)));
        let tty = std::fs::metadata(&row.tty).ok().map(|device| device.rdev());
        PaneInfo { id: row.id, root: row.root, tty, names: row.names, occupant }
    };
    (rows.into_iter().map(info).collect(), occupants)
}

fn homes<'a>(occupants: impl Iterator<Item = &'a Found>) -> Homes {
    occupants
        .filter_map(|found| Some((found.occupant.agent.name(), found.start.home.clone()?)))
        .collect()
}

fn subject(server: &Server) -> String {
    format!("server {}", server.process.pid)
}
