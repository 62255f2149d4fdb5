//! The agents in sandboxes, as they are seen from outside. What one says of itself is not believed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use beacon_agents::MATCHERS;
use beacon_core::{Agent, Process, Server};
use beacon_proto::v1::{Hosting, Origin};
use beacon_proto::{guest, sender};
use beacon_system::ancestry::Search;
use beacon_system::{places, process};
use tokio::sync::watch;

use crate::base::lock;

/// How many processes above an agent may lack the variables of its pane.
const MAX_SANDBOX_DEPTH: usize = 4;

/// An agent in a pane that has a guest folder, or pids of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Guest {
    pub agent: Agent,
    /// The agent's own process, or the one that stands for it outside a container.
    pub process: Process,
    pub inner_pid: Option<u32>,
    pub folder: Option<PathBuf>,
    /// Its configuration folder, unless that is the usual one.
    pub home: Option<PathBuf>,
}

#[derive(Default)]
pub struct Guests {
    by_server: Mutex<BTreeMap<Server, Vec<Guest>>>,
    all: watch::Sender<Vec<Guest>>,
}

impl Guests {
    pub fn subscribe(&self) -> watch::Receiver<Vec<Guest>> {
        self.all.subscribe()
    }

    pub(super) fn listed(&self, server: &Server, guests: Vec<Guest>) {
        let mut by_server = lock(&self.by_server);
        by_server.retain(|server, _| crate::places::is_running(server));
        by_server.insert(server.clone(), guests);
        let now = Vec::from_iter(by_server.values().flatten().cloned());
        self.all.send_if_modified(|all| std::mem::replace(all, now) != *all);
    }
}

/// Whether a process that has connected may only report. One that has gone may have handed its
/// connection on.
pub fn is_guest(pid: u32) -> bool {
    let has_gone = || cfg!(target_os = "linux") && process::info(pid).is_none();
    // A peer from outside the daemon's own container has no pid in it.
    pid != 0 && (process::inner_pid(pid).is_some() || has_gone())
}

/// The guest folder that this process was started with. The outermost word counts, since a sandbox
/// may have the folder at another path.
pub(super) fn folder_of(pid: u32) -> Option<PathBuf> {
    let server = server_of(pid).and_then(|server| server.server_pid);
    let in_pane = process::lineage(pid).take_while(|info| Some(info.pid) != server);
    let outside = in_pane.filter(|info| process::inner_pid(info.pid).is_none());
    let named =
        outside.filter_map(|info| Some((info.pid, process::variable(info.pid, guest::VARIABLE)?)));
    let (pid, folder) = named.last()?;
    Some(process::cwd(pid).unwrap_or_default().join(folder).components().collect())
}

/// The origin of the agent with this pid, or of the program that stands for it.
pub(super) fn origin_of(agent: &str, pid: u32) -> Origin {
    let search = Search { matchers: MATCHERS, agent, nearest: pid, stated_pid: Some(pid) };
    sender::origin(&search, server_of(pid))
}

/// The origin of what a peer in a sandbox reports under this name: its nearest agent or, with none,
/// its sandbox. `None` if that is not its own to speak for.
pub(super) fn origin_of_peer(agent: &str, peer: u32) -> Option<Origin> {
    let above = Vec::from_iter(process::lineage(peer).skip(1));
    let mut agents =
        above.iter().filter_map(|it| Some((it, beacon_agents::recognise_process(it)?)));
    let (own, is_its_name) = match agents.next() {
        Some((info, found)) => (info, found.agent == agent),
        None => {
            let inside = above.iter().take_while(|info| process::inner_pid(info.pid).is_some());
            (inside.last().or(above.first())?, beacon_agents::profile(agent).is_none())
        }
    };
    let origin = origin_of(agent, own.pid);
    // A server outside the sandbox runs the conversations of other panes too.
    let is_others = origin.hosting() == Hosting::Shared && process::inner_pid(own.pid).is_none();
    (is_its_name && !is_others).then_some(origin)
}

/// A sandbox may have cleared or changed the variables, so they are read outside it.
fn server_of(pid: u32) -> Option<places::Address> {
    let outside = process::lineage(pid).filter(|info| process::inner_pid(info.pid).is_none());
    let named = |pid| places::server_named_by(&|name| process::variable(pid, name));
    outside.take(MAX_SANDBOX_DEPTH).find_map(|info| named(info.pid))
}

impl Guest {
    pub fn has_home(&self, home: &Path) -> bool {
        let usual = || {
            let profile = beacon_agents::profile(self.agent.name())?;
            Some(profile.usual_home(&std::env::home_dir()?))
        };
        self.home.clone().or_else(usual).as_deref() == Some(home)
    }
}
