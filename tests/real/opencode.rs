//! The real OpenCode, in mixtures that no recording has.

use serde_json::json;

use super::kinds::Kind::OpenCode;
use super::kinds::with;
use super::model::{after, call, say};
use crate::bed::until;

with! { OpenCode,
    fn with_tools_the_plugin_approves_a_subagents_edit_and_denies_with_a_reason(rig) {
        rig.bed.configure("answering = true", "");
        rig.install();
        let agent = rig.start(OpenCode, "");
        rig.model.script("CHILD", [call("write", json!({"filePath": rig.bed.text("home/project/note.txt"), "content": "hello\n"}))]);
        let task = call("task", json!({"description": "A task", "prompt": "CHILD work", "subagent_type": "general"}));
        agent.ask_for("SPAWN it", [task, after("next", OpenCode.asking("never")), after("last", say("Not done."))]);
        agent.goes("working attention", "attention");
        rig.bed.ok(&["approve", agent.request()["id"].as_str().unwrap()]);
        agent.goes("working", "");
        rig.open("next");
        agent.goes("attention", "attention");
        rig.bed.ok(&["deny", agent.request()["id"].as_str().unwrap(), "--reason", "use a branch"]);
        rig.open("last");
        agent.goes("working ready", "ready");
        assert_eq!(rig.bed.read("home/project/note.txt"), "hello\n");
    }
}

with! { OpenCode,
    fn with_tools_what_it_approves_by_itself_and_a_persons_command_give_no_alert(rig) {
        rig.install();
        let agent = rig.start(OpenCode, "--auto");
        rig.open("command");
        agent.ask_for("APPROVE it", [OpenCode.asking("command")]);
        agent.goes("working ready", "ready");
        agent.keys(&["!"]);
        agent.command("allowed own");
        agent.goes("working", "");
        rig.open("own");
        agent.goes("idle", "");
        assert_eq!(rig.bed.turns(&[]).len(), 1);
    }
}

with! { OpenCode,
    fn with_tools_a_turn_that_was_left_for_a_new_one_is_still_announced(rig) {
        rig.install();
        let agent = rig.start(OpenCode, "");
        agent.ask_for("LEFT words", [after("left", say("Done."))]);
        agent.goes("working", "");
        let left = agent.session()["session_id"].as_str().unwrap().to_owned();
        agent.command("/new");
        agent.goes("idle", "");
        agent.ask_for("NEW words", [after("new", say("Done."))]);
        agent.goes("working", "");
        rig.open("left");
        assert_eq!(rig.bed.until_state(&left, "ended")["unread"], true);
        rig.open("new");
        agent.goes("ready", "ready ready");
    }
}

with! { OpenCode,
    fn with_tools_terminals_on_a_shared_server_keep_their_own_conversations(rig) {
        rig.install();
        let server = rig.shell();
        server.keys(&["opencode serve --port 4097", "Enter"]);
        server.until_shown("listening");
        let [first, second] = [(); 2].map(|()| rig.start(OpenCode, "attach http://127.0.0.1:4097"));
        let options = json!([{"label": "SQLite", "description": "A file"}, {"label": "Postgres", "description": "A server"}]);
        let questions = json!({"questions": [{"question": "Which database?", "header": "Database", "options": options}]});
        first.ask_for("ASK me", [call("question", questions)]);
        first.goes("working attention", "attention");
        assert_eq!(first.request()["summary"], "Which database?");
        second.ask_for("PLAIN words", [say("Done.")]);
        second.goes("working ready", "ready");
        first.answer("Postgres", "Enter");
        first.goes("working ready", "ready");
        assert_eq!(rig.bed.sessions().len(), 2);
    }
}

with! { OpenCode,
    fn with_tools_a_turn_that_ends_with_no_daemon_is_announced_and_continue_finds_it(rig) {
        rig.install();
        let agent = rig.start(OpenCode, "");
        agent.ask_for("PLAIN words", [after("reply", say("Done at last."))]);
        agent.goes("working", "");
        let key = agent.session()["session_id"].clone();
        rig.bed.kill_daemon();
        rig.open("reply");
        agent.until_shown("Done at last.");
        rig.start_daemon();
        until(|| agent.session(), |session| session["state"] == "ready" && session["title"] == "A mock title");
        agent.command("/exit");
        until(|| agent.session(), |session| session["state"] == "ended");
        agent.start(OpenCode, "--continue");
        until(|| agent.session(), |session| session["state"] == "idle" && session["session_id"] == key);
        assert_eq!((rig.bed.sessions().len(), rig.bed.alert_kinds()), (1, vec!["ready".to_owned()]));
    }
}
