//! Finds the agent in a pane's foreground, by going down from the pane's own process.

use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_agents::seam::TitleSettings;
use beacon_core::{Agent, Moment, Occupant, Omission, ParsedTitle, Process, ProcessId, Start};
use beacon_system::process::{self, Info};
use beacon_system::recognise::{self, Role};
use tokio::time::Instant;

use crate::base::now;
use crate::config::Declared;
use crate::git::Folders;
use crate::observe::guests::{self, Guest};
use crate::observe::starts;

/// Deep enough for `npx`, a shell, a launcher and a sandbox.
const MAX_DEPTH: usize = 7;
/// How long a script of an agent's name may take before it runs the agent.
const MAX_SCRIPT_TIME: Duration = Duration::from_secs(120);
const MAX_PROCESSES: usize = 32;
/// Such as an editor's terminal, in a shell that is being recorded.
const MAX_INNER_TERMINALS: usize = 2;
/// They give a program a terminal of its own, and pass every key on to it.
const RELAYS: [&str; 4] = ["script", "asciinema", "sudo", "expect"];

/// They may take the terminal away from what they run, which still has its input and output.
const SANDBOXES: [&str; 4] = ["bwrap", "firejail", "nsjail", "unshare"];
/// They run a program in a container, where its process is none of theirs.
const CONTAINER_CLIENTS: [&str; 6] =
    ["container", "devcontainer", "docker", "docker-compose", "nerdctl", "podman"];

#[derive(Clone, Debug)]
pub struct Found {
    pub occupant: Occupant,
    pub start: Start,
    /// When its footer was last read, in seconds since the epoch.
    pub footer_read_at: i64,
    /// The conversation that its command line resumes.
    pub resumed_key: Option<String>,
    /// What is typed in the pane reaches it, and not an editor around it.
    pub has_keyboard: bool,
    /// The folder through which it reports, if it is a guest.
    pub guest_folder: Option<PathBuf>,
    /// The pid that it knows itself by, if that is another.
    pub inner_pid: Option<u32>,
    pub title: String,
    pub title_settings: TitleSettings,
    pub settings_read_at: Option<Instant>,
}

impl Found {
    pub fn guest(&self) -> Option<Guest> {
        (self.inner_pid.is_some() || self.guest_folder.is_some()).then(|| Guest {
            agent: self.occupant.agent.clone(),
            process: self.occupant.process,
            inner_pid: self.inner_pid,
            folder: self.guest_folder.clone(),
            home: self.start.home.clone(),
        })
    }

    pub fn parse(&self, title: &str) -> Option<ParsedTitle> {
        let cwd = self.occupant.folder.as_ref().map_or("", |folder| &folder.cwd);
        let screen = beacon_agents::screen(&self.occupant.agent)?;
        // The arguments are read each time, since a viewer changes them as it moves between conversations.
        let of_viewer =
            || screen.viewer_title(&process::arguments(self.occupant.process.id.pid), title);
        screen.parse_title(title, &self.title_settings, Path::new(cwd)).or_else(of_viewer)
    }
}

struct Match {
    info: Info,
    agent: Agent,
    is_wrapper: bool,
    has_keyboard: bool,
}

/// `last` spares the search, while that agent is still the one in front.
pub fn find(
    root: u32,
    title: &str,
    folders: &Folders,
    declared: &[Declared],
    last: Option<&Found>,
) -> Option<Found> {
    let root = process::info(root)?;
    // The pane is closing, and what ran above its agent can no longer be told.
    if root.tty.is_none() {
        return last.cloned();
    }
    let stays = |last: &&Found| {
        let ProcessId { pid, stamp } = last.occupant.process.id;
        let name = last.occupant.agent.name();
        let is_known =
            beacon_agents::profile(name).is_some() || declared.iter().any(|it| it.name() == name);
        is_known
            && !last.occupant.is_wrapper
            && process::info(pid)
                .is_some_and(|now| now.stamp == stamp && Some(now.group) == root.foreground)
    };
    let mut found = match last.filter(stays) {
        Some(last) => last.clone(),
        None => describe(search(root, declared, MAX_INNER_TERMINALS)?, last),
    };
    // The plugin that tells an agent's flags may not have been loaded at the last look.
    if found.start.omissions.contains(&Omission::Arguments)
        && let Some(info) = process::info(found.occupant.process.id.pid)
    {
        found.start = starts::read(found.occupant.agent.name(), info);
    }
    let cwd = process::cwd(found.occupant.process.id.pid);
    found.occupant.folder = cwd.map(|cwd| folders.get(&cwd.to_string_lossy()));
    found.occupant.title = found.parse(title);
    found.title = title.to_owned();
    Some(found)
}

/// Whether [`find`] would find one.
pub fn is_present(root: u32, declared: &[Declared]) -> bool {
    process::info(root).and_then(|root| search(root, declared, MAX_INNER_TERMINALS)).is_some()
}

fn describe(found: Match, last: Option<&Found>) -> Found {
    let Match { info, agent, is_wrapper, has_keyboard } = found;
    let id = ProcessId { pid: info.pid, stamp: info.stamp };
    if let Some(last) = last.filter(|last| last.occupant.process.id == id)
        && last.occupant.is_wrapper == is_wrapper
        && last.occupant.agent == agent
    {
        // A script may have gone on to start the agent, or have become it.
        let is_young = now().since(last.start.launched_at) < MAX_SCRIPT_TIME;
        if !is_young && !process::is_shell(info.pid) {
            return last.clone();
        }
        let Start { launched_at, footer, .. } = last.start.clone();
        let start = Start { launched_at, footer, ..starts::read(agent.name(), info) };
        return Found { start, ..last.clone() };
    }
    let process = Process { id, launched_at: Moment(process::launched_ms(info.stamp)) };
    let arguments = process::arguments(info.pid);
    let profile = beacon_agents::profile(agent.name());
    Found {
        start: starts::read(agent.name(), info),
        footer_read_at: 0,
        resumed_key: profile.and_then(|profile| profile.resumed_key(&arguments).cloned()),
        occupant: Occupant {
            agent,
            process,
            is_wrapper,
            folder: None,
            title: None,
            shows_plan: None,
        },
        has_keyboard,
        guest_folder: guests::folder_of(info.pid),
        inner_pid: process::inner_pid(info.pid),
        title: String::new(),
        title_settings: TitleSettings::default(),
        settings_read_at: None,
    }
}

/// The agent in front on this process's terminal: its real program if that can be found, else the
/// nearest thing that stands for it.
fn search(on_terminal: Info, declared: &[Declared], inner_terminals: usize) -> Option<Match> {
    let leader = on_terminal.foreground.and_then(process::info).unwrap_or(on_terminal);
    let matched = |info: Info, agent: &str, is_wrapper| Match {
        info,
        agent: beacon_agents::named(agent),
        is_wrapper,
        has_keyboard: true,
    };
    let mut stand_in = None;
    let mut departed = Vec::new();
    let mut level = vec![leader];
    for _ in 0..MAX_DEPTH {
        for info in &level {
            match beacon_agents::recognise_process(info) {
                Some(found) if found.role != Role::Conversation => return stand_in,
                Some(found) if found.is_launcher => {
                    stand_in.get_or_insert(matched(*info, found.agent, true));
                }
                Some(found) => return Some(matched(*info, found.agent, false)),
                None if stand_in.is_none()
                    && let Some(name) = declared_name(info, declared) =>
                {
                    return Some(matched(*info, name, false));
                }
                None if let Some(agent) = agent_in_container(info) => {
                    stand_in.get_or_insert(matched(*info, agent, true));
                }
                None => {}
            }
        }
        let mut below: Vec<_> = level.iter().flat_map(children).collect();
        let is_sandboxed = |child: &mut Info| {
            let is_its_sandbox = |it: &Info| {
                it.pid == child.parent && (it.tty.is_none() || runs(it.pid, &SANDBOXES))
            };
            leader.tty.is_some() && child.tty.is_none() && level.iter().any(is_its_sandbox)
        };
        let sandboxed = Vec::from_iter(below.extract_if(.., is_sandboxed));
        departed.extend(below.extract_if(.., |child| child.tty != leader.tty));
        // What has left the foreground is not what the pane shows.
        below.retain(|child| child.group == leader.group);
        below.extend(sandboxed);
        below.truncate(MAX_PROCESSES);
        level = below;
    }
    // An agent that is itself a script has tools on terminals of their own.
    let is_its_program = |inner: &Match| {
        stand_in.as_ref().is_none_or(|outer| outer.agent == inner.agent && !inner.is_wrapper)
    };
    let inner =
        inner_terminals.checked_sub(1).and_then(|left| search_inside(departed, declared, left));
    inner
        .filter(is_its_program)
        .or(stand_in)
        .or_else(|| Some(matched(leader, &process::variable(leader.pid, "BEACON_AGENT")?, true)))
}

/// The one agent on the terminals that the pane's program has opened. Of two, neither is in front.
fn search_inside(
    departed: Vec<Info>,
    declared: &[Declared],
    inner_terminals: usize,
) -> Option<Match> {
    // An editor may leave its terminals to a copy of itself, which has none.
    let on_terminals = departed.into_iter().take(MAX_PROCESSES).flat_map(|info| match info.tty {
        Some(_) => vec![info],
        None if process::executable(info.pid) == process::executable(info.parent) => {
            children(&info).filter(|child| child.tty.is_some()).collect()
        }
        None => Vec::new(),
    });
    let mut found = on_terminals.take(MAX_PROCESSES).filter_map(|info| {
        let inner = search(info, declared, inner_terminals)?;
        let is_relayed = runs(info.parent, &RELAYS) || process::wraps_a_shell(info.parent);
        Some(Match { has_keyboard: inner.has_keyboard && is_relayed, ..inner })
    });
    found.next().filter(|_| found.next().is_none())
}

fn declared_name<'a>(info: &Info, declared: &'a [Declared]) -> Option<&'a str> {
    declared.first()?;
    let executable = process::executable(info.pid).unwrap_or_default();
    let names = recognise::names(&executable, &process::arguments(info.pid));
    declared.iter().find(|agent| names.iter().any(|name| agent.runs_as(name))).map(Declared::name)
}

fn children(parent: &Info) -> impl Iterator<Item = Info> + use<> {
    process::children(parent.pid).into_iter().filter_map(process::info)
}

fn runs(pid: u32, programs: &[&str]) -> bool {
    process::executable(pid).is_some_and(|path| programs.iter().any(|name| path.ends_with(name)))
}

/// As in `docker exec -it shop AGENT`. A word after a flag is a value or the container's name.
fn agent_in_container(info: &Info) -> Option<&'static str> {
    let arguments = process::arguments(info.pid);
    let names = recognise::names(Path::new(""), &arguments);
    names.iter().find(|name| CONTAINER_CLIENTS.contains(&name.as_str()))?;
    let verb = arguments.iter().position(|word| word == "run" || word == "exec")?;
    let is_command = |at: &usize| arguments[at - 1] == "--" || !arguments[at - 1].starts_with('-');
    let agent = |at: usize| {
        let found = beacon_agents::recognise_command(Path::new(""), &arguments[at..])?;
        let is_bare = beacon_agents::profile(arguments[at].rsplit('/').next()?).is_some();
        (is_bare && found.role == Role::Conversation).then_some(found.agent)
    };
    (verb + 2..arguments.len()).filter(is_command).find_map(agent)
}
