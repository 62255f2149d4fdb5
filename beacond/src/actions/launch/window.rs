//! Starts an agent, or another program, in a new window.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use beacon_core::{Pane, Server};
use beacon_proto::v1::send_input_request::Input;
use beacon_system::recognise::Role;
use tokio::time::Instant;

use super::command::Launch;
use crate::actions::Actions;
use crate::actions::readiness::Ready;
use crate::git;
use crate::observe::starts;
use crate::places::{Caller, Environment, NewWindow, PaneRow, Places, Program, Refusal};

/// How long a shell may take to show its prompt.
const SHELL_DEADLINE: Duration = Duration::from_secs(3);
const START_POLL: Duration = Duration::from_millis(50);

/// What an agent would find where it is to be started.
#[derive(Clone, Default)]
pub struct Destination {
    pub environment: Environment,
    /// Whether the server is in a sandbox. `None` if it is yet to be started.
    pub is_confined: Option<bool>,
}

impl Actions {
    /// Opens the window in the caller's workspace, and takes the caller's client there.
    /// It returns once the agent has started, so that the pane can be used as a target at once.
    pub(in crate::actions) async fn open_agent(
        &self,
        launch: &Launch,
        caller: &Caller,
    ) -> Result<Pane, Refusal> {
        launch.check().await?;
        let server = self.places.server_of(caller).await?;
        let held = self.open_pane(launch, &launch.command(&server), server, caller).await?;
        self.until_started(held, launch).await
    }

    /// Opens the launch's window with this command in it.
    pub(super) async fn open_pane(
        &self,
        launch: &Launch,
        command: &[String],
        server: Server,
        caller: &Caller,
    ) -> Result<HeldPane, Refusal> {
        let cwd = &launch.folder.cwd;
        let before = self.places.layout(&server).await?;
        let client = caller.own_client(&before).or(before.clients.first());
        let own_row = before.panes.iter().find(|row| Some(row.id) == caller.pane);
        let own_workspace = own_row.filter(|_| launch.is_detached).map(|row| &row.workspace_id);
        let suffix = git::checkout(cwd).await.unwrap_or_default().suffix;
        let label = [Some(launch.folder.project.clone()), suffix].into_iter().flatten();
        let window = NewWindow {
            workspace_id: own_workspace
                .or(client.map(|client| &client.workspace_id))
                .map(String::as_str),
            name: &launch.name.clone().unwrap_or_else(|| Vec::from_iter(label).join("/")),
            program: Program { folder: Some(cwd), command, environment: &launch.passed_on() },
            is_held: true,
        };
        let pane = Pane { id: self.places.windows(&server)?.open(&server, window).await?, server };
        let held = HeldPane { places: self.places.clone(), pane: pane.clone() };
        if let Some(client) = client.filter(|_| !launch.is_detached) {
            let after = self.places.layout(&pane.server).await?;
            // The agent has been started, so a failure here must not make a script start another.
            if self.switch(&pane, &after, client, &client.workspace_id).await.is_ok() {
                self.remember_jump(client, pane.id);
            }
        }
        Ok(held)
    }

    pub(super) async fn until_started(
        &self,
        held: HeldPane,
        launch: &Launch,
    ) -> Result<Pane, Refusal> {
        let found = beacon_agents::recognise_command(Path::new(&launch.program), &launch.line());
        if launch.notice.is_some() {
            self.offer(&held.pane, launch).await?;
        } else if found.is_none_or(|found| found.role == Role::Conversation) {
            self.until_ready(&held.pane, Ready::Started(&launch.program)).await?;
        }
        Ok(held.pane.clone())
    }

    /// Runs a program in a new window of the caller's workspace, or of the one that was used last.
    /// Returns false if no client is attached to show it.
    pub async fn open_window(
        &self,
        name: &str,
        command: &[String],
        caller: &Caller,
    ) -> Result<bool, Refusal> {
        let layouts = self.places.layouts().await;
        let own = layouts.iter().filter(|(server, _)| self.places.runs_under(caller, server));
        let own = own.filter_map(|(server, layout)| Some((server, caller.own_client(layout)?)));
        let others =
            layouts.iter().filter_map(|(server, layout)| Some((server, layout.clients.first()?)));
        let Some((server, client)) = own.chain(others).next() else { return Ok(false) };
        let window = NewWindow {
            workspace_id: Some(&client.workspace_id),
            name,
            program: Program { folder: None, command, environment: &[] },
            is_held: false,
        };
        self.places.windows(server)?.open(server, window).await.map(|_| true)
    }

    /// Types a launch's command at the shell that follows its notice, and presses no key.
    pub(in crate::actions) async fn offer(
        &self,
        pane: &Pane,
        launch: &Launch,
    ) -> Result<(), Refusal> {
        let last_words = launch.notice.iter().flat_map(|notice| notice.lines()).next_back();
        let began = Instant::now();
        while began.elapsed() < SHELL_DEADLINE {
            let screen = self.places.screen_text(pane).await?;
            let after = last_words.and_then(|words| screen.split_once(words));
            if after.is_some_and(|(_, prompt)| !prompt.trim().is_empty()) {
                break;
            }
            tokio::time::sleep(START_POLL).await;
        }
        self.places.console(pane)?.send(pane, Input::Text(launch.typed())).await
    }

    /// The caller's server, and the variables that a new window there would get.
    pub async fn destination(&self, caller: &Caller) -> Result<Destination, Refusal> {
        let server = self.places.server_of(caller).await?;
        let layout = self.places.layout(&server).await?;
        let client = caller.own_client(&layout).or(layout.clients.first());
        let is_shown = |row: &&PaneRow| client.is_none_or(|it| it.workspace_id == row.workspace_id);
        let workspace = layout.panes.iter().find(is_shown).map(|row| row.names.session.as_str());
        self.destination_in(&server, workspace).await
    }

    pub(in crate::actions) async fn destination_in(
        &self,
        server: &Server,
        workspace: Option<&str>,
    ) -> Result<Destination, Refusal> {
        Ok(Destination {
            environment: self.places.windows(server)?.environment(server, workspace).await?,
            is_confined: Some(starts::is_confined(server.process.pid)),
        })
    }
}

/// It is released even if the caller hangs up, or the pane would outlast its agent.
pub(super) struct HeldPane {
    places: Arc<Places>,
    pub pane: Pane,
}

impl Drop for HeldPane {
    fn drop(&mut self) {
        let (places, pane) = (self.places.clone(), self.pane.clone());
        tokio::spawn(async move { places.windows(&pane.server)?.release(&pane).await });
    }
}
