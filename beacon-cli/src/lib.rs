//! The `beacon` command: a thin client of the daemon, and the installer.

mod agent;
mod args;
mod ask;
mod clockify;
mod commands;
mod context;
mod dates;
mod error;
mod export;
mod folder;
mod install;
mod output;
mod program;
mod project_agents;
mod turns;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

pub use args::Cli;

pub fn main() -> ExitCode {
    clap_complete::CompleteEnv::with_factory(Cli::command).var("BEACON_COMPLETE").complete();
    // Clap's own `help` takes no flag, and the commands below this one have it too.
    if std::env::args_os().skip(1).eq(["help", "--all"]) {
        let _ = Cli::grouped(true).print_help();
        return ExitCode::SUCCESS;
    }
    // Help is among the errors.
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        Cli::grouped(false).try_get_matches().err().unwrap_or(error).exit()
    });
    let json = cli.json;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime
        .map_err(error::Error::from)
        .and_then(|runtime| runtime.block_on(commands::run(cli)));
    result.map_or_else(|error| error.report(json), |()| ExitCode::SUCCESS)
}
