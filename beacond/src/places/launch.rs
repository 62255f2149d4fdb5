//! Starts an agent, or another program, in a new window.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use beacon_agents::seam::{Profile, Screen};
use beacon_core::{Folder, Pane, Server, Tracker};
use beacon_proto::v1::send_input_request::Input;
use beacon_system::recognise::Role;
use beacon_system::{process, text};
use tokio::time::Instant;

use super::Places;
use super::caller::Caller;
use super::layout::PaneRow;
use super::place::{NewWindow, Windows};
use super::refusal::Refusal;
use crate::starts::{self, Environment};
use crate::{agents, blocking, repository};

/// How long an agent may take to appear in its new pane.
const START_DEADLINE: Duration = Duration::from_secs(8);
/// An agent that has run this long with no prompt on its screen counts as started.
const SILENT_START: Duration = Duration::from_secs(4);
const SLOW_START: Duration = Duration::from_secs(20);
/// The same for a declared agent, whose prompt is not known.
const DECLARED_START: Duration = Duration::from_millis(1500);
const MAX_LAST_LINES: usize = 12;
/// Variables that describe the caller's terminal or shell. One that ends in `_` is a prefix.
const OF_THE_CALLER: [&str; 12] = [
    "BEACON_AGENT",
    "COLUMNS",
    "LINES",
    "OLDPWD",
    "PATH",
    "PWD",
    "SHLVL",
    "STY",
    "TERM",
    "TERMINFO",
    "TERM_",
    "WINDOWID",
];
/// A login shell could lose the `PATH` that has the agent.
const NOTICE_THEN_A_SHELL: [&str; 4] =
    ["/bin/sh", "-c", r#"printf '%s\n' "$1"; exec "${SHELL:-/bin/sh}""#, "sh"];
/// How long a shell may take to show its prompt.
const SHELL_DEADLINE: Duration = Duration::from_secs(3);
const START_POLL: Duration = Duration::from_millis(50);

pub struct Launch {
    pub program: String,
    pub folder: Folder,
    /// The agent's configuration folder, where a particular one is needed.
    pub home: Option<(&'static Profile, PathBuf)>,
    pub arguments: Vec<String>,
    pub search_path: String,
    pub environment: Vec<(String, String)>,
    /// The server's variables that it must not get.
    pub unset: Vec<String>,
    /// With this, the pane shows it and has a shell, in which the command is typed and not run.
    pub notice: Option<String>,
    /// The window's name, in place of the folder's label.
    pub name: Option<String>,
    pub is_detached: bool,
}

/// What an agent would find where it is to be started.
#[derive(Default)]
pub struct Destination {
    pub environment: Environment,
    /// Whether the server is in a sandbox. `None` if it is yet to be started.
    pub is_confined: Option<bool>,
}

impl Launch {
    pub fn line(&self) -> Vec<String> {
        [std::slice::from_ref(&self.program), &self.arguments[..]].concat()
    }

    /// The line, with the variables that it needs under this server.
    pub(super) fn command(&self, server: &Server) -> Vec<String> {
        let mut command = vec!["/usr/bin/env".to_owned()];
        command.extend(self.unset.iter().flat_map(|name| ["-u".to_owned(), name.clone()]));
        if let Some((agent, home)) = &self.home {
            command.extend(at_home(agent, home, server));
        }
        // The server would put its client's own in the place of one among the variables.
        command.push(format!("PATH={}", self.search_path));
        match &self.notice {
            Some(notice) => command
                .extend(NOTICE_THEN_A_SHELL.into_iter().chain([&**notice]).map(str::to_owned)),
            None => command.extend(self.line()),
        }
        command
    }

    /// The line as a person types it. Their shell's start-up files may set any variable again.
    fn typed(&self) -> String {
        let is_moved = |(agent, home): &&(&Profile, PathBuf)| {
            *home != agent.usual_home(&std::env::home_dir().unwrap_or_default())
        };
        let home = self.home.iter().filter(is_moved).map(|(agent, home)| naming(agent, home));
        let unset = self.unset.iter().flat_map(|name| ["-u".to_owned(), name.clone()]);
        let changes = Vec::from_iter(unset.chain(home));
        let env = changes.first().map(|_| "env".to_owned());
        let words = Vec::from_iter(env.into_iter().chain(changes).chain(self.line()));
        text::line(&shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
    }

    pub async fn check(&self) -> Result<(), Refusal> {
        check(&self.program, &self.folder.cwd, &self.search_path).await
    }
}

async fn check(program: &str, cwd: &str, search_path: &str) -> Result<(), Refusal> {
    match blocking::look(Path::new(cwd), |folder| Ok(folder.is_dir())).await {
        Ok(true) => {}
        Ok(false) => {
            return Err(Refusal::CannotLaunch(format!("there is no folder {}", text::line(cwd))));
        }
        Err(error) => return Err(Refusal::CannotLaunch(text::line(&error.to_string()))),
    }
    if !program.contains('/') && !blocking::is_on_path(program, search_path).await {
        return Err(Refusal::CannotLaunch(format!("{program} is not on PATH")));
    }
    Ok(())
}

impl Places {
    /// Refuses what is sure to fail, before anything is made for it.
    pub async fn check_launch(
        &self,
        program: &str,
        cwd: &str,
        search_path: &str,
        caller: &Caller,
    ) -> Result<Server, Refusal> {
        check(program, cwd, search_path).await?;
        self.server_of(caller).await
    }

    /// The `PATH` of the caller's server, for a caller on another host.
    pub async fn search_path(&self, caller: &Caller) -> Result<String, Refusal> {
        Ok(process::variable(self.server_of(caller).await?.process.pid, "PATH").unwrap_or_default())
    }

    /// Opens the window in the caller's workspace, and takes the caller's client there.
    /// It returns once the agent has started, so that the pane can be used as a target at once.
    pub async fn launch(
        self: &Arc<Self>,
        launch: &Launch,
        caller: &Caller,
    ) -> Result<Pane, Refusal> {
        let cwd = &launch.folder.cwd;
        let server = self.check_launch(&launch.program, cwd, &launch.search_path, caller).await?;
        let before = self.layout(&server).await?;
        let client = caller.own_client(&before).or(before.clients.first());
        let own_row = before.panes.iter().find(|row| Some(row.id) == caller.pane);
        let own_workspace = own_row.filter(|_| launch.is_detached).map(|row| &row.workspace_id);
        let line = launch.line();
        let command = launch.command(&server);
        let suffix = repository::checkout(cwd).await.unwrap_or_default().suffix;
        let label = [Some(launch.folder.project.clone()), suffix].into_iter().flatten();
        let window = NewWindow {
            workspace_id: own_workspace
                .or(client.map(|client| &client.workspace_id))
                .map(String::as_str),
            name: &launch.name.clone().unwrap_or_else(|| Vec::from_iter(label).join("/")),
            folder: Some(cwd),
            command: &command,
            environment: &Vec::from_iter(
                launch.environment.iter().filter(|(name, _)| is_passed_on(name)).cloned(),
            ),
            is_held: true,
        };
        let pane = Pane { id: self.windows(&server)?.open(&server, window).await?, server };
        let role = beacon_agents::recognise_command(Path::new(&launch.program), &line)
            .map(|found| found.role);
        // It goes on if the caller hangs up, or the pane would outlast its agent.
        let release = Release(self.clone(), pane.clone());
        if let Some(client) = client.filter(|_| !launch.is_detached) {
            let after = self.layout(&pane.server).await?;
            // The agent has been started, so a failure here must not make a script start another.
            if self.switch(&pane, &after, client, &client.workspace_id).await.is_ok() {
                self.remember_jump(client, pane.id);
            }
        }
        if launch.notice.is_some() {
            self.offer(&pane, launch).await?;
        } else if role.is_none_or(|role| role == Role::Conversation) {
            self.until_started(&pane, &launch.program).await?;
        }
        drop(release);
        Ok(pane)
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
        let window = NewWindow {
            workspace_id: Some(&client.workspace_id),
            name,
            folder: None,
            command,
            environment: &[],
            is_held: false,
        };
        self.windows(server)?.open(server, window).await.map(|_| true)
    }

    /// Types a launch's command at the shell that follows its notice, and presses no key.
    pub(super) async fn offer(&self, pane: &Pane, launch: &Launch) -> Result<(), Refusal> {
        let last_words = launch.notice.iter().flat_map(|notice| notice.lines()).next_back();
        let began = Instant::now();
        while began.elapsed() < SHELL_DEADLINE {
            let screen = self.screen_text(pane).await?;
            let after = last_words.and_then(|words| screen.split_once(words));
            if after.is_some_and(|(_, prompt)| !prompt.trim().is_empty()) {
                break;
            }
            tokio::time::sleep(START_POLL).await;
        }
        self.console(pane)?.send(pane, Input::Text(launch.typed())).await
    }

    /// The caller's server, and the variables that a new window there would get.
    pub async fn destination(&self, caller: &Caller) -> Result<Destination, Refusal> {
        let server = self.server_of(caller).await?;
        let layout = self.layout(&server).await?;
        let client = caller.own_client(&layout).or(layout.clients.first());
        let is_shown = |row: &&PaneRow| client.is_none_or(|it| it.workspace_id == row.workspace_id);
        let workspace = layout.panes.iter().find(is_shown).map(|row| row.names.session.as_str());
        self.destination_in(&server, workspace).await
    }

    pub(super) async fn destination_in(
        &self,
        server: &Server,
        workspace: Option<&str>,
    ) -> Result<Destination, Refusal> {
        Ok(Destination {
            environment: self.windows(server)?.environment(server, workspace).await?,
            is_confined: Some(starts::is_confined(server.process.pid)),
        })
    }

    pub(super) fn windows(&self, server: &Server) -> Result<&dyn Windows, Refusal> {
        let place = self.place_of(server);
        place.windows().ok_or(Refusal::Unsupported(place.name()))
    }

    /// Nothing announces that a process has become the agent, so this looks until it has.
    async fn until_started(&self, pane: &Pane, program: &str) -> Result<(), Refusal> {
        let began = Instant::now();
        let mut listed_at = None;
        while listed_at.is_some() || began.elapsed() < START_DEADLINE {
            let ended = self.windows(&pane.server)?.last_words(pane).await;
            match ended.unwrap_or(Some((false, String::new()))) {
                Some((true, _)) if listed_at.is_some() => return Ok(()),
                Some((_, words)) => {
                    let lines = Vec::from_iter(words.lines().map(|line| text::fit(line, 300)));
                    let words = lines[lines.len().saturating_sub(MAX_LAST_LINES)..].join("\n");
                    return Err(Refusal::EndedAtOnce { program: program.to_owned(), words });
                }
                None => {}
            }
            if listed_at.is_none() {
                self.list(&pane.server, Instant::now()).await;
            }
            let own = pane.clone();
            let look = move |tracker: &Tracker| {
                let session = tracker.shown_in(&own)?;
                Some((
                    session.agent.clone(),
                    session.turn.is_some() || !session.requests.is_empty(),
                ))
            };
            if let Some((agent, is_at_work)) = self.engine.read(look).await? {
                let wait = match agents::screen(&agent) {
                    Some(screen) if screen.starts_slowly() => SLOW_START,
                    Some(_) => SILENT_START,
                    None => DECLARED_START,
                };
                let has_lasted = listed_at.get_or_insert_with(Instant::now).elapsed() > wait;
                let screen = self.screen_text(pane).await.unwrap_or_default();
                let shows = |it: &dyn Screen| {
                    it.shows_prompt(&screen) || it.startup_dialog(&screen).is_some()
                };
                if is_at_work || has_lasted || agents::screen(&agent).is_some_and(shows) {
                    return Ok(());
                }
            }
            if listed_at.is_some_and(|at| at.elapsed() > SLOW_START) {
                break;
            }
            tokio::time::sleep(START_POLL).await;
        }
        Ok(())
    }
}

struct Release(Arc<Places>, Pane);

impl Drop for Release {
    fn drop(&mut self) {
        let (places, pane) = (self.0.clone(), self.1.clone());
        tokio::spawn(async move { places.windows(&pane.server)?.release(&pane).await });
    }
}

fn is_passed_on(variable: &str) -> bool {
    let is_it =
        |name: &&str| *name == variable || name.ends_with('_') && variable.starts_with(name);
    variable != "_"
        && !variable.contains('=')
        && !OF_THE_CALLER.iter().chain(&beacon_system::places::PANE_VARIABLES).any(is_it)
        && !beacon_agents::PROMPTS.iter().any(|agent| agent.sets_for_its_tools(variable))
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
        vec![naming(agent, home)]
    }
}

fn naming(agent: &Profile, home: &Path) -> String {
    format!("{}={}", agent.home_variable, agent.value_naming(home).display())
}
