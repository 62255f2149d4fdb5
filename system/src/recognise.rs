//! Tells an agent's process by its executable and arguments. Its name may be `node` or `2.1.34`.

use std::path::Path;

use crate::process::{self, Info};

const INTERPRETERS: [&str; 10] =
    ["node", "nodejs", "bun", "deno", "sh", "bash", "dash", "zsh", "ruby", "perl"];

/// What packagers and people add to the name of a program, besides a version.
const BUILD_WORDS: [&str; 14] = [
    "wrapped",
    "unwrapped",
    "raw",
    "real",
    "orig",
    "bin",
    "exe",
    "old",
    "dev",
    "nightly",
    "alpha",
    "beta",
    "stable",
    "latest",
];

/// How to tell one agent's processes from all others.
#[derive(Debug)]
pub struct Matcher {
    pub agent: &'static str,
    /// Its executables and scripts.
    pub programs: &'static [Program],
    /// Words in the names under which its executable runs a helper, and no conversation.
    pub helper_names: &'static [&'static str],
    /// An argument that makes it run the conversations of other processes.
    pub server_argument: Option<&'static str>,
    /// First arguments with which it holds no conversation.
    pub non_interactive: &'static [&'static str],
}

/// A test of a program's path.
#[derive(Debug)]
pub enum Program {
    Named(&'static str),
    NameStartsWith(&'static str),
    /// A script that is the agent itself, and gives its interpreter's process this name.
    Renaming(&'static str),
    /// Any file in a folder whose path ends so.
    InFolder(&'static str),
    NamedInFolder {
        name: &'static str,
        folder: &'static str,
    },
}

impl Program {
    fn matches(&self, path: &Path) -> bool {
        let is_in = |folder: &str| path.parent().is_some_and(|parent| parent.ends_with(folder));
        match *self {
            Program::Named(name) | Program::Renaming(name) => is_build_of(name, file_name(path)),
            Program::NameStartsWith(start) => file_name(path).starts_with(start),
            Program::InFolder(folder) => is_in(folder),
            Program::NamedInFolder { name, folder } => file_name(path) == name && is_in(folder),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recognised {
    /// The agent's name.
    pub agent: &'static str,
    pub role: Role,
    /// A script or a shim, which may go on to start the real program.
    pub is_launcher: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Conversation,
    /// Runs the conversations of other processes.
    Server,
    /// Holds no conversation, as with `--version`.
    Subcommand,
}

pub fn process(matchers: &[&Matcher], info: &Info) -> Option<Recognised> {
    let executable = process::executable(info.pid).unwrap_or_default();
    let arguments = process::arguments(info.pid);
    // Linux shows a new program before its arguments, without which a server looks like a conversation.
    if cfg!(target_os = "linux") && arguments.iter().all(String::is_empty) {
        return None;
    }
    command(matchers, &executable, &arguments)
}

pub fn command(
    matchers: &[&Matcher],
    executable: &Path,
    arguments: &[String],
) -> Option<Recognised> {
    let matcher_of = |path: &Path| {
        let mut matchers = matchers.iter();
        matchers.find(|matcher| matcher.programs.iter().any(|program| program.matches(path)))
    };
    let name = arguments.first().map_or("", |first| file_name(Path::new(first)));
    let is_helper = |matcher: &Matcher| matcher.helper_names.iter().any(|word| name.contains(word));
    let (matcher, is_launcher, first_own) =
        match (matcher_of(executable), matcher_of(Path::new(name))) {
            (Some(matcher), None) if is_helper(matcher) => return None,
            (Some(matcher), _) => (matcher, false, 1),
            (None, Some(matcher)) => (matcher, !is_renamed_script(matcher, executable), 1),
            (None, None) => {
                let index = script_index(name, arguments)?;
                (matcher_of(Path::new(&arguments[index]))?, true, index + 1)
            }
        };
    let own = arguments.get(first_own..).unwrap_or_default();
    let role = if own.iter().any(|word| Some(word.as_str()) == matcher.server_argument) {
        Role::Server
    } else if own.first().is_some_and(|word| matcher.non_interactive.contains(&word.as_str())) {
        Role::Subcommand
    } else {
        Role::Conversation
    };
    Some(Recognised { agent: matcher.agent, role, is_launcher })
}

fn is_renamed_script(matcher: &Matcher, executable: &Path) -> bool {
    matcher.programs.iter().any(|program| matches!(program, Program::Renaming(_)))
        && is_interpreter(executable)
}

pub(crate) fn is_interpreter(program: &Path) -> bool {
    let name = file_name(program).to_lowercase();
    name.starts_with("python") || INTERPRETERS.iter().any(|known| is_build_of(known, &name))
}

/// The file names that a process goes by: its executable's, its own and its script's.
pub fn names(executable: &Path, arguments: &[String]) -> Vec<String> {
    let name = arguments.first().map_or("", |first| file_name(Path::new(first)));
    let script = script_index(name, arguments).map(|index| file_name(Path::new(&arguments[index])));
    [file_name(executable), name].into_iter().chain(script).map(str::to_owned).collect()
}

/// Where a program's own arguments begin: after its name, or after its interpreter and its script.
pub fn first_own_argument(arguments: &[String]) -> usize {
    let name = arguments.first().map_or("", |first| file_name(Path::new(first)));
    script_index(name, arguments).unwrap_or(0) + 1
}

/// Such as `name`, `name-nightly`, `name-1.2` or Nix's `.name-wrapped`, but not `name-proxy`.
fn is_build_of(name: &str, file: &str) -> bool {
    let is_addition = |word: &str| {
        BUILD_WORDS.contains(&word)
            || word.trim_start_matches('v').bytes().all(|c| c.is_ascii_digit())
    };
    let rest = file.trim_start_matches('.').strip_prefix(name);
    rest.is_some_and(|rest| rest.split(['-', '_', '.', '@']).all(is_addition))
}

/// Which argument is the script, if `program` is an interpreter that runs one.
fn script_index(program: &str, arguments: &[String]) -> Option<usize> {
    if !is_interpreter(program.as_ref()) {
        return None;
    }
    let mut words = arguments.iter().enumerate().skip(1).take_while(|(_, word)| *word != "-c");
    words.find(|(_, word)| !word.starts_with('-')).map(|(index, _)| index)
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_build_is_the_program_and_a_relative_of_it_is_not() {
        for file in ["tool", "tool-nightly", "tool-v0.177.3", ".tool-wrapped", "tool.real", "tool2"]
        {
            assert!(is_build_of("tool", file), "{file}");
        }
        for file in ["tool-linux-sandbox", "tool-acp", "toolbar", "my-tool"] {
            assert!(!is_build_of("tool", file), "{file}");
        }
    }
}
