//! Beacon's hooks in Codex's settings, and whether Codex trusts them.

use std::path::Path;

use beacon_proto::v1::Finding;
use heck::ToSnakeCase;
use serde_json::json;
use toml_edit::DocumentMut;

use super::{Codex, NAME, inline, notify, switches, title_settings};
use crate::kit::folder::read_settings;
use crate::kit::hook_file::{self, Dialect, Entry, HookFile};
use crate::kit::{hook_line, sha256};
use crate::seam::{
    Added, Checked, HomeCheck, Installer, McpFile, Registration, Scope, SettingsFile, Setup, Switch,
};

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

const HOOKS: HookFile = HookFile {
    agent: NAME,
    registrations: &REGISTRATIONS,
    keeps_positions: true,
    dialect: Dialect::USUAL,
};
/// Codex's default, which its hash of a hook includes.
const DEFAULT_TIMEOUT: u64 = 600;

const JSON_FILE: &str = "hooks.json";
const CONFIG_FILE: &str = "config.toml";
const TRUST_STEP: &str = "Codex runs no hook until you trust it: start codex and choose \"Trust all and continue\", or use /hooks.";
const BOTH_FILES: &str =
    "hooks are in both hooks.json and config.toml, so Codex warns at each start";
const BOTH_FILES_FIX: &str = "keep your own in one of them, then uninstall and install Beacon's";

impl Installer for Codex {
    fn mcp_file(&self, home: &Path, _user_home: &Path) -> McpFile {
        let path = home.join(CONFIG_FILE);
        McpFile { path, edit: super::mcp::edit }
    }

    fn files(&self) -> &'static [&'static dyn SettingsFile] {
        &[&HooksJson, &Config { with_hooks: false }]
    }

    /// Codex warns at each start if both files have hooks, so Beacon's go where the user's are.
    fn files_to_add_to(&self, home: &Path) -> &'static [&'static dyn SettingsFile] {
        let config = read_config(home);
        let is_inline = inline::has_hooks(&config) && inline::can_be_added_to(&config);
        if !inline::entries(&config).is_empty() || is_inline && !json_has_hooks(home) {
            &[&Config { with_hooks: true }]
        } else {
            self.files()
        }
    }

    fn check(&self, home: Checked) -> Result<Option<HomeCheck>, String> {
        let text = read_settings(&home.path.join(JSON_FILE))?;
        let config = read_config(home.path);
        let (file, entries) = match hook_file::entries(&text)? {
            entries if entries.is_empty() => (CONFIG_FILE, inline::entries(&config)),
            entries => (JSON_FILE, entries),
        };
        if entries.is_empty() {
            return Ok(None);
        }
        let ignored = unknown_key(&text).filter(|_| file == JSON_FILE).map(|key| {
            (format!("Codex ignores the whole file because of the key `{key}`"), "remove that key")
        });
        let configured = HOOKS.finding(&home.path.join(file), &entries, home, ignored);
        let trusted = are_trusted(home.path, file, &config, &entries);
        let trust = match trusted {
            true => Finding::ok(NAME, "trusted"),
            false => Finding::notice(NAME, "its hooks are not trusted yet, so Codex skips them")
                .with_fix("start codex and approve them, or use /hooks"),
        };
        let mut findings = vec![configured, trust];
        if inline::has_hooks(&config) && json_has_hooks(home.path) {
            findings.push(Finding::notice(NAME, BOTH_FILES).with_fix(BOTH_FILES_FIX));
        }
        let is_portable = entries.iter().any(|entry| hook_line::is_portable(&entry.command));
        Ok(Some(HomeCheck { findings, trusted: Some(trusted), is_portable }))
    }

    fn switches(&self, scope: Scope) -> Vec<Switch> {
        switches::find(scope)
    }
}

struct HooksJson;

impl SettingsFile for HooksJson {
    fn name(&self) -> &'static str {
        JSON_FILE
    }

    fn add(&self, text: &str, setup: &Setup) -> Result<Added, String> {
        let text = HOOKS.add(text, setup)?;
        Ok(Added { warnings: hook_file::other_copy(&text, setup).into_iter().collect(), text })
    }

    fn remove(&self, text: &str) -> Result<String, String> {
        HOOKS.remove(text)
    }

    fn next_step(&self) -> Option<&'static str> {
        Some(TRUST_STEP)
    }
}

/// It holds the `notify` slot, and for some users the hooks too.
struct Config {
    with_hooks: bool,
}

impl SettingsFile for Config {
    fn name(&self) -> &'static str {
        CONFIG_FILE
    }

    fn add(&self, text: &str, setup: &Setup) -> Result<Added, String> {
        let mut warnings = Vec::new();
        let mut text = notify::add(text, setup)?.unwrap_or_else(|| {
            let path = setup.path.display();
            warnings.push(format!(
                "`notify` in {path} is taken, so it is left as it is. Beacon works without it"
            ));
            text.to_owned()
        });
        if let Some(gap) = title_settings::gap(&title_settings::in_config(&text)) {
            warnings.push(format!("{}: {}", gap.cause, gap.fix));
        }
        if self.with_hooks {
            text = inline::add(&text, &REGISTRATIONS, setup)?;
        } else if inline::has_hooks(notify::parse(&text)?.as_table()) {
            warnings.push(format!("{BOTH_FILES}: {BOTH_FILES_FIX}"));
        }
        Ok(Added { text, warnings })
    }

    fn remove(&self, text: &str) -> Result<String, String> {
        notify::remove(&inline::remove(text)?)
    }

    fn next_step(&self) -> Option<&'static str> {
        self.with_hooks.then_some(TRUST_STEP)
    }
}

/// Empty if it cannot be read.
fn read_config(home: &Path) -> DocumentMut {
    let text = read_settings(&home.join(CONFIG_FILE));
    text.ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

fn json_has_hooks(home: &Path) -> bool {
    let text = read_settings(&home.join(JSON_FILE)).unwrap_or_default();
    let settings: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    settings["hooks"].as_object().is_some_and(|events| !events.is_empty())
}

fn unknown_key(text: &str) -> Option<String> {
    let settings: serde_json::Map<_, _> = serde_json::from_str(text).ok()?;
    settings
        .into_iter()
        .map(|(key, _)| key)
        .find(|key| !matches!(key.as_str(), "hooks" | "description"))
}

/// Codex records a hash of each hook that the user has approved, under its file and position.
fn are_trusted(home: &Path, file: &str, config: &DocumentMut, entries: &[Entry]) -> bool {
    let is_trusted_at = |entry: &Entry, home: &Path| {
        let event = entry.event.to_snake_case();
        let (group, handler) = entry.position;
        let key = format!("{}:{event}:{group}:{handler}", home.join(file).display());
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
