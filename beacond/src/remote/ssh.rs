//! Runs the user's `ssh`, and says what its failures mean.

use std::process::Stdio;

use beacon_proto::Reason;
use beacon_proto::v1::LinkFault;
use beacon_system::text;
use tokio::process::Command;

use super::pace::Progress;
use crate::config::Remote;

/// Finds `beacon` where a shell that is not interactive would not. It is one line with no single
/// quote, backslash or `!`, so that any login shell passes it to `sh` whole.
const FIND: &str = "PATH=$PATH:$HOME/.cargo/bin:$HOME/.local/bin:$HOME/bin:$HOME/.nix-profile/bin:/usr/local/bin:/opt/homebrew/bin:/home/linuxbrew/.linuxbrew/bin; \
command -v beacon >/dev/null && exec beacon WORDS; exec \"$SHELL\" -l -c \"exec beacon WORDS\"";

/// An older `ssh` lacks some of these options. The first list of such names is the only one that
/// counts, so this one has to cover the user's own too.
pub const IGNORE_UNKNOWN: &str = "IgnoreUnknown=*";
/// Whatever the user's settings say, it runs Beacon's command on its own streams, and no other
/// login comes to depend on it.
const PLAIN_SESSION: [&str; 6] = [
    IGNORE_UNKNOWN,
    "ControlMaster=no",
    "ForkAfterAuthentication=no",
    "RemoteCommand=none",
    "SessionType=default",
    "StdinNull=no",
];
/// It never prompts, lends the host no port, and says why it fails without burying that.
const UNATTENDED: [&str; 7] = [
    "BatchMode=yes",
    "ClearAllForwardings=yes",
    "ConnectionAttempts=1",
    "ConnectTimeout=10",
    "LogLevel=INFO",
    "PermitLocalCommand=no",
    "Tunnel=no",
];

/// The options for each hop of a link, which lends no keys or display either.
pub fn unattended() -> Vec<String> {
    let named = PLAIN_SESSION.into_iter().chain(UNATTENDED).flat_map(|option| ["-o", option]);
    ["-T", "-a", "-x"].into_iter().chain(named).map(str::to_owned).collect()
}

/// `words` are Beacon's own, or a plain id.
fn remote_command(remote: &Remote, words: &str) -> String {
    match remote
        .program
        .as_deref()
        .map(|program| program.strip_prefix("~/").map_or(("", program), |rest| ("~/", rest)))
    {
        Some((home, program)) => {
            format!("{home}{} {words}", shlex::try_quote(program).unwrap_or_default())
        }
        None => format!("sh -c '{}'", FIND.replace("WORDS", words)),
    }
}

/// It never prompts, and leaves host-key checking as the user has it.
pub fn bridge(remote: &Remote, options: &[String], agent: Option<&str>) -> Command {
    let mut ssh = Command::new("ssh");
    ssh.args(options).args(["--", &remote.host, &remote_command(remote, "bridge")]);
    // A proxy may run an `ssh` that gets none of those options.
    ssh.env("SSH_ASKPASS_REQUIRE", "force")
        .env("SSH_ASKPASS", "false")
        .envs(agent.map(|socket| ("SSH_AUTH_SOCK", socket)));
    ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    ssh
}

/// The words that attach a terminal to a session's pane there.
pub async fn attach(remote: &Remote, id: &str) -> Vec<String> {
    let found = crate::base::blocking::find_own_program("ssh").await;
    let ssh = found.map_or("ssh".to_owned(), |path| path.to_string_lossy().into_owned());
    let options = PLAIN_SESSION.into_iter().flat_map(|option| ["-o", option]);
    let command = remote_command(remote, &format!("attach {id}"));
    let mut words = vec![ssh, "-t".to_owned()];
    words.extend(options.map(str::to_owned));
    words.extend(["--".to_owned(), remote.host.clone(), command]);
    words
}

/// Why there is no link, and how far the attempt got.
pub struct Failure {
    pub fault: LinkFault,
    pub progress: Progress,
}

pub fn fault(reason: Reason, message: String, fix: impl Into<String>) -> LinkFault {
    LinkFault { reason: reason.word().to_owned(), message, fix: fix.into() }
}

pub fn unreachable(host: &str, why: &str) -> LinkFault {
    fault(
        Reason::HostUnreachable,
        format!("cannot reach {host}: {}", text::fit(why, 200)),
        format!("check that `ssh {host} beacon ping` works"),
    )
}

pub fn version_gap(host: &str) -> LinkFault {
    fault(
        Reason::VersionGap,
        format!("Beacon on {host} cannot talk to this one, which is {}", beacon_proto::VERSION),
        "install the same release on both, then run `beacon daemon restart` on each",
    )
}

/// Why `ssh` ended before the bridge spoke.
pub fn diagnose(host: &str, code: Option<i32>, errors: &str) -> Failure {
    let fault = explain(host, code, errors);
    let unheard = ["ssh: connect to host", "Could not resolve hostname", "Network is unreachable"];
    // A jump host passes on such words about the next hop, and has had a login by then.
    let is_unheard =
        unheard.iter().any(|words| errors.contains(words)) && !errors.contains("open failed");
    let progress = match (Reason::from_word(&fault.reason), code) {
        (Some(Reason::HostKey | Reason::SshKey), _) => Progress::Refused,
        (Some(Reason::NoBeacon | Reason::VersionGap), _) => Progress::Unusable,
        (_, Some(255)) if is_unheard => Progress::Unheard,
        (_, Some(255) | None) => Progress::Dropped,
        (_, Some(_)) => Progress::LoggedIn,
    };
    Failure { fault, progress }
}

fn explain(host: &str, code: Option<i32>, errors: &str) -> LinkFault {
    let says = |words: &str| errors.contains(words);
    match code {
        Some(255) if says("IDENTIFICATION HAS CHANGED") => fault(
            Reason::HostKey,
            format!("the host key of {host} has changed"),
            format!("run `ssh {host}`, and find out why before you trust the new key"),
        ),
        Some(255) if says("Host key verification failed") => fault(
            Reason::HostKey,
            format!("the host key of {host} is not known"),
            format!("run `ssh {host}` once, and check and accept its key"),
        ),
        Some(255) if says("Permission denied (") || says("Too many authentication failures") => {
            fault(
                Reason::SshKey,
                format!("{host} accepts no key that works without a prompt"),
                format!(
                    "run `ssh-add`, or `ssh-copy-id {host}`; or share a login, with `ControlPersist`; then `beacon remote add {host}`"
                ),
            )
        }
        Some(255) if cfg!(target_os = "macos") && says("No route to host") => fault(
            Reason::HostUnreachable,
            format!("there is no route to {host}"),
            format!(
                "if `ssh {host}` works, allow beacond in System Settings › Privacy & Security › Local Network"
            ),
        ),
        Some(126 | 127) => fault(
            Reason::NoBeacon,
            format!("Beacon was not found on {host}"),
            format!(
                "install it there, or give its path: `beacon remote add {host} --program PATH`"
            ),
        ),
        Some(2) if says("bridge") => version_gap(host),
        _ => unreachable(
            host,
            errors
                .lines()
                .rfind(|line| !line.trim().is_empty() && !line.starts_with("hint:"))
                .unwrap_or("ssh ended"),
        ),
    }
}
