//! Gemini CLI.

mod chat;
mod files;
mod history;
mod hooks;
mod install;
mod prompts;
mod screen;
mod starts;
mod switches;

use beacon_core::{AgentTraits, LogUse, Source};
use beacon_system::recognise::{Matcher, Program};

use crate::seam::{BuiltIn, Colour, Profile};

const NAME: &str = "gemini";
/// What Gemini calls Beacon's hooks, in its status line and in `/hooks`.
const HOOK_NAME: &str = "beacon";

pub struct Gemini;

impl Gemini {
    pub(crate) const PROFILE: Profile = Profile {
        name: NAME,
        label: "Gemini",
        product: "Gemini CLI",
        colour: Colour::Blue,
        matcher: Matcher {
            agent: NAME,
            programs: &[
                Program::Named("gemini"),
                Program::InFolder("gemini-cli/bundle"),
                Program::InFolder("gemini-cli/dist"),
            ],
            helper_names: &[],
            server_argument: None,
            non_interactive: &[
                "--help",
                "--list-sessions",
                "--version",
                "-h",
                "-v",
                "extensions",
                "hooks",
                "mcp",
                "skills",
            ],
        },
        home_variable: "GEMINI_CLI_HOME",
        home_below_variable: Some(".gemini"),
        home_folder: ".gemini",
        resume_arguments: &["--resume"],
        resume_elsewhere: &["--session-file", "{log}"],
        service_command: None,
        own_server_flag: None,
        traits: AgentTraits {
            fails_by_exiting: true,
            title_flickers: false,
            has_silent_dialogs: true,
            activity_source: Some(Source::Title),
            log: LogUse::AllButPrompts,
            ..AgentTraits::USUAL
        },
        tested_version: [0, 72, 0],
    };
}

impl BuiltIn for Gemini {
    fn profile(&self) -> &'static Profile {
        &Self::PROFILE
    }
}
