//! Beacon's own file among Copilot CLI's hooks.

use std::path::Path;

use serde_json::{Map, json};

use super::{Copilot, NAME};
use crate::kit::folder::{project_folders, read_loose_json};
use crate::kit::own_file::OwnFile;
use crate::kit::{hook_line, mcp};
use crate::seam::{
    Checked, HomeCheck, Installer, McpFile, Registration, Scope, SettingsFile, Switch,
};

const DISABLE_ALL: &str = "disableAllHooks";

/// A hook that fails before a tool or at its permission denies it, so Beacon has neither.
const HOOKS: OwnFile = OwnFile {
    agent: NAME,
    name: "hooks/beacon-hook.json",
    registrations: &[
        Registration::new("sessionStart", 5),
        Registration::new("userPromptSubmitted", 5),
        Registration::new("notification", 5).permission(),
        Registration::new("agentStop", 5),
        Registration::new("sessionEnd", 1),
    ],
    text,
};

fn text(registrations: &[&Registration]) -> String {
    let hooks = registrations.iter().map(|Registration { event, timeout, .. }| {
        let command = hook_line::portable(&format!("{NAME} {event}"));
        ((*event).to_owned(), json!([{"type": "command", "bash": command, "timeoutSec": timeout}]))
    });
    format!("{:#}\n", json!({"version": 1, "hooks": Map::from_iter(hooks)}))
}

impl Installer for Copilot {
    fn mcp_file(&self, home: &Path, _user_home: &Path) -> McpFile {
        let path = home.join("mcp-config.json");
        let edit = |text: &str, is_wanted| {
            let more =
                vec![("type", "local".into()), ("tools", vec!["*"].into()), mcp::timeout_ms()];
            mcp::edit_usual(text, more, is_wanted)
        };
        McpFile { path, edit }
    }

    fn files(&self) -> &'static [&'static dyn SettingsFile] {
        &[&HOOKS]
    }

    fn check(&self, home: Checked) -> Result<Option<HomeCheck>, String> {
        HOOKS.check(home)
    }

    fn switches(&self, scope: Scope) -> Vec<Switch> {
        let (folder, names) = match scope {
            Scope::Machine => return Vec::new(),
            Scope::Home(home) => (home.to_owned(), ["settings.json", "config.json"]),
            Scope::Project(folder) => {
                let root = project_folders(folder).pop().unwrap_or(folder);
                (root.join(".github/copilot"), ["settings.json", "settings.local.json"])
            }
        };
        let files = names.into_iter().map(|name| folder.join(name));
        let setting = |file: &Path| format!("`{DISABLE_ALL}` is on in {}", file.display());
        let switched = files.filter(|file| read_loose_json(file)[DISABLE_ALL] == true);
        switched
            .map(|file| Switch { setting: setting(&file), fix: "remove that setting" })
            .collect()
    }
}
