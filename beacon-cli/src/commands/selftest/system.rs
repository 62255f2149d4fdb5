//! What a bug report needs to know of the machine.

use std::env::consts::{ARCH, OS};

use beacon_agents::kit::folder::entries;
use beacon_system::Paths;
use futures_util::future::join_all;

use crate::agent::Agent;
use crate::install::program_path;
use crate::program;

pub async fn describe() -> String {
    let release = match cfg!(target_os = "macos") {
        true => program::run("sw_vers", &["-productVersion"]).await,
        false => program::run("uname", &["-r"]).await,
    };
    let mut parts = vec![format!(
        "beacon {} on {OS} {} {ARCH}",
        beacon_proto::VERSION,
        release.unwrap_or_default().trim()
    )];
    parts.extend(
        ["TERM", "TERM_PROGRAM", "XDG_CURRENT_DESKTOP"].into_iter().flat_map(std::env::var),
    );
    parts.extend(program::run("git", &["--version"]).await.map(|git| git.trim().to_owned()));
    let version = async |agent: Agent| {
        Some(format!(
            "{} {}",
            agent.name(),
            program::show_version(program::version(agent.name(), "--version").await?)
        ))
    };
    parts.extend(join_all(Agent::all().map(version)).await.into_iter().flatten());
    parts.join(", ")
}

/// macOS's protections, how each program is signed, and Beacon's crashes.
pub async fn describe_mac(paths: &Paths) -> String {
    let mut parts =
        Vec::from_iter(program::run("csrutil", &["status"]).await.map(|it| it.trim().to_owned()));
    for name in ["beacon", "beacond", "beacon-hook", "beacon-tray"] {
        let Ok(path) = program_path(name) else { continue };
        let path = path.to_string_lossy();
        let has_id =
            program::run("codesign", &["--verify", "-R=anchor apple generic", &path]).await.is_ok();
        let is_held = program::run("xattr", &["-p", "com.apple.quarantine", &path]).await.is_ok();
        parts.push(format!(
            "{name} {}{}",
            if has_id { "Developer ID" } else { "ad hoc" },
            if is_held { " and quarantined" } else { "" }
        ));
    }
    let reports = entries(&paths.home.join("Library/Logs/DiagnosticReports"));
    let names = reports.iter().filter_map(|report| report.file_name()?.to_str());
    parts.extend(names.filter(|name| name.starts_with("beacon")).rev().take(5).map(str::to_owned));
    parts.join(", ")
}
