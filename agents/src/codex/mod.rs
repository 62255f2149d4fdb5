//! Codex.

mod composer;
mod dialogs;
mod files;
mod history;
pub mod hooks;
mod index;
mod inline;
pub mod install;
mod mcp;
mod notify;
mod paths;
mod prompt;
mod prompts;
mod rollout;
mod screen;
mod server;
mod starts;
mod switches;
mod title;
mod title_settings;

use beacon_core::{AgentTraits, Source};
use beacon_system::recognise::{Matcher, Program};

use crate::seam::{BuiltIn, Colour, Profile};

const NAME: &str = "codex";
/// The first argument of `beacon-hook` in Codex's `notify` slot.
const NOTIFY_WORD: &str = "codex-notify";

pub struct Codex;

impl Codex {
    pub(crate) const PROFILE: Profile = Profile {
        name: NAME,
        label: "Codex",
        product: "Codex",
        colour: Colour::Cyan,
        matcher: Matcher {
            agent: NAME,
            programs: &[
                Program::Named("codex"),
                Program::Named("codex.js"),
                Program::NameStartsWith("codex-x86_64-"),
                Program::NameStartsWith("codex-aarch64-"),
            ],
            // It runs its sandbox and its patch tool as itself, under other names.
            helper_names: &["sandbox", "patch"],
            server_argument: Some("app-server"),
            non_interactive: &[
                "--help",
                "--version",
                "-V",
                "-h",
                "agents",
                "apply",
                "completion",
                "doctor",
                "features",
                "login",
                "logout",
                "mcp",
                "plugin",
                "sandbox",
                "update",
            ],
        },
        home_variable: "CODEX_HOME",
        home_below_variable: None,
        home_folder: ".codex",
        resume_arguments: &["resume"],
        resume_elsewhere: &["resume", "{id}", "--cd", "{folder}"],
        service_command: None,
        own_server_flag: Some("--no-daemon"),
        traits: AgentTraits { activity_source: Some(Source::Title), ..AgentTraits::USUAL },
        tested_version: [0, 177, 3],
    };
}

impl BuiltIn for Codex {
    fn profile(&self) -> &'static Profile {
        &Self::PROFILE
    }
}
