//! All that Beacon knows of each coding agent, in one folder for each.
//!
//! An agent is a unit struct that implements the traits in [`seam`]. Each trait has a table of its
//! own, so that a program links only the parts that it uses: the hook has no reader or installer.

pub mod claude;
pub mod codex;
pub mod copilot;
pub mod gemini;
mod homes;
pub mod kit;
pub mod opencode;
pub mod pi;
pub mod seam;

use std::collections::BTreeMap;
use std::path::Path;

use beacon_core::{Agent, AgentTraits};
use beacon_system::process::Info;
use beacon_system::recognise::{self, Matcher, Recognised};
use beacon_system::text;

pub use beacon_core::{COMMAND_KEY_PREFIX, SELFTEST_KEY_PREFIX};
pub use claude::stand_in;
pub use homes::Homes;
use seam::{BuiltIn, Files, History, Hooks, Installer, Profile, Prompts, Screen, Starts};

macro_rules! built_in {
    ($($agent:path),+ $(,)?) => {
        pub static PROFILES: &[&Profile] = &[$(&<$agent>::PROFILE),+];
        pub static MATCHERS: &[&Matcher] = &[$(&<$agent>::PROFILE.matcher),+];
        pub static HOOKS: &[&dyn Hooks] = &[$(&$agent),+];
        pub static INSTALLERS: &[&dyn Installer] = &[$(&$agent),+];
        pub static FILES: &[&dyn Files] = &[$(&$agent),+];
        pub static HISTORIES: &[&dyn History] = &[$(&$agent),+];
        pub static PROMPTS: &[&dyn Prompts] = &[$(&$agent),+];
        pub static STARTS: &[&dyn Starts] = &[$(&$agent),+];
        pub static SCREENS: &[&dyn Screen] = &[$(&$agent),+];
    };
}

built_in![
    claude::Claude,
    codex::Codex,
    gemini::Gemini,
    copilot::Copilot,
    opencode::OpenCode,
    pi::Pi
];

/// The agent's entry in one of the tables. `None` if it is not built in.
pub fn find<T: BuiltIn + ?Sized>(table: &[&'static T], name: &str) -> Option<&'static T> {
    table.iter().copied().find(|agent| agent.profile().name == name)
}

pub fn profile(name: &str) -> Option<&'static Profile> {
    PROFILES.iter().copied().find(|profile| profile.name == name)
}

/// How each built-in agent behaves, for the core.
pub fn traits() -> BTreeMap<Agent, AgentTraits> {
    PROFILES.iter().map(|profile| (Agent::named(profile.name), profile.traits)).collect()
}

/// The agent that samples and test alerts seem to come from.
pub fn sample() -> &'static Profile {
    PROFILES[0]
}

/// What people call an agent in a row or a banner.
pub fn label(name: &str) -> String {
    text::line(profile(name).map_or(name, |profile| profile.label))
}

/// One word for each built-in agent, as in `a, b or c`.
pub fn list(word: impl Fn(&Profile) -> String, conjunction: &str) -> String {
    let words: Vec<_> = PROFILES.iter().map(|profile| word(profile)).collect();
    match words.split_last() {
        Some((last, others @ [_, ..])) => format!("{} {conjunction} {last}", others.join(", ")),
        _ => words.concat(),
    }
}

pub fn recognise_process(info: &Info) -> Option<Recognised> {
    recognise::process(MATCHERS, info)
}

pub fn recognise_command(executable: &Path, arguments: &[String]) -> Option<Recognised> {
    recognise::command(MATCHERS, executable, arguments)
}

/// `None` for an agent that is not built in.
pub fn screen(agent: &beacon_core::Agent) -> Option<&'static dyn seam::Screen> {
    find(SCREENS, agent.name())
}

/// What a title says about the agent that set it, by that agent's usual settings.
pub fn parse_title(agent: &beacon_core::Agent, title: &str) -> Option<beacon_core::ParsedTitle> {
    screen(agent)?.parse_title(title, &Default::default(), "".as_ref())
}

/// A built-in agent's name may be in any letter case.
pub fn named(name: &str) -> beacon_core::Agent {
    beacon_core::Agent::named(profile(&name.trim().to_lowercase()).map_or(name, |it| it.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agents_are_told_by_path_and_arguments() {
        use recognise::Role::*;
        let cases = [
            (
                "/home/u/.local/share/claude/versions/2.1.34",
                "2.1.34",
                Some(("claude", Conversation, false)),
            ),
            (
                "/n/@anthropic-ai/claude-code/bin/claude.exe",
                "claude -p hi",
                Some(("claude", Conversation, false)),
            ),
            (
                "/usr/bin/node",
                "node --no-warnings /n/claude-code/cli.js",
                Some(("claude", Conversation, true)),
            ),
            ("/usr/bin/node", "claude", Some(("claude", Conversation, true))),
            ("/usr/bin/node", "node /n/.bin/codex resume", Some(("codex", Conversation, true))),
            ("/opt/codex-aarch64-apple-darwin", "codex", Some(("codex", Conversation, false))),
            ("/v/codex", "/v/codex app-server --listen unix://", Some(("codex", Server, false))),
            ("/v/codex", "codex login", Some(("codex", Subcommand, false))),
            ("/v/codex", "codex-linux-sandbox -- ls", None),
            (
                "/usr/bin/node",
                "node --max-old-space-size=9 /b/gemini",
                Some(("gemini", Conversation, true)),
            ),
            ("/n/copilot-linux-x64/copilot", "copilot", Some(("copilot", Conversation, false))),
            ("/usr/local/bin/copilot", "copilot svc deploy", Some(("copilot", Subcommand, false))),
            ("/n/bin/opencode.exe", "opencode attach URL", Some(("opencode", Conversation, false))),
            ("/n/bin/opencode.exe", "opencode serve", Some(("opencode", Server, false))),
            ("/usr/bin/node", "pi", Some(("pi", Conversation, false))),
            ("/bin/bash", "bash /home/u/bin/pi", Some(("pi", Conversation, true))),
            ("/usr/bin/python3", "python3 pi.py", None),
            ("/usr/bin/pip", "pip", None),
            ("/usr/bin/vim", "vim claude", None),
            ("/bin/sh", "sh -c claude", None),
            ("/usr/bin/node", "node /home/u/claude/server.js", None),
            ("", "", None),
        ];
        for (executable, line, expected) in cases {
            let arguments: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
            let found = recognise_command(Path::new(executable), &arguments);
            assert_eq!(
                found.map(|found| (found.agent, found.role, found.is_launcher)),
                expected,
                "{line}"
            );
        }
    }

    #[test]
    fn a_daemon_that_a_client_starts_is_told_of_each_agents_folder() {
        for profile in PROFILES {
            assert!(
                beacon_system::start::names_a_folder(profile.home_variable),
                "{}",
                profile.name
            );
        }
    }
}
