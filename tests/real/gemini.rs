//! The real Gemini CLI, in mixtures that no recording has.

use serde_json::json;

use super::kinds::Kind::Gemini;
use super::kinds::with;
use super::model::{Step, after, call, say};
use crate::bed::until;

with! { Gemini,
    fn with_tools_a_usage_limit_is_read_from_the_screen(rig) {
        rig.install();
        let agent = rig.start(Gemini, "");
        agent.ask_for("QUOTA words", [Step::Fail(429)]);
        agent.goes("working attention", "attention");
        assert!(agent.request()["summary"].as_str().unwrap().starts_with("Usage limit reached"));
        agent.answer("Keep trying", "2");
        let session = until(|| agent.session(), |session| session["state"] == "failed");
        assert_eq!(session["turn"]["failure"]["reason"], "rate_limit");
        assert_eq!(rig.bed.alert_kinds(), ["attention", "failed"]);
    }
}

with! { Gemini,
    fn with_tools_an_edit_is_approved_and_a_command_denied_from_the_inbox(rig) {
        rig.bed.configure("answering = true", "");
        rig.install();
        let agent = rig.start(Gemini, "");
        let edit = call("write_file", json!({"file_path": "note.txt", "content": "hello\n"}));
        agent.ask_for("EDIT it", [edit, after("next", Gemini.asking("never"))]);
        agent.goes("working attention", "attention");
        rig.bed.ok(&["approve", agent.request()["id"].as_str().unwrap()]);
        agent.goes("working", "");
        rig.open("next");
        agent.goes("attention", "attention");
        rig.bed.ok(&["deny", agent.request()["id"].as_str().unwrap()]);
        agent.is_declined();
        assert_eq!(rig.bed.read("home/project/note.txt"), "hello\n");
    }
}

with! { Gemini,
    fn with_tools_an_untrusted_folder_is_tracked_with_no_hook_and_doctor_says_why(rig) {
        let rules = json!({rig.bed.text("home/project"): "DO_NOT_TRUST"});
        rig.bed.write("home/.gemini/trustedFolders.json", rules.to_string());
        rig.install();
        let agent = rig.start(Gemini, "");
        agent.ask_for("APPROVE it", [after("call", Gemini.asking("command"))]);
        agent.goes("working", "");
        rig.open("call");
        agent.goes("attention", "attention");
        agent.answer("Allow once", "Enter");
        agent.goes("working", "");
        rig.open("command");
        agent.goes("ready", "ready");
        assert!(rig.bed.beacon(&["doctor"]).out.contains("a folder that is not trusted"));
        assert!(rig.bed.sh("cd project; beacon doctor || :").contains("does not trust the folder"));
    }
}

with! { Gemini,
    fn with_tools_folder_trust_is_attention_and_the_restart_after_it_keeps_the_pane(rig) {
        rig.bed.write("home/.gemini/trustedFolders.json", "{}");
        rig.install();
        let agent = rig.shell();
        agent.keys(&["gemini", "Enter"]);
        assert!(agent.request()["summary"].as_str().unwrap().contains("Do you trust"));
        agent.answer("Trust folder", "Enter");
        until(|| agent.session(), |session| session["session_id"].is_string());
        agent.until_shown(Gemini.prompt());
        agent.is_idle();
        agent.ask_for("PLAIN words", [say("Done.")]);
        agent.goes("working ready", "attention ready");
        assert_eq!(rig.bed.sessions().len(), 1);
    }
}

with! { Gemini,
    fn with_tools_with_no_title_a_background_command_holds_the_answer_across_a_restart(rig) {
        rig.bed.sh("sed -i.old 's/^{/{ \"ui\": {\"hideWindowTitle\": true}, \\/\\/ mine/' .gemini/settings.json");
        rig.install();
        let agent = rig.start(Gemini, "--yolo");
        agent.ask_for("SERVE it", [call("run_shell_command", json!({"command": "allowed shell", "is_background": true}))]);
        agent.goes("working background", "");
        rig.bed.kill_daemon();
        rig.start_daemon();
        assert_eq!(agent.session()["state"], "background");
        rig.open("shell");
        agent.goes("ready", "ready");
    }
}

with! { Gemini,
    fn with_tools_its_question_about_a_loop_is_a_request_and_no_answer(rig) {
        rig.install();
        let agent = rig.start(Gemini, "--yolo");
        agent.ask_for("LOOP on", vec![Gemini.shell("true"); 20]);
        agent.goes("working attention", "attention");
        assert!(agent.request()["summary"].as_str().unwrap().contains("loop was detected"));
    }
}
