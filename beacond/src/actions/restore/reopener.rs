//! Finds or makes the pane that an agent had before its server went down.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use beacon_core::{Pane, PaneId, RestorePoint, Server};
use beacon_system::process;
use beacon_system::text::composed;

use crate::actions::Actions;
use crate::actions::launch::{Destination, Launch};
use crate::places::{Caller, Obstacle, PaneRow, Program, Reopening, Result, Spot};

/// The pane outlasts its agent, as one that the person opened does, and keeps any last words.
const THEN_A_SHELL: [&str; 4] =
    ["/bin/sh", "-c", r#"trap : INT; "$@"; exec "${SHELL:-/bin/sh}" -l"#, "sh"];

/// One restore, which remembers what it has opened.
pub struct Reopener<'a> {
    actions: &'a Actions,
    caller: &'a Caller,
    /// By the socket that agents had. `None` if no server can take them.
    targets: BTreeMap<PathBuf, Option<Target>>,
}

struct Target {
    server: Server,
    workspaces: BTreeSet<String>,
    idle_shells: Vec<(PaneRow, PathBuf)>,
    /// Of each workspace that has been asked about.
    destinations: BTreeMap<String, Destination>,
    /// The latest pane opened for each workspace and window index.
    opened: BTreeMap<(String, u32), PaneId>,
}

impl<'a> Reopener<'a> {
    pub fn new(actions: &'a Actions, caller: &'a Caller) -> Reopener<'a> {
        Reopener { actions, caller, targets: BTreeMap::new() }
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
        let Some(Some(target)) = self.targets.get_mut(socket) else {
            return Ok(Destination::default());
        };
        let workspace = &point.workspace;
        if let Some(known) = target.destinations.get(workspace) {
            return Ok(known.clone());
        }
        let destination = self.actions.destination_in(&target.server, Some(workspace)).await?;
        // One that is yet to be made will have variables of its own.
        if target.workspaces.contains(workspace) {
            target.destinations.insert(workspace.clone(), destination.clone());
        }
        Ok(destination)
    }

    async fn target(&self, socket: &Path) -> Option<Target> {
        let former = Caller { socket: Some(socket.to_owned()), ..Caller::default() };
        let server = match self.actions.places.server_of(&former).await {
            Err(_) if self.caller.socket.is_some() => {
                self.actions.places.server_of(self.caller).await.ok()?
            }
            found => found.ok()?,
        };
        self.actions.panes.learn(&server.socket, Some(server.process.pid));
        let rows = self.actions.places.layout(&server).await.ok()?.panes;
        let workspaces = rows.iter().map(|row| row.names.session.clone()).collect();
        let idle = move || {
            rows.into_iter().filter_map(|row| idle_in(row.root).map(|cwd| (row, cwd))).collect()
        };
        let idle_shells = tokio::task::spawn_blocking(idle).await.unwrap_or_default();
        Some(Target {
            server,
            workspaces,
            idle_shells,
            destinations: BTreeMap::new(),
            opened: BTreeMap::new(),
        })
    }

    /// `offered` is the pane in which an earlier restore has typed the agent's command.
    pub async fn reopen(
        &mut self,
        point: &RestorePoint,
        launch: &Launch,
        offered: Option<Pane>,
    ) -> Result<Pane> {
        let socket = &point.pane.server.socket;
        let Some(Some(target)) = self.targets.get_mut(socket) else {
            return Err(self
                .actions
                .places
                .place_of(&point.pane.server)
                .refusal(Obstacle::NoServer(socket.clone())));
        };
        let window = (point.workspace.clone(), point.window_index);
        let offered = offered.filter(|pane| target.is_idle(pane)).map(|pane| pane.id);
        let shell = offered.or_else(|| target.shell_for(point, &launch.folder.cwd));
        let spot = match (shell, target.opened.get(&window)) {
            (Some(pane), _) => Spot::In(pane),
            (None, Some(pane)) => Spot::Beside(*pane),
            (None, None) if target.workspaces.contains(&point.workspace) => Spot::NewWindow,
            (None, None) => Spot::NewWorkspace,
        };
        let mut command = launch.command(&target.server);
        if launch.notice.is_none() {
            command.splice(..0, THEN_A_SHELL.map(str::to_owned));
        }
        let folder = Some(launch.folder.cwd.as_str());
        let program = Program { folder, command: &command, environment: &launch.environment };
        // tmux would name the window after the shell that waits for the agent.
        let window_name = point.window_name.clone().or(Some(launch.program.clone()));
        let point = &RestorePoint { window_name, ..point.clone() };
        let reopening = Reopening { point, spot, program };
        let pane =
            self.actions.places.windows(&target.server)?.reopen(&target.server, reopening).await?;
        target.opened.insert(window, pane);
        // Agents from two sockets may be going to one server.
        let server = target.server.clone();
        for target in self.targets.values_mut().flatten().filter(|it| it.server == server) {
            target.workspaces.insert(point.workspace.clone());
            target.idle_shells.retain(|(row, _)| row.id != pane);
        }
        let pane = Pane { server, id: pane };
        if launch.notice.is_some() {
            self.actions.offer(&pane, launch).await?;
        }
        Ok(pane)
    }
}

impl Target {
    fn is_idle(&self, pane: &Pane) -> bool {
        pane.server == self.server && self.idle_shells.iter().any(|(row, _)| row.id == pane.id)
    }

    /// The shell that another tool has brought back in the agent's place.
    fn shell_for(&self, point: &RestorePoint, folder: &str) -> Option<PaneId> {
        let is_in_window = |row: &PaneRow| {
            row.names.session == point.workspace
                && (row.window_index == point.window_index
                    || Some(&row.names.window) == point.window_name.as_ref())
        };
        let fitting = self.idle_shells.iter().filter(|(row, cwd)| {
            is_in_window(row) && composed(&cwd.to_string_lossy()) == composed(folder)
        });
        let distance = |row: &&PaneRow| {
            (row.window_index != point.window_index, row.pane_index != point.pane_index)
        };
        fitting.map(|(row, _)| row).min_by_key(distance).map(|row| row.id)
    }
}

/// The folder of a shell that runs nothing.
pub fn idle_in(pid: u32) -> Option<PathBuf> {
    let pid = if process::wraps_a_shell(pid) { *process::children(pid).first()? } else { pid };
    let is_idle = process::is_shell(pid) && process::children(pid).is_empty();
    process::cwd(pid).filter(|_| is_idle)
}
