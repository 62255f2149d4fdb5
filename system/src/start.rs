//! Starts a missing daemon, so that it inherits only what it needs of its starter's.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, io};

use crate::paths::{Paths, path_from_env};
use crate::{desktop, places};

pub const LAUNCHD_LABEL: &str = "dev.beacon.beacond";
pub const SYSTEMD_UNIT: &str = "beacond.service";

/// The variables that say where Beacon's own files are.
const OWN_PATH_VARIABLES: [&str; 4] =
    ["BEACON_HOME", "BEACON_SOCKET", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];
/// How the variables end that move an agent's configuration folder.
const FOLDER_SUFFIXES: [&str; 3] = ["_HOME", "_CONFIG_DIR", "_AGENT_DIR"];
const SESSION_VARIABLES: [&str; 10] = [
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "PATH",
    "LANG",
    "LC_ALL",
    "TZ",
    "BEACON_LOG",
    "BEACON_PATIENCE",
];
/// What gets `ssh` and the alert commands out of a company's network, and logs them in. Each says
/// where a credential is or which to use. An agent's keys and tokens stay behind.
const LOGIN_VARIABLES: [&str; 16] = [
    "SSH_AUTH_SOCK",
    "SSH_SK_PROVIDER",
    "GNUPGHOME",
    "NETRC",
    "KUBECONFIG",
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "NODE_EXTRA_CA_CERTS",
    "NIX_SSL_CERT_FILE",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "GOOGLE_APPLICATION_CREDENTIALS",
];
const LOGIN_PREFIXES: [&str; 4] = ["KRB5", "SSL_CERT_", "CLOUDSDK_CORE_", "CLOUDSDK_CONFIG"];
const LOGIN_SUFFIXES: [&str; 3] = ["_PROXY", "_proxy", "_CA_BUNDLE"];
/// How long after a failed start the hooks, which come with every step, leave the daemon alone.
const FAILED_START_PAUSE: Duration = Duration::from_secs(10);

/// Whether a client may start the daemon without being told to.
pub fn is_allowed(paths: &Paths) -> bool {
    let forbidden = env::var_os("BEACON_NO_AUTOSTART").is_some_and(|v| !v.is_empty() && v != "0");
    !forbidden && !paths.stop_marker().exists()
}

/// Asks the service manager, or else starts `beacond` itself. It waits for neither. Just after a
/// failed start it does nothing, unless the caller has removed the record of that.
pub fn spawn(paths: &Paths) -> io::Result<()> {
    let failed = fs::metadata(paths.start_failure()).and_then(|record| record.modified());
    if failed.is_ok_and(|at| at.elapsed().is_ok_and(|age| age < FAILED_START_PAUSE)) {
        return Ok(());
    }
    let daemon = sibling("beacond")?;
    let mut command = if paths.service_marker().exists() {
        // A user's manager may be gone while they are logged out, or logged in only by SSH.
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(format!("{} || exec \"$0\" \"$@\"", service_start())).arg(daemon);
        shell
    } else {
        Command::new(daemon)
    };
    let session = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_inherited));
    command.arg("--detach").env_clear().envs(session).envs(all_path_variables()).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

fn is_inherited(variable: &str) -> bool {
    let named = [&SESSION_VARIABLES[..], &desktop::VARIABLES, &LOGIN_VARIABLES];
    named.iter().any(|names| names.contains(&variable))
        || LOGIN_PREFIXES.iter().any(|prefix| variable.starts_with(prefix))
        || LOGIN_SUFFIXES.iter().any(|suffix| variable.ends_with(suffix))
}

/// The variables that are set and that say where Beacon's files and the places' sockets are. They
/// are made absolute, because the daemon runs elsewhere.
pub fn own_path_variables() -> impl Iterator<Item = (&'static str, PathBuf)> {
    let names = OWN_PATH_VARIABLES.into_iter().chain(places::FOLDER_VARIABLES);
    names.filter_map(|name| Some((name, path_from_env(name)?)))
}

/// As [`own_path_variables`], with those that may move an agent's configuration folder.
pub fn all_path_variables() -> BTreeMap<String, PathBuf> {
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let folders = names.filter(|name| names_a_folder(name));
    let folders = folders.filter_map(|name| path_from_env(&name).map(|path| (name, path)));
    own_path_variables().map(|(name, path)| (name.to_owned(), path)).chain(folders).collect()
}

pub fn names_a_folder(variable: &str) -> bool {
    FOLDER_SUFFIXES.iter().any(|suffix| variable.ends_with(suffix))
}

/// Another of Beacon's programs. They are installed side by side.
pub fn sibling(name: &str) -> io::Result<PathBuf> {
    let own = env::current_exe()?;
    // macOS gives the link by which it was started.
    Ok(own.canonicalize().unwrap_or(own).with_file_name(name))
}

/// The user's launchd domain.
pub fn launchd_domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

/// The variable lets tests on Linux take this path, with a stand-in for `launchctl`.
pub fn uses_launchd() -> bool {
    cfg!(target_os = "macos") || env::var_os("BEACON_TEST_LAUNCHD").is_some()
}

fn service_start() -> String {
    if uses_launchd() {
        format!("launchctl kickstart {}/{LAUNCHD_LABEL}", launchd_domain())
    } else {
        format!("systemctl --user start {SYSTEMD_UNIT}")
    }
}
