//! `beacon status`, `demo`, `explain` and the errors around them.

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::bed::{Bed, payload};

#[test]
fn the_inbox_is_grouped_plain_and_fits_eighty_columns() {
    let bed = Bed::started();
    assert!(bed.ok(&["status"]).starts_with("No agents yet."));
    bed.ok(&["demo"]);
    bed.ok(&["demo"]);
    let hostile = json!({"cwd": format!("/{}\u{1b}]0;x\u{7}", "長".repeat(60)), "prompt": format!("\u{1b}[2J\u{9b}{}", "word ".repeat(60))});
    bed.hook(&["claude"], payload("UserPromptSubmit", "s", hostile).to_string());
    let tool = json!({"tool_name": "Bash", "tool_use_id": "t", "tool_input": {"command": format!("\u{1b}[2J\u{9b}{}", "word ".repeat(60))}});
    bed.hook(&["claude"], payload("PreToolUse", "s", tool).to_string());
    let inbox = bed.ok(&["status"]);
    assert!(inbox.lines().all(|line| line.width() <= 80), "{inbox}");
    assert!(
        !(inbox.clone() + &bed.ok(&["status", "--json"])).contains(['\u{1b}', '\u{7}', '\u{9b}'])
    );
    insta::with_settings!({filters => vec![(r"(?m)^([● ] )\w{5} ", "${1}..... "), (r"(?m) +(\d+m )?\d+s$", "")]}, {
        insta::assert_snapshot!(inbox);
    });
    assert!(bed.alert_kinds().is_empty());
    assert_eq!(
        (bed.ok(&["clear-demo"]).as_str(), bed.sessions().len()),
        ("Removed 5 DEMO sessions.\n", 1)
    );
}

#[test]
fn explain_tells_each_change_the_binding_and_the_alerts() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.turn("a");
    let explained =
        crate::bed::until(|| bed.ok(&["explain", "api"]), |text| text.contains("sent by command"));
    for part in [
        "prompt → working",
        "stopping → ready",
        "descends from the pane's process",
        "start alert not raised: this kind is switched off",
    ] {
        assert!(explained.contains(part), "{explained}");
    }
    assert!(!bed.ok(&["explain", "api", "--json"]).contains(&bed.text("")));
}

#[test]
fn errors_say_what_happened_and_what_to_do() {
    let bed = Bed::new();
    assert_eq!(
        bed.fails(&["status"]),
        "error: the daemon is not running\nhint: start it with `beacon daemon start`\n"
    );
    assert_eq!(bed.json(&["version"])["daemon_version"], json!(null));
    bed.ok(&["daemon", "start"]);
    assert_eq!(
        bed.fails(&["ack", "nobody"]),
        "error: no session matches `nobody`\nhint: list sessions with `beacon status`\n"
    );
    for usage in [&["ack"][..], &["jump"], &["test", "nothing"], &["nothing"]] {
        assert_eq!(bed.beacon(usage).code, 2, "{usage:?}");
    }
}
