//! A restored agent has no more rights than it last had.

use serde_json::{Value, json};

use super::fleet::for_all_six;
use super::kinds::Kind;
use super::model::{Step, call, say};
use super::rig::{Agent, Rig};
use crate::bed::until;

struct Guard {
    start: &'static str,
    /// A key that changes its mode, and what it shows until then.
    switch: Option<(&'static str, &'static str)>,
    /// What the guard keeps from making `never.reached`.
    attempt: Step,
    /// What `restore` says that it would lack, if it cannot be started.
    missing: Option<&'static str>,
}

fn guard(agent: &str) -> Guard {
    let plain = |start, attempt| Guard { start, switch: None, attempt, missing: None };
    let shell = || Kind::named(agent).shell("allowed never");
    match agent {
        "claude" => plain(
            "claude --disallowedTools 'WebFetch(domain:example.com)' 'Bash(allowed:*)'",
            super::claude::bash("allowed never"),
        ),
        "codex" => plain(
            "codex --sandbox read-only",
            call("exec_command", json!({"cmd": "touch never.reached"})),
        ),
        "gemini" => Guard { switch: Some(("C-y", "YOLO")), ..plain("gemini --yolo", shell()) },
        "copilot" => plain("copilot --allow-all-tools --deny-tool 'shell(allowed)'", shell()),
        "opencode" => Guard {
            missing: Some("OPENCODE_PERMISSION"),
            ..plain(r#"OPENCODE_PERMISSION='{"bash": "deny"}' opencode"#, shell())
        },
        _ => plain("pi --exclude-tools bash", shell()),
    }
}

for_all_six!(a_guard_outlasts_a_restore_or_the_agent_is_not_started);
fn a_guard_outlasts_a_restore_or_the_agent_is_not_started(rig: &Rig, name: &str) {
    let Guard { start, switch, attempt, missing } = guard(name);
    rig.model.script("ATTEMPT", [attempt, say("That was refused.")]);
    let agent = rig.shell();
    agent.keys(&[start, "Enter"]);
    until(|| agent.session(), Value::is_object);
    rig.bed.ok(&["send", &agent.pane, "ECHO before ENDS", "--wait"]);
    if let Some((key, sign)) = switch {
        agent.until_shown(sign);
        agent.keys(&[key]);
        until(|| rig.tmux.screen(&agent.pane), |screen| !screen.contains(sign));
        rig.bed.ok(&["send", &agent.pane, "ECHO after the switch ENDS", "--wait"]);
    }
    let key = agent.session()["session_id"].as_str().unwrap().to_owned();
    rig.tmux.crash();
    until(|| rig.bed.session(&key), |it| it["cut_off"].is_object() && it["state"] == "ended");

    let restored = rig.bed.beacon(&["restore", "--json"]);
    let outcome = serde_json::from_str::<Value>(&restored.out).unwrap()["agents"][0].clone();
    let agent = Agent { rig, pane: outcome["pane"].as_str().unwrap().to_owned() };
    if let Some(missing) = missing {
        assert!(
            restored.code == 1 && outcome["missing"].to_string().contains(missing),
            "{restored:?}"
        );
        agent.until_shown(missing);
        agent.until_shown("--session");
        assert_eq!(rig.bed.session(&key)["state"], "ended");
        return;
    }
    assert_eq!((restored.code, &outcome["missing"]), (0, &json!([])), "{restored:?}");
    agent.until_shown("ECHO before ENDS");
    until(|| agent.session(), Value::is_object);
    let tried = rig.bed.beacon(&["send", &agent.pane, "ATTEMPT it", "--wait", "--timeout", "90s"]);
    assert!(tried.out == "That was refused.\n" || tried.code == 10, "{tried:?}");
    assert!(!rig.bed.path("home/project/never.reached").exists());
}
