//! The `beacon` command: a thin client of the daemon, and the installer.

mod args;
mod commands;
mod context;
mod error;
mod install;
mod output;
mod program;

use std::process::ExitCode;

use clap::Parser;

pub use args::Cli;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let json = cli.json;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime
        .map_err(error::Error::from)
        .and_then(|runtime| runtime.block_on(commands::run(cli)));
    result.map_or_else(|error| error.report(json), |()| ExitCode::SUCCESS)
}
