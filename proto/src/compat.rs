//! Items of release 0.1.0 that Beacon itself has no use for, kept for outside programs.
//!
//! They know the two agents of that release and no others, and are not to be extended.

use std::path::{Path, PathBuf};

use beacon_system::{Paths, path_from_env};
use serde::{Deserialize, Serialize};

use crate::v1::Session;

/// The agents' configuration folders. A user may have one for each account.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentHomes {
    pub claude: Vec<PathBuf>,
    pub codex: Vec<PathBuf>,
}

impl AgentHomes {
    /// The folders that an agent started from this environment would use.
    pub fn from_env(home: &Path) -> AgentHomes {
        AgentHomes {
            claude: vec![
                path_from_env("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude")),
            ],
            codex: vec![path_from_env("CODEX_HOME").unwrap_or_else(|| home.join(".codex"))],
        }
    }

    pub fn installed(paths: &Paths) -> AgentHomes {
        let bytes = std::fs::read(paths.installed_homes()).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn merged(mut self, other: AgentHomes) -> AgentHomes {
        for (ours, theirs) in [(&mut self.claude, other.claude), (&mut self.codex, other.codex)] {
            ours.extend(theirs);
            ours.sort();
            ours.dedup();
        }
        self
    }
}

/// The variable that moves this agent's configuration folder.
pub fn home_variable(agent: &str) -> &'static str {
    if agent == "claude" { "CLAUDE_CONFIG_DIR" } else { "CODEX_HOME" }
}

/// Where this process has moved it to, for an agent that the daemon starts.
pub fn agent_home(agent: &str) -> Option<String> {
    Some(path_from_env(home_variable(agent))?.to_string_lossy().into_owned())
}

impl Session {
    pub fn agent_label(&self) -> String {
        match self.agent.as_str() {
            "claude" => "Claude".to_owned(),
            "codex" => "Codex".to_owned(),
            other => text::line(other),
        }
    }

    /// Such as `work › api`, or `devbox: work › api`.
    pub fn route(&self) -> Option<String> {
        self.location()
    }
}

/// Keeps the user's text from being anything but text.
pub mod text {
    pub use beacon_system::places::tmux::{
        escape_format as for_tmux, escape_message as for_tmux_message,
    };
    pub use beacon_system::text::*;
}

/// Starts a missing daemon.
pub mod start {
    use std::path::PathBuf;

    pub use beacon_system::start::*;

    /// The variables that say where files are.
    pub const PATH_VARIABLES: [&str; 7] = [
        "BEACON_HOME",
        "BEACON_SOCKET",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "TMUX_TMPDIR",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
    ];

    /// The path variables that are set, made absolute.
    pub fn path_variables() -> impl Iterator<Item = (&'static str, PathBuf)> {
        PATH_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name, beacon_system::path_from_env(name)?)))
    }
}

/// Tells an agent's process by its executable and arguments.
pub mod recognise {
    use std::path::Path;

    use beacon_system::process::Info;
    use beacon_system::recognise::{self, Matcher, Program};
    pub use beacon_system::recognise::{Recognised, Role};

    /// Commands of either agent that hold no conversation.
    const NON_INTERACTIVE: [&str; 20] = [
        "--help",
        "--version",
        "-V",
        "-h",
        "-v",
        "agents",
        "apply",
        "auth",
        "completion",
        "config",
        "daemon",
        "doctor",
        "features",
        "install",
        "login",
        "logout",
        "mcp",
        "plugin",
        "sandbox",
        "update",
    ];
    pub(super) const MATCHERS: [&Matcher; 2] = [
        &Matcher {
            agent: "claude",
            programs: &[
                Program::Named("claude"),
                Program::Named("claude.exe"),
                Program::InFolder("claude/versions"),
                Program::NamedInFolder { name: "cli.js", folder: "claude-code" },
            ],
            helper_names: &[],
            server_argument: None,
            non_interactive: &NON_INTERACTIVE,
        },
        &Matcher {
            agent: "codex",
            programs: &[
                Program::Named("codex"),
                Program::Named("codex.js"),
                Program::NameStartsWith("codex-x86_64-"),
                Program::NameStartsWith("codex-aarch64-"),
            ],
            helper_names: &["sandbox", "patch"],
            server_argument: Some("app-server"),
            non_interactive: &NON_INTERACTIVE,
        },
    ];

    pub fn process(info: &Info) -> Option<Recognised> {
        recognise::process(&MATCHERS, info)
    }

    pub fn command(executable: &Path, arguments: &[String]) -> Option<Recognised> {
        recognise::command(&MATCHERS, executable, arguments)
    }
}

/// Which agent process is behind a hook or a file, and the evidence for its pane.
pub mod origin {
    use beacon_system::ancestry::Search;
    use beacon_system::places::Address;
    pub use beacon_system::places::tmux::{
        parse_variable as parse_tmux, socket_folder as tmux_folder,
    };

    use super::recognise::MATCHERS;
    use crate::v1::Origin;

    /// The origin of whatever `agent` runs, given the nearest process that may be that agent.
    /// `tmux` is the value of `$TMUX` there, and `agent_pid` is the agent's own word on its pid.
    pub fn capture(
        agent: &str,
        nearest: u32,
        tmux: Option<&str>,
        agent_pid: Option<u32>,
    ) -> Origin {
        let server =
            tmux.and_then(parse_tmux).map(|(socket, server_pid)| Address { socket, server_pid });
        crate::sender::origin(
            &Search { matchers: &MATCHERS, agent, nearest, stated_pid: agent_pid },
            server,
        )
    }
}

/// Pieces of the agents' JSON that appear both in hook payloads and in their logs.
pub mod payload {
    pub use beacon_system::json::{Lenient, Lossy, Raw, Text};
    pub use beacon_system::text::truncated as short;

    pub use crate::asks::{MAX_BODY_BYTES, ask, plan, questions};
    use crate::v1::{Prompt, Prompter};

    /// Reads a prompt, which may be the report of a background task.
    pub fn prompt(text: &str) -> Prompt {
        let text = text.trim_start();
        if text.starts_with("<task-notification>") {
            let id =
                text.split_once("<task-id>").and_then(|(_, rest)| rest.split_once("</task-id>"));
            return Prompt {
                by: Prompter::Task.into(),
                text: None,
                task_id: id.map(|(id, _)| short(id)),
            };
        }
        // Context that an agent wraps in tags, or takes from AGENTS.md, makes no title.
        let tag = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
        let injected = tag.is_some_and(|tag| tag.contains(['_', '-']) || tag == "permissions")
            || text.starts_with("# AGENTS.md");
        Prompt {
            by: Prompter::Person.into(),
            text: (!injected).then(|| short(text)),
            task_id: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::payload::prompt;

    #[test]
    fn injected_context_makes_no_title() {
        for text in
            ["<environment_context>x", "<permissions instructions>", "# AGENTS.md instructions"]
        {
            assert_eq!(prompt(text).text, None);
        }
        assert_eq!(prompt("<div> is off centre").text.as_deref(), Some("<div> is off centre"));
    }
}
