//! Follows the screens of declared agents. A screen is read only after it has had output.

mod follower;
mod sight;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use beacon_agents::kit::facts::failure;
use beacon_core::{
    Closure, Declaration, Fact, Hosting, Input, Moment, Observation, Origin, Pane, PaneId, Process,
    ProcessId, Server, Session, SessionId, Source, Tracker,
};
use beacon_system::process;
use futures_util::future::join_all;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::base::now;
use crate::config::{self, Config, Declared};
use crate::engine::Handle;
use crate::places::{PaneScreen, Places};
use follower::{Follower, Step};
use sight::Sight;

const POLL: Duration = Duration::from_millis(500);

/// A session whose screen is followed.
struct Target {
    session: Session,
    pane: Pane,
    process: ProcessId,
}

#[derive(Default)]
struct Watch {
    /// The second in which the last reading began.
    read_second: i64,
    /// It had output in that second or later, so it is to be read again.
    is_stirring: bool,
    follower: Option<Follower>,
}

pub struct Screens {
    engine: Handle,
    places: Arc<Places>,
    config: config::Current,
    sessions_changed: Notify,
}

impl Screens {
    pub fn new(engine: Handle, places: Arc<Places>, config: config::Current) -> Screens {
        Screens { engine, places, config, sessions_changed: Notify::new() }
    }

    pub fn sessions_changed(&self) {
        self.sessions_changed.notify_one();
    }

    pub async fn follow(self: Arc<Self>) {
        let mut watches = HashMap::<ProcessId, Watch>::new();
        let mut last_config = self.config.borrow().clone();
        loop {
            let next = Instant::now() + POLL;
            let config = self.config.borrow().clone();
            if std::mem::replace(&mut last_config, config.clone()).custom_agents
                != config.custom_agents
            {
                watches.values_mut().for_each(|watch| watch.read_second = 0);
            }
            let settings = config.clone();
            let Ok(targets) = self.engine.read(move |tracker| targets(tracker, &settings)).await
            else {
                return;
            };
            watches.retain(|process, _| targets.iter().any(|target| target.process == *process));
            if targets.is_empty() {
                self.sessions_changed.notified().await;
                continue;
            }
            let inputs = self.look(&targets, &config, &mut watches).await;
            if !inputs.is_empty() {
                self.engine.send(inputs).await;
            }
            sleep_until(next).await;
        }
    }

    /// Which of a declared agent's patterns its pane matches now.
    pub async fn describe(&self, id: &SessionId) -> Option<String> {
        let id = id.clone();
        let session = self.engine.read(move |tracker| tracker.get(&id).cloned()).await.ok()??;
        let config = self.config.borrow().clone();
        let agent = config.declared(&session.agent).filter(|_| session.is_live())?;
        let pane = session.pane()?;
        let screen = self.screens(&pane.server, &[pane.id]).await?.remove(&pane.id)?;
        Some(Sight::of(agent, &screen.title, &screen.text?).describe())
    }

    async fn look(
        &self,
        targets: &[Target],
        config: &Config,
        watches: &mut HashMap<ProcessId, Watch>,
    ) -> Vec<Input> {
        let at = now();
        let mut by_server = BTreeMap::<_, Vec<_>>::new();
        for target in targets {
            let watch = watches.entry(target.process).or_default();
            by_server.entry(&target.pane.server).or_default().push((
                target.pane.id,
                watch.read_second,
                watch.is_stirring,
            ));
        }
        let looks = by_server
            .iter()
            .map(async |(server, panes)| (*server, self.stirred_screens(server, panes).await));
        let mut screens = BTreeMap::from_iter(join_all(looks).await);
        let mut inputs = Vec::new();
        for target in targets {
            let screen = screens
                .get_mut(&target.pane.server)
                .and_then(|all| all.as_mut()?.remove(&target.pane.id));
            let Some(watch) = watches.get_mut(&target.process) else { continue };
            // A pane that has closed fails the whole look, so none is asked for again unseen.
            watch.is_stirring = false;
            let Some(screen) = screen else { continue };
            if screen.text.is_some() {
                watch.read_second = at.0.div_euclid(1000);
                watch.is_stirring = screen.output_second >= watch.read_second;
            }
            match config.declared(&target.session.agent) {
                Some(agent) => inputs.extend(target.follow(agent, watch, screen, at)),
                // Its declaration has been removed.
                None => inputs.push(target.observed(at, Fact::Closed(Closure::Exited))),
            }
        }
        inputs
    }

    /// Each pane comes with the second of its last reading, and whether it is known to be due.
    async fn stirred_screens(
        &self,
        server: &Server,
        panes: &[(PaneId, i64, bool)],
    ) -> Option<BTreeMap<PaneId, PaneScreen>> {
        let known = Vec::from_iter(
            panes.iter().filter(|(.., is_stirring)| *is_stirring).map(|(id, ..)| *id),
        );
        let mut screens = self.screens(server, &known).await?;
        let is_missed = |(id, read_second, _): &&(PaneId, i64, bool)| {
            screens.get(id).is_some_and(|it| it.text.is_none() && it.output_second >= *read_second)
        };
        let missed = Vec::from_iter(panes.iter().filter(is_missed).map(|(id, ..)| *id));
        if !missed.is_empty() {
            screens.extend(
                self.screens(server, &missed)
                    .await?
                    .into_iter()
                    .filter(|(_, it)| it.text.is_some()),
            );
        }
        Some(screens)
    }

    async fn screens(
        &self,
        server: &Server,
        panes: &[PaneId],
    ) -> Option<BTreeMap<PaneId, PaneScreen>> {
        self.places.place_of(server).console()?.screens(server, panes).await.ok()
    }
}

fn targets(tracker: &Tracker, config: &Config) -> Vec<Target> {
    let target = |session: &Session| {
        let pane = session.pane()?;
        let process = session.process.or(session.viewer)?;
        let is_target = match beacon_agents::screen(&session.agent) {
            Some(_) => false,
            // A tool that reports for itself knows better.
            None if session.key.is_some() => is_keyed_by(session, process),
            None => config.declared(&session.agent).is_some(),
        };
        is_target.then(|| Target { session: session.clone(), pane: pane.clone(), process })
    };
    tracker.live_sessions().filter_map(target).collect()
}

/// A declared agent gives its conversation no id, so it goes by its process.
fn key(process: ProcessId) -> String {
    format!("screen-{}-{}", process.pid, process.stamp)
}

fn is_keyed_by(session: &Session, process: ProcessId) -> bool {
    session.key.as_ref().is_some_and(|own| own.starts_with("screen-") && *own == key(process))
}

impl Target {
    fn follow(
        &self,
        agent: &Declared,
        watch: &mut Watch,
        screen: PaneScreen,
        at: Moment,
    ) -> Vec<Input> {
        let session = &self.session;
        // What is on the screen is the shell's, once the agent has been stopped or has exited.
        if process::info(self.process.pid).is_none_or(|info| info.is_stopped) {
            watch.follower = None;
            watch.read_second = 0;
            return Vec::new();
        }
        let fresh = || Follower::new(session.open_turn().is_some(), session.waits_on_screen(), at);
        let sight = screen.text.map(|text| Sight::of(agent, &screen.title, &text));
        let steps = watch.follower.get_or_insert_with(fresh).look(sight, at);
        let declared =
            |at: Moment, state| self.observed(at.max(session.changed_at), Fact::Declared(state));
        let input = |step| match step {
            Step::Began(at) => declared(at, Declaration::Working),
            Step::Asked(text) => self.dialog(Some(text), at),
            Step::Answered => self.dialog(None, at),
            Step::Ended(at, None) => declared(at, Declaration::Ready),
            Step::Ended(at, Some(line)) => {
                declared(at, Declaration::Failed(failure("error", Some(&line))))
            }
        };
        let opened = session.key.is_none().then(|| self.observed(at, Fact::Opened));
        opened.into_iter().chain(steps.into_iter().map(input)).collect()
    }

    fn dialog(&self, text: Option<String>, at: Moment) -> Input {
        Input::ScreenDialog { session: self.session.id.clone(), text, at }
    }

    fn observed(&self, at: Moment, fact: Fact) -> Input {
        let launched_at = Moment(process::launched_ms(self.process.stamp));
        let origin = Origin {
            process: Some(Process { id: self.process, launched_at }),
            hosting: Hosting::Own,
            ..Origin::default()
        };
        let seen = Observation::new(
            at,
            Source::Place,
            self.session.agent.clone(),
            &key(self.process),
            fact,
        );
        Input::Observed(Box::new(Observation { origin: Some(origin), ..seen }))
    }
}
