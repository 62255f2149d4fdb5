//! Tokens, search and restore, with the real agents.

use serde_json::{Value, json};

use super::fleet::{self, for_all_six, launch};
use super::kinds::Kind;
use super::model::{call, say};
use super::rig::{Agent, Rig};
use crate::bed::until;

fn tokens(rig: &Rig) -> Vec<Value> {
    rig.bed
        .turns(&[])
        .iter()
        .map(|turn| json!([turn["input_tokens"], turn["output_tokens"]]))
        .collect()
}

for_all_six!(a_turn_has_its_tokens_is_found_by_its_words_and_outlives_tmux);
fn a_turn_has_its_tokens_is_found_by_its_words_and_outlives_tmux(rig: &Rig, name: &str) {
    rig.bed.write("home/project/gate", "");
    let command = match name {
        "claude" => super::claude::bash("allowed gate"),
        "codex" => call("exec_command", json!({"cmd": "true"})),
        "gemini" => call("list_directory", json!({"dir_path": "."})),
        _ => Kind::named(name).shell("ls"),
    };
    rig.model.script("TWICE", [command, say("Das Café ist größer.")]);
    let agent = launch(rig, name, &[]);
    rig.bed.ok(&["send", &agent.pane, "TWICE with Жираф", "--wait"]);
    rig.bed.ok(&["send", &agent.pane, "ECHO once ENDS", "--wait"]);
    // The mock reports 100 and 10 for each request.
    until(|| tokens(rig), |turns| *turns == [json!([200, 20]), json!([100, 10])]);
    let session = until(|| agent.session(), |it| it["context"]["used"] == 110);
    assert!(session["model"].is_string(), "{session}");
    let hits = rig.bed.json(&["sessions", "CAFÉ", "жираф", "GRÖßER"])["conversations"].clone();
    assert_eq!(
        (&hits[0]["session_id"], &hits[0]["match"]),
        (&session["session_id"], &json!("Das Café ist größer."))
    );
    rig.tmux.crash();
    assert_carries_on(rig, &restore(rig, 1)[0], "ECHO once ENDS");
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_six_agents_come_back_after_tmux_and_the_daemon_are_killed() {
    fleet::with(&["gemini"], |rig| {
        let names = ["claude", "codex", "gemini"].repeat(2);
        for (number, name) in names.iter().enumerate() {
            let agent = launch(rig, name, &[]);
            rig.bed.ok(&["send", &agent.pane, &format!("ECHO number {number} ENDS"), "--wait"]);
        }
        rig.bed.ok(&["ack", "--all"]);
        let alerts = rig.bed.alert_kinds().len();
        rig.bed.kill_daemon();
        rig.tmux.crash();
        rig.start_daemon();
        for (number, agent) in restore(rig, 6).iter().enumerate() {
            assert_carries_on(rig, agent, &format!("ECHO number {number} ENDS"));
        }
        assert_eq!(
            rig.bed.alert_kinds()[alerts..].iter().filter(|kind| *kind == "failed").count(),
            1
        );
        assert_eq!(rig.bed.json(&["restore"])["agents"], json!([]));
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_a_subagents_tokens_count_in_its_parents_turn() {
    fleet::with(&[], |rig| {
        let input = json!({"description": "Look", "prompt": "ECHO below ENDS", "subagent_type": "general-purpose", "run_in_background": false});
        rig.model.script("DELEGATE", [call("Agent", input), say("Collected.")]);
        let agent = launch(rig, "claude", &[]);
        rig.bed.ok(&["send", &agent.pane, "DELEGATE it", "--wait"]);
        let reported = || *rig.model.steps.lock().unwrap();
        assert!(reported() >= 3);
        until(|| tokens(rig), |turns| *turns == [json!([100 * reported(), 10 * reported()])]);
    });
}

for_all_six!(a_conversation_whose_worktree_has_gone_resumes_in_the_main_checkout);
fn a_conversation_whose_worktree_has_gone_resumes_in_the_main_checkout(rig: &Rig, name: &str) {
    rig.bed.sh("cd project; git init -qb main; git -c user.name=a -c user.email=a@b commit -qm a --allow-empty");
    let trusted = serde_json::json!({rig.bed.text("home"): "TRUST_FOLDER"});
    rig.bed.write("home/.gemini/trustedFolders.json", trusted.to_string());
    let agent = launch(rig, name, &["--worktree", "fix"]);
    rig.bed.ok(&["send", &agent.pane, "ECHO giraffe ENDS", "--wait"]);
    let cwd = agent.session()["cwd"].clone();
    rig.tmux.run(&["kill-pane", "-t", &agent.pane]);
    until(|| rig.bed.json(&["sessions"]), |all| all["conversations"][0]["live"] == false);
    rig.bed.sh(&format!("cd project; git worktree remove --force {cwd}"));
    if name == "opencode" {
        assert!(rig.bed.fails(&["resume", "giraffe"]).contains("only in its own folder"));
        return assert_eq!(rig.tmux.run(&["list-panes", "-a"]).lines().count(), 1);
    }
    let resumed = rig.bed.json(&["resume", "giraffe"]);
    assert_eq!(resumed["substitute_folder"], rig.bed.text("home/project"));
    let agent = Agent { rig, pane: resumed["pane"].as_str().unwrap().to_owned() };
    assert_carries_on(rig, &agent, "ECHO giraffe ENDS");
}

fn restore<'a>(rig: &'a Rig, number: usize) -> Vec<Agent<'a>> {
    until(
        || rig.bed.sessions(),
        |all| {
            all.iter().filter(|it| it["cut_off"].is_object() && it["state"] == "ended").count()
                == number
        },
    );
    let restored = rig.bed.json(&["restore"]);
    let pane = |it: &Value| Agent { rig, pane: it["pane"].as_str().expect("a pane").to_owned() };
    restored["agents"].as_array().unwrap().iter().map(pane).collect()
}

fn assert_carries_on(rig: &Rig, agent: &Agent, earlier: &str) {
    agent.until_shown(earlier);
    until(|| agent.session(), Value::is_object);
    rig.model.forget();
    assert_eq!(
        rig.bed.ok(&["send", &agent.pane, "ECHO again ENDS", "--wait"]),
        "ECHO again ENDS\n"
    );
    assert!(rig.model.has_heard(earlier));
}
