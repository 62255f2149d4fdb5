//! What the user's commands are given, and what happens when they fail.

use serde_json::json;

use crate::bed::{Bed, until};

#[test]
fn a_failed_escalation_is_tried_again_under_one_id_even_after_a_kill() {
    let bed = Bed::new();
    let script = "cat >> \"$0\"; [ $(grep -c '\"escalation\"' \"$0\") -ge 3 ]";
    let command = json!(["sh", "-c", script, bed.path("alerts")]);
    bed.configure("", &format!("[escalation]\ncommand_after = \"1s\"\ncommand = {command}"));
    bed.ok(&["daemon", "start"]);
    bed.report("s", "attention");
    until(|| bed.alerts().len(), |sent| *sent == 3);
    bed.kill_daemon();
    bed.ok(&["daemon", "start"]);
    let alerts = until(|| bed.alerts(), |alerts| alerts.len() == 4);
    let ids = Vec::from_iter(alerts.iter().map(|alert| alert["id"].as_str().unwrap()));
    assert!(!ids[0].is_empty() && ids[0] != ids[1], "{ids:?}");
    assert_eq!(ids[1..], [ids[1]; 3]);
}

#[test]
fn a_command_keeps_proxies_and_logins_but_no_key_and_doctor_gives_its_words() {
    let mut bed = Bed::new();
    let kept = ["HTTPS_PROXY", "no_proxy", "CURL_CA_BUNDLE", "KRB5CCNAME", "AWS_PROFILE"];
    bed.env
        .extend(kept.into_iter().chain(["ANTHROPIC_API_KEY"]).map(|name| (name, "x".to_owned())));
    let script = "env > \"$0\"; seq 100000 >&2; echo 'no such host' >&2; exit 6";
    let command = json!(["sh", "-c", script, bed.path("tmp/env")]);
    bed.write("beacon/config.toml", format!("alerts.command = {command}"));
    bed.ok(&["daemon", "start"]);
    bed.beacon(&["test", "ready"]);
    let given = bed.read("tmp/env");
    assert!(kept.iter().all(|name| given.contains(&format!("{name}=x"))), "{given}");
    assert!(!given.contains("API_KEY"));
    assert!(bed.beacon(&["doctor"]).out.contains("exit status: 6, and said: no such host"));
}
