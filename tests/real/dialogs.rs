//! Start-up dialogs, answers by key, and Ctrl+Z.

use serde_json::json;

use super::claude;
use super::model::{after, call, say};
use super::rig::{Agent, Rig, real};
use crate::bed::until;

fn request(agent: &Agent) -> String {
    agent.session()["requests"][0]["id"].as_str().unwrap().to_owned()
}

fn until_waits_at(agent: &Agent, heading: &str) {
    until(|| agent.session(), |session| session["requests"][0]["summary"] == heading);
    agent.goes("idle attention", "attention");
}

fn until_popup_shows(rig: &Rig, terms: &[&str]) {
    let popup = rig.tmux.window("work", "project", "beacon tui");
    for term in terms {
        rig.tmux.until_shown(&popup, term);
    }
    rig.tmux.run(&["kill-pane", "-t", &popup]);
}

real! {
    fn claudes_trust_question_subagent_and_suspension_are_true(rig) {
        rig.bed.configure("answering = true", "");
        rig.install();
        let agent = rig.shell();
        agent.keys(&["mkdir ~/new; cd ~/new; claude", "Enter"]);
        until_waits_at(&agent, "Trust this folder?");
        agent.keys(&["Down"]);
        agent.answer("❯ Yes", "Enter");
        agent.goes("idle", "");
        agent.until_shown("for shortcuts");
        assert!(rig.bed.turns(&[]).is_empty());

        let unsandboxed = json!({"command": "asking child", "description": "To fetch it", "dangerouslyDisableSandbox": true});
        rig.model.script("CHILD", [after("ask", call("Bash", unsandboxed)), say("Fine.")]);
        agent.prompt("DELEGATE it", [claude::subagent("CHILD"), say("Started."), say("Done.")]);
        agent.goes("working background", "");
        rig.open("ask");
        agent.goes("attention", "attention");
        agent.until_shown(claude::DIALOG);

        agent.keys(&["C-z"]);
        agent.goes("interrupted", "");
        agent.keys(&["fg", "Enter"]);
        agent.goes("attention", "");
        agent.until_shown(claude::DIALOG);

        until_popup_shows(rig, &["Runs outside the sandbox", "Reason: To fetch it", "y Approve"]);
        rig.bed.ok(&["approve", &request(&agent)]);
        rig.until_held("child");
        agent.goes("background", "");
        rig.open("child");
        until(|| agent.session(), |session| session["state"] == "ready");
        assert_eq!(rig.bed.turns(&[]).len(), 2);
    }
}

real! {
    fn codexs_hook_review_alerts_and_an_approval_grants_what_was_shown(rig) {
        let config = rig.bed.read("home/.codex/config.toml");
        let config = config.replace("apps = false", "apps = false, exec_permission_approvals = true");
        let keymap = "tui.keymap.approval = { approve = \"g\", approve_for_prefix = \"y\" }";
        rig.bed.write("home/.codex/config.toml", format!("{keymap}\n{config}"));
        rig.bed.configure("answering = true", "");
        rig.install();
        let agent = rig.shell();
        agent.keys(&["codex --no-daemon", "Enter"]);
        until_waits_at(&agent, "Hooks need review");
        agent.keys(&["Down"]);
        agent.answer("› 2.", "Enter");
        agent.goes("idle", "");
        until(|| rig.tmux.show(&agent.pane, "#{pane_title}"), |title| title.ends_with("project"));

        let wider = json!({
            "cmd": "echo wider", "justification": "To fetch it",
            "sandbox_permissions": "with_additional_permissions",
            "additional_permissions": {"network": {"enabled": true}},
        });
        agent.prompt("WIDER build", [after("start", call("exec_command", wider)), after("end", say("Done."))]);
        agent.goes("working", "");
        rig.open("start");
        agent.goes("attention", "attention");
        until_popup_shows(rig, &["Permission rule: network", "Reason: To fetch it"]);
        rig.bed.ok(&["approve", &request(&agent)]);
        agent.until_shown("this time");
        agent.goes("working", "");

        agent.keys(&["C-z"]);
        agent.goes("interrupted", "");
        agent.keys(&["fg", "Enter"]);
        agent.goes("working", "");
        rig.open("end");
        agent.goes("ready", "ready");
    }
}
