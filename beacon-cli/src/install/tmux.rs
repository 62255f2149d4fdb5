//! The one line in the user's `tmux.conf`.

use std::path::PathBuf;

use beacon_agents::seam::PROGRAMS_LINK;
use beacon_system::Paths;

use super::edit::{in_style, read};
use super::{Plan, xdg};
use crate::error::Result;
use crate::folder;

/// Where Oh my tmux! ends the part of its files that is not also a shell script.
const END_OF_SETTINGS: &str = "# EOF";

/// The same on every machine, and silent on one with no Beacon. It runs in the background, so that
/// tmux starts no later.
fn line() -> String {
    format!("run-shell -b '~/{PROGRAMS_LINK}/beacon tmux init --status >/dev/null 2>&1 || true'")
}

pub fn is_in(text: &str) -> bool {
    text.lines().any(|own| own.trim() == line())
}

/// In the order in which tmux looks, with a theme's file for the user's own lines before each.
fn files(paths: &Paths) -> Vec<PathBuf> {
    let files = [
        paths.home.join(".tmux.conf"),
        xdg::config_home(paths).join("tmux/tmux.conf"),
        paths.home.join(".config/tmux/tmux.conf"),
    ];
    files.into_iter().flat_map(|file| [file.with_added_extension("local"), file]).collect()
}

pub fn is_set_up(paths: &Paths) -> bool {
    files(paths)
        .iter()
        .any(|file| read(file).is_ok_and(|text| text.is_some_and(|text| is_in(&text))))
}

pub fn plan(plan: &mut Plan) -> Result {
    if is_set_up(plan.paths) {
        return Ok(());
    }
    let is_read = |file: &PathBuf| match file.extension().is_some_and(|end| end == "local") {
        true => {
            folder::exists(file)
                && read(&file.with_extension(""))
                    .is_ok_and(|main| main.is_some_and(|text| text.contains(END_OF_SETTINGS)))
        }
        false => folder::exists(file),
    };
    let file =
        files(plan.paths).into_iter().find(is_read).unwrap_or(plan.paths.home.join(".tmux.conf"));
    let before = read(&file)?;
    let add = |text: &str| {
        let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
        lines.insert(
            lines.iter().position(|it| it == END_OF_SETTINGS).unwrap_or(lines.len()),
            line(),
        );
        Ok(lines.join("\n") + "\n")
    };
    let after = in_style(&file, before.as_deref().unwrap_or_default(), add)?;
    plan.edit(file, before, after, true)
}

pub fn plan_removal(plan: &mut Plan) -> Result {
    for file in files(plan.paths).into_iter().filter(|file| read(file).is_ok()) {
        plan.undo(file, |text| Ok(text.split_inclusive('\n').filter(|own| !is_in(own)).collect()))?;
    }
    Ok(())
}
