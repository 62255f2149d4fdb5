//! What a process's environment says of the place that it runs in.

pub mod tmux;

use std::path::PathBuf;

pub use tmux::{StartedServer, attach_line};

/// The places' names, which are also their programs'.
pub const NAMES: [&str; 1] = ["tmux"];
/// The variables that say where places keep their sockets.
pub const FOLDER_VARIABLES: [&str; 1] = [tmux::FOLDER_VARIABLE];
/// The variables that a program must not inherit if it is to run outside the caller's pane.
pub const PANE_VARIABLES: [&str; 2] = [tmux::SERVER_VARIABLE, tmux::PANE_VARIABLE];

/// Gives a variable of one process's environment.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The server that an environment names.
pub struct Address {
    pub socket: String,
    pub server_pid: Option<u32>,
}

/// This process's environment.
pub fn own_environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub fn server_named_by(environment: Environment) -> Option<Address> {
    let (socket, server_pid) = tmux::parse_variable(&environment(tmux::SERVER_VARIABLE)?)?;
    // A relative path is as the server was given it, so it starts from the server's folder.
    let folder = server_pid.filter(|_| !socket.starts_with('/')).and_then(crate::process::cwd);
    let socket = folder.unwrap_or_default().join(socket).to_string_lossy().into_owned();
    Some(Address { socket, server_pid })
}

pub fn pane_named_by(environment: Environment) -> Option<String> {
    environment(tmux::PANE_VARIABLE)
}

/// The server that is meant where a pane is named and no server is.
pub fn default_socket() -> PathBuf {
    tmux::socket_folder().join("default")
}

/// An escape sequence as it must be sent to reach the terminal beyond this one, if this is itself a
/// pane. `terminal` is its `TERM` and what it says that it is.
pub fn passed_through(escape: String, terminal: &str) -> String {
    if tmux::is_terminal(terminal) { tmux::pass_through(&escape) } else { escape }
}
