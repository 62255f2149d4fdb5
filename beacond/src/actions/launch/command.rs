//! The command line and the variables that start an agent.

use std::path::{Path, PathBuf};

use beacon_agents::seam::{Profile, is_among};
use beacon_core::{Folder, Server};
use beacon_system::{process, text};

use crate::base::blocking;
use crate::places::Refusal;

/// A login shell could lose the `PATH` that has the agent.
const NOTICE_THEN_A_SHELL: [&str; 4] =
    ["/bin/sh", "-c", r#"printf '%s\n' "$1"; exec "${SHELL:-/bin/sh}""#, "sh"];

/// Variables that describe the caller's terminal or shell. One that ends in `_` is a prefix.
const OF_THE_CALLER: [&str; 13] = [
    "BEACON_AGENT",
    beacon_proto::guest::VARIABLE,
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

impl Launch {
    pub fn line(&self) -> Vec<String> {
        [std::slice::from_ref(&self.program), &self.arguments[..]].concat()
    }

    /// The line, with the variables that it needs under this server.
    pub fn command(&self, server: &Server) -> Vec<String> {
        match &self.notice {
            Some(notice) => self.running(
                server,
                NOTICE_THEN_A_SHELL.into_iter().chain([&**notice]).map(str::to_owned),
            ),
            None => self.running(server, self.line()),
        }
    }

    /// These words, with the variables that the agent gets.
    pub fn running(&self, server: &Server, words: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut command = vec!["/usr/bin/env".to_owned()];
        command.extend(self.unset.iter().flat_map(|name| ["-u".to_owned(), name.clone()]));
        if let Some((agent, home)) = &self.home {
            command.extend(at_home(agent, home, server));
        }
        // The server would put its client's own in the place of one among the variables.
        command.push(format!("PATH={}", self.search_path));
        command.extend(words);
        command
    }

    pub fn passed_on(&self) -> Vec<(String, String)> {
        self.environment.iter().filter(|(name, _)| is_passed_on(name)).cloned().collect()
    }

    /// Gives it the ports of its worktree.
    pub fn add_ports(&mut self, ports: Vec<(String, String)>) {
        let flag = beacon_agents::profile(&self.program).and_then(|it| it.own_server_flag);
        if let Some(flag) =
            flag.filter(|flag| !ports.is_empty() && !self.arguments.iter().any(|it| it == flag))
        {
            self.arguments.insert(0, flag.to_owned());
        }
        self.environment.retain(|(name, _)| !ports.iter().any(|(own, _)| own == name));
        self.environment.extend(ports);
    }

    /// The line as a person types it. Their shell's start-up files may set any variable again.
    pub fn typed(&self) -> String {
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

/// Refuses what is sure to fail, before anything is made for it.
pub async fn check(program: &str, cwd: &str, search_path: &str) -> Result<(), Refusal> {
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

fn is_passed_on(variable: &str) -> bool {
    variable != "_"
        && !variable.contains('=')
        && !is_among(variable, &OF_THE_CALLER)
        && !is_among(variable, &beacon_system::places::PANE_VARIABLES)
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
