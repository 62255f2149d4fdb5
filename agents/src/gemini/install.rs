//! Beacon's hooks in Gemini CLI's `settings.json`.

use std::path::Path;

use super::{Gemini, HOOK_NAME, NAME, switches};
use crate::kit::folder::read_settings;
use crate::kit::hook_file::{self, Dialect, HookFile};
use crate::kit::mcp;
use crate::seam::{
    Added, Checked, HomeCheck, Installer, McpFile, Registration, Scope, SettingsFile, Setup, Switch,
};

const HOOKS: HookFile = HookFile {
    agent: NAME,
    registrations: &[
        Registration::new("SessionStart", 5),
        Registration::new("BeforeAgent", 5),
        Registration::new("BeforeTool", 5).permission(),
        Registration::new("Notification", 5).permission(),
        Registration::new("AfterTool", 5),
        Registration::new("AfterAgent", 5),
        Registration::new("SessionEnd", 1),
    ],
    keeps_positions: false,
    dialect: Dialect {
        is_loose: true,
        handler_name: Some(HOOK_NAME),
        ticks_per_second: 1000,
        // A hook that fails before a tool denies it, so none runs before the tools that do the work.
        matchers: &[("BeforeTool", "^(ask_user|exit_plan_mode)$")],
    },
};

impl Installer for Gemini {
    fn mcp_file(&self, home: &Path, _user_home: &Path) -> McpFile {
        let path = home.join(Settings.name());
        let edit = |text: &str, wanted| mcp::edit_usual(text, vec![mcp::timeout_ms()], wanted);
        McpFile { path, edit }
    }

    fn files(&self) -> &'static [&'static dyn SettingsFile] {
        &[&Settings]
    }

    fn check(&self, home: Checked) -> Result<Option<HomeCheck>, String> {
        let path = home.path.join(Settings.name());
        let entries = hook_file::entries_in(&read_settings(&path)?, HOOKS.dialect)?;
        let mut findings = vec![HOOKS.finding(&path, &entries, home, None)];
        findings.extend(switches::undecided_trust(home.path));
        Ok((!entries.is_empty()).then_some(HomeCheck {
            findings,
            trusted: None,
            is_portable: true,
        }))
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
        Ok(Added { text: HOOKS.add(text, setup)?, warnings: Vec::new() })
    }

    fn remove(&self, text: &str) -> Result<String, String> {
        HOOKS.remove(text)
    }
}
