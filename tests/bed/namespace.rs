//! Runs a test again in a Linux namespace of its own.

use std::process::Command;

const INSIDE: &str = "BEACON_TEST_ISOLATED";

/// `kind` is `--net` or `--mount`. Outside the namespace this runs the calling test inside it, and
/// returns false. Inside, and on other systems, it returns true.
pub fn isolated(kind: &str) -> bool {
    let Some(mut unshare) = again_inside(kind) else { return true };
    unshare.args(["--include-ignored", "--exact", std::thread::current().name().unwrap()]);
    let output = super::run(&mut unshare, b"");
    // The inner run's own summary would be counted as another result.
    let report: Vec<_> = output.out.lines().filter(|line| !line.starts_with("test ")).collect();
    assert!(output.out.contains(" 1 passed"), "{}\n{}", report.join("\n"), output.err);
    false
}

/// The command that runs this program in such a namespace. `None` inside one, and on other systems.
pub fn again_inside(kind: &str) -> Option<Command> {
    if !cfg!(target_os = "linux") || std::env::var_os(INSIDE).is_some() {
        return None;
    }
    let loopback =
        if kind == "--net" { "PATH=$PATH:/usr/sbin:/sbin ip link set lo up" } else { ":" };
    let mut unshare = Command::new("unshare");
    unshare.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    unshare.args([kind, "sh", "-c", &format!("{loopback} && exec \"$@\""), "sh"]);
    unshare.arg(std::env::current_exe().unwrap()).env(INSIDE, "1");
    Some(unshare)
}
