//! The hook never harms an agent, and loses nothing.

use std::process::Stdio;
use std::time::{Duration, Instant};

use beacon_proto::v1::ListTurnsRequest;
use beacon_system::process;
use rustix::process::Signal;
use serde_json::json;

use crate::bed::{Bed, Frozen, payload, run, signal, until};

fn turns(bed: &Bed) -> usize {
    bed.rpc(async |mut daemon| {
        daemon.list_turns(ListTurnsRequest::default()).await.unwrap().into_inner().turns.len()
    })
}

#[test]
fn bad_input_is_silent_and_counted() {
    let bed = Bed::started();
    for arguments in [
        &[][..],
        &["--help"],
        &["nobody"],
        &["claude", "--pane"],
        &["codex-notify"],
        &["codex-notify", "{"],
    ] {
        bed.hook(arguments, "");
    }
    for input in [
        &b"not json"[..],
        b"\xff\xfe",
        b"7",
        b"{\"hook_event_name\":\"Stop\"}",
        &b"[".repeat(200_000),
    ] {
        bed.hook(&["claude"], input);
    }
    bed.hook(&["claude"], format!("{{\"tool_response\":\"{}\"}}", "x".repeat(65 << 20)));
    let doctor = bed.ok(&["doctor"]);
    for counted in [
        "over the limit of 64 MiB: 1",
        "not the JSON expected",
        "the arguments are not",
        "has no `session_id`: 1",
    ] {
        assert!(doctor.contains(counted), "{doctor}");
    }
    assert!(bed.sessions().is_empty());
}

#[test]
fn a_payload_with_a_bom_half_an_emoji_or_a_huge_field_is_read() {
    let bed = Bed::started();
    let big = "x".repeat(8 << 20);
    bed.hook(&["claude"], format!("\u{feff}\r\n{{\"hook_event_name\":\"UserPromptSubmit\",\"session_id\":\"s\",\"cwd\":7,\"prompt\":\"cut \\ud83d {big}\"}}\r\n"));
    let session = bed.session("s");
    assert!(
        session["state"] == "working" && session["title"].as_str().unwrap().starts_with("cut "),
        "{session}"
    );
}

#[test]
fn input_that_is_never_closed_does_not_hold_the_hook() {
    let bed = Bed::started();
    let mut hook = bed.command("beacon-hook").arg("claude").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = hook.stdin.take().unwrap();
    serde_json::to_writer(&mut input, &payload("UserPromptSubmit", "s", json!({}))).unwrap();
    assert!(hook.wait().unwrap().success());
    assert_eq!(bed.until_state("s", "working")["pane"], json!(null));
}

#[test]
fn with_no_daemon_events_are_applied_later_and_only_what_is_still_true_alerts() {
    let bed = Bed::new();
    bed.turn("s", "first");
    bed.turn("s", "second");
    bed.ok(&["daemon", "start"]);
    assert_eq!((&bed.session("s")["state"], turns(&bed)), (&json!("ready"), 2));
    bed.ok(&["daemon", "restart"]);
    assert_eq!((bed.alert_kinds(), turns(&bed)), (vec!["ready".to_owned()], 2));
}

#[test]
fn with_a_frozen_daemon_each_event_is_applied_once() {
    let bed = Bed::started().impatient();
    let pid = bed.daemon_pid();
    signal(pid, Signal::STOP);
    for event in ["UserPromptSubmit", "PermissionRequest"] {
        bed.hook(&["claude"], payload(event, "s", json!({"tool_name": "Bash"})).to_string());
    }
    assert!(!bed.read("beacon/spool/events").is_empty());
    signal(pid, Signal::CONT);
    until(|| bed.path("beacon/spool").read_dir().unwrap().count(), |files| *files == 0);
    assert_eq!(bed.until_state("s", "attention")["requests"].as_array().unwrap().len(), 1);
    assert_eq!((bed.alert_kinds(), turns(&bed)), (vec!["attention".to_owned()], 1));
}

#[test]
fn a_frozen_daemon_does_not_hold_the_hook_for_long() {
    let bed = Bed::started().impatient();
    let _frozen = Frozen::new(bed.daemon_pid());
    let hook_time = || {
        let start = Instant::now();
        bed.hook(&["claude"], payload("UserPromptSubmit", "s", json!({})).to_string());
        start.elapsed()
    };
    // Load can slow any one run, but a deadline that is too long slows them all.
    let quickest = until(hook_time, |time| *time < Duration::from_millis(500));
    assert!(quickest >= Duration::from_millis(200), "it gave up after {quickest:?}");
}

#[test]
fn with_nowhere_to_write_it_still_exits_quietly() {
    let mut bed = Bed::new();
    std::fs::create_dir(bed.path("beacon/spool")).unwrap();
    std::os::unix::fs::symlink("/dev/full", bed.path("beacon/spool/events")).unwrap();
    bed.turn("s", "a");
    bed.env.insert("BEACON_HOME", "/dev/null/beacon".to_owned());
    bed.turn("s", "a");
}

#[test]
fn it_starts_a_daemon_that_inherits_nothing_but_not_after_a_stop() {
    let mut bed = Bed::new();
    bed.env.remove("BEACON_NO_AUTOSTART");
    let mut hook = bed.command("beacon-hook");
    hook.arg("claude").env("CLAUDE_CODE_MESSAGING_TOKEN", "secret");
    // It returns only once nothing holds the hook's streams open.
    assert_eq!(
        run(&mut hook, payload("UserPromptSubmit", "s", json!({})).to_string().as_bytes()).code,
        0
    );
    until(|| bed.beacon(&["ping"]).code, |code| *code == 0);
    let pid = bed.daemon_pid();
    assert_eq!(
        (process::variable(pid, "CLAUDE_CODE_MESSAGING_TOKEN"), process::cwd(pid)),
        (None, Some("/".into()))
    );
    assert_eq!(process::info(pid).unwrap().group, pid);
    assert_eq!(bed.session("s")["state"], "working");

    bed.ok(&["daemon", "stop"]);
    bed.turn("s", "a");
    assert!(bed.fails(&["status"]).contains("beacon daemon start"));
}

#[test]
fn codex_reports_one_end_through_stop_and_notify() {
    let bed = Bed::started();
    for event in ["UserPromptSubmit", "Stop"] {
        bed.hook(&["codex"], payload(event, "s", json!({"turn_id": "a"})).to_string());
    }
    for thread in ["s", "the-title-thread"] {
        bed.hook(
            &[
                "codex-notify",
                &json!({"type": "agent-turn-complete", "thread-id": thread, "turn-id": "b"})
                    .to_string(),
            ],
            "",
        );
    }
    assert_eq!(
        (bed.alert_kinds(), turns(&bed), bed.sessions().len()),
        (vec!["ready".to_owned()], 1, 1)
    );
}

#[test]
fn ancestors_and_the_terminal_are_recorded_outside_tmux() {
    let bed = Bed::new();
    bed.write("payload", payload("UserPromptSubmit", "s", json!({})).to_string());
    // The pane only lends a terminal: the hook is not told that it is in one.
    let tmux = bed.tmux("work");
    let line = format!(
        "unset TMUX TMUX_PANE; echo $$ > {pid}; tty > {tty}; beacon-hook claude < {payload}; touch {done}; cat",
        pid = bed.text("pid"),
        tty = bed.text("tty"),
        payload = bed.text("payload"),
        done = bed.text("done"),
    );
    tmux.run(&["new-window", &line]);
    until(|| bed.path("done").exists(), |done| *done);

    let mut spooled = beacon_proto::spool::take(&bed.paths().spool()).unwrap().events;
    let origin = spooled.remove(0).origin.unwrap();
    let terminal = std::fs::metadata(bed.read("tty").trim()).unwrap();
    assert_eq!(origin.route, None);
    assert_eq!(origin.ancestors[0].to_string(), bed.read("pid").trim());
    assert_eq!(origin.tty, Some(std::os::unix::fs::MetadataExt::rdev(&terminal)));
}
