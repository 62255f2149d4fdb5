//! The real Copilot CLI, in mixtures that no recording has.

use serde_json::json;

use super::kinds::Kind::Copilot;
use super::kinds::with;
use super::model::{Step, after, call, say};
use crate::bed::until;

with! { Copilot,
    fn with_tools_an_edit_is_approved_and_a_command_denied_from_the_inbox(rig) {
        rig.bed.configure("answering = true", "");
        rig.install();
        let agent = rig.start(Copilot, "");
        let edit = call("create", json!({"path": rig.bed.text("home/project/note.txt"), "file_text": "hello\n"}));
        agent.ask_for("EDIT it", [edit, after("next", Copilot.asking("never"))]);
        agent.goes("working attention", "attention");
        agent.until_shown("1. Yes");
        rig.bed.ok(&["approve", agent.request()["id"].as_str().unwrap()]);
        agent.goes("working", "");
        rig.open("next");
        agent.goes("attention", "attention");
        agent.until_shown("1. Yes");
        rig.bed.ok(&["deny", agent.request()["id"].as_str().unwrap()]);
        until(|| agent.session(), |session| session["state"] == "interrupted");
        assert_eq!(rig.bed.read("home/project/note.txt"), "hello\n");
    }
}

with! { Copilot,
    fn with_tools_a_projects_claude_hooks_make_no_claude_session(rig) {
        rig.install();
        rig.bed.write("home/project/.claude/settings.json", rig.bed.read("home/.claude/settings.json"));
        let agent = rig.start(Copilot, "--allow-all");
        agent.ask_for("TOOL it", [Copilot.shell("touch made")]);
        agent.goes("working ready", "ready");
        let all = rig.bed.json(&["status", "--all"]);
        assert_eq!(all["sessions"].as_array().unwrap().len(), 1, "{all:#}");
        assert!(rig.bed.path("home/project/made").exists());
    }
}

with! { Copilot,
    fn with_tools_a_request_outlasts_a_restart_and_clear_and_rename_follow(rig) {
        rig.install();
        let agent = rig.start(Copilot, "");
        agent.ask_for("APPROVE it", [Copilot.asking("command")]);
        agent.goes("working attention", "attention");
        rig.bed.kill_daemon();
        rig.start_daemon();
        assert_eq!(agent.session()["requests"].as_array().unwrap().len(), 1);
        rig.open("command");
        agent.answer("1. Yes", "Enter");
        agent.goes("working ready", "ready");
        agent.command("/rename Billing: the fix");
        let old = until(|| agent.session(), |session| session["title"] == "Billing: the fix");
        agent.command("/clear");
        agent.goes("idle", "");
        assert_ne!(agent.session()["session_id"], old["session_id"]);
        assert_eq!(agent.session()["cwd"], old["cwd"]);
        assert_eq!(rig.bed.sessions().len(), 1);
    }
}

with! { Copilot,
    fn with_tools_a_background_subagent_asks_and_holds_the_answer(rig) {
        rig.install();
        let agent = rig.start(Copilot, "");
        rig.model.script("CHILD", [after("child", Copilot.asking("command"))]);
        let task = json!({"name": "worker", "description": "A task", "agent_type": "general-purpose", "prompt": "CHILD work", "mode": "background"});
        agent.ask_for("SPAWN it", [call("task", task), say("It is under way.")]);
        agent.goes("working background", "");
        rig.open("child");
        agent.goes("attention", "attention");
        rig.open("command");
        agent.answer("1. Yes", "Enter");
        until(|| agent.session(), |session| session["state"] == "ready");
        assert_eq!(rig.bed.alert_kinds(), ["attention", "ready"]);
    }
}

with! { Copilot,
    fn with_tools_two_calls_ask_in_turn_and_a_failure_follows(rig) {
        rig.install();
        let agent = rig.start(Copilot, "");
        let both = ["one", "two"].map(|gate| ("bash", json!({"command": format!("asking {gate}"), "description": "A command"})));
        agent.ask_for("TWICE it", [Step::Calls(both.into()), Step::Fail(400)]);
        for gate in ["one", "two"] {
            rig.open(gate);
            let id = agent.request()["id"].clone();
            agent.answer("1. Yes", "Enter");
            until(|| agent.session(), |session| session["requests"][0]["id"] != id);
        }
        until(|| agent.session(), |session| session["state"] == "failed");
        assert_eq!(rig.bed.alert_kinds(), ["attention", "attention", "failed"]);
    }
}
