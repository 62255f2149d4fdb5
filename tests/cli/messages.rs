//! What the commands say when something is wrong.

use std::os::unix::fs::PermissionsExt;

use crate::bed::{Bed, run, until};

#[test]
fn status_and_the_popup_show_a_fault_in_one_line() {
    let bed = Bed::started();
    assert_eq!(bed.beacon(&["status"]).err, "");
    bed.configure("answering = yes", "");
    let status = until(|| bed.beacon(&["status"]), |status| !status.err.is_empty());
    assert_eq!((status.code, status.err.lines().count()), (0, 1));
    assert!(status.err.contains("config.toml") && status.err.contains("doctor"), "{status:?}");
    assert_eq!(bed.json(&["status"])["warnings"][0]["part"], "settings");

    let tmux = bed.tmux("default");
    tmux.until_shown(&tmux.window("work", "popup", "beacon tui"), "settings: ");
    bed.configure("", "");
    until(|| bed.beacon(&["status"]).err, String::is_empty);
}

#[test]
fn report_refuses_a_pane_that_does_not_exist() {
    let bed = Bed::started();
    let report = |state, pane| ["report", state, "--agent", "tool", "--pane", pane];
    assert!(bed.fails(&report("working", "%0")).contains("there is no pane %0"));
    let _tmux = bed.tmux("default");
    assert!(bed.fails(&report("working", "%10")).contains("there is no pane %10"));
    assert!(bed.sessions().is_empty());
    bed.ok(&report("working", "%0"));
    until(|| bed.sessions(), |all| all.len() == 1 && all[0]["pane"]["id"] == "%0");
    bed.ok(&report("ended", "%10"));
}

#[test]
fn a_report_under_an_agents_name_is_a_tools_and_ends_with_its_server() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let is_shown = |agent: &'static str| {
        let has_pane = |it: &serde_json::Value| it["agent"] == agent && it["pane"].is_object();
        until(|| bed.sessions(), |all| all.iter().any(has_pane));
    };
    bed.ok(&["report", "attention", "--agent", "claude", "--pane", "%0"]);
    is_shown("claude");
    assert!(bed.fails(&["send", "%0", "hello"]).contains("where this program takes its prompts"));
    bed.ok(&["report", "working", "--agent", "tool", "--pane", "%0"]);
    is_shown("tool");
    tmux.crash();
    until(|| bed.sessions(), |all| all.iter().all(|it| it["state"] == "ended"));
}

#[test]
fn a_refused_argument_points_to_the_help_and_not_to_the_api() {
    let bed = Bed::started();
    for host in ["all", "Local", "two words"] {
        let error = bed.fails(&["remote", "add", host]);
        assert!(error.contains("--help") && !error.contains(".proto"), "{error}");
    }
}

#[test]
fn a_forbidden_socket_is_not_called_a_missing_daemon() {
    let bed = Bed::started();
    let set_mode = |mode| {
        std::fs::set_permissions(bed.paths().socket, std::fs::Permissions::from_mode(mode)).unwrap()
    };
    // Root must give up what lets it ignore a file's mode.
    let as_root = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"];
    let prefix = if rustix::process::geteuid().is_root() { &as_root[..] } else { &[] };
    set_mode(0o000);
    for command in ["status", "ping", "doctor", "version"] {
        let told = run(bed.command("env").args(prefix).args(["beacon", command]), b"");
        let told = told.out + &told.err;
        assert!(told.contains("is forbidden to this process"), "{command}: {told}");
    }
    set_mode(0o600);
}
