//! Input past a limit is refused by a process that has little memory and processor time.

use std::io::Write;

use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Call, Event, Fact, State};
use beacon_proto::{client, spool};
use serde_json::json;

use crate::bed::{Bed, Output, declaration, payload, run};

fn capped(bed: &Bed, words: &[&str], input: &str) -> Output {
    run(bed.command("prlimit").args(["--data=48000000", "--cpu=30"]).args(words), input.as_bytes())
}

fn nested(open: &str, close: &str) -> String {
    format!("{}1{}", open.repeat(200_000), close.repeat(200_000))
}

#[test]
fn the_hook_holds_neither_a_huge_field_nor_a_deep_one() {
    let bed = Bed::started();
    let start = |key| {
        format!(
            "{{\"hook_event_name\":\"PermissionRequest\",\"session_id\":\"{key}\",\"tool_name\":\"X\""
        )
    };
    for input in [
        format!("{},\"tool_response\":\"{}\"}}", start("huge"), "x".repeat(60 << 20)),
        format!("{},\"tool_input\":{}}}", start("deep"), nested("{\"a\":", "}")),
        format!("{},\"tool_input\":{{\"content\":\"{}\"}}}}", start("long"), "x".repeat(60 << 20)),
    ] {
        let output = capped(&bed, &["beacon-hook", "claude"], &input);
        assert_eq!((output.code, &*output.out, &*output.err), (0, "", ""), "{}", &input[..60]);
    }
    for key in ["huge", "deep", "long"] {
        bed.until_state(key, "attention");
    }
}

#[test]
fn settings_that_nest_too_deep_are_refused_with_their_file() {
    let bed = Bed::started();
    for (agent, file, text) in [
        ("claude", "home/.claude/settings.json", format!("{{\"a\":{}}}", nested("[", "]"))),
        ("codex", "home/.codex/config.toml", format!("a = {}", nested("[", "]"))),
    ] {
        bed.write(file, &text);
        let output = capped(&bed, &["beacon", "install", "--agent", agent], "");
        assert!(
            output.code == 1 && output.err.contains(file) && output.err.len() < 2000,
            "{output:?}"
        );
    }
    bed.write("beacon/config.toml", format!("previews = {}", nested("{a=", "}")));
    assert!(bed.beacon(&["health"]).out.contains("config.toml: line 1"));
}

#[test]
fn the_session_after_ten_thousand_is_refused_and_the_rest_go_on() {
    let bed = Bed::new();
    for number in 0..10_000 {
        spool::write(&bed.paths().spool(), declaration(&number.to_string(), State::Working))
            .unwrap();
    }
    bed.ok(&["daemon", "start"]);
    let results =
        bed.send([declaration("one more", State::Working), declaration("7", State::Ready)]);
    let reasons: Vec<_> = results
        .iter()
        .map(|result| result.as_ref().err().and_then(client::reason).map(|it| it.word().to_owned()))
        .collect();
    assert_eq!(reasons, [Some("TOO_MANY_SESSIONS".to_owned()), None]);
    let health = bed.beacon(&["health"]);
    assert_eq!(health.code, 1);
    assert!(health.out.contains("limit of 10,000"), "{}", health.out);
    assert_eq!(bed.json(&["status", "--summary"])["text"], "1 ready · 9999 running");
}

#[test]
fn a_full_spool_drops_tool_activity_and_keeps_turns() {
    let bed = Bed::new();
    let activity = vec![Fact { kind: Some(Kind::CallStarted(Call::default())) }];
    spool::write(
        &bed.paths().spool(),
        Event { facts: activity, ..declaration("s", State::Working) },
    )
    .unwrap();
    let file = std::fs::File::options().append(true).open(bed.path("beacon/spool/activity"));
    file.unwrap().write_all(&vec![b'x'; 16 << 20]).unwrap();
    bed.hook(&["claude"], payload("PreToolUse", "s", json!({"tool_name": "Read"})).to_string());
    bed.turn("s", "a");
    bed.ok(&["daemon", "start"]);
    assert!(bed.ok(&["health"]).contains("limit of 64 MiB: 1"));
    assert_eq!(bed.turns(&[]).len(), 1);
}
