//! Starting, stopping, and what is on disk.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use crate::bed::{Bed, Running, payload, run, signal, until};

fn files(dir: &Path) -> Vec<PathBuf> {
    let entries = dir.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| [files(&path), vec![path]].concat()).collect()
}

#[test]
fn fifty_starts_leave_one_daemon_which_stops_cleanly() {
    let bed = Bed::new();
    let mut daemons: Vec<_> = (0..50)
        .map(|_| Running(bed.command("beacond").stderr(Stdio::null()).spawn().unwrap()))
        .collect();
    let mut running = || {
        daemons.retain_mut(|daemon| daemon.0.try_wait().unwrap().is_none());
        daemons.len()
    };
    until(&mut running, |running| *running == 1);
    until(|| bed.beacon(&["ping"]).code, |code| *code == 0);
    assert_eq!(bed.daemon_pid(), daemons[0].0.id());
    bed.ok(&["daemon", "start"]);
    signal(daemons[0].0.id(), Signal::TERM);
    assert!(daemons[0].0.wait().unwrap().success());
    assert!(!bed.paths().socket.exists());
    assert_eq!((bed.beacon(&["ping"]).code, bed.beacon(&["daemon", "status"]).code), (1, 1));
    assert!(bed.ok(&["daemon", "logs"]).contains("stopped"));
}

#[test]
fn what_was_answered_survives_a_kill_and_is_not_announced_again() {
    let bed = Bed::started();
    bed.turn("done", "a");
    bed.hook(
        &["claude"],
        payload("PermissionRequest", "asking", json!({"tool_name": "Bash"})).to_string(),
    );
    let (before, alerts) = (bed.sessions(), bed.alert_kinds());
    bed.ok(&["health"]);
    bed.kill_daemon();
    bed.ok(&["daemon", "start"]);
    let mut expected = before.clone();
    expected[0]["requests"][0]["summary"] = json!(null);
    assert_eq!((bed.sessions(), bed.alert_kinds()), (expected, alerts));
}

#[test]
fn a_newer_database_is_refused_untouched() {
    let bed = Bed::started();
    bed.ok(&["daemon", "stop"]);
    bed.sql("PRAGMA user_version = 9999");
    let before = std::fs::read(bed.paths().database()).unwrap();
    assert!(bed.fails(&["daemon", "start"]).contains("newer release"));
    assert!(bed.beacon(&["doctor"]).out.contains("newer release"));
    assert_eq!(std::fs::read(bed.paths().database()).unwrap(), before);
}

#[test]
fn a_damaged_database_is_set_aside_and_doctor_says_so() {
    let bed = Bed::new();
    bed.write("beacon/beacon.db", "not a database, but someone's history".repeat(200));
    bed.ok(&["daemon", "start"]);
    bed.turn("s", "a");
    assert_eq!(bed.session("s")["state"], "ready");
    let aside = files(&bed.path("beacon"))
        .into_iter()
        .find(|path| path.to_string_lossy().contains("damaged"))
        .unwrap();
    assert!(std::fs::read_to_string(&aside).unwrap().starts_with("not a database"));
    let doctor = bed.beacon(&["doctor"]);
    assert!(doctor.code == 1 && doctor.out.contains(aside.to_str().unwrap()), "{doctor:?}");
    std::fs::remove_file(aside).unwrap();
    bed.ok(&["doctor"]);
}

#[test]
fn files_are_private_and_hold_no_text_unless_previews_are_on() {
    const MARKER: &str = "MARKER-7f3a";
    let bed = Bed::new();
    let speak = |key: &str| {
        let text = json!({"prompt": MARKER, "session_title": MARKER, "last_assistant_message": MARKER, "tool_name": "Bash", "tool_input": {"command": MARKER}});
        for event in ["UserPromptSubmit", "StopFailure", "UserPromptSubmit", "PermissionRequest"] {
            bed.hook(&["claude"], payload(event, key, text.clone()).to_string());
        }
    };
    let marked = || {
        let holds = |path: &PathBuf| {
            String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).contains(MARKER)
        };
        files(&bed.path("beacon")).into_iter().filter(holds).count()
    };
    speak("spooled");
    bed.ok(&["daemon", "start"]);
    speak("live");
    assert_eq!(bed.session("live")["requests"][0]["summary"], format!("Bash: {MARKER}"));
    assert!(!bed.alert_kinds().is_empty() && !bed.read("alerts").contains(MARKER));
    assert!(!bed.ok(&["explain", "live", "--json"]).contains(MARKER));
    assert_eq!(marked(), 0);
    for path in files(&bed.path("beacon")).into_iter().chain([bed.path("beacon")]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }

    bed.configure("previews = true", "");
    until(marked, |files| *files > 0);
    speak("shown");
    until(|| bed.read("alerts"), |alerts| alerts.contains(MARKER));
    bed.configure("previews = false", "");
    until(marked, |files| *files == 0);
}

#[test]
fn tool_activity_writes_nothing() {
    let bed = Bed::started();
    bed.hook(&["claude"], payload("UserPromptSubmit", "s", json!({})).to_string());
    let before = bed.read("beacon/beacon.db-wal");
    for event in ["PreToolUse", "PostToolUse", "PostToolBatch"] {
        bed.hook(
            &["claude"],
            payload(event, "s", json!({"tool_name": "Read", "tool_use_id": "x"})).to_string(),
        );
    }
    assert!(bed.ok(&["explain", "s"]).contains("tools finished"));
    assert!(bed.read("beacon/beacon.db-wal") == before);
}

#[test]
fn each_home_has_its_own_daemon_whatever_else_is_set() {
    let (mut first, mut second) = (Bed::new(), Bed::new());
    for bed in [&mut first, &mut second] {
        bed.env.remove("BEACON_HOME");
    }
    first.ok(&["daemon", "start"]);
    assert_eq!(second.beacon(&["ping"]).code, 1);
    let mut over_ssh = first.command("beacon");
    over_ssh
        .arg("ping")
        .env_remove("XDG_RUNTIME_DIR")
        .env_remove("TMPDIR")
        .env("XDG_STATE_HOME", "/elsewhere");
    assert_eq!(run(&mut over_ssh, b"").code, 0);
    second.env.insert("BEACON_SOCKET", second.text(&"long".repeat(30)));
    assert!(second.fails(&["daemon", "start"]).contains("set BEACON_SOCKET to a shorter one"));
}
