//! `beacon wait`

use rustix::process::Signal;
use serde_json::json;

use crate::bed::{Bed, Running, payload, signal, until};

fn started() -> Bed {
    let mut bed = Bed::new();
    bed.env.insert("BEACON_LOG", "debug".to_owned());
    bed.ok(&["daemon", "start"]);
    bed
}

/// Returns once it follows the stream.
fn wait(bed: &Bed, arguments: &[&str]) -> Running {
    let watchers = || bed.read("beacon/beacond.log").matches("a watcher came").count();
    let before = watchers();
    let running = bed.background("waited", &[&["wait"], arguments].concat());
    until(watchers, |now| *now > before);
    running
}

#[test]
fn each_end_has_its_status_whether_it_is_awaited_or_has_come() {
    let bed = started();
    for (state, status) in [("ready", 0), ("attention", 10), ("failed", 11), ("ended", 13)] {
        bed.report(state, "working");
        let mut waiting = wait(&bed, &[state]);
        bed.report(state, state);
        assert_eq!((waiting.code(), bed.beacon(&["wait", state]).code), (Some(status), status));
    }
    let hook =
        |event| bed.hook(&["codex"], payload(event, "esc", json!({"turn_id": "a"})).to_string());
    hook("UserPromptSubmit");
    let mut waiting = wait(&bed, &["esc"]);
    hook("Interrupt");
    assert_eq!(waiting.code(), Some(12));

    let late = bed.beacon(&["wait", "ready", "--next", "--timeout", "1s"]);
    assert!(late.code == 124 && late.err.contains("is still ready"), "{late:?}");
    let late = bed.beacon(&["wait", "ready", "--next", "--timeout", "1s", "--json"]).out;
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&late).unwrap()["pending"][0]["state"],
        "ready"
    );
    assert!(bed.fails(&["wait", "ready", "nobody"]).contains("no session matches `nobody`"));
    assert_eq!(bed.beacon(&["wait", "ready", "--timeout", "soon"]).code, 2);
}

#[test]
fn it_waits_for_all_or_for_any() {
    let bed = started();
    ["one", "two"].iter().for_each(|key| bed.report(key, "working"));
    let (mut all, mut any) = (wait(&bed, &["one", "two"]), wait(&bed, &["--any", "one", "two"]));
    bed.report("two", "ready");
    assert_eq!((any.code(), all.0.try_wait().unwrap()), (Some(0), None));
    // The outcome that it has seen counts, though another turn has begun since.
    bed.report("two", "working");
    bed.report("one", "failed");
    assert_eq!(all.code(), Some(11));
}

#[test]
fn next_passes_over_this_turn_and_until_over_other_states() {
    let bed = started();
    bed.report("s", "working");
    let (mut next, mut ready) =
        (wait(&bed, &["s", "--next"]), wait(&bed, &["s", "--until", "READY"]));
    ["attention", "working", "ready"].iter().for_each(|state| bed.report("s", state));
    assert_eq!(ready.code(), Some(0));
    ["working", "failed"].iter().for_each(|state| bed.report("s", state));
    assert_eq!(next.code(), Some(11));
}

#[test]
fn it_outlives_the_daemon_and_misses_nothing_that_happened_meanwhile() {
    let bed = started();
    bed.report("s", "working");
    let mut waiting = wait(&bed, &["s"]);
    bed.kill_daemon();
    ["failed", "working"].iter().for_each(|state| bed.report("s", state));
    bed.ok(&["daemon", "start"]);
    assert_eq!(waiting.code(), Some(11));
}

#[test]
fn a_killed_agent_has_gone() {
    let bed = started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.prompt("a");
    let mut waiting = wait(&bed, &["api"]);
    signal(agent.pid, Signal::KILL);
    assert_eq!(waiting.code(), Some(13));
}
