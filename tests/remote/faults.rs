//! Links that are lost, frozen or never made.

use std::process::Stdio;

use rustix::process::Signal;

use super::{beds, until_unread};
use crate::bed::{Running, signal, until};

#[test]
fn a_cut_link_and_restarts_lose_repeat_and_end_nothing() {
    let (near, far) = beds();
    let sshd = near.reach(&far, "dev");
    near.ok(&["remote", "add", "dev"]);
    for (key, state) in [("told", "attention"), ("finishes", "working"), ("handled", "working")] {
        far.report(key, state);
    }
    near.until_state("handled", "working");
    until(|| near.alerts(), |alerts| alerts.len() == 1);
    let mut wait = near.background("tmp/wait", &["wait", "finishes"]);

    sshd.cut();
    assert!(near.until_state("told", "unreachable")["unreachable_since"].is_string());
    for key in ["finishes", "handled"] {
        far.report(key, "ready");
    }
    far.ok(&["ack", "handled"]);
    assert!(near.ok(&["status"]).contains("unreachable since"));
    assert!(near.fails(&["ack", "told"]).contains("dev is unreachable since"));
    assert!(near.fails(&["export", "--host", "all"]).contains("unreachable"));
    assert!(near.fails(&["export", "--host", "d v"]).contains("no host is called"));
    assert!(near.beacon(&["doctor"]).out.contains("dev is unreachable since"));
    near.ok(&["daemon", "restart"]);
    assert_eq!(near.session("finishes")["state"], "unreachable");

    sshd.mend();
    assert_eq!(wait.code(), Some(0));
    until(|| near.alerts(), |alerts| alerts.len() == 2);
    for bed in [&far, &near] {
        bed.ok(&["daemon", "stop"]);
        if std::ptr::eq(bed, &far) {
            near.until_state("told", "unreachable");
        }
        bed.ok(&["daemon", "start"]);
        near.until_state("told", "attention");
    }
    far.report("last", "failed");
    until(|| near.alerts(), |alerts| alerts.len() >= 3);
    assert_eq!(near.alert_kinds(), ["attention", "ready", "failed"]);
    near.ok(&["doctor"]);
}

#[test]
fn a_frozen_link_slows_nothing_else_and_is_made_again() {
    let (near, far) = beds();
    let sshd = near.reach(&far, "dev");
    far.report("there", "working");
    near.ok(&["remote", "add", "dev"]);
    let frozen = sshd.links()[0];
    signal(frozen, Signal::STOP);
    far.report("there", "ready");
    near.report("here", "ready");
    assert_eq!((near.alert_kinds().len(), &near.session("there")["state"]), (1, &"working".into()));
    until_unread(&near, "there", true);
    assert!(!sshd.links().contains(&frozen));
    until(|| near.alerts(), |alerts| alerts.iter().any(|alert| alert["session"]["host"] == "dev"));
}

#[test]
fn each_reason_for_no_link_has_its_own_message() {
    let (near, far) = beds();
    let _sshd = near.reach(&far, "dev");
    let refused = |arguments: &[&str], reason: &str, fix: &str| {
        let error = near.fails(&[&["remote", "add", "--json"], arguments].concat());
        assert!(error.contains(reason) && error.contains(fix), "{error}");
    };
    for (file, reason, fix) in [
        ("tmp/dev.known", "HOST_KEY", "accept its key"),
        ("tmp/dev.key.pub", "SSH_KEY", "ssh-copy-id dev"),
    ] {
        let whole = near.read(file);
        near.write(file, "");
        refused(&["dev"], reason, fix);
        assert_eq!(near.read(file), "");
        near.write(file, whole);
    }
    far.script("old", "echo \"error: unrecognized subcommand '$1'\" >&2; exit 2");
    far.script("new", "echo; echo beacon-bridge v2; cat");
    far.script("noisy", "yes");
    for (program, reason, fix) in [
        ("old", "VERSION_GAP", "same release"),
        ("new", "VERSION_GAP", "same release"),
        ("absent", "NO_BEACON", "--program"),
        ("noisy", "256 KiB", "ssh dev"),
    ] {
        refused(&["dev", "--program", &format!("~/.cargo/bin/{program}")], reason, fix);
    }
    far.script(
        "loop",
        &format!("BEACON_HOME={} exec {} \"$@\"", near.text("beacon"), far.text("bin/beacon")),
    );
    refused(&["dev", "--program", &far.text("bin/loop")], "SAME_HOST", "already");
    refused(&["--", "-oProxyCommand=touch"], "is no host", "one word");
    assert_eq!(near.json(&["remote", "list"])["hosts"], serde_json::json!([]));

    near.ok(&["remote", "add", "dev"]);
    std::fs::remove_file(far.path("home/.cargo/bin")).unwrap();
    near.ok(&["daemon", "restart"]);
    until(|| near.beacon(&["doctor"]).out, |doctor| doctor.contains("Beacon was not found on dev"));
}

#[test]
fn with_a_host_lost_no_turn_is_marked() {
    let (near, far) = beds();
    let sshd = near.reach(&far, "dev");
    far.report("there", "working");
    near.ok(&["remote", "add", "dev"]);
    near.turn("own", "a");
    sshd.cut();
    near.until_state("there", "unreachable");
    assert!(near.fails(&["log", "--host", "all", "--unlogged"]).contains("unreachable"));
    assert_eq!(near.turns(&["--unlogged"]).len(), 1);
}

#[test]
fn adding_a_host_again_keeps_its_program_and_a_restart_keeps_the_ssh_agent() {
    let (near, far) = beds();
    let _sshd = near.reach(&far, "dev");
    far.report("there", "working");
    // From here on, the key is in the agent alone.
    let socket = near.text("tmp/agent");
    let _agent = Running(
        near.command("ssh-agent")
            .args(["-D", "-a", &socket])
            .stdout(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let (with_agent, key) = (format!("SSH_AUTH_SOCK={socket}"), near.text("tmp/dev.key"));
    until(
        || near.sh(&format!("{with_agent} ssh-add {key} && echo added; :")),
        |said| said.contains("added"),
    );
    std::fs::remove_file(key).unwrap();

    near.sh(&format!("{with_agent} beacon remote add dev --program {}", far.text("bin/beacon")));
    std::fs::remove_file(far.path("home/.cargo/bin")).unwrap();
    near.ok(&["daemon", "restart"]);
    near.ok(&["remote", "add", "dev"]);
    assert_eq!(near.session("there")["state"], "working");
}

#[test]
#[cfg(target_os = "linux")]
fn a_bridge_whose_other_end_has_gone_silent_ends() {
    let bed = crate::bed::Bed::started();
    let bridge = || {
        let mut command = bed.command("faketime");
        command
            .args(["-f", "+0 x30", "beacon", "bridge"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        Running(command.spawn().unwrap()).code()
    };
    // At this speed a busy daemon can seem frozen.
    until(bridge, |code| *code == Some(0));
}
