//! Which agent process is behind a hook or a file, and what runs above it.

use crate::process::{self, Info};
use crate::recognise::{self, Matcher, Recognised, Role};

/// A hook is the agent's child, or its shell's, or that of a script around it.
const MAX_HOOK_DEPTH: usize = 3;

/// What to look for, and from where.
pub struct Search<'a> {
    pub matchers: &'a [&'a Matcher],
    pub agent: &'a str,
    /// The nearest process that may be that agent.
    pub nearest: u32,
    /// The agent's own word on its pid.
    pub stated_pid: Option<u32>,
}

pub struct Ancestry {
    /// `None` if it was not recognised.
    pub agent: Option<Info>,
    pub relation: Relation,
    /// Another agent is nearer. Some run the hooks in each other's settings.
    pub is_foreign: bool,
    /// The nearest first.
    pub pids: Vec<u32>,
    /// The device number of the agent's controlling terminal.
    pub tty: Option<u64>,
}

/// How the agent's process relates to the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Own,
    /// Another agent runs it as a tool.
    Nested,
    /// It runs the conversations of other processes.
    Shared,
}

/// Goes up as far as `server`, whose own ancestors say nothing about what runs in its panes.
pub fn trace(search: &Search, server: Option<u32>) -> Ancestry {
    let below_server = process::lineage(search.nearest).take_while(|info| Some(info.pid) != server);
    let mut lineage: Vec<_> =
        below_server.map(|info| (info, recognise::process(search.matchers, &info))).collect();
    for index in 1..lineage.len() {
        if is_fork(&lineage[index - 1], &lineage[index]) {
            lineage[index - 1].1 = None;
        }
    }
    let (agent, relation) = classify(search.agent, &lineage, search.stated_pid);
    let nearest = lineage.first().map(|(info, _)| *info);
    Ancestry {
        agent,
        relation,
        is_foreign: is_foreign(search, &lineage),
        pids: lineage.iter().map(|(info, _)| info.pid).collect(),
        tty: agent.or(nearest).and_then(|info| info.tty),
    }
}

/// A copy that an agent's program makes of itself, to run something in, is no second agent.
fn is_fork(child: &(Info, Option<Recognised>), parent: &(Info, Option<Recognised>)) -> bool {
    child.1.is_some_and(|found| !found.is_launcher)
        && child.1 == parent.1
        // A script that renames itself hides its arguments.
        && process::executable(child.0.pid).is_some_and(|path| !recognise::is_interpreter(&path))
        && process::arguments(child.0.pid) == process::arguments(parent.0.pid)
}

fn is_foreign(search: &Search, lineage: &[(Info, Option<Recognised>)]) -> bool {
    let near = lineage.iter().take(MAX_HOOK_DEPTH);
    let mut below_stated = near.take_while(|(info, _)| Some(info.pid) != search.stated_pid);
    below_stated.find_map(|(_, found)| *found).is_some_and(|found| found.agent != search.agent)
}

fn classify(
    agent: &str,
    lineage: &[(Info, Option<Recognised>)],
    agent_pid: Option<u32>,
) -> (Option<Info>, Relation) {
    let is_agent =
        |(_, found): &(Info, Option<Recognised>)| found.is_some_and(|found| found.agent == agent);
    let stated = || lineage.iter().position(|(info, _)| Some(info.pid) == agent_pid);
    let Some(index) = lineage.iter().take(MAX_HOOK_DEPTH).position(is_agent).or_else(stated) else {
        return (None, Relation::Own);
    };
    let (own, recognised) = lineage[index];
    if recognised.is_some_and(|found| found.role == Role::Server) {
        return (Some(own), Relation::Shared);
    }
    // A launcher and the program that it starts are one agent, even through a sandbox.
    let is_program = recognised.is_some_and(|found| !found.is_launcher);
    let mut adjoins = true;
    for (info, found) in &lineage[index + 1..] {
        // A launcher may give the program a terminal of its own.
        let on_terminals = is_program && own.tty.is_some() && info.tty.is_some();
        match found {
            Some(found)
                if found.agent == agent && found.is_launcher && (adjoins || on_terminals) => {}
            Some(_) => return (Some(own), Relation::Nested),
            None => adjoins = false,
        }
    }
    (Some(own), Relation::Own)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recognise::Program;

    const MATCHERS: [&Matcher; 2] = [
        &matcher("claude", &[Program::Named("claude")]),
        &matcher("codex", &[Program::Named("codex")]),
    ];

    const fn matcher(agent: &'static str, programs: &'static [Program]) -> Matcher {
        Matcher {
            agent,
            programs,
            helper_names: &[],
            server_argument: Some("app-server"),
            non_interactive: &[],
        }
    }

    /// Each word is an ancestor, nearest first. A leading `-` means that it has no terminal.
    fn check(agent: &str, chain: &str) -> (Option<u32>, Relation) {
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
                (info, recognise::command(&MATCHERS, executable.as_ref(), &arguments))
            })
            .collect();
        let (own, hosting) = classify(agent, &lineage, None);
        (own.map(|info| info.pid), hosting)
    }

    #[test]
    fn a_launcher_and_its_program_are_one_agent() {
        assert_eq!(check("codex", "codex launcher bash"), (Some(0), Relation::Own));
        assert_eq!(check("claude", "-sh claude bwrap launcher zsh"), (Some(1), Relation::Own));
    }

    #[test]
    fn two_agents_mean_nested() {
        assert_eq!(check("claude", "-sh -claude -bash claude zsh"), (Some(1), Relation::Nested));
        assert_eq!(check("claude", "-sh -claude -bash launcher zsh"), (Some(1), Relation::Nested));
        assert_eq!(check("codex", "-codex -launcher -server"), (Some(0), Relation::Nested));
        assert_eq!(check("codex", "-codex -launcher -bash claude"), (Some(0), Relation::Nested));
    }

    #[test]
    fn a_shared_server_is_not_nested_in_the_pane_that_started_it() {
        assert_eq!(check("codex", "-server codex launcher bash"), (Some(0), Relation::Shared));
    }

    #[test]
    fn unreadable_or_distant_ancestry_is_top_level() {
        assert_eq!(classify("claude", &[], None), (None, Relation::Own));
        assert_eq!(check("claude", "sh make cargo bash claude"), (None, Relation::Own));
    }
}
