//! `beacon report` and `beacon run`

use rustix::process::Signal;
use serde_json::json;

use crate::bed::{Bed, run, signal, until};

#[test]
fn a_tool_that_reports_has_turns_alerts_a_badge_and_a_jump() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let (terminal, pane) = (tmux.attach("work"), tmux.window("work", "site", "sh"));
    let report = |words: &str, state: &str| {
        tmux.keys(&pane, &[&format!("beacon report {words} --agent deploy"), "Enter"]);
        let is_there = |all: &Vec<serde_json::Value>| {
            all.first().is_some_and(|one| one["state"] == state && one["pane"]["id"] == pane)
        };
        until(|| bed.sessions(), is_there).remove(0)
    };
    tmux.keys("%0", &["beacon tmux init", "Enter"]);
    assert_eq!(report("working --title 'Release 4'", "working")["title"], "Release 4");
    report("attention --message 'Go on?'", "attention");
    assert_eq!(
        report("attention --message 'Go on?'", "attention")["requests"][0]["summary"],
        "Go on?"
    );
    until(|| tmux.show(&pane, "#{@beacon_pane_state}"), |state| state == "attention");
    assert_eq!(report("ready", "ready")["project"], "site");
    assert_eq!(bed.alert_kinds(), ["attention", "ready"]);
    bed.ok(&["jump", "site"]);
    assert_eq!(tmux.view_of(&terminal), format!("work {pane}"));
    assert_eq!(bed.turns(&["--agent", "deploy"]).len(), 1);
}

#[test]
fn run_passes_the_streams_and_the_status_through_with_or_without_a_daemon() {
    let bed = Bed::new();
    let script = ["run", "--name", "build", "--", "sh", "-c", "cat; echo oops >&2; exit 7"];
    let output = run(bed.command("beacon").args(script), b"input");
    assert_eq!((output.code, &*output.out, &*output.err), (7, "input", "oops\n"));
    bed.ok(&["daemon", "start"]);
    bed.ok(&["run", "true"]);
    assert_eq!(bed.beacon(&["run", "no-such-program"]).code, 127);
    let turns =
        Vec::from_iter(bed.sessions().iter().map(|it| json!([it["agent"], it["turn"]["outcome"]])));
    assert_eq!(turns, [json!(["build", "failed"]), json!(["true", "ready"])]);
    assert_eq!(bed.alert_kinds(), ["failed", "ready"]);
    assert_eq!(bed.json(&["stats"])["total"]["turns"], 0, "a command is not billed");
}

#[test]
fn run_passes_a_signal_on() {
    let bed = Bed::started();
    let script = "trap 'exit 42' TERM; echo up; while :; do sleep 0.05; done";
    let mut running = bed.background("out", &["run", "sh", "-c", script]);
    until(
        || (bed.read("out"), bed.sessions().len()),
        |(out, listed)| out == "up\n" && *listed == 1,
    );
    signal(running.0.id(), Signal::TERM);
    assert_eq!(running.code(), Some(42));
}

#[test]
fn run_gives_the_command_its_terminal_and_ctrl_c_is_silent() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let pane = tmux.window("work", "site", "bash --norc");
    tmux.keys(&pane, &["beacon run -- sh -c 'test -t 0 && echo A$((1+1)); cat'", "Enter"]);
    tmux.until_shown(&pane, "A2");
    until(|| bed.sessions(), |all| all.first().is_some_and(|one| one["pane"]["id"] == pane));
    tmux.keys(&pane, &["C-c"]);
    let outcome = || bed.json(&["status", "--all"])["sessions"][0]["turn"]["outcome"].clone();
    until(outcome, |outcome| outcome == "interrupted");
    tmux.keys(&pane, &["echo status $?", "Enter"]);
    tmux.until_shown(&pane, "status 130");
    assert!(bed.alert_kinds().is_empty());
}

#[test]
fn a_tool_gets_its_pane_back_from_a_command_that_has_ended() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let pane = tmux.window("work", "site", "sh");
    let holds = |agent: &str| {
        until(
            || bed.beacon(&["status", "--json", "--agent", agent]).out,
            |all| all.contains(&format!("\"{pane}\"")),
        )
    };
    tmux.keys(&pane, &["beacon report working --agent deploy", "Enter"]);
    holds("deploy");
    tmux.keys(&pane, &["beacon run true", "Enter"]);
    holds("true");
    until(|| bed.alert_kinds(), |kinds| *kinds == ["ready"]);
    bed.ok(&["ack", "--all"]);
    holds("deploy");
    tmux.keys(&pane, &["beacon report attention --agent deploy; beacon run false", "Enter"]);
    until(|| bed.alert_kinds(), |kinds| kinds.len() == 3);
    holds("deploy");
    assert_eq!(bed.beacon(&["wait", &pane]).code, 10);
}
