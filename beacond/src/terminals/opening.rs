//! Opens a new terminal, or an application that runs an agent with none.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use beacon_system::{places, process};
use tokio::process::Command;

use super::{Attempt, ClientProcess, Raised, desktop};

const NO_TERMINAL: &str = r#"no terminal is set; name yours as in `beacon config set terminal.command '["xterm", "-e"]'`"#;

/// macOS needs no setting, since it has a terminal for `.command` files.
pub fn can_open(terminal: &[String]) -> bool {
    !terminal.is_empty() || cfg!(target_os = "macos")
}

/// Starts the user's terminal, with `words` as the program to run in it. `stated` has the
/// variables of the caller's desktop, if it gave any.
pub async fn open(terminal: &[String], words: &[String], stated: &[String]) -> Attempt {
    let program = terminal.first().map_or("open", String::as_str);
    let failed = |error| format!("the terminal `{program}` could not be started: {error}");
    let mut command = Command::new(program);
    match terminal {
        [_, arguments @ ..] => command.args(arguments).args(words),
        [] if can_open(terminal) => command.arg(command_file(words).map_err(failed)?),
        [] => return Err(NO_TERMINAL.to_owned()),
    };
    command.envs(desktop::find(stated).await).process_group(0);
    for variable in places::PANE_VARIABLES {
        command.env_remove(variable);
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    crate::base::child::start(&mut command).await.map(drop).map_err(failed)
}

/// A private script that deletes itself and runs the words. The Mac's terminals take no program as arguments.
fn command_file(words: &[String]) -> io::Result<PathBuf> {
    let line = shlex::try_join(words.iter().map(String::as_str)).map_err(io::Error::other)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix("beacon-").suffix(".command").permissions(PermissionsExt::from_mode(0o700));
    let mut file = builder.tempfile()?;
    writeln!(file, "#!/bin/sh\n/bin/rm -f -- \"$0\"\nexec {line}")?;
    Ok(file.keep()?.1)
}

/// Brings forward the macOS application that started a process. `None` if none did.
pub async fn open_application(pid: u32) -> Option<Attempt<Raised>> {
    let id = process::variable(pid, "__CFBundleIdentifier").filter(|id| !id.starts_with('-'))?;
    let opened = ClientProcess::default().run(Command::new("open").args(["-b", &id])).await;
    Some(opened.map(|_| Raised { only_application: true, ..Raised::default() }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_file_runs_its_words_as_they_are_and_goes() {
        let words = ["printf", "%s|", "a b", "$(exit 1)'\"", "x\ny"].map(str::to_owned);
        let file = super::command_file(&words).unwrap();
        let output = std::process::Command::new("sh").arg(&file).output().unwrap();
        assert_eq!((&output.stdout[..], file.exists()), (&b"a b|$(exit 1)'\"|x\ny|"[..], false));
    }
}
