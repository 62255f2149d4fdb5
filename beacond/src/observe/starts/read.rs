//! Reads from a running agent how it was started.

use std::path::Path;

use beacon_agents::seam::{Flags, Starts};
use beacon_agents::{STARTS, find, recognise_process};
use beacon_core::{Moment, Omission, Start};
use beacon_system::process::{self, Info, SHELLS, is_shell};
use beacon_system::{recognise, text};

use super::variables;

/// They start a program and take nothing from it. Whatever else they give shows in its variables.
const HARMLESS: [&str; 16] = [
    "asciinema",
    "beacon",
    "bunx",
    "caffeinate",
    "elvish",
    "login",
    "mise",
    "npm",
    "npx",
    "pnpm",
    "pwsh",
    "script",
    "time",
    "uv",
    "volta-shim",
    "yarn",
];

/// `found` is the agent's process, or one that stands for it.
pub fn read(agent: &str, found: Info) -> Start {
    let starts = find(STARTS, agent);
    let is_agent = |info: &Info| recognise_process(info).is_some_and(|it| it.agent == agent);
    // A shell script of the agent's name may add flags and variables.
    let below = |info: &Info| {
        let mut children = process::children(info.pid).into_iter().filter_map(process::info);
        is_shell(info.pid).then(|| children.find(is_agent))?
    };
    let own = std::iter::successors(Some(found), below).last().unwrap_or(found);
    let above = ancestors_on_terminal(own);
    // A launcher adds variables of its own.
    let launchers = above.iter().take_while(|info| is_agent(info) && !is_shell(info.pid));
    let environment = process::environment(launchers.last().unwrap_or(&own).pid);
    let cwd = process::cwd(own.pid).unwrap_or_default();
    let (Flags(flags), mut omissions) = match starts {
        Some(_) if !is_agent(&own) => (Flags::default(), vec![wrapper(own.pid)]),
        Some(starts) => match arguments(starts, own.pid) {
            Some(arguments) => Flags::parse(starts.flags(), &arguments, &cwd),
            None => (Flags::default(), vec![Omission::Arguments]),
        },
        None => Default::default(),
    };
    if environment.iter().all(String::is_empty) {
        omissions.push(Omission::Environment);
    }
    let wrappers = above.iter().filter(|info| !is_agent(info) && !is_harmless(info.pid));
    omissions.extend(wrappers.map(|info| wrapper(info.pid)));
    let server = above.last().unwrap_or(&own).parent;
    let outside = process::confinement(server).or_else(|| process::confinement(std::process::id()));
    if process::confinement(own.pid).is_some_and(|own| Some(own) != outside) {
        omissions.push(Omission::Sandbox);
    }
    omissions.dedup();
    let home =
        beacon_agents::profile(agent).and_then(|profile| {
            Some(cwd.join(
                profile.home_named_by(process::variable(own.pid, profile.home_variable)?.into()),
            ))
        });
    Start {
        launched_at: Moment(process::launched_ms(found.stamp)),
        flags,
        home,
        variables: variables::checksums(agent, &environment),
        has_confined_server: is_confined(server),
        omissions,
        footer: Default::default(),
    }
}

/// Whether a process is known to be held to other limits than the daemon is.
pub fn is_confined(pid: u32) -> bool {
    let both = process::confinement(pid).zip(process::confinement(std::process::id()));
    both.is_some_and(|(theirs, own)| theirs != own)
}

/// Nearest first, as far as the one that the terminal's owner started.
fn ancestors_on_terminal(own: Info) -> Vec<Info> {
    // A sandbox may take the terminal away from what it runs.
    let mut terminal = own.tty;
    let is_on_it = |info: &Info| {
        terminal = terminal.or(info.tty);
        info.tty == terminal
    };
    process::lineage(own.pid).skip(1).take_while(is_on_it).collect()
}

/// Those after the program and its script.
fn arguments(starts: &dyn Starts, pid: u32) -> Option<Vec<String>> {
    let Some(variable) = starts.arguments_variable() else {
        let all = process::all_arguments(pid);
        return Some(all.get(recognise::first_own_argument(&all)..)?.to_vec());
    };
    // Another run of the agent, which this one has started, has a hook of its own further down.
    let mut told =
        process::children(pid).into_iter().filter_map(|pid| process::variable(pid, variable));
    serde_json::from_str(&told.next()?).ok()
}

fn is_harmless(pid: u32) -> bool {
    let program = name(pid);
    is_shell(pid) || HARMLESS.contains(&program.as_str()) || SHELLS.contains(&program.as_str())
}

fn wrapper(pid: u32) -> Omission {
    Omission::Wrapper(text::fit(&name(pid), 40))
}

/// That of its script, if it runs one. A title such as `npm exec …` counts by its first word.
fn name(pid: u32) -> String {
    let arguments = process::arguments(pid);
    // What follows an interpreter may be code, which is private.
    let is_file = |word: &&String| process::cwd(pid).unwrap_or_default().join(word).is_file();
    let script = arguments.get(recognise::first_own_argument(&arguments) - 1).filter(is_file);
    let program = script.or(arguments.first());
    let program = program.map_or("", |word| word.trim_start_matches('-'));
    let program = if program.starts_with('/') {
        program
    } else {
        program.split(' ').next().unwrap_or_default()
    };
    let stem = Path::new(program).file_stem().unwrap_or_default().to_string_lossy();
    stem.trim_end_matches("-cli").to_owned()
}
