//! A home that a container or another machine uses too.

use crate::bed::{Bed, Output, run};

/// Runs a script with pids and a host name of its own. What it starts ends with it.
fn in_container(bed: &Bed, script: &str) -> Output {
    let mut unshare = bed.command("unshare");
    unshare.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    run(unshare.args(["-upf", "--mount-proc", "sh", "-c", script]), b"")
}

#[test]
fn a_container_has_its_own_daemon_spool_and_database() {
    let bed = Bed::new();
    bed.report("host", "ready");
    let guest = in_container(
        &bed,
        "hostname box; beacon report failed --agent tool --session guest; beacon daemon start; \
         beacon status --json; beacon doctor; beacon daemon stop",
    );
    assert!(
        guest.out.contains("\"guest\"") && guest.out.contains("used this home first"),
        "{guest:?}"
    );
    assert!(!bed.path("beacon/stopped").exists() && !bed.paths().database().exists());
    bed.ok(&["daemon", "start"]);
    let keys = Vec::from_iter(bed.sessions().iter().map(|session| session["session_id"].clone()));
    assert_eq!(keys, ["host"]);
    assert!(bed.paths().database().exists());
}

#[test]
fn a_pid_that_is_not_proved_to_be_the_daemon_is_never_signalled() {
    let bed = Bed::started();
    let daemon = bed.daemon_pid();
    let script = "sleep 60 & printf $! > \"$BEACON_HOME/beacon.sock.lock\"; beacon daemon stop; \
                  echo stop $?; kill -USR1 $!; wait $! || echo bystander $?";
    let sandbox = in_container(&bed, script);
    assert_eq!(sandbox.out, "stop 1\nbystander 138\n");
    assert!(sandbox.err.contains("outside this container"), "{sandbox:?}");
    assert!(bed.daemon_pid() == daemon && !bed.path("beacon/stopped").exists());
    // Here the lock names a stranger, but the daemon can still be found.
    assert_eq!(bed.sh(script), "Stopped the daemon.\nstop 0\nbystander 138\n");
}
