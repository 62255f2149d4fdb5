//! Finds the agent in a pane's foreground, by going down from the pane's own process.

use std::path::PathBuf;

use beacon_core::{Agent, Moment, Occupant, ParsedTitle, Process, ProcessId};
use beacon_system::process::{self, Info};
use beacon_system::recognise::Role;

use crate::agents;
use crate::folders::Folders;

/// Deep enough for `npx`, a shell, a launcher and a sandbox.
const MAX_DEPTH: usize = 5;
const MAX_PROCESSES: usize = 32;

#[derive(Clone, Debug)]
pub struct Found {
    pub occupant: Occupant,
    /// The configuration folder that its environment names.
    pub home: Option<PathBuf>,
}

/// `last` spares the search, while that agent is still the one in front.
pub fn find(root: u32, title: &str, folders: &Folders, last: Option<&Found>) -> Option<Found> {
    let root = process::info(root)?;
    let stays = |last: &&Found| {
        let ProcessId { pid, stamp } = last.occupant.process.id;
        !last.occupant.is_wrapper
            && process::info(pid)
                .is_some_and(|now| now.stamp == stamp && Some(now.group) == root.foreground)
    };
    if let Some(mut found) = last.filter(stays).cloned() {
        let occupant = &mut found.occupant;
        occupant.folder =
            process::cwd(occupant.process.id.pid).map(|cwd| folders.get(&cwd.to_string_lossy()));
        occupant.caption = agents::parse_title(&occupant.agent, title)
            .or_else(|| viewer_title(&occupant.agent, occupant.process.id.pid, title));
        return Some(found);
    }
    let leader = root.foreground.and_then(process::info).unwrap_or(root);
    let (info, agent, is_wrapper) = search(leader)?;
    let home = beacon_agents::profile(agent.name())
        .and_then(|profile| process::variable(info.pid, profile.home_variable));
    let cwd = process::cwd(info.pid);
    let occupant = Occupant {
        process: Process {
            id: ProcessId { pid: info.pid, stamp: info.stamp },
            launched_at: Moment(process::launched_ms(info.stamp)),
        },
        is_wrapper,
        folder: cwd.as_ref().map(|cwd| folders.get(&cwd.to_string_lossy())),
        caption: agents::parse_title(&agent, title)
            .or_else(|| viewer_title(&agent, info.pid, title)),
        shows_plan: None,
        agent,
    };
    Some(Found { occupant, home: home.map(|home| cwd.unwrap_or_default().join(home)) })
}

/// The arguments are read each time, since a viewer changes them as it moves between conversations.
fn viewer_title(agent: &Agent, pid: u32, title: &str) -> Option<ParsedTitle> {
    agents::screen(agent)?.viewer_title(&process::arguments(pid), title)
}

/// The agent's real program if it can be found, else the nearest thing that stands for it.
fn search(leader: Info) -> Option<(Info, Agent, bool)> {
    let mut stand_in = None;
    let mut level = vec![leader];
    for _ in 0..MAX_DEPTH {
        for info in &level {
            match beacon_agents::recognise_process(info) {
                Some(found) if found.role != Role::Conversation => return stand_in,
                Some(found) if found.is_launcher => {
                    stand_in.get_or_insert((*info, Agent::named(found.agent), true));
                }
                Some(found) => return Some((*info, Agent::named(found.agent), false)),
                None => {}
            }
        }
        // What has left the pane's terminal, or its foreground, is not what the pane shows.
        let children =
            level.iter().flat_map(|info| process::children(info.pid)).filter_map(process::info);
        level = children
            .filter(|child| child.tty == leader.tty && child.group == leader.group)
            .take(MAX_PROCESSES)
            .collect();
    }
    stand_in.or_else(|| {
        let agent = Agent::named(&process::variable(leader.pid, "BEACON_AGENT")?);
        Some((leader, agent, true))
    })
}
