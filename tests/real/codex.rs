//! Codex under its shared server, where hooks know neither the pane nor half of what happens.

use serde_json::json;

use super::model::{Step, after, call, say};
use super::rig::real;
use crate::bed::until;

pub const DIALOG: &str = "Would you like to run";
pub const PLAN: &str = "<proposed_plan>\n# Plan\n1. Add a test.\n</proposed_plan>";

pub fn escalated(command: &str) -> Step {
    let input = json!({"cmd": command, "yield_time_ms": 60_000, "sandbox_permissions": "require_escalated", "justification": "May I?"});
    call("exec_command", input)
}

real! {
    fn approvals_interrupts_failures_questions_and_plans_are_true(rig) {
        rig.install();
        let codex = rig.codex("");
        codex.is_idle();

        codex.prompt("APPROVE the build", [after("start", escalated("asking build"))]);
        codex.goes("working", "");
        rig.open("start");
        codex.goes("attention", "attention");
        assert_eq!(codex.session()["requests"][0]["summary"], "Bash: asking build");
        codex.answer(DIALOG, "y");
        rig.until_held("build");
        codex.goes("working", "");
        rig.open("build");
        codex.goes("ready", "ready");
        assert_eq!(codex.session()["title"], "About approve the build");

        codex.prompt("DECLINE it", [escalated("asking never")]);
        codex.goes("working attention", "attention");
        codex.answer(DIALOG, "Escape");
        codex.is_declined();

        codex.prompt("SLOW thought", [after("slow", say("Never."))]);
        rig.until_held("slow");
        codex.keys(&["Escape"]);
        codex.goes("working interrupted", "");

        codex.prompt("ERROR please", [Step::Fail(500)]);
        codex.goes("working failed", "failed");
        assert_eq!(codex.session()["turn"]["failure"]["reason"], "internal_server_error");

        codex.enter("/plan", "Enter");
        codex.until_shown("Plan mode");
        let options = json!([{"label": "SQLite", "description": "One file."}, {"label": "Postgres", "description": "A server."}]);
        let question = json!({"id": "db", "header": "Database", "question": "Which database?", "options": options});
        codex.prompt("QUESTION time", [call("request_user_input", json!({"questions": [question]})), after("asked", say(PLAN))]);
        codex.goes("working attention", "attention");
        assert_eq!(codex.session()["requests"][0]["summary"], "Which database?");
        codex.answer("Postgres", "Enter");
        codex.goes("working", "");
        rig.open("asked");
        codex.goes("attention", "attention");
        assert_eq!(codex.session()["requests"][0]["kind"], "plan");
        rig.model.script("Implement the plan", [after("built", say("Built."))]);
        codex.answer("Implement this plan?", "Enter");
        rig.until_held("built");
        codex.reaches("working");
        rig.open("built");
        codex.goes("ready", "ready");
    }
}

real! {
    fn an_approval_that_the_reviewer_takes_is_no_request(rig) {
        let config = rig.bed.read("home/.codex/config.toml");
        rig.bed.write("home/.codex/config.toml", format!("approvals_reviewer = \"auto_review\"\n{config}"));
        rig.install();
        let codex = rig.codex("");
        codex.is_idle();
        codex.prompt("REVIEWED build", [escalated("asking build")]);
        rig.until_held("review");
        codex.goes("working", "");
        rig.open("review");
        rig.until_held("build");
        rig.open("build");
        codex.goes("ready", "ready");
        assert_eq!(rig.bed.sessions().len(), 1);
    }
}

real! {
    fn two_panes_in_one_folder_each_get_their_own_state_and_jump(rig) {
        rig.install();
        let (first, second) = (rig.codex(""), rig.codex(""));
        let terminal = rig.tmux.attach("work");
        first.is_idle();
        second.is_idle();

        second.prompt("SECOND pane", [after("second", escalated("asking never"))]);
        second.goes("working", "");
        first.prompt("FIRST pane", [after("first", say("One."))]);
        first.goes("working", "");
        rig.open("second");
        second.goes("attention", "attention");
        rig.open("first");
        first.goes("ready", "ready");

        for agent in [&second, &first] {
            rig.bed.ok(&["jump", agent.session()["session_id"].as_str().unwrap()]);
            assert_eq!(rig.tmux.view_of(&terminal), format!("work {}", agent.pane));
        }

        let old = first.session()["session_id"].as_str().unwrap().to_owned();
        first.enter("/new", "Enter");
        first.is_idle();
        assert!(first.session()["session_id"].is_null() && rig.bed.session(&old)["pane"].is_null());
        first.enter(&format!("/resume {old}"), "Enter");
        assert_eq!(until(|| first.session(), |session| session["session_id"] == old)["state"], "ready");
        assert_eq!(rig.bed.sessions().len(), 2);
    }
}
