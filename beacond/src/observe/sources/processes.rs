//! This machine's processes, as the readers ask about them.

use beacon_agents::MATCHERS;
use beacon_agents::seam::Processes;
use beacon_core::{Agent, Moment, Origin};
use beacon_proto::sender;
use beacon_system::ancestry::Search;
use beacon_system::{places, process};

use crate::convert::events;

pub struct System;

impl Processes for System {
    fn origin(&self, agent: &Agent, pid: u32) -> Option<Origin> {
        process::info(pid)?;
        let search =
            Search { matchers: MATCHERS, agent: agent.name(), nearest: pid, stated_pid: Some(pid) };
        let origin =
            sender::origin(&search, places::server_named_by(&|name| process::variable(pid, name)));
        let origin = events::origin(&origin, |stamp| Moment(process::launched_ms(stamp)));
        origin.process.is_some_and(|process| process.id.pid == pid).then_some(origin)
    }
}
