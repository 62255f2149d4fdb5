//! Starts a missing daemon, so that it inherits nothing of its starter's.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, io};

use crate::Paths;

pub const LAUNCHD_LABEL: &str = "dev.beacon.beacond";
pub const SYSTEMD_UNIT: &str = "beacond.service";

/// The variables that say where files are. A service is given these as well.
pub const PATH_VARIABLES: [&str; 7] = [
    "BEACON_HOME",
    "BEACON_SOCKET",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "TMUX_TMPDIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
];
const SESSION_VARIABLES: [&str; 13] = [
    "HOME",
    "USER",
    "PATH",
    "LANG",
    "TZ",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "SWAYSOCK",
    "SSH_AUTH_SOCK",
    "BEACON_LOG",
];

/// Whether a client may start the daemon without being told to.
pub fn is_allowed(paths: &Paths) -> bool {
    let forbidden = env::var_os("BEACON_NO_AUTOSTART").is_some_and(|v| !v.is_empty() && v != "0");
    !forbidden && !paths.stop_marker().exists()
}

/// Asks the service manager, or else starts `beacond` itself. It waits for neither.
pub fn spawn(paths: &Paths) -> io::Result<Child> {
    let mut command = if paths.service_marker().exists() { service_start() } else { detached()? };
    command
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

/// The path variables that are set, made absolute because the daemon runs elsewhere.
pub fn path_variables() -> impl Iterator<Item = (&'static str, PathBuf)> {
    PATH_VARIABLES
        .into_iter()
        .filter_map(|name| Some((name, std::path::absolute(env::var_os(name)?).ok()?)))
}

/// Another of Beacon's programs. They are installed side by side.
pub fn sibling(name: &str) -> io::Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(name))
}

/// The user's launchd domain.
pub fn launchd_domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn service_start() -> Command {
    let mut command =
        Command::new(if cfg!(target_os = "macos") { "launchctl" } else { "systemctl" });
    if cfg!(target_os = "macos") {
        command.arg("kickstart").arg(format!("{}/{LAUNCHD_LABEL}", launchd_domain()));
    } else {
        command.args(["--user", "start", SYSTEMD_UNIT]);
    }
    command
}

fn detached() -> io::Result<Command> {
    let session = SESSION_VARIABLES.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let mut command = Command::new(sibling("beacond")?);
    command.arg("--detach").env_clear().envs(session).envs(path_variables());
    Ok(command)
}
