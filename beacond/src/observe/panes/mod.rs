//! Lists the panes of every server, and finds the agent in each.

mod arrivals;
mod listing;
mod restore_points;
mod schedule;
mod status_line;
mod strays;
mod titles;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex};

use beacon_core::{Pane, PaneId, Server};
use beacon_system::{places, process};
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::base::health::Health;
use crate::base::lock;
use crate::config;
use crate::engine::Handle;
use crate::git::Folders;
use crate::observe::occupant::Found;
use crate::observe::{FocusJudge, Guests, Outputs, Sources};
use crate::places::{PaneRow, Places};
use crate::remote::Mirrors;
use schedule::Schedule;

pub struct Panes {
    pub places: Arc<Places>,
    pub engine: Handle,
    pub sources: Sources,
    pub folders: Folders,
    pub focus: Arc<FocusJudge>,
    pub outputs: Arc<Outputs>,
    pub guests: Arc<Guests>,
    pub health: Health,
    pub mirrors: Mirrors,
    pub config: config::Current,
    pub memory: Memory,
}

#[derive(Default)]
pub struct Memory {
    /// The lock makes a server's listings queue up.
    listings: Mutex<BTreeMap<Server, Arc<tokio::sync::Mutex<LastListing>>>>,
    /// What the titles of each server's agents cannot tell, and why.
    title_gaps: Mutex<BTreeMap<Server, Vec<titles::Gap>>>,
    schedule: Mutex<Schedule>,
    rescheduled: Notify,
    /// The pid of the client that each pane's latest prompt came from.
    prompters: Mutex<HashMap<Pane, u32>>,
}

#[derive(Default)]
struct LastListing {
    began: Option<Instant>,
    occupants: BTreeMap<PaneId, Found>,
    points: Vec<beacon_core::ListedPoint>,
    rows: Vec<PaneRow>,
    /// How many routine listings in a row have found these rows.
    repeats: u32,
}

impl Panes {
    /// Learns of the server that a process runs under, such as one that has just connected.
    pub fn learn_from(&self, pid: u32) {
        if let Some(server) = places::server_named_by(&|name| process::variable(pid, name)) {
            self.learn(server.socket.as_ref(), server.server_pid);
        }
    }

    pub fn learn(&self, socket: &Path, server_pid: Option<u32>) {
        if self.places.learn(socket, server_pid) {
            self.mark_stale();
        }
    }

    pub fn prompter(&self, pane: &Pane) -> Option<u32> {
        lock(&self.memory.prompters).get(pane).copied()
    }
}
