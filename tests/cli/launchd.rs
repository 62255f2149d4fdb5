//! The daemon under launchd, with a stand-in for `launchctl` that really runs it.

use rustix::process::Signal;

use crate::bed::{Bed, signal, until};

const JOB: &str = "home/launchd/dev.beacon.beacond";

fn installed() -> Bed {
    let mut bed = Bed::new().without_desktop();
    bed.env.insert("BEACON_TEST_LAUNCHD", "1".to_owned());
    bed.script("launchctl", include_str!("../fixtures/launchctl"));
    bed.ok(&["install", "--apply", "--agent", "claude"]);
    bed
}

fn until_managed(bed: &Bed) -> u32 {
    let pids = || (bed.read(&format!("{JOB}.pid")).trim().to_owned(), bed.beacon(&["ping"]).out);
    until(pids, |(job, ping)| ping.ends_with(&format!("pid {job}.\n")));
    bed.daemon_pid()
}

#[test]
fn it_comes_back_after_a_kill_and_after_an_upgrade() {
    let bed = installed();
    let first = until_managed(&bed);
    signal(first, Signal::KILL);
    until(|| until_managed(&bed), |pid| *pid != first);
    for command in [&["install", "--apply"][..], &["daemon", "restart"]] {
        let old = bed.daemon_pid();
        // The stand-in goes by whole seconds.
        let built = bed.sh("stat -c %Y ../bin/beacond");
        until(|| bed.sh("touch ../bin/beacond; stat -c %Y ../bin/beacond"), |now| *now != built);
        bed.ok(command);
        assert_ne!(until_managed(&bed), old);
    }
    bed.ok(&["uninstall", "--apply"]);
    assert!(!bed.path(&format!("{JOB}.plist")).exists() && bed.beacon(&["ping"]).code == 1);
}

#[test]
fn a_daemon_that_cannot_start_is_not_started_over_and_over() {
    let bed = installed();
    bed.ok(&["daemon", "stop"]);
    let _unmanaged = crate::bed::Running(bed.command("beacond").spawn().unwrap());
    until(|| bed.beacon(&["ping"]).code, |code| *code == 0);
    let idle = "flock launchd/dev.beacon.beacond.lock true";
    bed.sh(&format!("{idle}; launchctl kickstart gui/0/dev.beacon.beacond"));
    until(|| bed.read("beacon/launchd.log"), |log| log.contains("already running"));
    bed.sh(idle);
    assert_eq!(bed.read(&format!("{JOB}.runs")).lines().count(), 2);
    assert!(bed.beacon(&["doctor"]).out.contains("was not started by launchd"));
    bed.ok(&["daemon", "restart"]);
    until_managed(&bed);
}
