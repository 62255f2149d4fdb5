//! Prompts that go through an agent's own channel, and what Claude's mod tells.

use serde_json::json;

use super::fleet::{self, echoes, launch};
use super::model::{Step, after, say};
use super::rig::{Agent, Rig};
use crate::bed::{Bed, until};

macro_rules! for_each_channel {
    ($test:ident) => {
        mod $test {
            $crate::real::fleet::for_all_six!(@each $test, with, with_tools_claude "claude",
                with_tools_codex "codex", with_tools_opencode "opencode", with_tools_pi "pi");
        }
    };
}

#[track_caller]
fn until_doctor_says(rig: &Rig, way: &str) {
    let words = format!("prompts and stops for 1 session {way}");
    until(|| rig.bed.beacon(&["doctor"]).out, |out| out.contains(&words));
}

/// Codex and OpenCode have no conversation to give a prompt to before the first.
fn with_conversation<'a>(rig: &'a Rig, name: &str) -> Agent<'a> {
    let agent = launch(rig, name, &[]);
    echoes(&agent, "first");
    until_doctor_says(rig, "go through");
    agent
}

for_each_channel!(a_prompt_and_a_stop_leave_a_draft_alone);
fn a_prompt_and_a_stop_leave_a_draft_alone(rig: &Rig, name: &str) {
    let agent = &with_conversation(rig, name);
    agent.keys(&["-l", "ECHO half a"]);
    agent.until_shown("ECHO half a");
    echoes(agent, "beside\tit,\n  whole");

    rig.model.script("SLOW", [after("slow", say("Too late."))]);
    rig.bed.ok(&["send", &agent.pane, "SLOW words"]);
    rig.until_held("slow");
    rig.bed.ok(&["send", &agent.pane, "ECHO giraffe ENDS"]);
    let stopped = &rig.bed.json(&["stop", &agent.pane])["results"][0];
    assert!(stopped["interrupted"] == true && stopped["dropped"] == 1, "{stopped}");
    assert_eq!(stopped["session"]["state"], "interrupted");

    rig.bed.kill_daemon();
    rig.start_daemon();
    until_doctor_says(rig, "go through");
    echoes(agent, "after a restart");
    agent.command(" thought ENDS");
    until(|| rig.model.arrivals("ECHO half a thought ENDS"), |all| all.len() == 1);
    assert!(!rig.model.has_heard("giraffe"));
}

for_each_channel!(without_its_channel_a_prompt_is_typed_once);
fn without_its_channel_a_prompt_is_typed_once(rig: &Rig, name: &str) {
    match name {
        "claude" => fleet::remove_claudes_mod(rig),
        // As a later release might, the agent loses the call that its plugin makes.
        "opencode" => rename(rig.bed, ".config/opencode", "api.renderer."),
        "pi" => rename(rig.bed, ".pi", "pi.sendUserMessage"),
        _ => {}
    }
    let agent = &launch(rig, name, &[]);
    echoes(agent, "first");
    if name == "codex" {
        rig.bed.sh("rm .codex/app-server-control/app-server-control.sock");
    }
    echoes(agent, "second");
    assert_eq!(rig.model.arrivals("ECHO second ENDS").len(), 1);
    agent.keys(&["-l", "my draft"]);
    agent.until_shown("my draft");
    assert!(rig.bed.fails(&["send", &agent.pane, "ECHO no"]).contains("draft"));
}

fn rename(bed: &Bed, folder: &str, call: &str) {
    bed.sh(&format!("grep -rlF '{call}' {folder} | xargs sed -i.old 's/{call}/gone.&/'"));
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_a_prompt_keeps_the_mode_that_the_person_has_chosen() {
    let modes = [
        ("codex", "BTab", "Plan mode", "# Plan Mode"),
        ("opencode", "Tab", "Plan ·", "Plan mode ACTIVE"),
        ("claude", "BTab BTab", "plan mode on", "Plan mode is active"),
    ];
    fleet::with(&["opencode"], |rig| {
        for (name, keys, shown, told) in modes {
            let agent = &launch(rig, name, &[]);
            echoes(agent, "first");
            agent.keys(&Vec::from_iter(keys.split(' ')));
            agent.until_shown(shown);
            if name == "claude" {
                // It is typed, and so tells the model of the mode.
                echoes(agent, "in the new mode");
            }
            agent.keys(&["-l", "my draft"]);
            agent.until_shown("my draft");
            rig.model.forget();
            echoes(agent, "second");
            assert!(rig.model.has_heard(told), "{name}");
        }
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_claude_loses_no_prompt_behind_a_menu_or_after_the_persons_esc() {
    fleet::with(&[], |rig| {
        let agent = &with_conversation(rig, "claude");
        agent.command("/resume");
        until(|| rig.bed.ok(&["explain", &agent.pane]), |out| out.contains("menu opened"));
        assert_eq!(rig.bed.beacon(&["send", &agent.pane, "ECHO giraffe ENDS"]).code, 10);
        agent.keys(&["Escape"]);
        until(|| rig.bed.ok(&["explain", &agent.pane]), |out| out.contains("menu closed"));

        agent.prompt("SLOW words", [after("slow", say("Too late."))]);
        rig.until_held("slow");
        agent.keys(&["Escape"]);
        until(|| agent.session(), |session| session["state"] != "working");
        until(|| rig.tmux.screen(&agent.pane), |screen| !screen.contains("esc to interrupt"));
        agent.keys(&["C-u"]);
        echoes(agent, "after Esc");
        assert_eq!(rig.model.arrivals("ECHO after Esc ENDS").len(), 1);
        assert!(!rig.model.has_heard("giraffe"));
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_claudes_cost_is_its_own_figure_and_its_quota_shows() {
    fleet::with(&[], |rig| {
        let reset = jiff::Timestamp::now().as_second() + 3600;
        let quota =
            [("status", "allowed"), ("5h-utilization", "0.42"), ("5h-reset", &reset.to_string())];
        let lines =
            quota.map(|(name, value)| format!("anthropic-ratelimit-unified-{name}: {value}\r\n"));
        *rig.model.headers.lock().unwrap() = lines.concat();
        let agent = &rig.shell();
        agent.keys(&["unset ANTHROPIC_API_KEY; export CLAUDE_CODE_OAUTH_TOKEN=dummy", "Enter"]);
        agent.start_claude("");
        agent.is_idle();
        rig.model.script("TOOL", [super::claude::bash("allowed ."), say("Done.")]);
        rig.bed.ok(&["send", &agent.pane, "TOOL use", "--wait"]);
        echoes(agent, "more");
        until(|| rig.bed.ok(&["status"]), |out| out.contains("42%"));

        rig.bed.ok(&["send", &agent.pane, "/exit", "--command"]);
        let own = || {
            let settings: serde_json::Value =
                serde_json::from_str(&rig.bed.read("home/.claude.json")).ok()?;
            settings["projects"][rig.bed.text("home/project")]["lastCost"].as_f64()
        };
        let own = until(own, Option::is_some).unwrap();
        let costs = || {
            let turns = rig.bed.json(&["export"]);
            Vec::from_iter(
                turns.as_array().unwrap().iter().filter_map(|it| it["cost_usd"].as_f64()),
            )
        };
        until(costs, |costs| costs.len() == 2 && (costs.iter().sum::<f64>() - own).abs() < 1e-6);
        assert!(own > 0.0);

        echoes(&launch(rig, "codex", &[]), "at no known cost");
        until(|| rig.bed.ok(&["stats"]), |out| out.contains("leaves out 1 of 3 turns"));
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_an_agent_is_told_once_to_go_on_after_its_limit() {
    fleet::with(&[], |rig| {
        rig.bed.configure("continue_after_limit = true", "");
        rig.model.script("LIMIT", [Step::Refuse("Usage limit reached. Try again in 2 seconds. ")]);
        rig.model.script("from Beacon", [say("Gone on.")]);
        let agent = launch(rig, "claude", &[]);
        assert_eq!(rig.bed.beacon(&["send", &agent.pane, "LIMIT it", "--wait"]).code, 11);
        until(|| rig.bed.alert_kinds(), |kinds| *kinds == ["failed", "ready"]);
        assert_eq!(rig.bed.ok(&["read", &agent.pane]), "Gone on.\n");
        assert_eq!(agent.session()["limit"], json!(null));
    });
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_an_agent_outside_tmux_takes_a_prompt_and_a_stop() {
    fleet::with(&[], |rig| {
        let terminal = rig.shell();
        // `script` gives it a terminal that is no pane's, and `setsid` another family.
        terminal.keys(&[
            "mkfifo keys; env -u TMUX -u TMUX_PANE setsid -f script -qc claude /dev/null <>keys",
            "Enter",
        ]);
        until_doctor_says(rig, "go through");
        let session = rig.bed.sessions().remove(0);
        let id = session["id"].as_str().unwrap();
        assert_eq!(session["pane"], json!(null));
        assert_eq!(rig.bed.ok(&["send", id, "ECHO afar ENDS", "--wait"]), "ECHO afar ENDS\n");
        rig.model.script("SLOW", [after("slow", say("Too late."))]);
        rig.bed.ok(&["send", id, "SLOW words"]);
        rig.until_held("slow");
        let stopped = &rig.bed.json(&["stop", id, "--quit"])["results"][0];
        assert!(
            stopped["interrupted"] == true && stopped["session"]["state"] == "ended",
            "{stopped}"
        );
    });
}
