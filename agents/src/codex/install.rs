//! Beacon's hooks in Codex's `hooks.json`, and whether Codex trusts them.

use std::path::Path;

use beacon_proto::v1::Finding;
use heck::ToSnakeCase;
use serde_json::json;

use super::notify::{self, NotifySlot};
use super::{Codex, NAME};
use crate::kit::folder::read_settings;
use crate::kit::hook_file::{self, Entry, HookFile};
use crate::kit::sha256;
use crate::seam::{Added, HomeCheck, Installer, Registration, SettingsFile, Setup, Version};

/// Codex trusts a hook by its content, so a change here makes every user approve it again.
/// Three seconds is the most that it allows for `Interrupt` and `SessionEnd`.
pub const REGISTRATIONS: [Registration; 12] = [
    Registration::new("SessionStart", 3),
    Registration::new("UserPromptSubmit", 3),
    Registration::new("PreToolUse", 3),
    Registration::new("PermissionRequest", 3).permission(),
    Registration::new("PostToolUse", 3),
    Registration::new("SubagentStart", 3),
    Registration::new("SubagentStop", 3),
    Registration::new("PreCompact", 3),
    Registration::new("PostCompact", 3),
    Registration::new("Stop", 3),
    Registration::new("Interrupt", 3),
    Registration::new("SessionEnd", 3),
];

const HOOKS: HookFile =
    HookFile { agent: NAME, registrations: &REGISTRATIONS, keeps_positions: true };
/// Codex's default, which its hash of a hook includes.
const DEFAULT_TIMEOUT: u64 = 600;

impl Installer for Codex {
    fn files(&self) -> &'static [&'static dyn SettingsFile] {
        &[&HooksJson, &NotifySlot]
    }

    fn check(
        &self,
        home: &Path,
        version: Option<Version>,
        reinstall: &str,
    ) -> Result<Option<HomeCheck>, String> {
        let path = home.join(HooksJson.name());
        let text = read_settings(&path)?;
        let entries = hook_file::entries(&text)?;
        if entries.is_empty() {
            return Ok(None);
        }
        let ignored = unknown_key(&text).map(|key| {
            (format!("Codex ignores the whole file because of the key `{key}`"), "remove that key")
        });
        let configured = HOOKS.finding(&path, &entries, version, reinstall, ignored);
        let trusted = are_trusted(home, &entries);
        let trust = match trusted {
            true => Finding::ok(NAME, "trusted"),
            false => Finding::notice(NAME, "its hooks are not trusted yet, so Codex skips them")
                .with_fix("start codex and approve them, or use /hooks"),
        };
        Ok(Some(HomeCheck { findings: vec![configured, trust], trusted: Some(trusted) }))
    }
}

struct HooksJson;

impl SettingsFile for HooksJson {
    fn name(&self) -> &'static str {
        "hooks.json"
    }

    fn add(&self, text: &str, setup: &Setup) -> Result<Added, String> {
        Ok(Added { text: HOOKS.add(text, setup)?, warning: None })
    }

    fn remove(&self, text: &str) -> Result<String, String> {
        HOOKS.remove(text)
    }

    fn next_step(&self) -> Option<&'static str> {
        Some(
            "Codex runs no hook until you trust it: start codex and choose \"Trust all and continue\", or use /hooks.",
        )
    }
}

fn unknown_key(text: &str) -> Option<String> {
    let settings: serde_json::Map<_, _> = serde_json::from_str(text).ok()?;
    settings
        .into_iter()
        .map(|(key, _)| key)
        .find(|key| !matches!(key.as_str(), "hooks" | "description"))
}

/// Codex records a hash of each hook that the user has approved, under its file and position.
fn are_trusted(home: &Path, entries: &[Entry]) -> bool {
    let config = read_settings(&home.join(NotifySlot.name())).and_then(|text| notify::parse(&text));
    let Ok(config) = config else { return false };
    let is_trusted_at = |entry: &Entry, home: &Path| {
        let event = entry.event.to_snake_case();
        let (group, handler) = entry.position;
        let key = format!("{}:{event}:{group}:{handler}", home.join(HooksJson.name()).display());
        let state = |name| config.get("hooks")?.get("state")?.get(&key)?.get(name);
        let is_enabled = state("enabled").and_then(|enabled| enabled.as_bool()) != Some(false);
        is_enabled && state("trusted_hash").and_then(|hash| hash.as_str()) == Some(&hash(entry))
    };
    let real_home = home.canonicalize().unwrap_or_default();
    entries.iter().all(|entry| is_trusted_at(entry, home) || is_trusted_at(entry, &real_home))
}

fn hash(entry: &Entry) -> String {
    let timeout = entry.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let hook =
        json!({"async": false, "command": entry.command, "timeout": timeout, "type": "command"});
    let identity = json!({"event_name": entry.event.to_snake_case(), "hooks": [hook]});
    format!("sha256:{}", sha256(&identity.to_string()))
}
