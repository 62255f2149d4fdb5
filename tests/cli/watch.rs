//! `beacon watch`, and the filters and summary that it shares with `status`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use beacon_proto::v1::State;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::bed::{Bed, Running, declaration, signal, until};

/// Waits for this many lines, and gives these fields of each.
fn lines(bed: &Bed, number: usize, pointers: &[&str]) -> Vec<String> {
    let text = until(|| bed.read("watched"), |text| text.matches('\n').count() >= number);
    let brief = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap();
        let fields = pointers.iter().filter_map(|pointer| line.pointer(pointer)?.as_str());
        fields.collect::<Vec<_>>().join(" ")
    };
    text.lines().map(brief).collect()
}

#[test]
fn it_gives_a_snapshot_then_what_passes_the_filter_and_goes_on_after_a_restart() {
    let bed = Bed::started();
    let _watch = bed.background("watched", &["watch", "--json", "--state", "attention,failed"]);
    let seen = |number| lines(&bed, number, &["/type", "/session/state", "/sessions/0/state"]);
    seen(1);
    ["working", "attention", "working", "failed"].iter().for_each(|state| bed.report("s", state));
    seen(4);
    bed.ok(&["daemon", "restart"]);
    assert_eq!(
        seen(6),
        [
            "snapshot",
            "session attention",
            "removed",
            "session failed",
            "disconnected",
            "snapshot failed"
        ]
    );
}

#[test]
fn it_ends_quietly_when_its_reader_goes() {
    let bed = Bed::started();
    let mut watch = bed.command("beacon");
    watch.arg("watch").stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut watch = Running(watch.spawn().unwrap());
    let first = BufReader::new(watch.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!((first.as_str(), watch.code()), ("No sessions yet.", Some(0)));
    assert_eq!(std::io::read_to_string(watch.0.stderr.take().unwrap()).unwrap(), "");
}

#[test]
fn filters_and_the_summary_count_the_right_sessions() {
    let bed = Bed::started();
    let _watch = bed.background("watched", &["watch", "--summary", "--json"]);
    lines(&bed, 1, &[]);
    bed.turn("claude", "a");
    bed.report("asking", "attention");
    assert_eq!(bed.ok(&["status", "--summary"]), "1 attention · 1 ready\n");
    for (filter, total) in [
        (["--agent", "Claude"], 1),
        (["--project", "API"], 1),
        (["--state", "working"], 0),
        (["--host", "local"], 2),
        (["--host", "far"], 0),
    ] {
        assert_eq!(bed.json(&["status", "--summary", filter[0], filter[1]])["total"], json!(total));
    }
    bed.ok(&["daemon", "stop"]);
    assert_eq!(lines(&bed, 5, &["/class"]), ["quiet", "running", "ready", "attention", "stopped"]);
}

#[test]
fn a_stuck_watcher_holds_up_nobody_and_catches_up() {
    let bed = Bed::started();
    bed.configure("", "ready = false");
    let stuck = bed.background("watched", &["watch", "--json"]);
    lines(&bed, 1, &[]);
    signal(stuck.0.id(), Signal::STOP);
    let flood =
        (0..8000).map(|number| declaration("flood", [State::Working, State::Ready][number % 2]));
    assert!(bed.send(flood).iter().all(Result::is_ok));
    bed.report("last", "failed");
    assert_eq!(bed.session("last")["state"], "failed");
    signal(stuck.0.id(), Signal::CONT);
    until(|| bed.read("watched").contains("\"last\""), |caught_up| *caught_up);
}

#[test]
fn a_summary_for_a_bar_waits_for_a_daemon_that_is_not_there_yet() {
    let bed = Bed::new();
    let _bar = bed.background("bar", &["watch", "--summary"]);
    until(|| bed.read("bar"), |bar| bar.contains("stopped"));
    bed.ok(&["daemon", "start"]);
    bed.turn("s", "a");
    until(|| bed.read("bar"), |bar| bar.contains("1 ready"));
}
