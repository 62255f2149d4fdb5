//! Plays a recording into the real payload mapping, file readers and core, on a simulated clock.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use beacon_agents::claude::hooks::teammate_event;
use beacon_agents::claude::team::Teammate;
use beacon_agents::seam::{FollowedSession, Stray};
use beacon_agents::{Homes, claude, codex};
use beacon_core::{
    Agent, Input, LostSource, Moment, Observation, Pane, PaneId, PaneInfo, Policy, ScreenPace,
    Sighting, State, Tracker, TurnId, TurnKind,
};
use beacond::{Folders, Readers};

use super::feed::{Feed, Given};
use super::machine::{self, Machine};
use super::trace::{Line, Trace, field};

pub const TICK_MS: i64 = 10;
/// How long the replay goes on after the last line, for timers to run out.
const AFTERMATH_MS: i64 = 5000;
/// As often as a frontend that is kept open has the panes checked.
const FRONTEND_MS: i64 = 250;
/// As often as the daemon looks at the logs of running turns.
const POLL_MS: i64 = 500;

/// A source that a replay can go without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Hooks,
    Notify,
    StatusFile,
    Log,
    Index,
    Title,
    Exits,
    /// The log, the status file and the index.
    Files,
    AllButScreen,
    /// A release has renamed the fields by which a hook's payload is understood.
    RenamedHooks,
    /// The same, in its files.
    RenamedFiles,
}

impl Loss {
    fn takes(self, source: Loss) -> bool {
        let is_file = matches!(source, Loss::StatusFile | Loss::Log | Loss::Index);
        match self {
            Loss::Files => is_file,
            Loss::AllButScreen => source != Loss::Exits,
            // Both of Codex's ways to call Beacon.
            Loss::Hooks => matches!(source, Loss::Hooks | Loss::Notify),
            lost => lost == source,
        }
    }
}

#[derive(Default)]
pub struct Played {
    /// At each tick, for each pane that has a label by then: the label and Beacon's state.
    pub ticks: BTreeMap<PaneId, Vec<Tick>>,
    pub alerts: Vec<String>,
    /// The summary of the request behind each alert for one.
    pub requests: Vec<Option<String>>,
    /// Each turn's kind, by its id.
    pub turns: BTreeMap<TurnId, TurnKind>,
    pub wrong_panes: Vec<String>,
    /// Every source that a session was said to have lost.
    pub lost: BTreeSet<LostSource>,
    pub journal: String,
}

#[derive(Clone, Copy)]
pub struct Tick {
    pub at_ms: i64,
    pub truth: State,
    pub shown: State,
}

struct Player {
    agent: Agent,
    home: PathBuf,
    loss: Option<Loss>,
    machine: Machine,
    /// For every agent but the first two, whose lines are played here.
    feed: Option<Feed>,
    readers: Readers,
    folders: Folders,
    tracker: Tracker,
    now: Moment,
    logs: BTreeMap<String, PathBuf>,
    /// When each pane's screen was last read, and what it showed.
    screens: BTreeMap<PaneId, (i64, State)>,
    played: Played,
}

pub fn play(trace: &Trace, loss: Option<Loss>) -> Played {
    let home = tempfile::tempdir().unwrap();
    let (lines, start) = trace.lines(home.path(), loss);
    let (machine, folders, now) =
        (Machine::new(&trace.agent, &lines, start, home.path()), Folders::default(), Moment(start));
    let mut player = Player {
        agent: trace.agent.clone(),
        home: home.path().join(format!(".{}", trace.agent.name())),
        loss,
        feed: (!matches!(trace.agent.name(), "claude" | "codex"))
            .then(|| Feed::new(&trace.agent, &lines, home.path())),
        // The files' own times are the real clock's, so each counts as new.
        readers: Readers::new(folders.clone(), Box::new(machine.clone()), Moment(0)),
        tracker: Tracker::new(Policy::default(), beacon_agents::traits(), 1, Vec::new(), now),
        logs: log_paths(&lines),
        screens: BTreeMap::new(),
        played: Played::default(),
        machine,
        folders,
        now,
    };
    player.readers.follow_homes(&Homes::usual(home.path()), now);

    let (mut truths, mut listed_at, mut next) =
        (BTreeMap::new(), i64::MIN / 2, lines.iter().peekable());
    for at_ms in (0..lines.last().unwrap().at_ms + AFTERMATH_MS).step_by(TICK_MS as usize) {
        while let Some(line) = next.next_if(|line| line.at_ms <= at_ms) {
            player.set_clock(start, line.at_ms);
            truths.insert(line.pane(), line.truth());
            player.play(line);
        }
        player.set_clock(start, at_ms);
        let is_exit =
            player.machine.programs.iter().any(|it| (0..TICK_MS).contains(&(at_ms - it.until_ms)));
        if player.feed.is_some() && (at_ms % POLL_MS == 0 || is_exit) {
            let found = player.readers.poll(player.now);
            player.observe(found);
        }
        player.report_exits(at_ms);
        let titles =
            player.tracker.title_interval(player.now).map(|interval| interval.as_millis() as i64);
        if player.tracker.awaits_listing() || at_ms - listed_at >= titles.unwrap_or(FRONTEND_MS) {
            listed_at = at_ms;
            player.list();
        }
        player.settle();
        for (pane, truth) in &truths {
            let mut exceptions = trace.expected.exception.iter().chain(&trace.expected.exceptions);
            let exception =
                exceptions.find(|stretch| (stretch.from_ms..stretch.until_ms).contains(&at_ms));
            let truth =
                exception.map_or(*truth, |exception| State::from_word(&exception.truth).unwrap());
            // A run of one prompt draws no screen of its own.
            if at_ms % POLL_MS == 0 && !trace.name.contains("exec-") {
                player.read_screen(*pane, truth, at_ms);
            }
            let shown = player.shown(*pane, &lines, at_ms);
            player.played.ticks.entry(*pane).or_default().push(Tick { at_ms, truth, shown });
        }
    }
    for session in player.tracker.sessions() {
        for entry in player.tracker.journal(&session.id) {
            player.played.journal += &format!(
                "  {} {} {:?} {:?}\n",
                session.id,
                entry.at.0 - start,
                entry.source,
                entry.note
            );
        }
    }
    player.played
}

/// Where the hooks say that each conversation's log is.
fn log_paths(lines: &[Line]) -> BTreeMap<String, PathBuf> {
    let paths = lines.iter().filter_map(|line| field(line.hook.as_ref()?, "transcript_path"));
    paths.map(|path| (path[path.len() - 42..path.len() - 6].to_owned(), path.into())).collect()
}

impl Player {
    fn set_clock(&mut self, start: i64, at_ms: i64) {
        self.now = Moment(start + at_ms);
        *self.machine.at_ms.lock().unwrap() = at_ms;
    }

    fn has(&self, source: Loss) -> bool {
        self.loss.is_none_or(|loss| !loss.takes(source))
    }

    /// The recordings have no screens, so a pane shows what its label says.
    fn read_screen(&mut self, id: PaneId, truth: State, at_ms: i64) {
        let mut paces = self.tracker.screen_paces(self.now);
        let Some((_, session, pace)) = paces.find(|(pane, ..)| pane.id == id) else { return };
        drop(paces);
        let is_due = self.screens.get(&id).is_none_or(|(read_at, last)| match pace {
            ScreenPace::Now => true,
            ScreenPace::AfterOutput(gap) => {
                (truth == State::Working || truth != *last)
                    && at_ms - read_at >= gap.as_millis() as i64
            }
        });
        let shown = match truth {
            _ if self.machine.in_front(id).is_none_or(|it| it.is_headless) => Sighting::Unclear,
            State::Working => Sighting::Working,
            State::Attention => Sighting::Asking("Allow it?".to_owned()),
            State::Ended => Sighting::Unclear,
            _ => Sighting::Resting { digest: 0, is_interrupted: truth == State::Interrupted },
        };
        if is_due {
            self.screens.insert(id, (at_ms, truth));
            self.tracker.apply(Input::ScreenRead(session.id.clone(), shown, self.now), self.now);
            self.settle();
        }
    }

    fn play(&mut self, line: &Line) {
        let (has_log, has_status) = (self.has(Loss::Log), self.has(Loss::StatusFile));
        if let Some(feed) =
            self.feed.as_mut().filter(|_| line.title.is_none() && line.user.is_none())
        {
            let is_lost = line.log.is_some() && !has_log || line.status.is_some() && !has_status;
            let given = if is_lost { Vec::new() } else { feed.play(line, &self.machine, self.now) };
            for given in given {
                match given {
                    Given::Event(_) if !self.has(Loss::Hooks) => {}
                    Given::Changed(_) if !has_log => {}
                    Given::Event(event) => self.take(*event),
                    Given::Changed(path) => self.changed(&path),
                }
            }
        } else if let Some(hook) = line.hook.as_ref().filter(|_| self.has(Loss::Hooks)) {
            let event = match self.agent.name() {
                "claude" => {
                    let payload = serde_json::from_str(hook.get()).unwrap();
                    match Teammate::with_arguments(&line.arguments) {
                        Some(teammate) => teammate_event(payload, teammate),
                        None => claude::hooks::event(payload),
                    }
                }
                _ => codex::hooks::event(serde_json::from_str(hook.get()).unwrap()),
            };
            if field(hook, "hook_event_name").is_some_and(|name| self.is_registered(&name)) {
                self.report(event, line);
            }
        } else if let Some(notify) = line.notify.as_ref().filter(|_| self.has(Loss::Notify)) {
            self.report(
                codex::hooks::notification(serde_json::from_str(notify.get()).unwrap()),
                line,
            );
        } else if let Some(file) = line.file.as_ref().filter(|_| self.has(Loss::StatusFile)) {
            let path = self.home.join("sessions").join(file);
            let _ = std::fs::remove_file(&path);
            match &line.status {
                Some(status) => self.append(&path, &status.to_string()),
                None => self.changed(&path),
            }
        } else if let Some(entry) =
            line.transcript.as_ref().or(line.rollout.as_ref()).filter(|_| self.has(Loss::Log))
        {
            let key = line.thread.clone().or(field(entry, "sessionId")).unwrap();
            let unhooked = || {
                self.home
                    .join(format!("sessions/2026/12/25/rollout-2026-12-25T00-00-00-{key}.jsonl"))
            };
            self.append(&self.logs.get(&key).cloned().unwrap_or_else(unhooked), entry.get());
        } else if let Some(entry) = line.session_index.as_ref().filter(|_| self.has(Loss::Index)) {
            self.append(&self.home.join("session_index.jsonl"), entry.get());
        } else if let Some(title) = line.title.as_ref().filter(|_| self.has(Loss::Title)) {
            self.machine.titles.insert(line.pane(), title.clone());
        } else if line.user.as_deref() == Some("closed the pane") {
            self.machine.closed = Some(line.pane());
        }
        self.settle();
    }

    fn is_registered(&self, event: &str) -> bool {
        let registrations = if self.agent.name() == "claude" {
            &claude::install::REGISTRATIONS[..]
        } else {
            &codex::install::REGISTRATIONS[..]
        };
        registrations.iter().any(|registration| registration.event == event)
    }

    fn report(&mut self, mut event: beacon_proto::v1::Event, line: &Line) {
        event.origin = line.arguments.is_empty().then(|| self.machine.origin_of(line));
        self.take(event);
    }

    fn take(&mut self, mut event: beacon_proto::v1::Event) {
        event.agent = self.agent.name().to_owned();
        let at = event.time.map_or(self.now, |time| Moment(beacon_proto::time::ms(time)));
        let folder = event.cwd.as_ref().map(|cwd| self.folders.get(cwd));
        self.observe(beacond::events::observations(&event, at, folder, |stamp| {
            self.machine.launched_at(stamp)
        }));
    }

    fn append(&mut self, path: &Path, line: &str) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        writeln!(std::fs::File::options().create(true).append(true).open(path).unwrap(), "{line}")
            .unwrap();
        self.changed(path);
    }

    fn changed(&mut self, path: &Path) {
        let found = self.readers.changed(path, self.now);
        self.observe(found);
    }

    fn report_exits(&mut self, at_ms: i64) {
        let just_gone =
            |program: &&machine::Program| (at_ms - TICK_MS + 1..=at_ms).contains(&program.until_ms);
        for program in self
            .machine
            .programs
            .iter()
            .filter(just_gone)
            .filter(|_| self.loss != Some(Loss::Exits))
        {
            self.tracker.apply(Input::Exited(program.id, self.now), self.now);
        }
    }

    fn list(&mut self) {
        let listing = self.machine.listing(self.now, |cwd| self.folders.get(cwd));
        let titles: Vec<_> = listing
            .panes
            .iter()
            .filter_map(|pane| pane.occupant.as_ref()?.title.as_ref())
            .collect();
        let found = self.readers.look_up_titles(
            &Vec::from_iter(titles.iter().map(|title| (&self.agent, *title))),
            self.now,
        );
        self.observe(found);
        let strays = Vec::from_iter(listing.panes.iter().filter_map(|info| self.stray(info)));
        let found = self.readers.adopt(&strays, self.now);
        self.observe(found);
        self.tracker.apply(Input::Listed(listing), self.now);
    }

    fn stray(&self, info: &PaneInfo) -> Option<Stray> {
        let pane = Pane { server: machine::server(), id: info.id };
        let occupant = info.occupant.clone().filter(|_| !self.tracker.is_hooked(&pane))?;
        let shown = self.tracker.shown_in(&pane).filter(|shown| shown.is_live());
        Some(Stray {
            agent: occupant.agent,
            process: occupant.process,
            cwd: occupant.folder?.cwd,
            key: shown.and_then(|shown| shown.key.clone()),
            title: self.machine.titles.get(&info.id).cloned().unwrap_or_default(),
            activity: occupant.title.map(|title| title.activity),
            is_headless: self.machine.in_front(info.id)?.is_headless,
        })
    }

    fn observe(&mut self, observations: Vec<Observation>) {
        for observation in observations {
            self.tracker.apply(Input::Observed(Box::new(observation)), self.now);
        }
    }

    fn settle(&mut self) {
        let changes = self.tracker.settle(self.now);
        self.played.alerts.extend(changes.alerts.iter().map(|alert| alert.kind.word().to_owned()));
        for alert in &changes.alerts {
            let requests = &self.tracker.get(&alert.session).unwrap().requests;
            let asked = requests.iter().find(|request| Some(&request.id) == alert.request.as_ref());
            self.played.requests.extend(asked.map(|request| request.ask.summary.clone()));
        }
        let turns = changes.sessions.iter().filter_map(|id| self.tracker.get(id)?.turn.as_ref());
        self.played.turns.extend(turns.map(|turn| (turn.id.clone(), turn.kind)));
        let changed = changes.sessions.iter().filter_map(|id| self.tracker.get(id));
        self.played.lost.extend(changed.flat_map(|session| &session.details.blindness));
        let interests =
            changes.sessions.iter().filter_map(|id| FollowedSession::of(self.tracker.get(id)?));
        let found: Vec<_> =
            interests.flat_map(|interest| self.readers.follow(&interest, self.now)).collect();
        if !found.is_empty() {
            self.observe(found);
            self.settle();
        }
    }

    /// The state that Beacon gives the pane. It also checks that the right conversation is there.
    fn shown(&mut self, id: PaneId, lines: &[Line], at_ms: i64) -> State {
        let Some(session) = self.tracker.shown_in(&Pane { server: machine::server(), id }) else {
            return if self.machine.in_front(id).is_some() && self.machine.closed != Some(id) {
                State::Idle
            } else {
                State::Ended
            };
        };
        let happened_here = |line: &Line| line.pane() == id && line.thread == session.key;
        let nested = session.process.is_some_and(|process| {
            self.machine.programs.iter().any(|program| {
                program.id == process && program.hosting == beacon_proto::v1::Hosting::Nested
            })
        });
        let own_pane = session.key.as_ref().and_then(|key| self.feed.as_ref()?.panes.get(key));
        let foreign = match self.agent.name() {
            "codex" => session.key.is_some() && !lines.iter().any(happened_here),
            "claude" => false,
            _ => own_pane.is_some_and(|own| *own != id),
        };
        let deserted =
            session.is_live() && self.machine.in_front(id).is_none() && self.has(Loss::Exits);
        if nested || foreign || deserted {
            self.played.wrong_panes.push(format!("{:?} in {id} at {at_ms} ms", session.key));
        }
        session.state()
    }
}
