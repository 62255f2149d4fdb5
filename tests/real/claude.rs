//! The cases in which Claude Code's hooks alone mislead.

use rustix::process::Signal;
use serde_json::json;

use super::model::{Step, after, call, say};
use super::rig::{Rig, real};
use crate::bed::{signal, until};

pub const DIALOG: &str = "Do you want to proceed?";

pub fn bash(command: &str) -> Step {
    call("Bash", json!({"command": command, "description": "Run it"}))
}

pub fn subagent(script: &str) -> Step {
    let input = json!({"description": "Check", "prompt": script, "subagent_type": "general-purpose", "run_in_background": true});
    call("Agent", input)
}

/// Adds someone else's Stop hook, which blocks the first stop once the gate `blocker` opens.
pub fn block_first_stop(rig: &Rig) {
    rig.bed.script("blocker", "grep -q '\"stop_hook_active\":true' && exit 0\nallowed blocker\necho 'Not yet' >&2\nexit 2");
    rig.claude_settings(|settings| {
        settings["hooks"]["Stop"] = json!([{"hooks": [{"type": "command", "command": "blocker"}]}])
    });
}

real! {
    fn two_panes_on_one_conversation_each_show_their_own_state(rig) {
        rig.install();
        let first = rig.claude("");
        first.is_idle();
        first.prompt("OPENING words", [after("opening", say("Hello."))]);
        first.goes("working", "");
        rig.open("opening");
        first.goes("ready", "ready");
        let second = rig.claude("--continue");
        until(|| second.session(), |session| session["session_id"] == first.session()["session_id"]);
        second.is_idle();

        first.prompt("ASKER one", [bash("asking build")]);
        first.goes("working attention", "attention");
        second.prompt("OTHER pane", [after("other", say("Done."))]);
        second.goes("working", "");
        rig.open("other");
        second.goes("ready", "ready");
        second.enter("/exit", "Enter");
        until(|| second.session(), |session| session.is_null() || session["state"] == "ended");

        first.answer(DIALOG, "1");
        first.goes("working", "");
        rig.open("build");
        first.goes("ready", "ready");
    }
}

real! {
    fn dialogs_clear_as_soon_as_they_are_answered(rig) {
        rig.install();
        let claude = rig.claude("");
        claude.is_idle();

        claude.prompt("LONG build", [bash("asking build")]);
        claude.goes("working attention", "attention");
        until(|| claude.session(), |session| session["requests"][0]["summary"] == "Bash: asking build");
        claude.answer(DIALOG, "1");
        claude.goes("working", "");
        rig.open("build");
        claude.goes("ready", "ready");
        until(|| claude.session(), |session| session["title"] == "A mock title");

        claude.prompt("REFUSED build", [bash("asking never")]);
        claude.goes("working attention", "attention");
        claude.answer(DIALOG, "Escape");
        claude.is_declined();

        let read = |name: &str| {
            rig.bed.write(name, "text\n");
            ("Read", json!({"file_path": rig.bed.path(name)}))
        };
        claude.prompt("TWICE read", [Step::Calls(vec![read("outside/first"), read("outside/second")]), after("read", say("Read."))]);
        until(|| claude.session(), |session| session["requests"][1].is_object());
        claude.goes("working attention", "attention attention");
        claude.answer(DIALOG, "1");
        until(|| claude.session(), |session| session["requests"].as_array().unwrap().len() == 1);
        claude.answer(DIALOG, "1");
        claude.goes("working", "");
        rig.open("read");
        claude.goes("ready", "ready");

        let options = json!([{"label": "SQLite", "description": "One file"}, {"label": "Postgres", "description": "A server"}]);
        let question = json!({"question": "Which database?", "header": "Database", "multiSelect": false, "options": options});
        claude.prompt("QUESTION time", [call("AskUserQuestion", json!({"questions": [question]})), after("asked", say("Noted."))]);
        claude.goes("working attention", "attention");
        until(|| claude.session(), |session| session["requests"][0]["kind"] == "question");
        claude.answer("Postgres", "1");
        claude.goes("working", "");
        rig.open("asked");
        claude.goes("ready", "ready");
    }
}

real! {
    fn interrupts_failures_queues_and_kills_end_a_turn_truly(rig) {
        rig.install();
        let claude = rig.claude("");
        claude.is_idle();

        claude.prompt("TOOL run", [bash("allowed never")]);
        rig.until_held("never");
        claude.keys(&["Escape"]);
        claude.goes("working interrupted", "");

        claude.prompt("ERROR please", [Step::Fail(401)]);
        claude.goes("working failed", "failed");
        assert_eq!(claude.session()["turn"]["failure"]["reason"], "authentication_failed");

        claude.prompt("FIRST task", [after("first", say("One."))]);
        rig.until_held("first");
        claude.prompt("SECOND task", [after("second", say("Two."))]);
        claude.until_shown("queued");
        rig.open("first");
        rig.until_held("second");
        claude.goes("working", "");
        rig.open("second");
        claude.goes("ready", "ready");

        claude.prompt("DOOMED task", [after("doom", say("Never."))]);
        rig.until_held("doom");
        claude.goes("working", "");
        let key = claude.session()["session_id"].as_str().unwrap().to_owned();
        signal(claude.pid(), Signal::KILL);
        assert_eq!(rig.bed.until_state(&key, "ended")["turn"]["outcome"], "ended");
        claude.goes("", "");
    }
}

real! {
    fn a_blocked_stop_is_not_the_end(rig) {
        block_first_stop(rig);
        rig.install();
        let claude = rig.claude("");
        claude.is_idle();
        claude.prompt("BLOCKED task", [say("Done, I think."), after("again", say("Done now."))]);
        rig.until_held("blocker");
        claude.goes("working", "");
        rig.open("blocker");
        rig.until_held("again");
        claude.goes("", "");
        rig.open("again");
        claude.goes("ready", "ready");
    }
}

real! {
    fn subagents_and_nested_runs_are_not_announced(rig) {
        rig.install();
        let claude = rig.claude("");
        claude.is_idle();

        rig.model.script("CHILD", [bash("allowed child"), say("Checked.")]);
        claude.prompt("DELEGATE it", [subagent("CHILD"), say("Started."), after("woken", say("It is done."))]);
        claude.goes("working background", "");
        rig.open("child");
        claude.goes("working", "");
        rig.open("woken");
        claude.goes("ready", "ready");

        rig.model.script("INNER", [say("Inner answer.")]);
        claude.prompt("OUTER run", [bash("claude -p INNER"), after("outer", say("Outer answer."))]);
        rig.until_held("outer");
        claude.goes("working", "");
        let all = rig.bed.json(&["status", "--all"]);
        let nested = all["sessions"].as_array().unwrap().iter().find(|session| session["nested"] == true).unwrap();
        assert!(nested["turn"]["outcome"] == "ready" && nested["pane"].is_null() && nested["unread"] == false, "{nested:#}");
        assert_eq!(rig.bed.sessions().len(), 1);
        rig.open("outer");
        claude.goes("ready", "ready");
    }
}
