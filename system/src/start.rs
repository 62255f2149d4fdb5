//! Starts a missing daemon, so that it inherits nothing of its starter's.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, io};

use crate::paths::{Paths, path_from_env};
use crate::places;

pub const LAUNCHD_LABEL: &str = "dev.beacon.beacond";
pub const SYSTEMD_UNIT: &str = "beacond.service";

/// The variables that say where Beacon's own files are.
const OWN_PATH_VARIABLES: [&str; 4] =
    ["BEACON_HOME", "BEACON_SOCKET", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];
/// How the variables end that move an agent's configuration folder.
const FOLDER_SUFFIXES: [&str; 2] = ["_HOME", "_CONFIG_DIR"];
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
    command.arg("--detach").env_clear().envs(session).envs(all_path_variables()).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

/// The variables that are set and that say where Beacon's files and the places' sockets are. They
/// are made absolute, because the daemon runs elsewhere.
#[doc(hidden)]
pub fn own_path_variables() -> impl Iterator<Item = (&'static str, PathBuf)> {
    let names = OWN_PATH_VARIABLES.into_iter().chain(places::FOLDER_VARIABLES);
    names.filter_map(|name| Some((name, path_from_env(name)?)))
}

/// As [`own_path_variables`], with those that may move an agent's configuration folder.
#[doc(hidden)]
pub fn all_path_variables() -> BTreeMap<String, PathBuf> {
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let folders = names.filter(|name| names_a_folder(name));
    let folders = folders.filter_map(|name| path_from_env(&name).map(|path| (name, path)));
    own_path_variables().map(|(name, path)| (name.to_owned(), path)).chain(folders).collect()
}

#[doc(hidden)]
pub fn names_a_folder(variable: &str) -> bool {
    FOLDER_SUFFIXES.iter().any(|suffix| variable.ends_with(suffix))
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
