//! Describes the process that an event or a call comes from.

use std::ffi::OsString;

use beacon_system::ancestry::{self, Relation, Search};
use beacon_system::places::{self, Address};
use beacon_system::process::{self, Info};
use beacon_system::{files, machine};

use crate::v1::{Caller, Hosting, Origin, Process, Route, Shell};

/// The origin of whatever an agent runs. `server` is the one that its environment names.
pub fn origin(search: &Search, server: Option<Address>) -> Origin {
    traced_origin(search, server).0
}

/// The same, and whether it is run by another agent than the one that is searched for.
pub fn traced_origin(search: &Search, server: Option<Address>) -> (Origin, bool) {
    let server_pid = server.as_ref().and_then(|server| server.server_pid);
    let ancestry = ancestry::trace(search, server_pid);
    let route = server.map(|server| Route {
        socket: server.socket,
        server: server_pid
            .map(|pid| process::info(pid).map_or(Process { pid, stamp: 0 }, Into::into)),
        pane: None,
        ancestors: ancestry.pids.clone(),
        tty: ancestry.tty,
    });
    let hosting = match ancestry.relation {
        Relation::Own => Hosting::Own,
        Relation::Nested => Hosting::Nested,
        Relation::Shared => Hosting::Shared,
    };
    let origin = Origin {
        boot_id: process::boot_id(),
        process: ancestry.agent.map(Into::into),
        hosting: hosting.into(),
        route,
        ancestors: ancestry.pids,
        tty: ancestry.tty,
        quiet: false,
        headless: false,
        pid_namespace: machine::pid_namespace(),
    };
    (origin, ancestry.is_foreign)
}

/// The server and the pane that this process runs in.
pub fn caller() -> Caller {
    Caller {
        tmux_socket: places::server_named_by(&places::own_environment).map(|server| server.socket),
        tmux_pane: places::pane_named_by(&places::own_environment),
        ..Caller::default()
    }
}

/// The same with its ancestors, for a call that no agent may make, in a pane or not.
pub fn traced_caller() -> Caller {
    let ancestors = process::lineage(std::process::id()).map(|info| info.pid).collect();
    Caller { ancestors, ..caller() }
}

/// This process's variables, for an agent that it launches.
pub fn environment() -> std::collections::HashMap<String, String> {
    let text =
        |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
    std::env::vars_os().filter_map(text).collect()
}

/// This process's variables, umask and folder, for git and a repository's commands.
pub fn shell() -> Shell {
    let directory = std::env::current_dir().ok().map(|it| it.to_string_lossy().into_owned());
    Shell { environment: environment(), umask: Some(files::umask()), directory }
}

impl From<Info> for Process {
    fn from(info: Info) -> Self {
        Process { pid: info.pid, stamp: info.stamp }
    }
}
