//! Whether an agent's hooks are in place, and trusted.

use std::path::Path;

use beacon_hook::agents::Version;
use beacon_proto::files::{self, Style};
use beacon_proto::v1::Finding;
use beacon_proto::{AgentHomes, Paths};
use serde_json::json;

use super::hooks::{self, Entry};
use super::{notify, record};
use crate::args::Agent;
use crate::program::{self, show_version};

/// Codex's default, which its hash of a hook includes.
const DEFAULT_TIMEOUT: u64 = 600;

pub struct AgentCheck {
    pub findings: Vec<Finding>,
    pub version: Option<Version>,
    pub configured: bool,
    /// `None` for an agent that does not ask for trust.
    pub trusted: Option<bool>,
}

pub async fn check(agent: Agent, paths: &Paths) -> AgentCheck {
    let (name, version) = (agent.name(), program::version(agent.name(), "--version").await);
    let mut check = AgentCheck { findings: Vec::new(), version, configured: false, trusted: None };
    check.findings.push(match version {
        _ if let Some(why) = agent.too_old(version) => {
            Finding::notice(name, why).with_fix("update it, and run `beacon install --apply`")
        }
        Some(version) if version > agent.tested() => {
            let message = format!(
                "version {} is newer than the tested {}",
                show_version(version),
                show_version(agent.tested())
            );
            Finding::notice(name, message)
                .with_fix("if a state looks wrong, report it with `beacon explain TARGET --json`")
        }
        Some(version) => Finding::ok(name, format!("version {}", show_version(version))),
        None => Finding::notice(name, "not found on PATH"),
    });
    let mut installed = AgentHomes::installed(paths);
    let never_installed = installed == AgentHomes::default();
    for home in agent.known_homes(paths) {
        let file = agent.hooks_file(&home);
        let expected =
            agent.homes(&mut installed).contains(&home) || never_installed && version.is_some();
        let install =
            format!("run `beacon install --agent {name} --apply` in that agent's environment");
        match read(&file).and_then(|text| Ok((hooks::entries(&text)?, text))) {
            Err(reason) => check.findings.push(Finding::fault(
                name,
                format!("{}: {reason}", file.display()),
                "correct the file",
            )),
            Ok((entries, _)) if entries.is_empty() => {
                let message =
                    format!("not configured: {} has none of Beacon's hooks", file.display());
                let notice = version.map(|_| Finding::notice(name, &message).with_fix(&install));
                check
                    .findings
                    .extend(expected.then(|| Finding::fault(name, &message, &install)).or(notice));
            }
            Ok((entries, text)) => {
                check.configured = true;
                check.findings.push(match flaw(agent, version, &entries, &text) {
                    Some((flaw, fix)) => Finding::fault(
                        name,
                        format!("{}: {flaw}", file.display()),
                        fix.unwrap_or(&install),
                    ),
                    None => Finding::ok(name, format!("configured in {}", file.display())),
                });
                if agent == Agent::Codex {
                    let trusted = is_trusted(&home, &entries);
                    check.trusted = Some(trusted && check.trusted != Some(false));
                    check.findings.push(if trusted {
                        Finding::ok(name, "trusted")
                    } else {
                        Finding::notice(name, "its hooks are not trusted yet, so Codex skips them")
                            .with_fix("start codex and approve them, or use /hooks")
                    });
                }
            }
        }
    }
    check
}

fn read(path: &Path) -> Result<String, String> {
    Ok(Style::split(
        &files::read_optional(path).map_err(|error| error.to_string())?.unwrap_or_default(),
    )
    .1)
}

/// What is wrong, and the fix if installing again is not it.
fn flaw(
    agent: Agent,
    version: Option<Version>,
    entries: &[Entry],
    text: &str,
) -> Option<(String, Option<&'static str>)> {
    let mut programs = entries.iter().filter_map(|entry| hooks::program(&entry.command));
    if let Some(gone) =
        programs.find(|program| program.starts_with('/') && !Path::new(program).is_file())
    {
        return Some((format!("its hooks run {gone}, which does not exist"), None));
    }
    for registration in agent.registrations() {
        let present = entries.iter().any(|entry| entry.event == registration.event);
        let too_new =
            registration.since.zip(version).is_some_and(|(since, version)| version < since);
        if present && too_new {
            return Some((
                format!("this version does not know the {} hook", registration.event),
                None,
            ));
        } else if !present && registration.since.is_none() && !registration.is_permission {
            return Some((format!("the {} hook has gone", registration.event), None));
        }
    }
    let settings: serde_json::Map<_, _> = serde_json::from_str(text).ok()?;
    match agent {
        Agent::Claude if hooks::are_disabled(text) => {
            Some(("`disableAllHooks` is on".to_owned(), Some("remove that setting")))
        }
        Agent::Claude => None,
        Agent::Codex => (settings
            .keys()
            .find(|key| !matches!(key.as_str(), "hooks" | "description")))
        .map(|key| {
            (
                format!("Codex ignores the whole file because of the key `{key}`"),
                Some("remove that key"),
            )
        }),
    }
}

/// Codex records a hash of each hook that the user has approved, under its file and position.
fn is_trusted(home: &Path, entries: &[Entry]) -> bool {
    let Ok(config) = read(&home.join("config.toml")).and_then(|text| notify::parse(&text)) else {
        return false;
    };
    let homes = [home.to_owned(), home.canonicalize().unwrap_or_default()];
    entries.iter().all(|entry| {
        let snake = |(index, c): (usize, char)| format!("{}{}", if index > 0 && c.is_uppercase() { "_" } else { "" }, c.to_lowercase());
        let event: String = entry.event.chars().enumerate().map(snake).collect();
        let timeout = entry.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let hook = json!({"async": false, "command": entry.command, "timeout": timeout, "type": "command"});
        let hash = format!("sha256:{}", record::sha256(&json!({"event_name": event, "hooks": [hook]}).to_string()));
        homes.iter().any(|home| {
            let key = format!("{}:{event}:{}:{}", Agent::Codex.hooks_file(home).display(), entry.position.0, entry.position.1);
            let state = |name| config.get("hooks")?.get("state")?.get(&key)?.get(name);
            state("trusted_hash").and_then(|hash| hash.as_str()) == Some(&hash) && state("enabled").and_then(|on| on.as_bool()) != Some(false)
        })
    })
}
