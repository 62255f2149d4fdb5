//! Runs a test again in a Linux namespace of its own.

use std::process::Command;

const INSIDE: &str = "BEACON_TEST_ISOLATED";

/// `kind` is `--net` or `--mount`. Outside the namespace this runs the calling test inside it, and
/// returns false. Inside, and on other systems, it returns true.
pub fn isolated(kind: &str) -> bool {
    if !cfg!(target_os = "linux") || std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let loopback =
        if kind == "--net" { "PATH=$PATH:/usr/sbin:/sbin ip link set lo up" } else { ":" };
    let mut unshare = Command::new("unshare");
    unshare.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    unshare.args([kind, "sh", "-c", &format!("{loopback} && exec \"$@\""), "sh"]);
    unshare.arg(std::env::current_exe().unwrap());
    unshare.args(["--include-ignored", "--exact", std::thread::current().name().unwrap()]);
    let output = super::run(unshare.env(INSIDE, "1"), b"");
    // The inner run's own summary would be counted as another result.
    let report: Vec<_> = output.out.lines().filter(|line| !line.starts_with("test ")).collect();
    assert!(output.out.contains(" 1 passed"), "{}\n{}", report.join("\n"), output.err);
    false
}
