//! Beacon's mod: a plugin that Claude Code loads from its skills with no question and no setting.

use serde_json::json;

use super::NAME;
use crate::kit::hook_line::PROGRAM;
use crate::kit::{own_file, plugin};
use crate::seam::{Added, SettingsFile, Setup, Version};

/// The first version that runs mods.
const SINCE: Version = [2, 1, 287];
/// What Claude Code labels Beacon's prompts with.
pub const PLUGIN: &str = "beacon";

pub struct Part {
    name: &'static str,
    text: fn() -> String,
}

pub const MANIFEST: Part = Part {
    name: "skills/beacon/.claude-plugin/plugin.json",
    text: || format!("{:#}\n", json!({"name": PLUGIN, "description": description()})),
};
pub const MODULES: Part = Part {
    name: "skills/beacon/hooks/hooks.json",
    text: || format!("{:#}\n", json!({"description": description(), "modules": ["./register.js"]})),
};
pub const CODE: Part = Part {
    name: "skills/beacon/hooks/register.js",
    text: || plugin::with_command(include_str!("mod.js"), NAME),
};

fn description() -> String {
    format!("Takes Beacon's prompts from {PROGRAM}. `beacon uninstall` removes it.")
}

impl SettingsFile for Part {
    fn name(&self) -> &'static str {
        self.name
    }

    fn add(&self, text: &str, setup: &Setup) -> Result<Added, String> {
        let runs_mods = setup.version.is_some_and(|version| version >= SINCE);
        let text = if runs_mods { (self.text)() } else { text.to_owned() };
        Ok(Added { text, warnings: Vec::new() })
    }

    fn remove(&self, text: &str) -> Result<String, String> {
        Ok(own_file::without_ours(text))
    }

    fn is_own(&self) -> bool {
        true
    }
}
