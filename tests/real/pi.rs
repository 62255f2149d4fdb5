//! The real Pi, in mixtures that no recording has.

use serde_json::json;

use super::kinds::Kind::Pi;
use super::kinds::with;
use super::model::{Step, after, call, say};
use crate::bed::until;

with! { Pi,
    fn with_tools_a_question_has_its_text_and_a_request_is_answered_only_in_its_pane(rig) {
        rig.bed.configure("answering = true", "");
        rig.install();
        let agent = rig.start(Pi, "");
        let question = json!({"question": "Which database?", "options": [{"label": "SQLite"}, {"label": "Postgres"}]});
        agent.ask_for("ASK me", [call("question", question), after("next", Pi.asking("never"))]);
        agent.goes("working attention", "attention");
        assert_eq!(agent.request()["summary"], "Which database?");
        agent.answer("Postgres", "Enter");
        agent.goes("working", "");
        rig.open("next");
        agent.goes("attention", "attention");
        assert!(rig.bed.fails(&["approve", agent.request()["id"].as_str().unwrap()]).contains("in its pane"));
    }
}

with! { Pi,
    fn with_tools_a_pi_that_pi_runs_is_no_row_and_no_alert(rig) {
        rig.install();
        let agent = rig.start(Pi, "");
        rig.model.script("INNER", [after("inner", say("Inside."))]);
        agent.ask_for("OUTER words", [Pi.shell(&Pi.headless("INNER"))]);
        rig.until_held("inner");
        assert_eq!(rig.bed.sessions().len(), 1);
        rig.open("inner");
        agent.goes("working ready", "ready");
        assert_eq!(rig.bed.turns(&[]).len(), 1);
    }
}

with! { Pi,
    fn with_tools_a_reload_a_name_and_a_new_conversation_keep_one_row(rig) {
        rig.install();
        let agent = rig.start(Pi, "");
        agent.command("/reload");
        agent.until_shown("Reloaded");
        agent.ask_for("PLAIN words", [say("Done.")]);
        agent.goes("working ready", "ready");
        agent.command("/name Billing fix");
        until(|| agent.session(), |session| session["title"] == "Billing fix");
        agent.command("/new");
        agent.is_idle();
        agent.ask_for("NEXT words", [say("Done.")]);
        agent.goes("working ready", "ready");
        assert_eq!(rig.bed.sessions().len(), 1);
    }
}

with! { Pi,
    fn with_tools_retries_fail_once_with_the_extension_or_without_it(rig) {
        rig.bed.sh("sed -i.old 's/^{/{ \"retry\": {\"maxRetries\": 2, \"baseDelayMs\": 500},/' .pi/agent/settings.json");
        rig.install();
        for arguments in ["", "--no-extensions"] {
            let agent = rig.start(Pi, arguments);
            agent.ask_for("BUSY words", [Step::Fail(503)]);
            agent.goes("working failed", "failed");
            agent.until_shown("after 2 attempts");
        }
    }
}

with! { Pi,
    fn with_tools_a_loop_of_runs_with_no_session_file_alerts_once(rig) {
        rig.install();
        let shell = rig.shell();
        shell.keys(&["for n in 1 2 3; do pi --no-session -p words; done; echo over $n", "Enter"]);
        shell.until_shown("over 3");
        until(|| (rig.bed.turns(&[]).len(), rig.bed.alerts().len()), |(turns, alerts)| *turns == 3 && *alerts > 0);
        assert_eq!(rig.bed.alert_kinds(), ["ready"]);
    }
}
