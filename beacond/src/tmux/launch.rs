//! Starts an agent in a new window.

use std::path::{Path, PathBuf};

use beacon_core::{Agent, Folder, Pane, PaneId};
use beacon_proto::text;
use beacon_proto::v1::Caller;

use super::jump::asker;
use super::{Refusal, Tmux, command, layout};

pub struct Launch {
    pub agent: Agent,
    pub folder: Folder,
    /// The agent's configuration folder, where a particular one is needed.
    pub home: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub search_path: String,
}

impl Tmux {
    /// Opens the window in the caller's session, and takes the caller's client there.
    pub async fn launch(&self, launch: &Launch, caller: &Caller) -> Result<PaneId, Refusal> {
        let (name, cwd) = (launch.agent.name(), &launch.folder.cwd);
        if !Path::new(cwd).is_dir() {
            return Err(Refusal::CannotLaunch(format!("there is no folder {}", text::line(cwd))));
        }
        which::which_in(name, Some(&launch.search_path), "/")
            .map_err(|_| Refusal::CannotLaunch(format!("{name} is not on PATH")))?;
        let server = self.server_of(caller).await?;
        let before = layout::read(&server).await?;
        let client = asker(&before, caller).or(before.clients.first());
        let session = client.map(|client| format!("{}:", client.session_id)).unwrap_or_default();

        // Claude Code looks for its login elsewhere once its variable is set, even to the usual folder.
        let usual = std::env::home_dir().unwrap_or_default().join(format!(".{name}"));
        let variable =
            if launch.agent == Agent::Claude { "CLAUDE_CONFIG_DIR" } else { "CODEX_HOME" };
        let home = launch
            .home
            .as_ref()
            .filter(|home| **home != usual)
            .map(|home| format!("{variable}={}", home.display()));
        let (folder, title, path) = (
            cwd.replace('#', "##"),
            text::for_tmux(&launch.folder.project),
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
            &path,
        ];
        words.extend(
            home.as_deref()
                .into_iter()
                .chain([name])
                .chain(launch.arguments.iter().map(String::as_str)),
        );
        let opened = command::run(&server, &[&words]).await?;
        let id = PaneId::parse(opened.trim())
            .ok_or_else(|| Refusal::CannotLaunch("tmux opened no window".to_owned()))?;
        if let Some(client) = client {
            let after = layout::read(&server).await?;
            self.switch(&Pane { server, id }, &after, client, &client.session_id).await?;
            self.leave_trail(client, id);
        }
        self.hasten();
        Ok(id)
    }
}
