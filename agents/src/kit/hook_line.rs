//! The command that an agent runs as Beacon's hook, and how to know one.
//!
//! Agents may trust a hook by its text, so this text must never change.

use std::path::Path;

use crate::seam::{PROGRAMS_LINK, Setup};

pub const PROGRAM: &str = "beacon-hook";

/// The same on every machine. With no Beacon it still reads the payload, or the agent would
/// report a closed pipe.
pub fn portable(agent: &str) -> String {
    format!("{}; cat >/dev/null 2>&1; exit 0", exec_if_present(agent))
}

/// It uses only built-in commands, in words that sh, zsh and fish share.
pub(crate) fn exec_if_present(arguments: &str) -> String {
    let linked = format!("~/{PROGRAMS_LINK}/{PROGRAM}");
    format!(
        "test -x {linked} && exec {linked} {arguments}; \
         command -v {PROGRAM} >/dev/null && exec {PROGRAM} {arguments}"
    )
}

pub fn is_portable(command: &str) -> bool {
    command.contains(&format!("command -v {PROGRAM} >/dev/null && exec "))
}

pub fn is_ours(command: &str) -> bool {
    is_portable(command) || program(command).is_some()
}

/// The path of `beacon-hook`, if that is what the command runs, after any variables that it sets.
pub fn program(command: &str) -> Option<String> {
    let mut words = shlex::split(command)?.into_iter();
    words
        .find(|word| word != "env" && (word.starts_with('/') || !word.contains('=')))
        .filter(|word| is_hook(word))
}

pub fn is_hook(program: &str) -> bool {
    Path::new(program).file_name().is_some_and(|name| name == PROGRAM)
}

/// The program of a line that is only a full path and the agent's name, as release 0.1.0 wrote.
/// A line that the user has changed in any other way is theirs.
pub(crate) fn fixed_path(command: &str) -> Option<String> {
    let [program, _] = <[String; 2]>::try_from(shlex::split(command)?).ok()?;
    program.starts_with('/').then_some(program)
}

/// A fixed path that works is kept unless asked, since a new line may have to be trusted again.
pub(crate) fn is_to_be_replaced(fixed_path: &str, setup: &Setup) -> bool {
    setup.rewrites_hooks || !Path::new(fixed_path).is_file()
}
