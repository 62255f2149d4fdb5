//! What the daemon learns with no hook: files, titles, processes and panes.

use std::io::Write;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::bed::{Bed, signal, until};

const THREAD: &str = "01a2ae11-a914-7023-b135-a863ba8c5e37";

fn append(bed: &Bed, file: &str, text: &str) {
    std::fs::create_dir_all(bed.path(file).parent().unwrap()).unwrap();
    std::fs::File::options()
        .create(true)
        .append(true)
        .open(bed.path(file))
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
}

fn event(at: jiff::Timestamp, payload: Value) -> String {
    format!("{}\n", json!({"timestamp": at, "type": "event_msg", "payload": payload}))
}

fn rollout(home: &str, day: &str) -> String {
    format!("{home}/sessions/{day}/rollout-2026-01-01T00-00-00-{THREAD}.jsonl")
}

#[test]
fn older_line_types_are_read_from_a_new_days_folder_in_a_second_home() {
    let bed = Bed::new();
    append(&bed, "home/second/sessions/2026/12/31/other", "");
    bed.configure("agents.codex = [\"~/second\"]", "");
    bed.ok(&["daemon", "start"]);
    let (file, now) = (rollout("home/second", "2027/01/01"), jiff::Timestamp::now);
    append(
        &bed,
        &file,
        &event(now(), json!({"type": "user_message", "message": "<environment_context>x"})),
    );
    append(&bed, &file, &event(now(), json!({"type": "user_message", "message": "Fix the login"})));
    until(
        || bed.session(THREAD),
        |session| session["title"] == "Fix the login" && session["state"] == "working",
    );

    let cancelled = event(now(), json!({"type": "turn_cancelled"}));
    append(&bed, &file, &format!("not json\n{}", &cancelled[..20]));
    assert!(bed.ok(&["doctor"]).contains("1 line of a rollout did not parse"));
    append(&bed, &file, &cancelled[20..]);
    bed.until_state(THREAD, "interrupted");

    append(&bed, "home/second/archived_sessions/other", "");
    std::fs::rename(
        bed.path(&file),
        bed.path(&format!("home/second/archived_sessions/rollout-x-{THREAD}.jsonl")),
    )
    .unwrap();
    bed.ok(&["health"]);
    assert_eq!(
        (&bed.session(THREAD)["state"], bed.alert_kinds().len()),
        (&json!("interrupted"), 0)
    );
}

#[test]
fn an_old_thread_is_read_only_once_a_title_names_it_and_never_alerts() {
    let bed = Bed::new();
    let (file, then) =
        (rollout("home/.codex", "2026/12/25"), "2020-01-01T00:00:00Z".parse().unwrap());
    let turn = |id: u32| {
        let filler = event(then, json!({"type": "token_count", "info": "x".repeat(20_000)}));
        event(then, json!({"type": "task_started", "turn_id": id.to_string()}))
            + &filler
            + &event(then, json!({"type": "task_complete"}))
    };
    append(&bed, &file, &(0..100).map(turn).collect::<String>());
    append(
        &bed,
        "home/.codex/session_index.jsonl",
        &format!("{}\n", json!({"id": THREAD, "thread_name": "Old work"})),
    );
    for day in ["2027/03/01", "2027/03/02"] {
        append(&bed, &format!("home/.codex/sessions/{day}/other"), "");
    }
    bed.ok(&["daemon", "start"]);
    assert!(bed.sessions().is_empty());

    let tmux = bed.tmux("default");
    let codex = tmux.agent("codex", "api");
    tmux.run(&["select-pane", "-t", &codex.pane, "-T", "Old work | api"]);
    let session = until(|| bed.session(THREAD), |session| session["pane"]["id"] == codex.pane);
    assert_eq!((&session["state"], &session["turn"]["outcome"]), (&json!("idle"), &json!("ready")));
    assert_eq!((bed.sessions().len(), bed.alert_kinds().len()), (1, 0));
}

#[test]
fn a_launched_agent_or_marked_wrapper_is_idle_until_it_is_prompted_or_killed() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.window("work", "bystander", "cat");
    // macOS hides the variables of its own programs, and kills a copy unless it is signed again.
    bed.sh("cp /bin/cat copy; [ \"$(uname)\" != Darwin ] || codesign -f -s - copy");
    tmux.window("work", "wrapped", "BEACON_AGENT=Codex exec ~/copy");
    let claude = tmux.agent("claude", "api");
    let row = |session: &Value| {
        format!(
            "{} {} {} {}",
            session["agent"], session["project"], session["state"], session["session_id"]
        )
        .replace('"', "")
    };
    let rows = || bed.sessions().iter().map(row).collect::<std::collections::BTreeSet<_>>();
    until(rows, |rows| rows.iter().eq(["claude api idle null", "codex wrapped idle null"]));
    claude.prompt("a");
    assert!(rows().iter().eq(["claude api working api-1", "codex wrapped idle null"]));
    signal(claude.pid, Signal::KILL);
    assert_eq!(bed.until_state("api-1", "ended")["turn"]["outcome"], "ended");
}

#[test]
fn a_status_file_counts_only_while_its_process_lives_and_its_loss_is_named() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let claude = tmux.agent("claude", "api");
    claude.prompt("a");
    assert!(
        bed.ok(&["doctor"]).contains("no status file that Beacon can read was found for 1 session")
    );
    let status = |key: &str, started: String| json!({"pid": claude.pid, "sessionId": key, "procStart": started, "status": "waiting"});
    bed.write("home/.claude/sessions/1.json", json!({"pid": 1, "sessionId": "stale", "status": "busy", "procStart": "1", "statusUpdatedAt": 1}).to_string());
    let stamp = beacon_system::process::info(claude.pid).unwrap().stamp;
    bed.write(
        &format!("home/.claude/sessions/{}.json", claude.pid),
        status("api-1", stamp.to_string()).to_string(),
    );
    assert!(!bed.ok(&["doctor"]).contains("no status file"));
    bed.until_state("api-1", "attention");
    assert!(bed.session("stale").is_null());
}

#[test]
fn a_hung_tmux_never_means_no_agents() {
    let bed = Bed::new().impatient();
    bed.ok(&["daemon", "start"]);
    let tmux = bed.tmux("default");
    let claude = tmux.agent("claude", "api");
    claude.prompt("a");
    let before = until(
        || claude.session(),
        |session| session["pane"].is_object() && session["state"] == "working",
    );
    let server = tmux.show("", "#{pid}").parse().unwrap();
    signal(server, Signal::STOP);
    let (health, during) = (bed.beacon(&["health"]), claude.session());
    signal(server, Signal::CONT);
    assert!(health.code == 1 && health.out.contains("did not answer"), "{health:?}");
    assert_eq!(during, before);
    until(|| bed.beacon(&["health"]).code, |code| *code == 0);
}

#[test]
fn names_are_whole_for_a_daemon_with_no_path_or_locale() {
    let bed = Bed::new();
    let mut start = bed.command("beacon");
    assert_eq!(
        crate::bed::run(
            start.args(["daemon", "start"]).env_remove("LANG").env("PATH", "/nowhere"),
            b""
        )
        .code,
        0
    );
    let tmux = crate::bed::Tmux::start(&bed, bed.path("tmp/else,where"), "sh");
    let claude = tmux.agent("claude", "日本 é");
    claude.prompt("a");
    assert_eq!(claude.session()["pane"]["window"], "日本 é");
}
