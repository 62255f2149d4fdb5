//! The settings that keep Claude Code from running Beacon's hooks.

use std::path::{Path, PathBuf};

use crate::kit::folder::{entries, project_folders, read_settings};
use crate::kit::hook_file::{self, Entry};
use crate::seam::{Scope, Switch};

const DISABLE_ALL: &str = "disableAllHooks";
const MANAGED_ONLY: &str = "allowManagedHooksOnly";
const BARE_VARIABLE: &str = "CLAUDE_CODE_SIMPLE";
const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

pub fn find(scope: Scope) -> Vec<Switch> {
    let disabled = |files: &[PathBuf]| switch(DISABLE_ALL, files, "remove that setting");
    match scope {
        Scope::Machine => managed(MANAGED_FOLDER.as_ref()).into_iter().chain(bare()).collect(),
        Scope::Home(home) => Vec::from_iter(disabled(&[home.join("settings.json")])),
        Scope::Project(folder) => {
            let root = project_folders(folder).pop().unwrap_or(folder);
            Vec::from_iter(disabled(&[
                root.join(".claude/settings.local.json"),
                folder.join(".claude/settings.local.json"),
                folder.join(".claude/settings.json"),
            ]))
        }
    }
}

/// Beacon's hooks in an administrator's settings, with their file.
pub(crate) fn managed_hooks() -> Option<(PathBuf, Vec<Entry>)> {
    hooks_in(&managed_files(MANAGED_FOLDER.as_ref()))
}

fn managed(folder: &Path) -> Option<Switch> {
    let files = managed_files(folder);
    let paste = "give your administrator the output of `beacon install --print`";
    switch(DISABLE_ALL, &files, "ask your administrator to remove that setting")
        .or_else(|| switch(MANAGED_ONLY, &files, paste).filter(|_| hooks_in(&files).is_none()))
}

/// The strongest first.
fn managed_files(folder: &Path) -> Vec<PathBuf> {
    let parts = entries(&folder.join("managed-settings.d")).into_iter().rev();
    let parts = parts.filter(|path| path.extension().is_some_and(|kind| kind == "json"));
    parts.chain([folder.join("managed-settings.json")]).collect()
}

fn hooks_in(files: &[PathBuf]) -> Option<(PathBuf, Vec<Entry>)> {
    files.iter().find_map(|path| {
        let entries = hook_file::entries(&read_settings(path).ok()?).ok()?;
        (!entries.is_empty()).then(|| (path.clone(), entries))
    })
}

/// The first file that has the key decides.
fn switch(key: &str, files: &[PathBuf], fix: &'static str) -> Option<Switch> {
    let (path, is_on) = files.iter().find_map(|path| {
        let settings: serde_json::Value = serde_json::from_str(&read_settings(path).ok()?).ok()?;
        Some((path, settings[key].as_bool()?))
    })?;
    is_on.then(|| Switch { setting: format!("`{key}` is on in {}", path.display()), fix })
}

fn bare() -> Option<Switch> {
    let value = std::env::var(BARE_VARIABLE).ok()?.to_lowercase();
    let setting = format!("{BARE_VARIABLE} is set");
    matches!(value.as_str(), "1" | "true" | "yes" | "on")
        .then_some(Switch { setting, fix: "unset that variable" })
}

#[cfg(test)]
mod tests {
    use beacon_system::files;
    use serde_json::json;

    use super::*;
    use crate::kit::hook_line;

    #[test]
    fn managed_hooks_only_is_a_switch_until_beacons_are_among_them() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, value: serde_json::Value| {
            files::replace(&folder.path().join(name), value.to_string().as_bytes()).unwrap()
        };
        write("managed-settings.json", json!({MANAGED_ONLY: true}));
        assert!(managed(folder.path()).unwrap().setting.contains(MANAGED_ONLY));
        let stop = json!([{"hooks": [{"command": hook_line::portable("claude")}]}]);
        write("managed-settings.d/beacon.json", json!({"hooks": {"Stop": stop}}));
        assert_eq!(managed(folder.path()), None);
        write("managed-settings.d/off.json", json!({DISABLE_ALL: true}));
        assert!(managed(folder.path()).unwrap().setting.ends_with("off.json"));
    }
}
