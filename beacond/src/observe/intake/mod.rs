//! Takes in what hooks report, over the socket or through the spool.

mod guest_events;
mod guest_folders;
mod spool;

use std::sync::Arc;

use beacon_core::Moment;
use beacon_proto::{time, v1};
use beacon_system::{machine, process, text};

use crate::base::health::Health;
use crate::base::now;
use crate::convert::events::observations;
use crate::engine::Received;
use crate::git::Folders;
use crate::observe::Panes;

pub use guest_folders::GuestFolders;
pub use spool::Spool;

const MAX_ID_BYTES: usize = 600;
const MAX_FACTS: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum Invalid {
    #[error("the event has no `{0}`")]
    Missing(&'static str),
    #[error("the event is over the limits of {MAX_ID_BYTES} bytes to an id and {MAX_FACTS} facts")]
    TooLarge,
    #[error("a guest may report only for its own agent")]
    NotItsOwn,
    #[error("a guest has sent over 1,000 events in 10 seconds")]
    TooMany,
}

pub struct Intake {
    folders: Folders,
    panes: Arc<Panes>,
    health: Health,
    boot_id: String,
    pid_namespace: String,
    rates: guest_events::Rates,
}

impl Intake {
    pub fn new(folders: Folders, panes: Arc<Panes>, health: Health) -> Intake {
        Intake {
            folders,
            panes,
            health,
            boot_id: process::boot_id(),
            pid_namespace: machine::pid_namespace(),
            rates: Default::default(),
        }
    }

    fn refuse(&self, invalid: Invalid) -> Invalid {
        self.health.count("hooks", &format!("refused because {invalid}"), 1);
        invalid
    }

    pub async fn receive(&self, mut event: v1::Event) -> Result<Received, Invalid> {
        if let Some(fault) = &event.fault {
            let fault = text::fit(fault.split(", at line").next().unwrap_or_default(), 100);
            self.health.count("hooks", &format!("refused because {fault}"), 1);
        } else if let Err(invalid) = validate(&event) {
            return Err(self.refuse(invalid));
        }
        // As from the spool, where a sandbox's hook has left pids that mean nothing here.
        event.origin.take_if(|it| {
            !["", &self.pid_namespace].contains(&it.pid_namespace.as_str())
                && it.boot_id == self.boot_id
        });
        let from_other_boot =
            |origin: &mut v1::Origin| !origin.boot_id.is_empty() && origin.boot_id != self.boot_id;
        if let Some(mut old) = event.origin.take_if(from_other_boot) {
            // No process has this stamp, so the agent counts as gone.
            if let Some(process) = &mut old.process {
                process.stamp = 0;
            }
            event.origin =
                Some(v1::Origin { route: None, ancestors: Vec::new(), tty: None, ..old });
        }
        if let Some(route) = event.origin.as_mut().and_then(|origin| origin.route.as_mut())
            && route.pane.is_some()
            && route.server.is_none_or(|server| server.stamp == 0)
        {
            let server = self.panes.places.server_at(route.socket.as_ref()).await;
            route.server = server
                .map(|server| v1::Process { pid: server.process.pid, stamp: server.process.stamp });
        }
        if let Some(route) = event.origin.as_mut().and_then(|origin| origin.route.as_mut()) {
            self.panes.learn(route.socket.as_ref(), route.server.map(|server| server.pid));
            route.socket =
                self.panes.places.known_socket(route.socket.as_ref()).to_string_lossy().into();
        }
        let folder = match &event.cwd {
            Some(cwd) => Some(self.folders.get_soon(cwd).await),
            None => None,
        };
        let at = event.time.map_or_else(now, |stamp| Moment(time::ms(stamp)));
        let is_hook = event.channel() != v1::Channel::Notify
            && !event.agent.is_empty()
            && !event.session_id.starts_with(beacon_core::SELFTEST_KEY_PREFIX);
        Ok(Received {
            agent: beacon_agents::named(&event.agent),
            heard_at: is_hook.then_some(at),
            observations: observations(&event, at, folder, |stamp| {
                Moment(process::launched_ms(stamp))
            }),
            id: event.id,
        })
    }
}

fn validate(event: &v1::Event) -> Result<(), Invalid> {
    let ids = [&event.id, &event.agent, &event.session_id]
        .into_iter()
        .chain(&event.turn_id)
        .chain(&event.subagent_id);
    if event.facts.len() > MAX_FACTS || ids.into_iter().any(|id| id.len() > MAX_ID_BYTES) {
        Err(Invalid::TooLarge)
    } else if event.agent.trim().is_empty() {
        Err(Invalid::Missing("agent"))
    } else if event.session_id.is_empty() && !event.facts.is_empty() {
        Err(Invalid::Missing("session_id"))
    } else {
        Ok(())
    }
}
