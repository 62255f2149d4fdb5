//! Reminders and the second command.

use serde_json::{Value, json};

use crate::bed::{Bed, examples, payload, until};

fn escalate(bed: &Bed, remind: &str, escalate: &str) {
    let command = json!(["/bin/sh", "-c", "cat >> \"$0\"", bed.path("alerts")]);
    let settings =
        format!("remind_after = {remind:?}\ncommand_after = {escalate:?}\ncommand = {command}");
    bed.configure("", &format!("[escalation]\n{settings}"));
}

fn escalating(remind: &str, after: &str) -> Bed {
    let bed = Bed::new();
    escalate(&bed, remind, after);
    bed.ok(&["daemon", "start"]);
    bed
}

fn stages(bed: &Bed, key: &str) -> Vec<Value> {
    let ours = bed.alerts().into_iter().filter(|alert| alert["session"]["session_id"] == key);
    let mut stages: Vec<_> = ours.map(|alert| alert["stage"].clone()).collect();
    // Commands that are due together run side by side.
    stages.sort_by_key(|stage| (stage == "escalation", stage == "reminder"));
    stages
}

/// Raises a new need and waits for its last step, by when any earlier need's steps were due.
fn let_time_pass(bed: &Bed, key: &str) {
    bed.report(key, "attention");
    until(|| stages(bed, key), |stages| *stages == ["first", "reminder", "escalation"]);
}

#[test]
fn only_a_need_that_still_stands_escalates_and_a_restart_repeats_no_step() {
    let bed = escalating("1h", "2h");
    bed.report("failed", "failed");
    bed.report("ready", "ready");
    bed.report("answered", "attention");
    bed.report("answered", "working");
    bed.report("seen", "attention");
    bed.ok(&["ack", "seen"]);
    escalate(&bed, "1s", "3s");
    until(|| stages(&bed, "failed").len(), |steps| *steps > 1);
    bed.ok(&["daemon", "restart"]);
    let_time_pass(&bed, "later");
    assert_eq!(stages(&bed, "failed"), ["first", "reminder", "escalation"]);
    for key in ["ready", "answered", "seen"] {
        assert_eq!(stages(&bed, key), ["first"], "{key}");
    }
}

#[test]
fn a_mute_holds_the_steps_back_until_it_ends() {
    let bed = escalating("1s", "2s");
    bed.report("muted", "working");
    bed.ok(&["mute", "muted"]);
    bed.report("muted", "attention");
    let_time_pass(&bed, "other");
    assert!(stages(&bed, "muted").is_empty());
    bed.ok(&["unmute"]);
    until(|| stages(&bed, "muted"), |stages| *stages == ["reminder", "escalation"]);
}

#[test]
fn the_manuals_recipe_reaches_a_server_and_keeps_names_as_text() {
    let posted = |recipe: &String| {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let (before, after) = recipe.split_once("https://").unwrap();
        let local = format!("{before}http://{}/{after}", server.server_addr());
        let bed = Bed::new();
        bed.configure("", &local.replace("\"15m\"", "\"1s\""));
        bed.ok(&["daemon", "start"]);
        let fields = json!({"tool_name": "Bash", "cwd": "/<!here> $(x) 'é\""});
        bed.hook(&["claude"], payload("PermissionRequest", "s", fields).to_string());
        let mut request = until(|| server.try_recv().unwrap(), Option::is_some).unwrap();
        serde_json::from_reader::<_, Value>(request.as_reader()).unwrap()
    };
    let slack = posted(&examples("docs/alerts.md", "toml")[0]);
    assert!(slack["text"].as_str().unwrap().starts_with("Still waiting: &lt;!here&gt; $(x) 'é\""));
}
