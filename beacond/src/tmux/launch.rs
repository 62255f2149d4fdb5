//! Starts an agent in a new window.

use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_agents::seam::Profile;
use beacon_core::{Folder, Pane, PaneId, Server, Tracker};
use beacon_proto::v1::Caller;
use beacon_system::recognise::Role;
use beacon_system::{process, text};
use tokio::time::Instant;

use super::jump::asker;
use super::{Refusal, Tmux, command, layout};

/// How long an agent may take to appear in its new pane.
const START: Duration = Duration::from_secs(8);
const LOOK: Duration = Duration::from_millis(50);

pub struct Launch {
    pub agent: &'static Profile,
    pub folder: Folder,
    /// The agent's configuration folder, where a particular one is needed.
    pub home: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub search_path: String,
}

impl Tmux {
    /// Opens the window in the caller's session, and takes the caller's client there.
    /// It returns once the agent is listed, so that the pane can be used as a target at once.
    pub async fn launch(&self, launch: &Launch, caller: &Caller) -> Result<PaneId, Refusal> {
        let (name, cwd) = (launch.agent.name, &launch.folder.cwd);
        if !Path::new(cwd).is_dir() {
            return Err(Refusal::CannotLaunch(format!("there is no folder {}", text::line(cwd))));
        }
        which::which_in(name, Some(&launch.search_path), "/")
            .map_err(|_| Refusal::CannotLaunch(format!("{name} is not on PATH")))?;
        let server = self.server_of(caller).await?;
        let before = layout::read(&server).await?;
        let client = asker(&before, caller).or(before.clients.first());
        let session = client.map(|client| format!("{}:", client.session_id)).unwrap_or_default();

        let home = launch
            .home
            .as_ref()
            .map(|home| at_home(launch.agent, home, &server))
            .unwrap_or_default();
        let (folder, title, path) = (
            cwd.replace('#', "##"),
            beacon_system::places::tmux::escape_format(&launch.folder.project),
            format!("PATH={}", launch.search_path),
        );
        // Given several words, tmux runs them with no shell.
        let mut words = vec![
            "new-window",
            "-d",
            "-P",
            "-F",
            "#{pane_id}",
            "-t",
            &session,
            "-c",
            &folder,
            "-n",
            &title,
            "/usr/bin/env",
        ];
        let line = [&[name.to_owned()], &launch.arguments[..]].concat();
        words.extend(home.iter().chain([&path]).chain(&line).map(String::as_str));
        let opened = command::run(&server, &[&words]).await?;
        let id = PaneId::parse(opened.trim())
            .ok_or_else(|| Refusal::CannotLaunch("tmux opened no window".to_owned()))?;
        let pane = Pane { server, id };
        if let Some(client) = client {
            let after = layout::read(&pane.server).await?;
            // The agent has been started, so a failure here must not make a script start another.
            if self.switch(&pane, &after, client, &client.session_id).await.is_ok() {
                self.leave_trail(client, id);
            }
        }
        let role = beacon_agents::recognise_command(Path::new(name), &line).map(|found| found.role);
        if role == Some(Role::Conversation) && self.closes_unlisted(&pane).await? {
            return Err(Refusal::EndedAtOnce(name));
        }
        Ok(id)
    }

    /// Nothing announces that a process has become the agent, so this looks until it has.
    async fn closes_unlisted(&self, pane: &Pane) -> Result<bool, Refusal> {
        let began = Instant::now();
        while began.elapsed() < START {
            self.list(&pane.server, Instant::now()).await;
            let pane = pane.clone();
            let look = move |tracker: &Tracker| {
                (tracker.shown_in(&pane).is_some(), tracker.has_pane(&pane))
            };
            match self.engine.read(look).await? {
                (false, true) => tokio::time::sleep(LOOK).await,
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
    if home == usual && inherited.is_none_or(|inherited| Path::new(&inherited) != usual) {
        vec!["-u".to_owned(), variable.to_owned()]
    } else {
        vec![format!("{variable}={}", home.display())]
    }
}
