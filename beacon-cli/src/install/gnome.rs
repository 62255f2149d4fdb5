//! The GNOME Shell extension through which a jump raises a window under Wayland.

use std::path::PathBuf;

use beacon_system::Paths;

use super::{Plan, xdg};
use crate::error::Result;
use crate::program;

const ID: &str = "windows@beacon.dev";
const BODY: &str = include_str!("gnome.js");
/// From this version on, an extension is a module.
const FIRST_WITH_MODULES: u32 = 45;
/// GNOME runs an extension only on the versions that it lists.
const LATER_VERSIONS: u32 = 8;
const SETTING: [&str; 2] = ["org.gnome.shell", "enabled-extensions"];

fn files(paths: &Paths) -> [PathBuf; 2] {
    ["extension.js", "metadata.json"]
        .map(|name| xdg::data_home(paths).join("gnome-shell/extensions").join(ID).join(name))
}

/// The Shell's version, if this is run on GNOME under Wayland.
pub async fn version() -> Option<u32> {
    std::env::var_os("WAYLAND_DISPLAY")?;
    std::env::var("XDG_CURRENT_DESKTOP").ok()?.to_uppercase().contains("GNOME").then_some(())?;
    Some(program::version("gnome-shell", "--version").await?[0])
}

pub fn plan(plan: &mut Plan, version: u32) -> Result {
    let (script, last) = match version {
        FIRST_WITH_MODULES.. => (
            format!(
                "import Gio from \"gi://Gio\";\nimport * as Main from \"resource:///org/gnome/shell/ui/main.js\";\n\n{BODY}\nexport default Windows;\n"
            ),
            version + LATER_VERSIONS,
        ),
        _ => (
            format!(
                "const Gio = imports.gi.Gio;\nconst Main = imports.ui.main;\n\n{BODY}\nvar init = () => new Windows();\n"
            ),
            FIRST_WITH_MODULES - 1,
        ),
    };
    let versions = Vec::from_iter((version..=last).map(|number| number.to_string()));
    let metadata = serde_json::json!({"uuid": ID, "name": "Beacon", "description": "Lets Beacon raise the terminal of a coding agent.", "shell-version": versions});
    let [script_file, metadata_file] = files(plan.paths);
    plan.write_own(script_file, Some(script))?;
    plan.write_own(metadata_file, Some(format!("{metadata:#}\n")))
}

pub fn plan_removal(plan: &mut Plan) -> Result {
    files(plan.paths).into_iter().try_for_each(|file| plan.write_own(file, None))
}

/// Follows [`Plan::apply`]. The Shell's own command refuses an extension that it has not loaded.
pub async fn switch(plan: &mut Plan<'_>, is_on: bool) {
    if !plan.changes(&files(plan.paths)[0]) {
        return;
    }
    let change = async {
        let listed = program::run("gsettings", &[&["get"], &SETTING[..]].concat()).await?;
        let others = listed.split('\'').skip(1).step_by(2).filter(|id| *id != ID);
        let all = Vec::from_iter(others.chain(is_on.then_some(ID)).map(|id| format!("'{id}'")));
        program::run(
            "gsettings",
            &[&["set"], &SETTING[..], &[&format!("[{}]", all.join(", "))]].concat(),
        )
        .await
    };
    match change.await {
        Ok(_) if is_on => {
            plan.note("Log out and in, so that GNOME loads the extension that raises windows.")
        }
        Err(error) if is_on => {
            plan.warn(format!("after your next login, run `gnome-extensions enable {ID}`: {error}"))
        }
        _ => {}
    }
}
