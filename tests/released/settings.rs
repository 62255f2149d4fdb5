//! Each release's `config.toml`, which has every setting of that release and none at its default.

use std::time::Duration;

use beacon_proto::client;
use beacon_proto::time::span;
use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::{Caller, GetSettingsRequest, JumpRequest, Settings, Target};
use serde_json::json;

use super::releases;
use crate::bed::{Bed, block_on, until};

const CLAUDE_LOG: &str = "home/more-claude/projects/api/c1a0de.jsonl";
const CODEX_LOG: &str = "home/more-codex/sessions/2026/01/01/\
    rollout-2026-01-01T00-00-00-00000000-0000-0000-0000-00000000c0de.jsonl";

#[test]
fn each_releases_settings_take_effect() {
    // The file is written by hand.
    for release in releases(|_| {}) {
        let bed = Bed::new();
        bed.write("beacon/config.toml", std::fs::read(release.join("config.toml")).unwrap());
        bed.script("record", "echo \"$*\" >> ~/recorded");
        bed.script("ssh", "record ssh \"$@\"; exit 255");
        write_conversations(&bed);
        bed.ok(&["daemon", "start"]);

        the_api_gives_their_values(&bed);
        their_commands_are_run(&bed);
        let conversations = bed.ok(&["sessions"]);
        for title in ["Of Claude", "Of Codex"] {
            assert!(conversations.contains(title), "{conversations}");
        }
    }
}

fn write_conversations(bed: &Bed) {
    let time = "2026-01-01T00:00:00Z";
    let claude = json!({
        "type": "user", "timestamp": time, "cwd": "/projects/api", "promptId": "a",
        "message": {"role": "user", "content": "Of Claude"},
    });
    bed.write(CLAUDE_LOG, format!("{claude}\n"));
    let line = |kind, payload| json!({"timestamp": time, "type": kind, "payload": payload});
    let codex = [
        line("session_meta", json!({"cwd": "/projects/api", "source": "cli"})),
        line("event_msg", json!({"type": "task_started", "turn_id": "a"})),
        line("event_msg", json!({"type": "user_message", "message": "Of Codex"})),
    ];
    bed.write(CODEX_LOG, codex.map(|line| format!("{line}\n")).concat());
}

fn the_api_gives_their_values(bed: &Bed) {
    let settings = bed.rpc(async |mut daemon| {
        daemon.get_settings(GetSettingsRequest {}).await.unwrap().into_inner().settings.unwrap()
    });
    #[allow(clippy::needless_update, reason = "a later release may add settings")]
    let expected = Settings {
        previews: Some(true),
        answering: Some(true),
        alert_start: Some(true),
        alert_attention: Some(false),
        alert_ready: Some(false),
        alert_failed: Some(false),
        alert_background: Some(true),
        sound: Some(false),
        skip_watched: Some(false),
        background_hold: span(Duration::from_mins(2)),
        history_retention: span(Duration::from_hours(30 * 24)),
        time_retention: span(Duration::from_hours(90 * 24)),
        ..settings
    };
    assert_eq!(settings, expected);
}

fn their_commands_are_run(bed: &Bed) {
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    bed.ok(&["notifications", "attention", "on"]);
    agent.prompt("a");
    bed.report("asking", "attention");
    let until_recorded = |text| until(|| bed.read("home/recorded"), |all| all.contains(text));
    until_recorded("alert\n");
    until_recorded("escalation\n");
    until_recorded("devbox.invalid ~/bin/beacon bridge\n");

    // With no client attached, a jump from the desktop opens a terminal and waits for it.
    let request = JumpRequest {
        destination: Some(Destination::Target(Target { name: agent.pane.clone() })),
        caller: Some(Caller { desktop: true, ..Caller::default() }),
    };
    let paths = bed.paths();
    std::thread::spawn(move || {
        block_on(async { drop(client::connect(&paths).await.unwrap().jump(request).await) })
    });
    until_recorded("terminal ");
}
