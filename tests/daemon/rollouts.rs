//! Codex threads whose files are not one to a session.

use serde_json::{Value, json};

use crate::bed::{Bed, until};

const THREAD: &str = "01a2b7bd-3e86-7473-98a9-430e0c0449c9";
const OTHER: &str = "01a2b7bd-5e86-7473-98a9-430e0c040000";
const REWOUND: &str = "01a2b7bd-7890-7663-af1d-37d2b6386e87";

/// Writes a rollout that holds its first line and these events.
fn rollout(bed: &Bed, name: &str, events: &[Value]) {
    let now = jiff::Timestamp::now();
    let line = |at: jiff::Timestamp, kind: &str, payload: &Value| {
        format!("{}\n", json!({"timestamp": at, "type": kind, "payload": payload}))
    };
    let opened = now - jiff::SignedDuration::from_millis(100);
    let meta =
        line(opened, "session_meta", &json!({"cwd": bed.path("home"), "thread_source": "user"}));
    let events: String = events.iter().map(|event| line(now, "event_msg", event)).collect();
    let file = format!("home/.codex/sessions/2026/12/27/rollout-2026-12-27T13-00-00-{name}.jsonl");
    bed.write(&file, meta + &events);
}

fn turn(id: &str, prompt: &str) -> [Value; 3] {
    [
        json!({"type": "task_started", "turn_id": id}),
        json!({"type": "user_message", "message": prompt}),
        json!({"type": "task_complete", "turn_id": id}),
    ]
}

fn started() -> Bed {
    let bed = Bed::new();
    bed.write("home/.codex/sessions/2026/12/27/other", "");
    bed.ok(&["daemon", "start"]);
    bed
}

#[test]
fn a_rewound_thread_is_one_session_and_one_past_conversation() {
    let bed = started();
    rollout(&bed, THREAD, &turn("a", "Fix the login"));
    until(|| bed.alert_kinds(), |kinds| *kinds == ["ready"]);
    rollout(&bed, OTHER, &turn("b", "Something else"));
    until(|| bed.alert_kinds().len(), |sent| *sent == 2);
    rollout(&bed, &format!("{THREAD}_{REWOUND}"), &turn("c", "Edited"));
    until(|| bed.alert_kinds().len(), |sent| *sent == 3);

    assert_eq!(bed.sessions().len(), 2);
    let past = bed.json(&["sessions"]);
    let past = past["conversations"].as_array().unwrap().iter();
    let past = Vec::from_iter(past.map(|row| json!([row["session_id"], row["title"]])));
    assert_eq!(past, [json!([THREAD, "Fix the login"]), json!([OTHER, "Something else"])]);
}

#[test]
fn a_file_with_no_turn_is_no_session_and_a_goal_titles_its_thread() {
    let bed = started();
    rollout(&bed, OTHER, &[json!({"type": "turn_aborted", "turn_id": "of-its-parent"})]);
    let goal = json!({"type": "thread_goal_updated", "goal": {"objective": "Finish the port"}});
    let start = json!({"type": "task_started", "turn_id": "a"});
    rollout(&bed, THREAD, &[goal, start]);
    assert_eq!(bed.until_state(THREAD, "working")["title"], "Finish the port");
    assert_eq!(bed.sessions().len(), 1);
}

#[test]
fn turns_are_noticed_where_a_write_gives_no_event_until_the_file_is_closed() {
    use std::io::Write;
    let mut bed = started();
    bed.ok(&["daemon", "stop"]);
    bed.env.insert("BEACON_TEST_CLOSE_EVENTS", "1".to_owned());
    let _daemon = crate::bed::Running(bed.command("beacond").spawn().unwrap());
    until(|| bed.beacon(&["ping"]).code, |code| *code == 0);
    rollout(&bed, THREAD, &turn("a", "Fix the login"));
    until(|| bed.alert_kinds().len(), |sent| *sent == 1);
    let path =
        format!("home/.codex/sessions/2026/12/27/rollout-2026-12-27T13-00-00-{THREAD}.jsonl");
    let mut log = std::fs::File::options().append(true).open(bed.path(&path)).unwrap();
    for (id, alerts) in [("b", 2), ("c", 3)] {
        for event in turn(id, "Go on") {
            writeln!(
                log,
                "{}",
                json!({"timestamp": jiff::Timestamp::now(), "type": "event_msg", "payload": event})
            )
            .unwrap();
        }
        // Any other call would make the daemon look at its files.
        until(
            || bed.alerts().iter().filter(|it| it["kind"] == "ready").count(),
            |sent| *sent == alerts,
        );
    }
}
