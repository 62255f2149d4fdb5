//! Whether an agent's hooks are in place, and trusted.

use std::path::PathBuf;

use beacon_agents::Homes;
use beacon_agents::seam::{Checked, HomeCheck, Scope, Switch, Version};
use beacon_proto::v1::Finding;
use beacon_system::Paths;

use super::link;
use crate::agent::Agent;
use crate::folder;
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
    let installed = Homes::installed(paths);
    let is_unused = installed.of(name).next().is_none();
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
        None if agent.is_on_path() => Finding::notice(name, "it is on PATH, but gives no version")
            .with_fix(format!("see what `{name} --version` says")),
        None if is_unused => Finding::ok(name, "not installed"),
        None => Finding::notice(name, "not found on PATH"),
    });
    let reinstall =
        format!("run `beacon install --agent {name} --apply` in that agent's environment");
    let mut configured_homes = Vec::new();
    for home in agent.known_homes(paths) {
        let file = agent.hooks_file(&home);
        let advice = reinstall.clone();
        let checked = folder::read(&home, move |path| {
            agent.installer().check(Checked { path, version, reinstall: &advice })
        });
        let checked = match checked {
            Ok(checked) => checked,
            Err(silence) => {
                check.findings.push(silence.into_fault(name));
                continue;
            }
        };
        match checked {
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
            Ok(Some(HomeCheck { findings, trusted, is_portable })) => {
                check.configured = true;
                check.trusted = trusted.map(|trusted| trusted && check.trusted != Some(false));
                check.findings.extend(findings);
                if is_portable && !link::hooks_find_program(paths) {
                    let message = format!(
                        "its hooks in {} find no beacon-hook on this machine, and do nothing",
                        home.display()
                    );
                    check.findings.push(Finding::fault(name, message, &reinstall));
                }
                configured_homes.push(home);
            }
        }
    }
    if check.configured {
        for Switch { setting, fix } in switches(agent, &configured_homes) {
            let message = format!("{setting}, so Beacon's hooks do not run");
            check.findings.push(Finding::fault(name, message, fix));
        }
    }
    check
}

/// What keeps hooks from running in these homes, or in the current folder.
pub(super) fn switches(agent: Agent, homes: &[PathBuf]) -> Vec<Switch> {
    let installer = agent.installer();
    let in_homes =
        homes.iter().map(|home| folder::read(home, |home| installer.switches(Scope::Home(home))));
    let in_project = folder::current().map(|current| {
        folder::read(&current, |current| installer.switches(Scope::Project(current)))
    });
    let mut all = installer.switches(Scope::Machine);
    for switch in in_homes.chain(in_project).flatten().flatten() {
        if !all.contains(&switch) {
            all.push(switch);
        }
    }
    all
}
