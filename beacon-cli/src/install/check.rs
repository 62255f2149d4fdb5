//! Whether an agent's hooks are in place, and trusted.

use beacon_agents::Homes;
use beacon_agents::seam::{HomeCheck, Version};
use beacon_proto::v1::Finding;
use beacon_system::Paths;

use crate::agent::Agent;
use crate::program::{self, show_version};

pub struct AgentCheck {
    pub findings: Vec<Finding>,
    pub version: Option<Version>,
    pub configured: bool,
    /// `None` for an agent that does not ask for trust.
    pub trusted: Option<bool>,
}

pub async fn check(agent: Agent, paths: &Paths) -> AgentCheck {
    let name = agent.name();
    let version = program::version(name, "--version").await;
    let tested = agent.profile().tested_version;
    let mut check = AgentCheck { findings: Vec::new(), version, configured: false, trusted: None };
    check.findings.push(match version {
        _ if let Some(why) = agent.too_old(version) => {
            Finding::notice(name, why).with_fix("update it, and run `beacon install --apply`")
        }
        Some(version) if version > tested => {
            let message = format!(
                "version {} is newer than the tested {}",
                show_version(version),
                show_version(tested)
            );
            Finding::notice(name, message)
                .with_fix("if a state looks wrong, report it with `beacon explain TARGET --json`")
        }
        Some(version) => Finding::ok(name, format!("version {}", show_version(version))),
        None => Finding::notice(name, "not found on PATH"),
    });
    let installed = Homes::installed(paths);
    let reinstall =
        format!("run `beacon install --agent {name} --apply` in that agent's environment");
    for home in agent.known_homes(paths) {
        let file = agent.hooks_file(&home);
        match agent.installer().check(&home, version, &reinstall) {
            Err(reason) => {
                let message = format!("{}: {reason}", file.display());
                check.findings.push(Finding::fault(name, message, "correct the file"));
            }
            Ok(None) => {
                let message =
                    format!("not configured: {} has none of Beacon's hooks", file.display());
                let was_installed = installed.of(name).any(|wired| *wired == home);
                if was_installed || installed.is_empty() && version.is_some() {
                    check.findings.push(Finding::fault(name, message, &reinstall));
                } else if version.is_some() {
                    check.findings.push(Finding::notice(name, message).with_fix(&reinstall));
                }
            }
            Ok(Some(HomeCheck { findings, trusted })) => {
                check.configured = true;
                check.trusted = trusted.map(|trusted| trusted && check.trusted != Some(false));
                check.findings.extend(findings);
            }
        }
    }
    check
}
