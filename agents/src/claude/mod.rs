//! Claude Code.

mod answers;
mod dialogs;
mod files;
mod history;
pub mod hooks;
pub mod install;
mod plugin;
mod prompt;
mod prompts;
mod screen;
pub mod stand_in;
mod starts;
mod status;
mod switches;
mod tasks;
pub mod team;
mod transcript;
mod usage;
mod viewer;

use beacon_core::{AgentTraits, Source};
use beacon_system::recognise::{Matcher, Program};

use crate::seam::{BuiltIn, Colour, Profile};

const NAME: &str = "claude";

pub struct Claude;

impl Claude {
    pub(crate) const PROFILE: Profile = Profile {
        name: NAME,
        label: "Claude",
        product: "Claude Code",
        colour: Colour::Magenta,
        matcher: Matcher {
            agent: NAME,
            programs: &[
                Program::Named("claude"),
                Program::Named("claude.exe"),
                Program::InFolder("claude/versions"),
                Program::NamedInFolder { name: "cli.js", folder: "claude-code" },
            ],
            helper_names: &[],
            server_argument: None,
            non_interactive: &[
                // A teammate, which shows under its lead.
                "--agent-id",
                "--help",
                "--version",
                "-V",
                "-h",
                "-v",
                "auth",
                "config",
                "daemon",
                "doctor",
                "install",
                "mcp",
                "plugin",
                "update",
            ],
        },
        home_variable: "CLAUDE_CONFIG_DIR",
        home_below_variable: None,
        home_folder: ".claude",
        resume_arguments: &["--resume"],
        resume_elsewhere: &["--resume", "{id}"],
        service_command: Some("claude agents"),
        own_server_flag: None,
        traits: AgentTraits {
            has_service_viewers: true,
            activity_source: Some(Source::StatusFile),
            ..AgentTraits::USUAL
        },
        tested_version: [2, 1, 358],
    };
}

impl BuiltIn for Claude {
    fn profile(&self) -> &'static Profile {
        &Self::PROFILE
    }
}
