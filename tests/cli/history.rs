//! Search, context, limits, and what tells one bill from another.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::bed::{Bed, payload, until};

fn transcript(bed: &Bed, key: &str, project: &str, prompt: &str, answer: &str) -> String {
    let (cwd, now) = (bed.text(&format!("home/{project}")), Timestamp::now().to_string());
    let usage = json!({"input_tokens": 8, "cache_read_input_tokens": 930, "output_tokens": 2});
    let said = json!({"id": "m1", "model": "big", "content": answer, "usage": usage});
    let lines = [
        json!({"type": "user", "timestamp": now, "cwd": cwd, "message": {"content": prompt}}),
        json!({"type": "user", "timestamp": now, "message": {"content": [{"tool_use_id": "c", "content": "toolword"}]}}),
        json!({"type": "assistant", "timestamp": now, "message": said}),
        json!({"type": "assistant", "timestamp": now, "message": said}),
    ];
    let path = format!("home/.claude/projects/{project}/{key}.jsonl");
    bed.write(&path, lines.map(|line| format!("{line}\n")).concat());
    bed.text(&path)
}

fn hook(bed: &Bed, event: &str, key: &str, fields: Value) {
    bed.hook(&["claude"], payload(event, key, fields).to_string());
}

#[test]
fn conversations_are_found_by_what_was_said_in_them() {
    let bed = Bed::new();
    transcript(&bed, "aaaa", "shop", "Fix the login", "It was the\nexpired Cookie.");
    transcript(&bed, "bbbb", "blog", "Style the login page", "Done.");
    bed.sh("touch -t 202001010000 .claude/projects/shop/aaaa.jsonl");
    bed.ok(&["daemon", "start"]);
    let found = |words: &[&str]| {
        let hits = bed.json(&[&["conversations"], words].concat())["conversations"].clone();
        Value::from_iter(
            hits.as_array().unwrap().iter().map(|hit| json!([hit["label"], hit["match"]])),
        )
    };
    assert_eq!(
        found(&["LOGIN"]),
        json!([["blog", "Style the login page"], ["shop", "Fix the login"]])
    );
    assert_eq!(found(&["cookie"]), json!([["shop", "expired Cookie."]]));
    for none in [
        &["toolword"][..],
        &["timestamp"],
        &["cookie", "--since", "7d"],
        &["cookie", "--project", "blog"],
        &["login", "--agent", "pi"],
    ] {
        assert_eq!(found(none), json!([]), "{none:?}");
    }
    assert!(bed.fails(&["resume", "the", "login"]).contains("matches several conversations"));

    bed.script("claude", "exit");
    let tmux = bed.tmux("default");
    let popup = tmux.window("work", "popup", "beacon tui");
    tmux.until_shown(&popup, "No agents yet");
    tmux.keys(&popup, &["o", "cookie"]);
    tmux.until_shown(&popup, "shop: expired Cookie.");
}

#[test]
fn a_row_shows_its_context_and_a_repeated_message_counts_once() {
    let bed = Bed::started();
    hook(&bed, "UserPromptSubmit", "aaaa", json!({}));
    let log = transcript(&bed, "aaaa", "api", "Go", "Done.");
    hook(
        &bed,
        "Stop",
        "aaaa",
        json!({"transcript_path": log, "context_window": {"context_window_size": 1000}}),
    );
    let turn =
        &until(|| bed.turns(&[]), |turns| turns.iter().any(|it| it["input_tokens"] == 938))[0];
    assert_eq!((&turn["output_tokens"], &turn["cost_usd"]), (&json!(2), &Value::Null));
    bed.ok(&["daemon", "restart"]);
    until(|| bed.session("aaaa"), |it| it["context"] == json!({"used": 940, "size": 1000}));
    assert!(bed.ok(&["status"]).contains("94%"));
    let stats = bed.ok(&["stats"]);
    assert!(stats.contains("940") && stats.contains("unknown"), "{stats}");
}

#[test]
fn a_limit_stays_in_view_and_alerts_once_when_it_ends() {
    let bed = Bed::started();
    for (key, length) in [("long", "2 hours"), ("short", "3 seconds")] {
        hook(&bed, "UserPromptSubmit", key, json!({}));
        let message = format!("You've hit your usage limit. Try again in {length}.");
        hook(
            &bed,
            "StopFailure",
            key,
            json!({"error": "rate_limit", "last_assistant_message": message}),
        );
    }
    bed.ok(&["ack", "long"]);
    bed.ok(&["daemon", "restart"]);
    assert!(bed.session("long")["limited_until"].is_string());
    assert!(bed.ok(&["status"]).contains("Usage limit until"));
    until(|| bed.alert_kinds(), |kinds| *kinds == ["failed", "failed", "ready"]);
    assert!(bed.session("short")["limited_until"].is_null());
}

#[test]
fn two_repositories_of_one_name_and_their_branches_are_billed_apart() {
    let bed = Bed::started();
    for (client, branch) in [("acme", "main"), ("globex", "fix")] {
        bed.sh(&format!("git init -qb {branch} {client}/api"));
        let fields = json!({"cwd": bed.text(&format!("home/{client}/api"))});
        hook(&bed, "UserPromptSubmit", client, fields.clone());
        until(|| bed.session(client), |it| it["branch"] == branch);
        hook(&bed, "Stop", client, fields);
    }
    let rows = |by| {
        let mut names = Vec::from_iter(
            bed.json(&["stats", "--by", by])["rows"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["name"].as_str().unwrap().to_owned()),
        );
        names.sort();
        names
    };
    until(|| rows("branch"), |rows| *rows == ["acme/api/main", "globex/api/fix"]);
    assert_eq!(bed.turns(&["--project", "globex/api"])[0]["description"], "Claude turn on fix");
    assert!(
        bed.fails(&["stats", "--project", "apy"]).contains("no project or branch is called `apy`")
    );
    bed.configure("[projects]\n'~/acme' = 'Acme'", "");
    until(|| rows("project"), |rows| *rows == ["Acme", "api"]);
}

#[test]
fn a_conversation_has_the_words_and_the_date_of_its_content() {
    let bed = Bed::new();
    transcript(&bed, "bbbb", "blog", "Style the page", "Done.");
    let user = |content: Value| {
        json!({"type": "user", "timestamp": "2025-03-04T10:00:00Z", "cwd": bed.path("home/shop"),
            "gitBranch": "fix-quokka", "message": {"content": content}})
    };
    let block = |text| json!({"type": "text", "text": text});
    let lines = [
        user(json!([block("<ide_selection>a lemur</ide_selection>"), block("Sort the imports")])),
        user(json!("<bash-stdout>a marmoset</bash-stdout><bash-stderr></bash-stderr>")),
    ];
    bed.write("home/.claude/projects/shop/aaaa.jsonl", lines.map(|it| format!("{it}\n")).concat());
    bed.sh(r#"echo '{"type": "custom-title", "customTitle": "Billing rewrite"}' >> .claude/projects/blog/bbbb.jsonl"#);
    bed.sh("touch .claude/projects/shop/aaaa.jsonl");
    bed.ok(&["daemon", "start"]);
    let titles = |words: &[&str]| {
        let hits = bed.json(&[&["conversations"], words].concat())["conversations"].clone();
        Value::from_iter(hits.as_array().unwrap().iter().map(|hit| hit["title"].clone()))
    };
    assert_eq!(titles(&[]), json!(["Billing rewrite", "Sort the imports"]));
    assert_eq!(titles(&["--since", "7d"]), json!(["Billing rewrite"]));
    assert_eq!(titles(&["billing"]), json!(["Billing rewrite"]));
    assert_eq!(titles(&["quokka", "imports"]), json!(["Sort the imports"]));
    for unsaid in ["lemur", "marmoset", "stdout"] {
        assert_eq!(titles(&[unsaid]), json!([]), "{unsaid}");
    }
}

#[test]
fn a_manual_compaction_leaves_the_last_turn_also_after_a_restart() {
    let bed = Bed::started();
    bed.turn("s", "a");
    let turn = bed.until_state("s", "ready")["turn"].clone();
    hook(&bed, "PreCompact", "s", json!({"trigger": "manual"}));
    bed.until_state("s", "working");
    hook(&bed, "PostCompact", "s", json!({"trigger": "manual"}));
    assert_eq!(bed.until_state("s", "idle")["turn"], turn);
    bed.ok(&["daemon", "restart"]);
    assert_eq!(bed.session("s")["turn"], turn);
}
