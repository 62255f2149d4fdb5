//! Notes where each agent runs, and starts it there again after its server has gone down.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use beacon_core::{
    CutOff, Input, ListedPoint, Pane, PaneId, Remark, RestorePoint, Server, Session, Tracker,
};
use beacon_system::process;

use super::Places;
use super::caller::Caller;
use super::launch::{Destination, Launch};
use super::layout::PaneRow;
use super::occupant::Found;
use super::place::{Reopening, Result, Spot};
use crate::config::Config;
use crate::starts;

const FALSE_START_LOOKS: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(7)];
/// The pane outlasts its agent, as one that the person opened does, and keeps any last words.
const THEN_A_SHELL: [&str; 4] =
    ["/bin/sh", "-c", r#"trap : INT; "$@"; exec "${SHELL:-/bin/sh}" -l"#, "sh"];

/// The points of the agents that can be resumed.
pub(super) fn points(
    server: &Server,
    rows: &[PaneRow],
    occupants: &BTreeMap<PaneId, Found>,
    config: &Config,
) -> Vec<ListedPoint> {
    let is_only_pane = rows.iter().all(|row| row.id == rows[0].id);
    let mut listed = BTreeSet::new();
    let point = |row: &PaneRow| {
        let found =
            occupants.get(&row.id).filter(|found| found.has_keyboard && listed.insert(row.id))?;
        let agent = &found.occupant.agent;
        let is_declared = config.declared(agent).is_some_and(|it| !it.resume.is_empty());
        (is_declared || beacon_agents::profile(agent.name()).is_some()).then_some(())?;
        let point = RestorePoint {
            pane: Pane { server: server.clone(), id: row.id },
            workspace: row.names.session.clone(),
            window_name: chosen_name(row),
            window_index: row.window_index,
            pane_index: row.pane_index,
            is_only_pane,
        };
        Some(ListedPoint {
            point,
            start: found.start.clone(),
            resumed_key: found.resumed_key.clone(),
        })
    };
    rows.iter().filter_map(point).collect()
}

/// A hook of the person's may name windows after titles, which are private text.
fn chosen_name(row: &PaneRow) -> Option<String> {
    let [name, title] = [&row.names.window, &row.title]
        .map(|text| text.trim_matches(|c: char| !c.is_alphanumeric()));
    let holds = |whole: &str, part: &str| part.contains(' ') && whole.contains(part);
    let is_of_title = holds(name, title) || holds(title, name);
    (!row.has_automatic_name && !is_of_title).then(|| row.names.window.clone())
}

impl Places {
    /// A caller outside any server means the usual one or, if that is not running, another.
    pub async fn on_some_server(&self, mut caller: Caller) -> Caller {
        if caller.socket.is_none() && self.server_of(&caller).await.is_err() {
            caller.socket = self.known_servers().into_iter().next().map(|server| server.socket);
        }
        caller
    }

    /// Cuts off again, with an alert, the agents that have left their panes to the shell at once.
    pub async fn notice_false_starts(self: Arc<Self>, mut reopened: Vec<(Session, Pane)>) {
        for wait in FALSE_START_LOOKS {
            if reopened.is_empty() {
                return;
            }
            tokio::time::sleep(wait).await;
            let layouts = BTreeMap::from_iter(self.layouts().await);
            let root = |pane: &Pane| {
                Some(layouts.get(&pane.server)?.panes.iter().find(|it| it.id == pane.id)?.root)
            };
            let failed =
                reopened.extract_if(.., |(_, pane)| root(pane).and_then(idle_in).is_some());
            let mut failed = Vec::from_iter(failed.map(|(session, _)| session));
            let turn = |session: &Session| session.turn.as_ref().map(|turn| turn.id.clone());
            let unused = move |tracker: &Tracker| {
                failed.retain(|was| {
                    tracker.get(&was.id).is_some_and(|now| !now.is_live() && turn(now) == turn(was))
                });
                failed
            };
            let failed = self.engine.read(unused).await.unwrap_or_default();
            let mut announces = Some(failed.len() as u32);
            let remark = |Session { id, details, .. }| {
                let cut_off = CutOff {
                    at: crate::now(),
                    seen: false,
                    announces: announces.take(),
                    ..details.cut_off?
                };
                Some(Input::Remarked(
                    id,
                    Remark::NotRestored(Box::new(details.restore_point?), cut_off),
                ))
            };
            self.engine.send(failed.into_iter().filter_map(remark).collect()).await;
        }
    }
}

/// One restore, which remembers what it has opened.
pub struct Reopener<'a> {
    places: &'a Places,
    caller: &'a Caller,
    /// By the socket that agents had. `None` if no server can take them.
    targets: BTreeMap<PathBuf, Option<Target>>,
}

struct Target {
    server: Server,
    workspaces: BTreeSet<String>,
    idle_shells: Vec<(PaneRow, PathBuf)>,
    /// The latest pane opened for each workspace and window index.
    opened: BTreeMap<(String, u32), PaneId>,
}

impl<'a> Reopener<'a> {
    pub fn new(places: &'a Places, caller: &'a Caller) -> Reopener<'a> {
        Reopener { places, caller, targets: BTreeMap::new() }
    }

    /// The sockets that need a server.
    pub fn missing_servers(&self) -> impl Iterator<Item = &PathBuf> {
        self.targets.iter().filter(|(_, target)| target.is_none()).map(|(socket, _)| socket)
    }

    /// Finds the server on the socket that the agent had, or else the caller's.
    pub async fn prepare(&mut self, point: &RestorePoint) -> Result<Destination> {
        let socket = &point.pane.server.socket;
        if !self.targets.contains_key(socket) {
            let target = self.target(socket).await;
            self.targets.insert(socket.clone(), target);
        }
        match &self.targets[socket] {
            Some(target) => {
                self.places.destination_in(&target.server, Some(&point.workspace)).await
            }
            None => Ok(Destination::default()),
        }
    }

    async fn target(&self, socket: &Path) -> Option<Target> {
        let former = Caller { socket: Some(socket.to_owned()), ..Caller::default() };
        let server = match self.places.server_of(&former).await {
            Err(_) if self.caller.socket.is_some() => {
                self.places.server_of(self.caller).await.ok()?
            }
            found => found.ok()?,
        };
        self.places.learn(&server.socket, Some(server.process.pid));
        let rows = self.places.layout(&server).await.ok()?.panes;
        let workspaces = rows.iter().map(|row| row.names.session.clone()).collect();
        let idle = move || {
            rows.into_iter().filter_map(|row| idle_in(row.root).map(|cwd| (row, cwd))).collect()
        };
        let idle_shells = tokio::task::spawn_blocking(idle).await.unwrap_or_default();
        Some(Target { server, workspaces, idle_shells, opened: BTreeMap::new() })
    }

    pub async fn reopen(&mut self, point: &RestorePoint, launch: &Launch) -> Result<Pane> {
        let socket = &point.pane.server.socket;
        let Some(Some(target)) = self.targets.get_mut(socket) else {
            return Err(self
                .places
                .place_of(&point.pane.server)
                .refusal(super::Obstacle::NoServer(socket.clone())));
        };
        let window = (point.workspace.clone(), point.window_index);
        let spot = match (target.shell_for(point, &launch.folder.cwd), target.opened.get(&window)) {
            (Some(pane), _) => Spot::In(pane),
            (None, Some(pane)) => Spot::Beside(*pane),
            (None, None) if target.workspaces.contains(&point.workspace) => Spot::NewWindow,
            (None, None) => Spot::NewWorkspace,
        };
        let mut command = launch.command(&target.server);
        if launch.notice.is_none() {
            command.splice(..0, THEN_A_SHELL.map(str::to_owned));
        }
        let reopening = Reopening {
            point,
            spot,
            folder: &launch.folder.cwd,
            command: &command,
            environment: &launch.environment,
        };
        let pane = self.places.windows(&target.server)?.reopen(&target.server, reopening).await?;
        target.opened.insert(window, pane);
        // Agents from two sockets may be going to one server.
        let server = target.server.clone();
        for target in self.targets.values_mut().flatten().filter(|it| it.server == server) {
            target.workspaces.insert(point.workspace.clone());
            target.idle_shells.retain(|(row, _)| row.id != pane);
        }
        let pane = Pane { server, id: pane };
        if launch.notice.is_some() {
            self.places.offer(&pane, launch).await?;
        }
        Ok(pane)
    }
}

impl Target {
    /// The shell that another tool has brought back in the agent's place.
    fn shell_for(&self, point: &RestorePoint, folder: &str) -> Option<PaneId> {
        let is_in_window = |row: &PaneRow| {
            row.names.session == point.workspace
                && (row.window_index == point.window_index
                    || Some(&row.names.window) == point.window_name.as_ref())
        };
        let fitting =
            self.idle_shells.iter().filter(|(row, cwd)| is_in_window(row) && cwd == folder);
        let distance = |row: &&PaneRow| {
            (row.window_index != point.window_index, row.pane_index != point.pane_index)
        };
        fitting.map(|(row, _)| row).min_by_key(distance).map(|row| row.id)
    }
}

/// The folder of a shell that runs nothing.
fn idle_in(pid: u32) -> Option<PathBuf> {
    let is_idle = starts::is_shell(pid) && process::children(pid).is_empty();
    process::cwd(pid).filter(|_| is_idle)
}
