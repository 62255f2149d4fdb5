//! Tells an agent's process by its executable and arguments. Its name may be `node` or `2.1.34`.

use std::path::Path;

use crate::process::{self, Info};

const INTERPRETERS: [&str; 8] = ["node", "nodejs", "bun", "deno", "sh", "bash", "dash", "zsh"];
/// Commands of either agent that hold no conversation.
const ERRANDS: [&str; 20] = [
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recognised {
    /// `claude` or `codex`.
    pub agent: &'static str,
    pub role: Role,
    /// A script or a shim, which may go on to start the real program.
    pub is_launcher: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Conversation,
    /// Runs the conversations of other processes.
    Server,
    Errand,
}

pub fn process(info: &Info) -> Option<Recognised> {
    let executable = process::executable(info.pid).unwrap_or_default();
    command(&executable, &process::arguments(info.pid))
}

pub fn command(executable: &Path, arguments: &[String]) -> Option<Recognised> {
    let name = arguments.first().map_or("", |first| file_name(Path::new(first)));
    let (agent, is_launcher, rest) = match (agent_at(executable), agent_at(Path::new(name))) {
        // Codex runs its sandbox and its patch tool as itself, under other names.
        (Some("codex"), None) if name.contains("sandbox") || name.contains("patch") => return None,
        (Some(agent), _) => (agent, false, 1),
        (None, Some(agent)) => (agent, true, 1),
        (None, None) => {
            let interprets = INTERPRETERS.contains(&name) || name.starts_with("python");
            let mut words =
                arguments.iter().enumerate().skip(1).take_while(|(_, word)| *word != "-c");
            let (index, script) = words.find(|(_, word)| interprets && !word.starts_with('-'))?;
            (agent_at(Path::new(script))?, true, index + 1)
        }
    };
    let rest = arguments.get(rest..).unwrap_or_default();
    let role = if agent == "codex" && rest.iter().any(|word| word == "app-server") {
        Role::Server
    } else if rest.first().is_some_and(|word| ERRANDS.contains(&word.as_str())) {
        Role::Errand
    } else {
        Role::Conversation
    };
    Some(Recognised { agent, role, is_launcher })
}

fn agent_at(path: &Path) -> Option<&'static str> {
    let name = file_name(path);
    let folder = path.parent().unwrap_or(path);
    let claude = matches!(name, "claude" | "claude.exe")
        || folder.ends_with("claude/versions")
        || name == "cli.js" && folder.ends_with("claude-code");
    let codex = matches!(name, "codex" | "codex.js")
        || name.starts_with("codex-x86_64-")
        || name.starts_with("codex-aarch64-");
    claude.then_some("claude").or(codex.then_some("codex"))
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agents_are_told_by_path_and_arguments() {
        use Role::*;
        let cases = [
            (
                "/home/u/.local/share/claude/versions/2.1.34",
                "2.1.34",
                Some(("claude", Conversation, false)),
            ),
            (
                "/n/@anthropic-ai/claude-code/bin/claude.exe",
                "claude -p hi",
                Some(("claude", Conversation, false)),
            ),
            (
                "/usr/bin/node",
                "node --no-warnings /n/claude-code/cli.js",
                Some(("claude", Conversation, true)),
            ),
            ("/usr/bin/node", "claude", Some(("claude", Conversation, true))),
            ("/usr/bin/node", "node /n/.bin/codex resume", Some(("codex", Conversation, true))),
            ("/opt/codex-aarch64-apple-darwin", "codex", Some(("codex", Conversation, false))),
            ("/v/codex", "/v/codex app-server --listen unix://", Some(("codex", Server, false))),
            ("/v/codex", "codex login", Some(("codex", Errand, false))),
            ("/v/codex", "codex-linux-sandbox -- ls", None),
            ("/usr/bin/vim", "vim claude", None),
            ("/bin/sh", "sh -c claude", None),
            ("/usr/bin/node", "node /home/u/claude/server.js", None),
            ("", "", None),
        ];
        for (executable, line, expected) in cases {
            let arguments: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
            let found = command(Path::new(executable), &arguments);
            assert_eq!(
                found.map(|found| (found.agent, found.role, found.is_launcher)),
                expected,
                "{line}"
            );
        }
    }
}
