//! Which agent process is behind a hook or a file, and the evidence for its pane.

use crate::process::{self, Info};
use crate::recognise::{self, Recognised, Role};
use crate::v1::{Hosting, Origin, Route};

/// A hook is the agent's child, or its shell's, or that of a script around it.
const REACH: usize = 3;

/// The origin of whatever `agent` runs, given the nearest process that may be that agent.
/// `tmux` is the value of `$TMUX` there, and `agent_pid` is the agent's own word on its pid.
pub fn capture(agent: &str, nearest: u32, tmux: Option<&str>, agent_pid: Option<u32>) -> Origin {
    let tmux = tmux.and_then(parse_tmux);
    let server_pid = tmux.as_ref().and_then(|(_, pid)| *pid);
    let mut lineage = Vec::new();
    for info in process::lineage(nearest).take_while(|info| Some(info.pid) != server_pid) {
        lineage.push((info, recognise::process(&info)));
    }
    let (own, hosting) = classify(agent, &lineage, agent_pid);
    let route = tmux.map(|(socket, _)| Route {
        socket,
        server: server_pid
            .map(|pid| process::info(pid).map_or(crate::v1::Process { pid, stamp: 0 }, Into::into)),
        pane: None,
        ancestors: lineage.iter().map(|(info, _)| info.pid).collect(),
        tty: own.or(lineage.first().map(|(info, _)| *info)).and_then(|info| info.tty),
    });
    Origin {
        boot_id: process::boot_id(),
        process: own.map(Into::into),
        hosting: hosting.into(),
        route,
    }
}

fn classify(
    agent: &str,
    lineage: &[(Info, Option<Recognised>)],
    agent_pid: Option<u32>,
) -> (Option<Info>, Hosting) {
    let is_agent =
        |(_, found): &(Info, Option<Recognised>)| found.is_some_and(|found| found.agent == agent);
    let stated = || lineage.iter().position(|(info, _)| Some(info.pid) == agent_pid);
    let Some(index) = lineage.iter().take(REACH).position(is_agent).or_else(stated) else {
        return (None, Hosting::Own);
    };
    let (own, recognised) = lineage[index];
    if recognised.is_some_and(|found| found.role == Role::Server) {
        return (Some(own), Hosting::Shared);
    }
    // A launcher and the program that it starts are one agent, even through a sandbox.
    let is_program = recognised.is_some_and(|found| !found.is_launcher);
    let mut adjoins = true;
    for (info, found) in &lineage[index + 1..] {
        let same_terminal = is_program && own.tty.is_some() && own.tty == info.tty;
        match found {
            Some(found)
                if found.agent == agent && found.is_launcher && (adjoins || same_terminal) => {}
            Some(_) => return (Some(own), Hosting::Nested),
            None => adjoins = false,
        }
    }
    (Some(own), Hosting::Own)
}

/// The socket and the server's pid in `$TMUX`. The socket's path may itself hold commas.
pub fn parse_tmux(value: &str) -> Option<(String, Option<u32>)> {
    let (socket, pid) = match value.rsplitn(3, ',').collect::<Vec<_>>()[..] {
        [_, pid, socket] => (socket, pid.parse().ok().filter(|pid| *pid > 0)),
        _ => (value, None),
    };
    (!socket.is_empty()).then(|| (socket.to_owned(), pid))
}

/// Where tmux keeps this user's sockets.
pub fn tmux_folder() -> std::path::PathBuf {
    let root =
        std::env::var_os("TMUX_TMPDIR").filter(|root| !root.is_empty()).unwrap_or("/tmp".into());
    let folder =
        std::path::Path::new(&root).join(format!("tmux-{}", rustix::process::getuid().as_raw()));
    folder.canonicalize().unwrap_or(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is an ancestor, nearest first. A leading `-` means that it has no terminal.
    fn check(agent: &str, chain: &str) -> (Option<u32>, Hosting) {
        let lineage: Vec<_> = (chain.split(' ').zip(0..))
            .map(|(word, pid)| {
                let tty = (!word.starts_with('-')).then_some(7);
                let (executable, line) = match word.trim_start_matches('-') {
                    "launcher" => ("node", vec!["node", agent]),
                    "server" => ("codex", vec!["codex", "app-server"]),
                    name => (name, vec![name]),
                };
                let arguments: Vec<_> = line.into_iter().map(str::to_owned).collect();
                let info = Info {
                    pid,
                    parent: pid + 1,
                    group: pid,
                    stamp: 1,
                    tty,
                    foreground: None,
                    is_stopped: false,
                };
                (info, recognise::command(executable.as_ref(), &arguments))
            })
            .collect();
        let (own, hosting) = classify(agent, &lineage, None);
        (own.map(|info| info.pid), hosting)
    }

    #[test]
    fn a_launcher_and_its_program_are_one_agent() {
        assert_eq!(check("codex", "codex launcher bash"), (Some(0), Hosting::Own));
        assert_eq!(check("claude", "-sh claude bwrap launcher zsh"), (Some(1), Hosting::Own));
    }

    #[test]
    fn two_agents_mean_nested() {
        assert_eq!(check("claude", "-sh -claude -bash claude zsh"), (Some(1), Hosting::Nested));
        assert_eq!(check("claude", "-sh -claude -bash launcher zsh"), (Some(1), Hosting::Nested));
        assert_eq!(check("codex", "-codex -launcher -server"), (Some(0), Hosting::Nested));
        assert_eq!(check("codex", "-codex -launcher -bash claude"), (Some(0), Hosting::Nested));
    }

    #[test]
    fn a_shared_server_is_not_nested_in_the_pane_that_started_it() {
        assert_eq!(check("codex", "-server codex launcher bash"), (Some(0), Hosting::Shared));
    }

    #[test]
    fn unreadable_or_distant_ancestry_is_top_level() {
        assert_eq!(classify("claude", &[], None), (None, Hosting::Own));
        assert_eq!(check("claude", "sh make cargo bash claude"), (None, Hosting::Own));
    }

    #[test]
    fn a_socket_path_may_hold_commas() {
        assert_eq!(
            parse_tmux("/tmp/a,b/default,42,0"),
            Some(("/tmp/a,b/default".to_owned(), Some(42)))
        );
        assert_eq!(parse_tmux(""), None);
    }
}
