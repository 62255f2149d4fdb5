//! Facts about one process, by pid. Nothing here scans the machine.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;
#[cfg(any(target_os = "macos", test))]
mod start;

use std::os::unix::fs::MetadataExt;

pub use platform::{
    all_arguments, arguments, boot_id, children, confinement, cwd, environment, executable, info,
    inner_pid, launched_ms, lower_thread_priority, parent,
};

/// Guards against a loop in the parent links while processes come and go.
const MAX_ANCESTORS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Info {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    /// Tells it from a later process with the same pid.
    pub stamp: u64,
    /// The device number of its controlling terminal.
    pub tty: Option<u64>,
    /// The process group in that terminal's foreground.
    pub foreground: Option<u32>,
    pub is_stopped: bool,
}

/// The process, its parent, and so on.
pub fn lineage(pid: u32) -> impl Iterator<Item = Info> {
    let parent = |child: &Info| Some(child.parent).filter(|parent| *parent > 1).and_then(info);
    std::iter::successors(info(pid), parent).take(MAX_ANCESTORS)
}

pub fn is_running(pid: u32, stamp: u64) -> bool {
    info(pid).is_some_and(|info| info.stamp == stamp)
}

/// The path of a process's controlling terminal.
pub fn terminal_path(info: &Info) -> Option<String> {
    let device = info.tty?;
    let number = rustix::fs::minor(device as _);
    let paths = [
        format!("/dev/pts/{number}"),
        format!("/dev/ttys{number:03}"),
        format!("/dev/tty{number}"),
    ];
    paths.into_iter().find(|path| std::fs::metadata(path).is_ok_and(|file| file.rdev() == device))
}

/// One variable of the environment that a process started with.
pub fn variable(pid: u32, name: &str) -> Option<String> {
    let value = |entry: String| Some(entry.strip_prefix(name)?.strip_prefix('=')?.to_owned());
    environment(pid).into_iter().find_map(value).filter(|value| !value.is_empty())
}

fn strings(bytes: &[u8]) -> impl Iterator<Item = String> {
    let bytes = bytes.strip_suffix(b"\0").unwrap_or(bytes);
    bytes.split(|byte| *byte == 0).map(|part| String::from_utf8_lossy(part).into_owned())
}

pub const SHELLS: [&str; 10] =
    ["ash", "bash", "csh", "dash", "fish", "ksh", "nu", "sh", "tcsh", "zsh"];

pub fn is_shell(pid: u32) -> bool {
    executable(pid).is_some_and(|path| SHELLS.iter().any(|shell| path.ends_with(shell)))
}

/// Kiro CLI and Amazon Q run each shell on a second terminal, under a name such as `zsh (qterm)`.
pub fn wraps_a_shell(pid: u32) -> bool {
    let file = executable(pid).map(|path| path.to_string_lossy().into_owned());
    let mut names = file.into_iter().chain(arguments(pid).into_iter().take(1));
    names.any(|name| {
        ["(kiro-cli-term)", "(qterm)", "(figterm)"].iter().any(|end| name.ends_with(end))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_is_seen_until_it_exits() {
        let mut child = std::process::Command::new("sh")
            .args(["-c", "echo; read line"])
            .env("MARK", "here")
            .current_dir("/")
            .stdin(std::process::Stdio::piped())
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        let seen = info(child.id()).unwrap();
        assert_eq!(seen.parent, std::process::id());
        assert_eq!(arguments(seen.pid), ["sh", "-c", "echo; read line"]);
        // macOS withholds the environment of its own programs.
        assert!(cfg!(target_os = "macos") || variable(seen.pid, "MARK").as_deref() == Some("here"));
        assert_eq!(cwd(seen.pid), Some("/".into()));
        assert!(children(seen.parent).contains(&seen.pid));
        assert!((crate::clock::now_ms() - launched_ms(seen.stamp)).abs() < 5000);
        assert!(!is_running(seen.pid, seen.stamp + 1));
        child.wait().unwrap();
        assert!(!is_running(seen.pid, seen.stamp));
    }
}
