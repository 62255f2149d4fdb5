//! Beacon's daemon: the one owner of the state, and the only writer of the database.

mod actions;
mod alerts;
mod base;
mod config;
mod convert;
mod engine;
mod git;
mod observe;
mod places;
mod remote;
mod rpc;
mod run;
mod store;
mod terminals;
mod time;
mod web;
mod worktrees;

use std::process::ExitCode;

use beacon_system::{Paths, start};

use crate::run::startup;

pub use convert::events;
pub use git::Folders;
pub use observe::Readers;

const USAGE: &str = "Beacon's daemon. It runs in the foreground until SIGTERM.

Usage: beacond [--version]

`beacon install` sets it up as a service, and `beacon daemon` controls it.";

pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match arguments.iter().map(|word| word.to_str().unwrap_or_default()).collect::<Vec<_>>()[..] {
        [] => {}
        ["--detach"] => startup::detach(),
        #[cfg(target_os = "linux")]
        ["--x11", window] => {
            let talked =
                terminals::x11::talk(window).inspect_err(|error| eprintln!("X11: {error}"));
            return talked.map_or(ExitCode::FAILURE, |windows| print(&windows));
        }
        ["--set-up", socket, program, with_status] => {
            let done = places::set_up_alone(socket.as_ref(), program, with_status == "true");
            return done
                .inspect_err(|error| eprintln!("{error}"))
                .map_or(ExitCode::FAILURE, |notes| print(&notes.join("\n")));
        }
        ["--version" | "-V"] => return print(&format!("beacond {}", beacon_proto::VERSION)),
        ["--help" | "-h"] => return print(USAGE),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    beacon_system::memory::share_one_heap();
    match Paths::from_env().map_err(startup::Error::from).and_then(|paths| run::run(&paths)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("beacond: {error}");
            // launchd would try again every two seconds, for ever. The next client asks it instead.
            let is_launchds =
                std::env::var("XPC_SERVICE_NAME").is_ok_and(|job| job == start::LAUNCHD_LABEL);
            if is_launchds && error.is_lasting() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
        }
    }
}

fn print(text: &str) -> ExitCode {
    println!("{text}");
    ExitCode::SUCCESS
}
