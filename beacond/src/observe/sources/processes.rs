//! This machine's processes, as the readers ask about them.

use std::path::Path;

use beacon_agents::MATCHERS;
use beacon_agents::seam::Processes;
use beacon_core::{Agent, Moment, Origin};
use beacon_proto::{sender, v1};
use beacon_system::ancestry::Search;
use beacon_system::{places, process};
use tokio::sync::watch;

use crate::convert::events;
use crate::observe::guests::{self, Guest};

pub struct System;

impl Processes for System {
    fn origin(&self, agent: &Agent, pid: u32) -> Option<Origin> {
        process::info(pid)?;
        let search =
            Search { matchers: MATCHERS, agent: agent.name(), nearest: pid, stated_pid: Some(pid) };
        let server = places::server_named_by(&|name| process::variable(pid, name));
        own(&sender::origin(&search, server), pid)
    }
}

/// The same, and the agents that the panes have in sandboxes.
pub struct WithGuests(pub watch::Receiver<Vec<Guest>>);

impl Processes for WithGuests {
    fn origin(&self, agent: &Agent, pid: u32) -> Option<Origin> {
        let is_guest = self.0.borrow().iter().any(|guest| guest.process.id.pid == pid);
        if is_guest {
            own(&guests::origin_of(agent.name(), pid), pid)
        } else {
            System.origin(agent, pid)
        }
    }

    fn writers(&self, agent: &Agent, pid: u32, home: &Path) -> Vec<Origin> {
        let mut guests = self.0.borrow().clone();
        guests.retain(|guest| guest.agent == *agent && guest.has_home(home));
        let inside = guests.iter().filter(|it| it.inner_pid.unwrap_or(it.process.id.pid) == pid);
        let mut pids = Vec::from_iter(inside.map(|guest| guest.process.id.pid));
        // What a guest writes in a folder of its own says nothing of an agent that has another.
        let is_at_home = || {
            let profile = beacon_agents::profile(agent.name())?;
            let moved = process::variable(pid, profile.home_variable);
            let usual = || Some(profile.usual_home(process::variable(pid, "HOME")?.as_ref()));
            let own = moved.map(|it| profile.home_named_by(it.into())).or_else(usual)?;
            let is_agent = beacon_agents::recognise_process(&process::info(pid)?).is_some();
            Some(is_agent && own == home)
        };
        if pids.is_empty() && (guests.is_empty() || is_at_home() == Some(true)) {
            pids.push(pid);
        }
        pids.into_iter().filter_map(|pid| self.origin(agent, pid)).collect()
    }
}

fn own(origin: &v1::Origin, pid: u32) -> Option<Origin> {
    let origin = events::origin(origin, |stamp| Moment(process::launched_ms(stamp)));
    origin.process.is_some_and(|process| process.id.pid == pid).then_some(origin)
}
