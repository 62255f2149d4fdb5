//! Mixtures of cases that no recording has.

use rustix::process::Signal;
use serde_json::json;

use super::claude::{self, bash, block_first_stop, subagent};
use super::codex::{self, PLAN, escalated};
use super::model::{Step, after, call, say};
use super::rig::real;
use crate::bed::{signal, until};

real! {
    fn claude_mixes_queues_dialogs_subagents_and_failures(rig) {
        rig.install();
        let claude = rig.claude("");
        claude.is_idle();

        // A queued prompt, and then Esc on a dialog: the queued prompt runs.
        claude.prompt("ASKER one", [after("ask", bash("asking never"))]);
        rig.until_held("ask");
        claude.prompt("BEHIND it", [after("behind", say("Behind."))]);
        claude.until_shown("queued");
        rig.open("ask");
        claude.goes("working attention", "attention");
        claude.answer(claude::DIALOG, "Escape");
        rig.until_held("behind");
        claude.goes("working", "");
        rig.open("behind");
        claude.goes("ready", "ready");

        // A prompt of the person's own while a subagent runs: the subagent still holds the alert.
        rig.model.script("HELPER", [bash("allowed helper"), say("Checked.")]);
        claude.prompt("DELEGATE it", [subagent("HELPER"), say("Started.")]);
        claude.goes("working background", "");
        claude.prompt("MEANWHILE chat", [after("chat", say("Chatting.")), after("woken", say("It is done."))]);
        claude.goes("working", "");
        rig.open("chat");
        claude.goes("background", "");
        rig.open("helper");
        claude.goes("working", "");
        rig.open("woken");
        claude.goes("ready", "ready");

        // The turn fails while its subagent runs, and the subagent's report reopens it.
        rig.model.script("SURVIVOR", [bash("allowed survivor"), say("Checked.")]);
        claude.prompt("FRAGILE work", [subagent("SURVIVOR"), Step::Fail(401)]);
        claude.goes("working failed", "failed");
        rig.model.script("FRAGILE", [say("-"), after("recovered", say("Recovered."))]);
        rig.open("survivor");
        claude.goes("working", "");
        rig.open("recovered");
        claude.goes("ready", "ready");

        // The turn fails with a prompt queued behind it.
        claude.prompt("FAILING one", [after("fail", Step::Fail(401))]);
        rig.until_held("fail");
        claude.prompt("RESCUE it", [after("rescue", say("Rescued."))]);
        claude.until_shown("queued");
        rig.open("fail");
        rig.until_held("rescue");
        claude.goes("working", "");
        rig.open("rescue");
        claude.goes("ready", "ready");
    }
}

real! {
    fn claude_mixes_shells_holds_and_menus(rig) {
        rig.bed.configure("", "background_hold = \"1s\"");
        rig.install();
        let claude = rig.claude("");
        claude.is_idle();

        // A background shell outlasts the hold, and then ends: the reopened turn alerts again.
        let server = call("Bash", json!({"command": "allowed server", "description": "Serve", "run_in_background": true}));
        claude.prompt("SERVE it", [server, say("Serving."), after("woken", say("It stopped."))]);
        until(|| claude.session(), |session| session["unread"] == true);
        claude.goes("working background", "ready");
        rig.open("server");
        claude.goes("working", "");
        rig.open("woken");
        claude.goes("ready", "ready");

        // The person's own menu is no request, and a shell command of theirs is a turn.
        claude.enter("/model", "Enter");
        claude.answer("Select model", "Escape");
        claude.until_shown("Kept model");
        claude.keys(&["!"]);
        claude.enter("allowed own", "Enter");
        rig.until_held("own");
        claude.reaches("working");
        rig.open("own");
        claude.goes("ready", "ready");
    }
}

real! {
    fn claude_is_interrupted_while_a_stop_hook_runs(rig) {
        block_first_stop(rig);
        rig.install();
        let claude = rig.claude("");
        claude.is_idle();
        claude.prompt("BLOCKED task", [say("Done, I think.")]);
        rig.until_held("blocker");
        until(|| rig.bed.sh("cat .claude/projects/*/*.jsonl || :"), |log| log.contains("Done, I think."));
        claude.keys(&["Escape"]);
        claude.goes("working interrupted", "");
    }
}

real! {
    fn claude_is_followed_with_no_hooks_and_across_restarts(rig) {
        // It was running, with a dialog open, before Beacon was there at all.
        let claude = rig.claude("");
        claude.prompt("EARLY build", [bash("asking build"), after("reply", say("Built."))]);
        claude.until_shown(claude::DIALOG);
        rig.start_daemon();
        until(|| claude.session(), |session| session["state"] == "attention");
        claude.goes("attention", "attention");

        // The daemon restarts while the dialog waits: it is not announced again.
        rig.bed.kill_daemon();
        rig.start_daemon();
        assert_eq!(claude.session()["state"], "attention");
        claude.answer(claude::DIALOG, "1");
        claude.goes("working", "");

        // The turn ends while no daemon runs: that is announced once it is back.
        rig.bed.ok(&["daemon", "stop"]);
        rig.open("build");
        rig.open("reply");
        claude.until_shown("Built.");
        rig.start_daemon();
        assert_eq!(until(|| claude.session(), |session| session["state"] == "ready")["title"], "A mock title");
        assert_eq!(rig.bed.alert_kinds(), ["attention", "ready"]);
    }
}

real! {
    fn codex_mixes_queues_plans_subagents_and_failures(rig) {
        rig.install();
        let codex = rig.codex("");
        codex.is_idle();

        // An approval, with a prompt queued behind it that fails.
        codex.prompt("ASKER one", [after("ask", escalated("true"))]);
        codex.goes("working", "");
        rig.model.script("BEHIND", [after("behind", Step::Fail(500))]);
        codex.enter("BEHIND it", "Tab");
        codex.until_shown("Queued");
        rig.open("ask");
        codex.goes("attention", "attention");
        codex.answer(codex::DIALOG, "y");
        rig.until_held("behind");
        codex.reaches_after_a_gap("working");
        rig.open("behind");
        codex.goes("failed", "failed");

        // A background subagent asks for approval after its parent has stopped.
        rig.model.script("HELPER", [after("helper", escalated("asking helped"))]);
        let spawn = call("spawn_agent", json!({"task_name": "worker", "message": "HELPER task", "fork_turns": "none"}));
        codex.prompt("DELEGATE it", [spawn]);
        codex.goes("working background", "");
        rig.open("helper");
        codex.goes("attention", "attention");
        codex.answer(codex::DIALOG, "y");
        codex.goes("background", "");
        rig.open("helped");
        codex.goes("ready", "ready");

        // A plan is turned down, which no hook, log or title tells.
        codex.enter("/plan", "Enter");
        codex.until_shown("Plan mode");
        codex.prompt("PROPOSE something", [say(PLAN)]);
        codex.goes("working attention", "attention");
        codex.until_shown("Implement this plan?");
        // Only a dialog that Beacon has seen can be seen to go.
        rig.bed.ok(&["health"]);
        codex.answer("Implement this plan?", "Escape");
        codex.goes("ready", "");
    }
}

real! {
    fn codex_panes_with_one_name_are_told_apart_or_not_guessed(rig) {
        rig.install();
        let (first, second) = (rig.codex(""), rig.codex(""));
        first.is_idle();
        second.is_idle();

        // The same prompt gives two threads the same name.
        first.prompt("SAME words", [after("first", say("One."))]);
        first.goes("working", "");
        rig.open("first");
        first.goes("ready", "ready");
        second.prompt("SAME words", [after("second", say("Two."))]);
        second.goes("working", "");
        rig.open("second");
        second.goes("ready", "ready");
        let keys = [&first, &second].map(|agent| agent.session()["session_id"].as_str().unwrap().to_owned());
        assert_ne!(keys[0], keys[1]);

        // A TUI is killed in mid-turn, and the thread is resumed while the server still runs it.
        second.prompt("LASTING work", [after("lasting", say("Lasted."))]);
        rig.until_held("lasting");
        second.goes("working", "");
        signal(second.pid(), Signal::KILL);
        rig.bed.until_state(&keys[1], "ended");
        let third = rig.codex(&format!("resume {}", keys[1]));
        assert_eq!(until(|| third.session(), |session| session["state"] == "working")["session_id"], keys[1]);
        rig.open("lasting");
        until(|| third.session(), |session| session["state"] == "ready");
        assert_eq!(rig.bed.alert_kinds(), ["ready"; 3]);
        assert_eq!(first.session()["session_id"], keys[0]);
    }
}

real! {
    fn codex_is_followed_with_no_hooks_and_was_there_first(rig) {
        let codex = rig.codex("");
        codex.prompt("EARLY chat", [say("Chatted.")]);
        codex.until_shown("Chatted.");
        codex.prompt("WAITING build", [escalated("asking build")]);
        codex.until_shown(codex::DIALOG);
        rig.start_daemon();
        let session = until(|| codex.session(), |session| session["state"] == "attention");
        assert_eq!(session["title"], "About early chat");
        codex.answer(codex::DIALOG, "y");
        until(|| codex.session(), |session| session["state"] == "working");
        rig.open("build");
        until(|| codex.session(), |session| session["state"] == "ready");
        assert_eq!(rig.bed.alert_kinds(), ["attention", "ready"]);
    }
}
