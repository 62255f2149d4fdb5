//! tmux, as every program of Beacon's finds it and writes text for it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{process, text};

pub(crate) const SERVER_VARIABLE: &str = "TMUX";
pub(crate) const PANE_VARIABLE: &str = "TMUX_PANE";
pub(crate) const FOLDER_VARIABLE: &str = "TMUX_TMPDIR";
/// Homebrew's folders, which a service's `PATH` lacks.
const USUAL_PROGRAMS: [&str; 2] = ["/opt/homebrew/bin/tmux", "/usr/local/bin/tmux"];

/// The options by which the sidebar's process, the command and the daemon agree.
pub mod sidebar {
    /// `on`, `paused`, or not set.
    pub const STATE: &str = "@beacon_sidebar_state";
    /// A shell line that makes the process look at the server again.
    pub const WAKE_LINE: &str = "@beacon_sidebar_wake";
    pub const WAKE: [&str; 3] = ["run-shell", "-b", "#{@beacon_sidebar_wake}"];
    /// Options of tmux-resurrect, each with what Beacon puts at its start.
    pub const RESTORE_HOOKS: [(&str, &str); 2] = [
        (
            "@resurrect-hook-pre-restore-all",
            "tmux run-shell '#{@beacon_sidebar_command} before-restore >/dev/null 2>&1 || true'; ",
        ),
        (
            "@resurrect-hook-post-restore-all",
            "tmux run-shell '#{@beacon_sidebar_command} after-restore >/dev/null 2>&1 || true'; ",
        ),
    ];
    /// What those hooks read.
    pub const RESTORE_OPTIONS: [&str; 2] = ["@beacon_sidebar_command", "@beacon_sidebar_folder"];
}

/// A new server, with a session that keeps it up until this is dropped.
pub struct StartedServer(PathBuf);

impl StartedServer {
    const SESSION: &str = "beacon-restore";

    pub fn at(socket: &Path) -> StartedServer {
        // A restart empties /tmp, and tmux makes only the folder of its usual socket.
        if let Some(folder) = socket.parent().filter(|folder| !folder.exists()) {
            let _ = crate::files::create_private_dir(folder);
        }
        let server = StartedServer(socket.to_owned());
        server.run(&["new-session", "-d", "-s", Self::SESSION, "/bin/sleep", "600"]);
        server
    }

    fn run(&self, words: &[&str]) {
        let mut tmux = Command::new(program(None));
        tmux.env_remove(SERVER_VARIABLE)
            .env_remove(PANE_VARIABLE)
            .arg("-S")
            .arg(&self.0)
            .args(words);
        let _ = tmux.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    }
}

impl Drop for StartedServer {
    fn drop(&mut self) {
        self.run(&["kill-session", "-t", &format!("={}", Self::SESSION)]);
    }
}

/// What a person types to attach to the server on a socket.
pub fn attach_line(socket: &Path) -> String {
    match socket == super::default_socket() {
        true => "tmux attach".to_owned(),
        false => format!(
            "tmux -S {} attach",
            shlex::try_quote(&socket.to_string_lossy()).unwrap_or_default()
        ),
    }
}

/// The socket and the server's pid in `$TMUX`. The socket's path may itself hold commas.
pub(crate) fn parse_variable(value: &str) -> Option<(String, Option<u32>)> {
    let (socket, pid) = match value.rsplitn(3, ',').collect::<Vec<_>>()[..] {
        [_, pid, socket] => (socket, pid.parse().ok().filter(|pid| *pid > 0)),
        _ => (value, None),
    };
    (!socket.is_empty()).then(|| (socket.to_owned(), pid))
}

/// The folder that holds each user's [`socket_folder`].
pub fn socket_root() -> PathBuf {
    std::env::var_os(FOLDER_VARIABLE)
        .filter(|root| !root.is_empty())
        .unwrap_or("/tmp".into())
        .into()
}

/// Where tmux keeps this user's sockets.
pub fn socket_folder() -> PathBuf {
    let folder = socket_root().join(format!("tmux-{}", rustix::process::getuid().as_raw()));
    folder.canonicalize().unwrap_or(folder)
}

/// The tmux to run against a server. The server's own program comes first, because it speaks that
/// server's protocol and is found whatever the caller's `PATH` is.
pub fn program(server_pid: Option<u32>) -> PathBuf {
    let usual = || USUAL_PROGRAMS.iter().map(PathBuf::from).find(|path| path.exists());
    let found = server_pid.and_then(program_of).or_else(|| which::which("tmux").ok());
    found.or_else(usual).unwrap_or("tmux".into())
}

fn program_of(server_pid: u32) -> Option<PathBuf> {
    let named = process::executable(server_pid).filter(|path| is_program(path))?;
    let file = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    // On Linux the running program can be run again even after an upgrade has replaced its file.
    let running = PathBuf::from(format!("/proc/{server_pid}/exe"));
    match file(&running) {
        Some(own) if file(&named) != Some(own) => Some(running),
        _ => named.exists().then_some(named),
    }
}

pub fn is_program(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains("tmux"))
}

pub(super) fn is_terminal(terminal: &str) -> bool {
    terminal.starts_with("tmux") || terminal.contains(" tmux")
}

/// tmux passes on only what is wrapped for it.
pub(super) fn pass_through(escape: &str) -> String {
    format!("\x1bPtmux;{}\x1b\\", escape.replace('\x1b', "\x1b\x1b"))
}

/// An argument of a command. tmux would take its final `;` as the command's end.
pub fn whole_word(word: &str) -> String {
    word.strip_suffix(';').map_or(word.to_owned(), |start| format!("{start}\\;"))
}

/// As [`text::line`], for formats and styles, where `#` starts both.
pub fn escape_format(text: &str) -> String {
    text::line(text).replace('#', "##")
}

/// As [`escape_format`], for `display-message`, which reads it as a time format first.
pub fn escape_message(text: &str) -> String {
    escape_format(text).replace('%', "%%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_path_may_hold_commas() {
        assert_eq!(
            parse_variable("/tmp/a,b/default,42,0"),
            Some(("/tmp/a,b/default".to_owned(), Some(42)))
        );
        assert_eq!(parse_variable(""), None);
    }
}
