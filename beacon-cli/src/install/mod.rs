//! The installer. It works out every edit first, so that one bad file means nothing is written.

mod agents;
mod check;
mod hooks;
mod notify;
mod plan;
mod record;
mod service;

use std::path::PathBuf;

use beacon_proto::v1::PingResponse;
use beacon_proto::{start, time};

pub use check::{AgentCheck, check};
pub use plan::Plan;
pub use service::Service;

use crate::error::{Error, Result};

/// Where one of Beacon's programs is. A link on `PATH` is preferred, since package managers keep
/// that in place when the file behind it moves.
pub fn program_path(name: &str) -> Result<PathBuf> {
    let sibling = start::sibling(name)?;
    let missing = |_| {
        Error::new(
            format!("{} is missing", sibling.display()),
            "install all of Beacon's programs into one folder",
        )
    };
    let real = sibling.canonicalize().map_err(missing)?;
    let mut on_path = which::which_all(name).into_iter().flatten();
    Ok(on_path
        .find(|path| path.is_absolute() && path.canonicalize().is_ok_and(|path| path == real))
        .unwrap_or(sibling))
}

/// Whether the daemon's program has been replaced since it started.
pub fn is_outdated(daemon: &PingResponse) -> bool {
    let built = start::sibling("beacond").and_then(|program| program.metadata()?.modified());
    let age = built.ok().and_then(|built| built.elapsed().ok());
    let uptime = daemon.start_time.map(|since| time::elapsed(since, time::now_ms()));
    daemon.version != beacon_proto::VERSION
        || age.zip(uptime).is_some_and(|(age, uptime)| age < uptime)
}
