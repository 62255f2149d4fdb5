//! Beacon's hooks in Claude Code's `settings.json`.

use std::path::Path;

use super::{Claude, NAME, plugin, switches};
use crate::kit::folder::read_settings;
use crate::kit::hook_file::{self, Dialect, HookFile};
use crate::kit::{hook_line, mcp};
use crate::seam::{
    Added, Checked, HomeCheck, Installer, McpFile, Registration, Scope, SettingsFile, Setup,
    Switch, Version,
};

/// The oldest version that is known to accept every hook with no `since`.
pub(crate) const OLDEST: Version = [2, 1, 92];

/// An event name that a version does not know stops it at start-up with a dialog.
pub const REGISTRATIONS: [Registration; 17] = [
    Registration::new("SessionStart", 5),
    Registration::new("UserPromptSubmit", 5),
    Registration::new("PreToolUse", 5),
    // It may be held open for an answer, so it keeps the agent's long default.
    Registration::untimed("PermissionRequest").permission(),
    Registration::new("Notification", 5).permission(),
    Registration::new("Elicitation", 5).permission(),
    Registration::new("ElicitationResult", 5).permission(),
    Registration::new("PostToolUse", 5),
    Registration::new("PostToolUseFailure", 5),
    Registration::new("PostToolBatch", 5).since([2, 1, 300]),
    Registration::new("SubagentStop", 5),
    Registration::new("PreCompact", 5),
    Registration::new("PostCompact", 5),
    Registration::new("Stop", 5),
    Registration::new("StopFailure", 5),
    Registration::new("Interrupt", 5).since([2, 1, 358]),
    Registration::new("SessionEnd", 1),
];

const HOOKS: HookFile = HookFile {
    agent: NAME,
    registrations: &REGISTRATIONS,
    keeps_positions: false,
    dialect: Dialect::USUAL,
};

impl Installer for Claude {
    fn mcp_file(&self, home: &Path, user_home: &Path) -> McpFile {
        let is_moved = home != Claude::PROFILE.usual_home(user_home);
        let path = if is_moved { home } else { user_home }.join(".claude.json");
        McpFile { path, edit: |text, is_wanted| mcp::edit_usual(text, Vec::new(), is_wanted) }
    }

    fn files(&self) -> &'static [&'static dyn SettingsFile] {
        &[&Settings, &plugin::MANIFEST, &plugin::MODULES, &plugin::CODE]
    }

    fn files_to_print(&self) -> &'static [&'static dyn SettingsFile] {
        &[&Settings]
    }

    fn oldest_version(&self) -> Option<Version> {
        Some(OLDEST)
    }

    fn check(&self, home: Checked) -> Result<Option<HomeCheck>, String> {
        let mut path = home.path.join(Settings.name());
        let mut entries = hook_file::entries(&read_settings(&path)?)?;
        if entries.is_empty() {
            let Some(managed) = switches::managed_hooks() else { return Ok(None) };
            (path, entries) = managed;
        }
        let finding = HOOKS.finding(&path, &entries, home, None);
        let is_portable = entries.iter().any(|entry| hook_line::is_portable(&entry.command));
        Ok(Some(HomeCheck { findings: vec![finding], trusted: None, is_portable }))
    }

    fn switches(&self, scope: Scope) -> Vec<Switch> {
        switches::find(scope)
    }
}

struct Settings;

impl SettingsFile for Settings {
    fn name(&self) -> &'static str {
        "settings.json"
    }

    fn add(&self, text: &str, setup: &Setup) -> Result<Added, String> {
        let text = HOOKS.add(text, setup)?;
        Ok(Added { warnings: hook_file::other_copy(&text, setup).into_iter().collect(), text })
    }

    fn remove(&self, text: &str) -> Result<String, String> {
        HOOKS.remove(text)
    }
}
