//! Pi.

mod errors;
mod files;
mod history;
mod hooks;
mod install;
mod prompts;
mod screen;
mod session;
mod starts;

use beacon_core::{AgentTraits, LogUse};
use beacon_system::recognise::{Matcher, Program};

use crate::seam::{BuiltIn, Colour, Profile};

const NAME: &str = "pi";

pub struct Pi;

impl Pi {
    pub(crate) const PROFILE: Profile = Profile {
        name: NAME,
        label: "Pi",
        product: "Pi",
        colour: Colour::Red,
        matcher: Matcher {
            agent: NAME,
            programs: &[
                Program::Renaming("pi"),
                Program::InFolder("pi-coding-agent/dist/bundle"),
                Program::NamedInFolder { name: "cli.js", folder: "pi-coding-agent/dist" },
            ],
            helper_names: &[],
            server_argument: None,
            non_interactive: &[
                "--help",
                "--list-models",
                "--version",
                "-h",
                "-v",
                "config",
                "install",
                "list",
                "remove",
                "uninstall",
                "update",
            ],
        },
        home_variable: "PI_CODING_AGENT_DIR",
        home_below_variable: None,
        home_folder: ".pi/agent",
        resume_arguments: &["--session"],
        resume_elsewhere: &["--fork", "{log}"],
        service_command: None,
        own_server_flag: None,
        traits: AgentTraits { log: LogUse::TitlesOnly, ..AgentTraits::USUAL },
        tested_version: [1, 10, 0],
    };
}

impl BuiltIn for Pi {
    fn profile(&self) -> &'static Profile {
        &Self::PROFILE
    }
}
