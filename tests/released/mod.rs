//! What each release stored and offered still works. `BEACON_TEST_RECORD=VERSION` records a release.

mod installed;
mod settings;
// It needs an `sshd`, which the tests start only on Linux.
#[cfg(target_os = "linux")]
mod surface;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::bed::{Bed, FakeAgent, payload, root, tool, until};

const KEEP: &str = "retention = { history = \"36500d\", time = \"36500d\" }";

/// Each release's folder. The one that is being recorded is first given to `record`.
fn releases(record: impl FnOnce(&Path)) -> Vec<PathBuf> {
    let all = root("tests/fixtures/releases");
    if let Ok(version) = std::env::var("BEACON_TEST_RECORD") {
        std::fs::create_dir_all(all.join(&version)).unwrap();
        record(&all.join(version));
    }
    all.read_dir().unwrap().map(|release| release.unwrap().path()).collect()
}

/// Every value that is not null, as its path and either itself or its type.
fn leaves(path: &str, value: &Value, show: &impl Fn(&Value) -> String) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => {
            items.iter().flat_map(|item| leaves(&format!("{path}[]"), item, show)).collect()
        }
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, field)| leaves(&format!("{path}.{name}"), field, show))
            .collect(),
        leaf => vec![format!("{path} {}", show(leaf))],
    }
}

fn assert_kept(file: &Path, now: &BTreeSet<String>) {
    let then = std::fs::read_to_string(file).unwrap();
    let lost: Vec<_> = then.lines().filter(|line| !now.contains(*line)).collect();
    assert!(lost.is_empty() && !then.is_empty(), "{file:?} has what is gone now: {lost:#?}");
}

fn write_lines(file: &Path, lines: &BTreeSet<String>) {
    std::fs::write(file, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn with_tools_the_api_has_no_breaking_change() {
    let (bed, buf, proto) = (Bed::new(), tool("bin/buf"), root("proto"));
    let record = |folder: &Path| {
        bed.sh(&format!("{buf} build {proto:?} --exclude-source-info -o {folder:?}/api.binpb"));
    };
    for release in releases(record) {
        assert_eq!(
            bed.sh(&format!("{buf} breaking {proto:?} --against {release:?}/api.binpb")),
            ""
        );
    }
}

#[test]
fn each_releases_database_and_spool_open_whole() {
    let contents = |bed: &Bed| {
        bed.ok(&["daemon", "start"]);
        let mutes = bed.json(&["unmute", "stored"]);
        let mut values = leaves("mutes", &mutes, &Value::to_string);
        // Ids are made when the spool is read, and an unread outcome goes stale.
        for session in bed.json(&["status", "--all"])["sessions"].as_array().unwrap() {
            let kept = json!([
                session["project"],
                session["title"],
                session["requests"][0]["summary"],
                session["turn"]["started_at"],
                session["turn"]["outcome"]
            ]);
            values.push(format!("session {} {kept}", session["session_id"]));
            let details = json!({"label": session["label"], "branch": session["branch"]});
            let path = format!("session {}", session["session_id"]);
            values.extend(leaves(&path, &details, &Value::to_string));
        }
        for mut turn in bed.turns(&[]) {
            (turn["id"], turn["session"]) = (Value::Null, Value::Null);
            values.extend(leaves(
                &format!("turn {}", turn["started_at"]),
                &turn,
                &Value::to_string,
            ));
        }
        BTreeSet::from_iter(values)
    };
    let opened = |folder: &Path| {
        let bed = Bed::new();
        bed.configure(&format!("previews = true\n{KEEP}"), "");
        bed.sh(&format!("cp -R {folder:?}/beacon.db {folder:?}/spool \"$BEACON_HOME\""));
        // A reboot would end the session that is stored as open.
        bed.sql(&format!("UPDATE boot SET id = '{}'", beacon_system::process::boot_id()));
        let contents = contents(&bed);
        assert!(!bed.ok(&["health"]).contains("damaged"));
        contents
    };
    let record = |folder: &Path| {
        let bed = Bed::new();
        bed.configure("previews = true", "");
        bed.ok(&["daemon", "start"]);
        bed.turn("stored", "a");
        bed.ok(&["log", "--unlogged"]);
        bed.sh("cd /; beacon report failed --agent tool --session failed");
        let fields =
            json!({"prompt": "Fix it", "tool_name": "Bash", "tool_input": {"command": "make"}});
        for event in ["UserPromptSubmit", "PermissionRequest"] {
            bed.hook(&["claude"], payload(event, "asking", fields.clone()).to_string());
        }
        store_a_cut_off_agent(&bed);
        bed.ok(&["mute", "api"]);
        bed.ok(&["daemon", "stop"]);
        bed.turn("spooled", "a");
        bed.sh(&format!("cd \"$BEACON_HOME\"; cp -R beacon.db spool {folder:?}"));
        write_lines(&folder.join("contents.txt"), &opened(folder));
    };
    for release in releases(record) {
        assert_kept(&release.join("contents.txt"), &opened(&release));
    }
}

#[test]
fn an_agent_that_release_0_2_0_cut_off_is_not_started_and_its_secret_is_erased() {
    let bed = Bed::new();
    let stored = root("tests/fixtures/releases/0.2.0/beacon.db");
    bed.configure(KEEP, "");
    bed.sh(&format!(
        "cp {stored:?} \"$BEACON_HOME\"; mkdir shop; grep -q hunter2 ../beacon/beacon.db"
    ));
    let (now, folder) = (beacon_proto::time::now_ms(), bed.text("home/shop"));
    bed.sql(&format!(
        "UPDATE sessions SET restore = json_set(restore, '$.cut_off.at', {now}), cwd = '{folder}' WHERE session_id = 'shop-1'"
    ));
    bed.script("claude", "sleep 600");
    bed.ok(&["daemon", "start"]);
    let plan = bed.beacon(&["restore", "--dry-run"]);
    assert!(plan.out.contains("--model opus") && plan.out.contains("not started"), "{plan:?}");
    bed.ok(&["daemon", "stop"]);
    assert_eq!(bed.sh("grep -rl hunter2 ../beacon || true"), "");
}

/// It has a name, a branch, flags, and a turn with a wait and tokens.
fn store_a_cut_off_agent(bed: &Bed) {
    bed.sh("git init -qb fix-login shop");
    let tmux = bed.tmux("default");
    let agent = FakeAgent::start(bed, "claude", "shop", |obey| {
        let flags = " --model opus --allowedTools Read 'Bash(PGPASSWORD=hunter2 psql:*)'; exec sh";
        tmux.window("work", "shop", &obey.replace("; exec sh", flags))
    });
    agent.prompt("a");
    agent.ask("make");
    bed.until_state(&agent.key, "attention");
    bed.ok(&["name", &agent.pane, "login"]);
    std::thread::sleep(std::time::Duration::from_secs(2));
    agent.stop("a");
    bed.until_state(&agent.key, "ready");
    bed.ok(&["health"]);
    tmux.crash();
    until(|| agent.session(), |session| session["cut_off"].is_object());
    bed.sql(
        "UPDATE turns SET input_tokens = 100, output_tokens = 10, cost_micro_usd = 2500
         WHERE project = 'shop'",
    );
}
