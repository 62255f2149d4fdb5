//! Starts an agent, or another program, in a new window.

use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_agents::seam::Profile;
use beacon_core::{Folder, Pane, PaneId, Server, Tracker};
use beacon_system::recognise::Role;
use beacon_system::{process, text};
use tokio::time::Instant;

use super::Places;
use super::caller::Caller;
use super::place::NewWindow;
use super::refusal::Refusal;
use crate::blocking;

/// How long an agent may take to appear in its new pane.
const START_DEADLINE: Duration = Duration::from_secs(8);
const START_POLL: Duration = Duration::from_millis(50);

pub struct Launch {
    pub program: String,
    pub folder: Folder,
    /// The agent's configuration folder, where a particular one is needed.
    pub home: Option<(&'static Profile, PathBuf)>,
    pub arguments: Vec<String>,
    pub search_path: String,
}

impl Places {
    /// Opens the window in the caller's workspace, and takes the caller's client there.
    /// It returns once the agent is listed, so that the pane can be used as a target at once.
    pub async fn launch(&self, launch: &Launch, caller: &Caller) -> Result<PaneId, Refusal> {
        let name = launch.program.as_str();
        let cwd = &launch.folder.cwd;
        match blocking::look(Path::new(cwd), |folder| Ok(folder.is_dir())).await {
            Ok(true) => {}
            Ok(false) => {
                return Err(Refusal::CannotLaunch(format!(
                    "there is no folder {}",
                    text::line(cwd)
                )));
            }
            Err(error) => return Err(Refusal::CannotLaunch(text::line(&error.to_string()))),
        }
        if !name.contains('/') && !blocking::is_on_path(name, &launch.search_path).await {
            return Err(Refusal::CannotLaunch(format!("{name} is not on PATH")));
        }
        let server = self.server_of(caller).await?;
        let before = self.layout(&server).await?;
        let client = caller.own_client(&before).or(before.clients.first());
        let line = [&[name.to_owned()], &launch.arguments[..]].concat();
        let mut command = vec!["/usr/bin/env".to_owned()];
        if let Some((agent, home)) = &launch.home {
            command.extend(at_home(agent, home, &server));
        }
        command.push(format!("PATH={}", launch.search_path));
        command.extend_from_slice(&line);
        let window = NewWindow {
            workspace_id: client.map(|client| client.workspace_id.as_str()),
            name: &launch.folder.project,
            folder: Some(cwd),
            command: &command,
        };
        let id = self.open(&server, window).await?;
        let pane = Pane { server, id };
        if let Some(client) = client {
            let after = self.layout(&pane.server).await?;
            // The agent has been started, so a failure here must not make a script start another.
            if self.switch(&pane, &after, client, &client.workspace_id).await.is_ok() {
                self.remember_jump(client, id);
            }
        }
        let role = beacon_agents::recognise_command(Path::new(name), &line).map(|found| found.role);
        if role == Some(Role::Conversation) && self.closes_unlisted(&pane).await? {
            return Err(Refusal::EndedAtOnce(name.to_owned()));
        }
        Ok(id)
    }

    /// Runs a program in a new window of the caller's workspace, or of the one that was used last.
    /// Returns false if no client is attached to show it.
    pub async fn open_window(
        &self,
        name: &str,
        command: &[String],
        caller: &Caller,
    ) -> Result<bool, Refusal> {
        let layouts = self.layouts().await;
        let own = layouts.iter().filter(|(server, _)| self.runs_under(caller, server));
        let own = own.filter_map(|(server, layout)| Some((server, caller.own_client(layout)?)));
        let others =
            layouts.iter().filter_map(|(server, layout)| Some((server, layout.clients.first()?)));
        let Some((server, client)) = own.chain(others).next() else { return Ok(false) };
        let window =
            NewWindow { workspace_id: Some(&client.workspace_id), name, folder: None, command };
        self.open(server, window).await.map(|_| true)
    }

    async fn open(&self, server: &Server, window: NewWindow<'_>) -> Result<PaneId, Refusal> {
        let place = self.place_of(server);
        place.windows().ok_or(Refusal::Unsupported(place.name()))?.open(server, window).await
    }

    /// Nothing announces that a process has become the agent, so this looks until it has.
    async fn closes_unlisted(&self, pane: &Pane) -> Result<bool, Refusal> {
        let began = Instant::now();
        while began.elapsed() < START_DEADLINE {
            self.list(&pane.server, Instant::now()).await;
            let pane = pane.clone();
            let look = move |tracker: &Tracker| {
                (tracker.shown_in(&pane).is_some(), tracker.has_pane(&pane))
            };
            match self.engine.read(look).await? {
                (false, true) => tokio::time::sleep(START_POLL).await,
                (is_listed, _) => return Ok(!is_listed),
            }
        }
        Ok(false)
    }
}

/// The words for `env` that give an agent this configuration folder.
fn at_home(agent: &Profile, home: &Path, server: &Server) -> Vec<String> {
    let variable = agent.home_variable;
    let usual = agent.usual_home(&std::env::home_dir().unwrap_or_default());
    let inherited = process::variable(server.process.pid, variable);
    // An agent may look for its login elsewhere once its variable is set, even to the usual folder.
    if home == usual
        && inherited.is_none_or(|inherited| agent.home_named_by(inherited.into()) != usual)
    {
        vec!["-u".to_owned(), variable.to_owned()]
    } else {
        vec![format!("{variable}={}", agent.value_naming(home).display())]
    }
}
