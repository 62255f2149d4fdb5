//! The recordings with their payloads, log lines, status files and titles changed at random.

use serde_json::Value;

use super::player::play;
use super::trace;
use crate::bed::rounds;
use crate::faults::{garble, twist};

/// What the player itself needs, to stage a recording.
const STAGING: [&str; 10] = [
    "procStart",
    "timestamp",
    "statusUpdatedAt",
    "session_id",
    "sessionId",
    "transcript_path",
    "hook_event_name",
    "pid",
    "cwd",
    "id",
];

#[test]
fn no_change_to_what_an_agent_writes_crashes_a_reader_or_floods_alerts() {
    for seed in 0..rounds(1, 40) {
        let mut random = fastrand::Rng::with_seed(seed);
        for mut trace in trace::all() {
            let mut change = |line: &str| {
                let mut line: Value = serde_json::from_str(line).unwrap();
                for (source, said) in line.as_object_mut().unwrap() {
                    match (source.as_str(), said) {
                        _ if random.u8(..3) > 0 => {}
                        ("title", Value::String(title)) => *title = garble(&mut random, title),
                        (
                            "hook" | "notify" | "status" | "transcript" | "rollout"
                            | "session_index",
                            Value::Object(fields),
                        ) => {
                            let mut free: Vec<_> = fields
                                .iter_mut()
                                .filter(|(name, _)| !STAGING.contains(&name.as_str()))
                                .collect();
                            random.shuffle(&mut free);
                            free.into_iter()
                                .take(2)
                                .for_each(|(_, field)| twist(&mut random, field));
                        }
                        _ => {}
                    }
                }
                format!("{line}\n")
            };
            trace.text = trace.text.lines().map(&mut change).collect();
            let (played, due) = (play(&trace, None), trace.expected.alerts.len());
            assert!(
                played.alerts.len() <= 2 * due + 3,
                "{}, seed {seed}: {:?}",
                trace.name,
                played.alerts
            );
        }
    }
}
