//! Stopping the real agents, and dropping the prompts that wait for them.

use serde_json::json;

use super::fleet::{self, echoes, for_all_six, launch};
use super::kinds;
use super::model::{after, call, say};
use super::rig::Rig;
use crate::bed::until;

for_all_six!(a_stop_ends_work_and_declines_a_request_and_a_quit_is_no_cut_off);
fn a_stop_ends_work_and_declines_a_request_and_a_quit_is_no_cut_off(rig: &Rig, name: &str) {
    let agent = &launch(rig, name, &[]);
    let pane = agent.pane.as_str();
    echoes(agent, "first");
    assert!(rig.bed.ok(&["stop", pane]).contains("was in no turn"));

    rig.model.script("SLOW", [after("slow", say("Too late."))]);
    rig.bed.ok(&["send", pane, "SLOW words"]);
    rig.until_held("slow");
    assert!(rig.bed.ok(&["stop", pane]).starts_with("Stopped "));
    assert_eq!(agent.session()["state"], "interrupted");

    rig.model.script("APPROVE", [kinds::asking(name, "never"), after("slow", say("Too late."))]);
    assert_eq!(rig.bed.beacon(&["send", pane, "APPROVE it", "--wait"]).code, 10);
    rig.bed.ok(&["stop", pane]);
    assert_eq!(agent.session()["state"], "interrupted");
    echoes(agent, "again");
    assert!(!rig.bed.path("home/project/never.reached").exists());

    assert!(rig.bed.ok(&["stop", pane, "--quit"]).contains("has ended"));
    assert!(rig.bed.sessions().iter().all(|session| session["state"] == "ended"));
    assert!(!rig.bed.ok(&["restore", "--dry-run"]).contains(name));
    assert_eq!(rig.bed.alert_kinds(), ["ready", "attention", "ready"]);
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_a_projects_agents_are_prompted_shown_at_work_and_stopped_together() {
    fleet::with(&[], |rig| {
        let agents = ["claude", "claude"].map(|name| launch(rig, name, &[]));
        let each = |words: &[&str], field: &str| {
            let all = rig.bed.json(&[words, &["--project", "project"]].concat());
            Vec::from_iter(all["results"].as_array().unwrap().iter().map(|it| it[field].clone()))
        };
        assert_eq!(each(&["send", "ECHO all ENDS", "--wait"], "answer"), ["ECHO all ENDS"; 2]);
        assert_eq!(each(&["wait"], "answer"), ["ECHO all ENDS"; 2]);

        rig.model.script("TOOL", [super::claude::bash("allowed never")]);
        assert_eq!(each(&["send", "TOOL use"], "queued"), [false; 2]);
        for agent in &agents {
            until(|| agent.session(), |session| session["activity"]["tool"] == "Bash");
        }
        assert_eq!(each(&["send", "ECHO giraffe ENDS"], "queued"), [true; 2]);
        assert!(rig.bed.ok(&["status"]).contains("1 queued"));
        assert_eq!(rig.bed.json(&["send", &agents[0].pane, "--cancel"])["dropped"], 1);
        assert_eq!(agents[0].session()["queued"].as_u64().unwrap_or(0), 0);
        let mut dropped = each(&["stop"], "dropped");
        dropped.sort_by_key(serde_json::Value::as_u64);
        assert_eq!(dropped, [0, 1]);
        assert!(
            rig.bed
                .sessions()
                .iter()
                .all(|it| it["state"] == "interrupted" && it["activity"].is_null())
        );
        assert!(!rig.model.has_heard("giraffe"));
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_codex_tells_of_a_command_that_runs_on_and_leaves_a_clean_shell() {
    fleet::with(&[], |rig| {
        let agent = rig.codex("");
        let command = call("exec_command", json!({"cmd": "allowed never"}));
        agent.prompt("TOOL use", [command, after("slow", say("Too late."))]);
        rig.until_held("never");
        agent.until_shown("/stop to close");
        until(|| agent.session(), |session| session["state"] == "working");
        assert!(rig.bed.ok(&["stop", &agent.pane]).contains(" still "));
        rig.open("never");
        rig.bed.ok(&["stop", &agent.pane, "--quit"]);
        assert_eq!(rig.tmux.show(&agent.pane, "#{alternate_on}"), "0");
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_a_stop_also_ends_the_turn_of_a_prompt_that_gemini_had_queued() {
    fleet::with(&["gemini"], |rig| {
        let agent = launch(rig, "gemini", &[]);
        rig.model.script("SLOW", [after("slow", say("Too late."))]);
        rig.bed.ok(&["send", &agent.pane, "SLOW words"]);
        rig.until_held("slow");
        agent.command("SLOW again");
        agent.until_shown("Queued");
        rig.bed.ok(&["stop", &agent.pane]);
        assert!(!rig.tmux.screen(&agent.pane).contains("esc to cancel"));
        assert_eq!(agent.session()["state"], "interrupted");
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_copilots_row_shows_a_tool_that_was_approved() {
    fleet::with(&["copilot"], |rig| {
        let agent = launch(rig, "copilot", &[]);
        rig.model.script("APPROVE", [kinds::asking("copilot", "gate")]);
        assert_eq!(rig.bed.beacon(&["send", &agent.pane, "APPROVE it", "--wait"]).code, 10);
        agent.answer("1. Yes", "Enter");
        rig.until_held("gate");
        let session = until(|| agent.session(), |session| session["state"] == "working");
        assert_eq!(session["activity"]["tool"], "bash");
    });
}
