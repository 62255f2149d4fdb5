//! Reads the built-in agents' screens, as often as the core asks, and only after output.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use beacon_core::{Agent, Input, Pane, ScreenPace, Server, SessionId, Tracker};
use futures_util::future::join_all;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::base::now;
use crate::engine::Handle;
use crate::observe::Outputs;
use crate::places::Places;

/// All that are due are read together, no more often than this.
const MIN_GAP: Duration = Duration::from_millis(500);
/// A pace may quicken with time alone, but only in a turn.
const MAX_WAIT_IN_TURN: Duration = Duration::from_secs(1);

/// Longer than any pace that the core asks for.
const MAX_PACE: Duration = Duration::from_secs(60);

pub struct Sightings {
    engine: Handle,
    places: Arc<Places>,
    outputs: Arc<Outputs>,
    sessions_changed: Notify,
}

struct Wanted {
    pane: Pane,
    session: SessionId,
    agent: Agent,
    pace: ScreenPace,
    is_in_turn: bool,
}

impl Sightings {
    pub fn new(engine: Handle, places: Arc<Places>, outputs: Arc<Outputs>) -> Sightings {
        Sightings { engine, places, outputs, sessions_changed: Notify::new() }
    }

    pub fn sessions_changed(&self) {
        self.sessions_changed.notify_one();
    }

    pub async fn follow(self: Arc<Self>) {
        let mut stirred = self.outputs.subscribe();
        let mut read_at = HashMap::<SessionId, Instant>::new();
        loop {
            let began = Instant::now();
            stirred.mark_unchanged();
            let Some(wanted) = self.wanted().await else { return };
            let due_at = |it: &Wanted| match (it.pace, read_at.get(&it.session)) {
                (ScreenPace::AfterOutput(gap), Some(at)) => *at + gap,
                _ => began,
            };
            let (due, later): (Vec<_>, Vec<_>) = wanted.iter().partition(|it| due_at(it) <= began);
            let in_turn = later.iter().any(|it| it.is_in_turn).then(|| began + MAX_WAIT_IN_TURN);
            let next = later.iter().map(|it| due_at(it)).chain(in_turn).min();
            read_at.retain(|_, at| began < *at + MAX_PACE);
            read_at.extend(due.iter().map(|it| (it.session.clone(), began)));
            self.read(&due).await;
            sleep_until(began + MIN_GAP).await;
            if due.is_empty() {
                self.until_news(&mut stirred, next).await;
            }
        }
    }

    async fn until_news(&self, stirred: &mut watch::Receiver<()>, next: Option<Instant>) {
        let news = async {
            tokio::select! {
                _ = stirred.changed() => {}
                () = self.sessions_changed.notified() => {}
            }
        };
        match next {
            Some(next) => drop(timeout_at(next, news).await),
            None => news.await,
        }
    }

    /// Those that have had output, or that must be read without any.
    async fn wanted(&self) -> Option<Vec<Wanted>> {
        let outputs = self.outputs.clone();
        let wanted = move |tracker: &Tracker| {
            let paces = tracker.screen_paces(now());
            let stirred =
                paces.filter(|(pane, _, pace)| *pace == ScreenPace::Now || outputs.has_new(pane));
            Vec::from_iter(stirred.map(|(pane, session, pace)| Wanted {
                pane: pane.clone(),
                session: session.id.clone(),
                agent: session.agent.clone(),
                pace,
                is_in_turn: session.open_turn().is_some(),
            }))
        };
        self.engine.read(wanted).await.ok()
    }

    async fn read(&self, due: &[&Wanted]) {
        let mut by_server = BTreeMap::<&Server, Vec<&Wanted>>::new();
        for wanted in due {
            self.outputs.take(&wanted.pane);
            by_server.entry(&wanted.pane.server).or_default().push(wanted);
        }
        let readings = by_server.iter().map(|(server, due)| self.read_server(server, due));
        let inputs = join_all(readings).await.concat();
        if !inputs.is_empty() {
            self.engine.send(inputs).await;
        }
    }

    async fn read_server(&self, server: &Server, due: &[&Wanted]) -> Vec<Input> {
        let Some(console) = self.places.place_of(server).console() else { return Vec::new() };
        let at = now();
        let panes = Vec::from_iter(due.iter().map(|wanted| wanted.pane.id));
        let screens = console.screens(server, &panes).await.unwrap_or_default();
        let input = |wanted: &&Wanted| {
            let Some(text) = screens.get(&wanted.pane.id).and_then(|it| it.text.as_ref()) else {
                self.outputs.put_back(&wanted.pane);
                return None;
            };
            let shown = beacon_agents::screen(&wanted.agent)?.sighting(text);
            Some(Input::ScreenRead(wanted.session.clone(), shown, at))
        };
        due.iter().filter_map(input).collect()
    }
}
