//! Opens a new terminal, or an application that runs an agent with none.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use beacon_system::{Paths, files, places, process};
use tokio::process::Command;

use super::{Attempt, ClientProcess, Raised, desktop};

const NO_TERMINAL: &str = r#"no terminal is set; name yours as in `beacon config set terminal.command '["xterm", "-e"]'`"#;
/// Runs one of the `.next` scripts beside it. A new tab of that window finds none, and gets a shell.
const TERMINAL_SCRIPT: &str = r#"/usr/bin/find "${0%/*}" -name '*.next' -mmin +2 -delete
for next in "${0%/*}"/*.next; do
    /bin/mv "$next" "$next.taken" 2>/dev/null && exec /bin/sh "$next.taken"
done
exec "${SHELL:-/bin/sh}" -l
"#;

/// macOS needs no setting, since it has Terminal.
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
        [] if can_open(terminal) => {
            let paths = Paths::from_env().map_err(|error| error.to_string())?;
            command.arg(terminal_profile(&paths.state.join("terminal"), words).map_err(failed)?)
        }
        [] => return Err(NO_TERMINAL.to_owned()),
    };
    command.envs(desktop::find(stated).await).process_group(0);
    for variable in places::PANE_VARIABLES {
        command.env_remove(variable);
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    crate::base::child::start(&mut command).await.map(drop).map_err(failed)
}

/// Writes a file that has Terminal run the words in place of a shell.
///
/// Terminal would type a `.command` file's path and Enter into a login shell, and so into an agent
/// if that shell attaches tmux. It keeps each different profile, so the words go in a script.
fn terminal_profile(folder: &Path, words: &[String]) -> io::Result<PathBuf> {
    let (script, profile) = (folder.join("start"), folder.join("Beacon.terminal"));
    let line = shlex::try_join(words.iter().map(String::as_str)).map_err(io::Error::other)?;
    let next = folder.join(format!("{}.next", beacon_system::secret()));
    files::replace(&script, TERMINAL_SCRIPT.as_bytes())?;
    files::replace(&next, format!("/bin/rm -f -- \"$0\"\nexec {line}\n").as_bytes())?;
    let command = shlex::try_join(["/bin/sh", &script.to_string_lossy()]);
    let settings = plist::Dictionary::from_iter([
        ("name", plist::Value::from("Beacon")),
        ("type", "Window Settings".into()),
        ("ProfileCurrentVersion", 2.07.into()),
        ("CommandString", command.map_err(io::Error::other)?.into()),
        ("RunCommandAsShell", true.into()),
        // The window closes unless the program has failed.
        ("shellExitAction", 1.into()),
    ]);
    let mut xml = Vec::new();
    plist::Value::from(settings).to_writer_xml(&mut xml).map_err(io::Error::other)?;
    files::replace(&profile, &xml)?;
    Ok(profile)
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
    fn terminals_profile_is_always_the_same_and_each_window_runs_its_own_words_once() {
        let folder = tempfile::Builder::new().prefix("a <b> 'c").tempdir().unwrap();
        let read = |words: &[&str]| {
            let words = Vec::from_iter(words.iter().map(|word| word.to_string()));
            plist::Value::from_file(super::terminal_profile(folder.path(), &words).unwrap())
        };
        let other = read(&["printf", "other"]).unwrap();
        let profile = read(&["printf", "%s|", "a b", "$(exit 1)'\"", "x\ny"]).unwrap();
        assert_eq!(profile, other);
        let line = profile.as_dictionary().unwrap()["CommandString"].as_string().unwrap();
        let run = || {
            let mut window = std::process::Command::new("sh");
            window.args(["-c", line]).env("SHELL", "echo");
            String::from_utf8(window.output().unwrap().stdout).unwrap()
        };
        let mut firsts = [run(), run()];
        firsts.sort();
        assert_eq!(firsts, ["a b|$(exit 1)'\"|x\ny|", "other"]);
        assert_eq!(run(), "-l\n");
    }
}
