//! Runs the user's `ssh`, and says what its failures mean.

use std::process::Stdio;

use beacon_proto::v1::LinkFault;
use beacon_system::text;
use tokio::process::Command;

use crate::config::Remote;

/// Finds `beacon` where a shell that is not interactive would not. It is one line with no single
/// quote, backslash or `!`, so that any login shell passes it to `sh` whole.
const FIND: &str = "PATH=$PATH:$HOME/.cargo/bin:$HOME/.local/bin:$HOME/bin:$HOME/.nix-profile/bin:/usr/local/bin:/opt/homebrew/bin:/home/linuxbrew/.linuxbrew/bin; \
command -v beacon >/dev/null && exec beacon WORDS; exec \"$SHELL\" -l -c \"exec beacon WORDS\"";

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
pub fn bridge(remote: &Remote, agent: Option<String>) -> Command {
    let mut ssh = Command::new("ssh");
    // A link that is always up lends that host no keys, display or ports. It uses a shared
    // connection if there is one, but is never the one that the user's own logins depend on.
    ssh.args(["-T", "-a", "-x"]);
    for option in [
        "BatchMode=yes",
        "ClearAllForwardings=yes",
        "ControlMaster=no",
        "PermitLocalCommand=no",
        "RemoteCommand=none",
        "ConnectTimeout=10",
    ] {
        ssh.args(["-o", option]);
    }
    ssh.args(["--", &remote.host, &remote_command(remote, "bridge")]);
    // The ssh for a jump host gets none of those options.
    ssh.env("SSH_ASKPASS_REQUIRE", "force")
        .env("SSH_ASKPASS", "false")
        .envs(agent.map(|socket| ("SSH_AUTH_SOCK", socket)));
    ssh.stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .kill_on_drop(true);
    ssh
}

/// The words that attach a terminal to a session's pane there.
pub fn attach(remote: &Remote, id: &str) -> Vec<String> {
    let ssh =
        which::which("ssh").map_or("ssh".to_owned(), |path| path.to_string_lossy().into_owned());
    [
        &ssh,
        "-t",
        "-o",
        "RemoteCommand=none",
        "--",
        &remote.host,
        &remote_command(remote, &format!("attach {id}")),
    ]
    .map(str::to_owned)
    .into()
}

pub fn fault(reason: &str, message: String, fix: impl Into<String>) -> LinkFault {
    LinkFault { reason: reason.to_owned(), message, fix: fix.into() }
}

pub fn unreachable(host: &str, why: &str) -> LinkFault {
    fault(
        "HOST_UNREACHABLE",
        format!("cannot reach {host}: {}", text::fit(why, 200)),
        format!("check that `ssh {host} beacon ping` works"),
    )
}

pub fn version_gap(host: &str) -> LinkFault {
    fault(
        "VERSION_GAP",
        format!("Beacon on {host} cannot talk to this one, which is {}", beacon_proto::VERSION),
        "install the same release on both, then run `beacon daemon restart` on each",
    )
}

/// Why `ssh` ended before the bridge spoke.
pub fn diagnose(host: &str, code: Option<i32>, errors: &str) -> LinkFault {
    let says = |words: &str| errors.contains(words);
    match code {
        Some(255) if says("IDENTIFICATION HAS CHANGED") => fault(
            "HOST_KEY",
            format!("the host key of {host} has changed"),
            format!("run `ssh {host}`, and find out why before you trust the new key"),
        ),
        Some(255) if says("Host key verification failed") => fault(
            "HOST_KEY",
            format!("the host key of {host} is not known"),
            format!("run `ssh {host}` once, and check and accept its key"),
        ),
        Some(255) if says("Permission denied (") || says("Too many authentication failures") => {
            fault(
                "SSH_KEY",
                format!("{host} accepts no key that works without a prompt"),
                format!("run `ssh-add`, or `ssh-copy-id {host}`; then `beacon remote add {host}`"),
            )
        }
        Some(255) if cfg!(target_os = "macos") && says("No route to host") => fault(
            "HOST_UNREACHABLE",
            format!("there is no route to {host}"),
            format!(
                "if `ssh {host}` works, allow beacond in System Settings › Privacy & Security › Local Network"
            ),
        ),
        Some(126 | 127) => fault(
            "NO_BEACON",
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
