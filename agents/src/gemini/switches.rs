//! What keeps Gemini CLI from running Beacon's hooks: a setting, or a folder that is not trusted.

use std::env;
use std::path::Path;

use beacon_proto::v1::Finding;

use super::{Gemini, HOOK_NAME, NAME};
use crate::kit::folder::read_loose_json;
use crate::seam::{Scope, Switch};

const SYSTEM_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/settings.json"
} else {
    "/etc/gemini-cli/settings.json"
};
const TRUST: &str = "run `/permissions trust` in Gemini there";

pub fn find(scope: Scope) -> Vec<Switch> {
    match scope {
        Scope::Machine => Vec::from_iter(switch(SYSTEM_SETTINGS.as_ref())),
        Scope::Home(home) => Vec::from_iter(switch(&home.join("settings.json"))),
        Scope::Project(folder) => {
            let home = Gemini::PROFILE.home(&env::home_dir().unwrap_or_default());
            let setting = format!("Gemini does not trust the folder {}", folder.display());
            let untrusted =
                (trust(&home, folder) == Some(false)).then_some(Switch { setting, fix: TRUST });
            untrusted.into_iter().chain(switch(&folder.join(".gemini/settings.json"))).collect()
        }
    }
}

/// A notice if this is run in a project about which Gemini has yet to ask.
pub(crate) fn undecided_trust(home: &Path) -> Option<Finding> {
    let folder =
        env::current_dir().ok().filter(|folder| Some(folder) != env::home_dir().as_ref())?;
    let message = format!("it runs no hooks in {} until you trust that folder", folder.display());
    trust(home, &folder)
        .is_none()
        .then(|| Finding::notice(NAME, message).with_fix("it asks when you start it there"))
}

fn switch(file: &Path) -> Option<Switch> {
    let hooks = &read_loose_json(file)["hooksConfig"];
    let file = file.display();
    let mut disabled = hooks["disabled"].as_array().into_iter().flatten();
    let setting = if hooks["enabled"] == false {
        format!("`hooksConfig.enabled` is off in {file}")
    } else if disabled.any(|name| name == HOOK_NAME) {
        format!("`hooksConfig.disabled` has `{HOOK_NAME}` in {file}")
    } else {
        return None;
    };
    Some(Switch { setting, fix: "remove that setting" })
}

/// The longest rule that covers the folder decides. `None` if there is none.
fn trust(home: &Path, folder: &Path) -> Option<bool> {
    if let Ok(forced) = env::var("GEMINI_CLI_TRUST_WORKSPACE").unwrap_or_default().parse() {
        return Some(forced);
    }
    if read_loose_json(&home.join("settings.json"))["security"]["folderTrust"]["enabled"] == false {
        return Some(true);
    }
    let rules = read_loose_json(&home.join("trustedFolders.json"));
    let covers = |(rule, level): &(&String, &serde_json::Value)| {
        let top = Path::new(rule).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        top.and_then(|top| top.canonicalize().ok()).is_some_and(|top| folder.starts_with(top))
    };
    let (_, level) = rules.as_object()?.iter().filter(covers).max_by_key(|(rule, _)| rule.len())?;
    Some(level != "DO_NOT_TRUST")
}
