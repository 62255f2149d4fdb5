//! Beacon's hooks in Gemini CLI's `settings.json`.

use std::path::Path;

use super::{Gemini, HOOK_NAME, NAME, switches};
use crate::kit::folder::read_settings;
use crate::kit::hook_file::{self, Dialect, HookFile};
use crate::kit::mcp;
use crate::seam::{
    Added, HomeCheck, Installer, McpFile, Registration, Scope, SettingsFile, Setup, Switch, Version,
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
        McpFile {
            path,
            edit: |text, is_wanted| {
                mcp::edit_json(
                    text,
                    "mcpServers",
                    mcp::usual_fields(vec![("timeout", (mcp::TIMEOUT_SECONDS * 1000).into())]),
                    is_wanted,
                )
            },
        }
    }

    fn files(&self) -> &'static [&'static dyn SettingsFile] {
        &[&Settings]
    }

    fn check(
        &self,
        home: &Path,
        version: Option<Version>,
        reinstall: &str,
    ) -> Result<Option<HomeCheck>, String> {
        let path = home.join(Settings.name());
        let entries = hook_file::entries_in(&read_settings(&path)?, HOOKS.dialect)?;
        let mut findings = vec![HOOKS.finding(&path, &entries, version, reinstall, None)];
        findings.extend(switches::undecided_trust(home));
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
