//! GitHub Copilot CLI.

mod events;
mod files;
mod history;
mod hooks;
mod install;
mod prompts;
mod requests;
mod screen;
mod starts;
mod workspace;

use beacon_core::{AgentTraits, Source};
use beacon_system::recognise::{Matcher, Program};

use crate::seam::{BuiltIn, Colour, Profile};

const NAME: &str = "copilot";

pub struct Copilot;

impl Copilot {
    pub(crate) const PROFILE: Profile = Profile {
        name: NAME,
        label: "Copilot",
        product: "Copilot CLI",
        colour: Colour::Green,
        matcher: Matcher {
            agent: NAME,
            programs: &[
                Program::Named("copilot"),
                Program::NamedInFolder { name: "npm-loader.js", folder: "copilot" },
            ],
            helper_names: &[],
            server_argument: None,
            // Some are the commands of AWS Copilot, whose program has the same name.
            non_interactive: &[
                "--help",
                "--version",
                "-h",
                "-v",
                "app",
                "completion",
                "deploy",
                "env",
                "help",
                "init",
                "job",
                "login",
                "mcp",
                "pipeline",
                "plugin",
                "secret",
                "storage",
                "svc",
                "task",
                "update",
                "version",
            ],
        },
        home_variable: "COPILOT_HOME",
        home_below_variable: None,
        home_folder: ".copilot",
        resume_arguments: &["--resume"],
        resume_elsewhere: &["--resume", "{id}"],
        service_command: None,
        own_server_flag: None,
        traits: AgentTraits {
            runs_unseen: true,
            activity_source: Some(Source::StatusFile),
            ..AgentTraits::USUAL
        },
        tested_version: [1, 0, 102],
    };
}

impl BuiltIn for Copilot {
    fn profile(&self) -> &'static Profile {
        &Self::PROFILE
    }
}
