//! OpenCode.

mod database;
mod events;
mod files;
mod history;
mod hooks;
mod install;
mod paths;
mod prompts;
mod screen;
mod starts;
mod thread;

use beacon_core::{AgentTraits, LogUse};
use beacon_system::recognise::{Matcher, Program};

use crate::seam::{BuiltIn, Colour, Profile};

const NAME: &str = "opencode";

pub struct OpenCode;

impl OpenCode {
    pub(crate) const PROFILE: Profile = Profile {
        name: NAME,
        label: "OpenCode",
        product: "OpenCode",
        colour: Colour::Yellow,
        matcher: Matcher {
            agent: NAME,
            programs: &[Program::Named("opencode")],
            helper_names: &[],
            server_argument: Some("serve"),
            non_interactive: &[
                "--help",
                "--version",
                "-h",
                "-v",
                "acp",
                "agent",
                "auth",
                "completion",
                "db",
                "debug",
                "export",
                "github",
                "import",
                "mcp",
                "models",
                "plugin",
                "providers",
                "session",
                "stats",
                "uninstall",
                "upgrade",
                "web",
            ],
        },
        home_variable: "XDG_CONFIG_HOME",
        home_below_variable: Some("opencode"),
        home_folder: ".config/opencode",
        resume_arguments: &["--session"],
        resume_elsewhere: &[],
        service_command: None,
        own_server_flag: None,
        traits: AgentTraits {
            runs_unseen: true,
            granting_flag: Some("--auto"),
            log: LogUse::TitlesOnly,
            ..AgentTraits::USUAL
        },
        tested_version: [1, 19, 5],
    };
}

impl BuiltIn for OpenCode {
    fn profile(&self) -> &'static Profile {
        &Self::PROFILE
    }
}
