//! Starts a missing daemon, so that it inherits nothing of its starter's.

use std::path::PathBuf;
use std::process::{Command, Stdio};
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
const SESSION_VARIABLES: [&str; 14] = [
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
    "BEACON_PATIENCE",
];

/// Whether a client may start the daemon without being told to.
pub fn is_allowed(paths: &Paths) -> bool {
    let forbidden = env::var_os("BEACON_NO_AUTOSTART").is_some_and(|v| !v.is_empty() && v != "0");
    !forbidden && !paths.stop_marker().exists()
}

/// Asks the service manager, or else starts `beacond` itself. It waits for neither.
pub fn spawn(paths: &Paths) -> io::Result<()> {
    let daemon = sibling("beacond")?;
    let mut command = if paths.service_marker().exists() {
        // A user's manager may be gone while they are logged out, or logged in only by SSH.
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(format!("{} || exec \"$0\" \"$@\"", service_start())).arg(daemon);
        shell
    } else {
        Command::new(daemon)
    };
    let session = SESSION_VARIABLES.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
    command.arg("--detach").env_clear().envs(session).envs(path_variables()).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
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

fn service_start() -> String {
    if cfg!(target_os = "macos") {
        format!("launchctl kickstart {}/{LAUNCHD_LABEL}", launchd_domain())
    } else {
        format!("systemctl --user start {SYSTEMD_UNIT}")
    }
}
