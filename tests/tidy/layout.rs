//! Holds the product's source to its layout: no circles, an order, and names in their own folders.

use std::path::Path;

use super::names::{self, Rule};
use super::source::Crate;
use super::workspace::{entries, members};
use super::{circles, order};
use crate::bed::root;

/// The top-level modules of `beacond/src`. Each may use only those before it.
const DAEMON_ORDER: &[&str] = &[
    "base",
    "config",
    "git",
    "convert",
    "store",
    "terminals",
    "places",
    "engine",
    "remote",
    "worktrees",
    "observe",
    "time",
    "actions",
    "alerts",
    "web",
    "rpc",
    "run",
];

/// Each folder in here is an agent's, and has its name.
const AGENTS: &str = "agents/src";
const NOT_AGENTS: &[&str] = &["kit", "seam"];
/// Where any agent may be named, besides its own folder.
const AGENT_PATHS: &[&str] = &[
    // The list of agents.
    "agents/src/lib.rs",
];

const TMUX_PATHS: &[&str] = &[
    // Its folder, its commands, and what both share.
    "beacond/src/places/tmux",
    "beacon-cli/src/commands/tmux.rs",
    "beacon-tui/src/sidebar",
    "system/src/places",
    "proto/src/place.rs",
    "beacon-cli/src/install/tmux.rs",
    // The lists of places and of commands.
    "beacond/src/places/mod.rs",
    "beacond/src/actions/configure.rs",
    "proto/src/reason.rs",
    "beacon-cli/src/args/mod.rs",
    "beacon-cli/src/args/help.rs",
    "beacon-cli/src/install/mod.rs",
    "beacon-cli/src/commands/mod.rs",
    // They call on `commands/tmux.rs`.
    "beacon-cli/src/commands/doctor.rs",
    "beacon-cli/src/commands/install.rs",
    "beacon-cli/src/commands/selftest/mod.rs",
    "beacon-cli/src/commands/report.rs",
    "beacon-cli/src/commands/uninstall.rs",
    // It reads a variable of iTerm2's that has the name.
    "beacond/src/terminals/iterm.rs",
    // Stored words.
    "core/src/binding.rs",
    "core/src/source.rs",
];
/// Released names that hold tmux's.
const TMUX_IDENTIFIERS: &[&str] = &[
    "ConfigureTmuxRequest",
    "ConfigureTmuxResponse",
    "configure_tmux",
    "tmux_client",
    "tmux_pane",
    "tmux_socket",
];

#[test]
fn no_crate_imports_in_a_circle() {
    assert_none(crates().iter().flat_map(circles::faults).collect());
}

#[test]
fn each_module_of_the_daemon_uses_only_those_before_it() {
    assert_none(order::faults(&library("beacond"), DAEMON_ORDER));
}

#[test]
fn each_agent_and_tmux_are_named_only_where_they_belong() {
    let crates = crates();
    let mut faults = Vec::new();
    let mut check = |rule: Rule| {
        for path in rule.paths {
            assert!(root(path).exists(), "{path} is missing");
        }
        faults.extend(crates.iter().flat_map(|code| names::faults(code, &rule)));
    };
    check(Rule {
        name: "tmux",
        paths: TMUX_PATHS,
        identifiers: TMUX_IDENTIFIERS,
        free_in_sentences: true,
    });
    for name in &agents() {
        let own = format!("{AGENTS}/{name}");
        let paths = [AGENT_PATHS, &[&own]].concat();
        check(Rule { name, paths: &paths, identifiers: &[], free_in_sentences: false });
    }
    assert_none(faults);
}

fn agents() -> Vec<String> {
    let names: Vec<_> = entries(&root(AGENTS))
        .iter()
        .filter(|path| path.is_dir())
        .map(|folder| folder.file_name().unwrap().to_string_lossy().into_owned())
        .filter(|name| !NOT_AGENTS.contains(&name.as_str()))
        .collect();
    assert!(!names.is_empty(), "{AGENTS} has no agent's folder");
    names
}

fn library(member: &str) -> Crate {
    Crate::read(&root(""), &Path::new(member).join("src/lib.rs"))
}

fn crates() -> Vec<Crate> {
    members().iter().map(|member| library(member)).collect()
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
