//! The settings that keep Codex from running Beacon's hooks.

use std::path::Path;

use toml_edit::Item;

use super::notify::parse;
use crate::kit::folder::{project_folders, read_settings};
use crate::seam::{Scope, Switch};

/// The second is the feature's older name.
const FEATURES: [&str; 2] = ["hooks", "codex_hooks"];
const MANAGED_ONLY: &str = "allow_managed_hooks_only";
const MANAGED_FILES: [&str; 2] = ["/etc/codex/requirements.toml", "/etc/codex/managed_config.toml"];

pub fn find(scope: Scope) -> Vec<Switch> {
    let own = |folder: &Path| in_file(&folder.join("config.toml"), "remove that setting");
    let managed = |path: &&str| in_file(path.as_ref(), "ask your administrator about that setting");
    match scope {
        Scope::Machine => MANAGED_FILES.iter().filter_map(managed).collect(),
        Scope::Home(home) => Vec::from_iter(own(home)),
        Scope::Project(folder) => {
            project_folders(folder).iter().filter_map(|above| own(&above.join(".codex"))).collect()
        }
    }
}

fn in_file(path: &Path, fix: &'static str) -> Option<Switch> {
    let setting = setting(&read_settings(path).ok()?)?;
    Some(Switch { setting: format!("{setting} in {}", path.display()), fix })
}

fn setting(text: &str) -> Option<String> {
    let config = parse(text).ok()?;
    let is_managed_only = config.get(MANAGED_ONLY).and_then(Item::as_bool) == Some(true);
    if is_managed_only && !text.contains("beacon-hook") {
        return Some(format!("`{MANAGED_ONLY}` is on"));
    }
    let profile_name = config.get("profile").and_then(Item::as_str);
    let profile = profile_name.and_then(|name| config.get("profiles")?.get(name));
    let (name, is_on) = profile.into_iter().chain([config.as_item()]).find_map(|layer| {
        let features = layer.get("features")?;
        FEATURES.iter().find_map(|name| Some((name, features.get(name)?.as_bool()?)))
    })?;
    (!is_on).then(|| format!("`features.{name}` is off"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_feature_is_found_in_each_spelling_and_the_profile_decides() {
        for (text, is_off) in [
            ("[features]\nhooks = false", true),
            ("features.codex_hooks = false", true),
            ("features = { hooks = false }", true),
            ("allow_managed_hooks_only = true", true),
            ("profile = 'a'\nprofiles.a.features.hooks = false", true),
            ("profile = 'b'\nprofiles.a.features.hooks = false", false),
            ("profile = 'a'\nfeatures.hooks = false\nprofiles.a.features.hooks = true", false),
        ] {
            assert_eq!(setting(text).is_some(), is_off, "{text}");
        }
    }
}
