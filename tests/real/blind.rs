//! With a source taken away, a request and an answer each alert once, and `doctor` gives the cause.

use serde_json::Value;

use super::fleet::{self, for_all_six, with};
use super::kinds::{self, Kind};
use super::model::{after, say};
use super::rig::{Agent, Rig};
use crate::bed::until;

const NO_HOOKS: &str = "no hook tells of its turns";
const NO_LOG: &str = "leave nothing in the files";
const NO_TITLE: &str = "its title does not show its work";

fn remove_hooks(rig: &Rig) {
    rig.bed.sh("mv ../bin/beacon-hook ../tmp; mv .local/state/beacon/programs ../tmp/programs");
}

/// A command that runs the agent with its files where no other process sees them.
fn with_hidden_files(rig: &Rig, name: &str) -> String {
    let folders = match name {
        "claude" => ".claude/projects .claude/sessions",
        "codex" => ".codex/sessions",
        "gemini" => ".gemini/tmp",
        "copilot" => ".copilot/session-state",
        "opencode" => ".local/share/opencode",
        _ => ".pi/agent/sessions",
    };
    let hide = format!("for it in {folders}; do mkdir -p ~/$it; mount -t tmpfs none ~/$it; done");
    rig.bed.script("hidden", &format!("{hide}; exec \"$@\""));
    format!("unshare --mount hidden {name}")
}

pub fn start<'a>(rig: &'a Rig, name: &str, command: &str) -> Agent<'a> {
    let agent = rig.shell();
    agent.keys(&[&format!("clear; {command}"), "Enter"]);
    agent.until_shown(match name {
        "claude" | "codex" => "for shortcuts",
        _ => Kind::named(name).prompt(),
    });
    until(|| agent.session(), Value::is_object);
    agent
}

/// One turn with a request, which is approved in the pane. `meanwhile` runs while it first works.
pub fn a_request_and_an_answer_alert_once(agent: &Agent, name: &str, meanwhile: impl FnOnce()) {
    let rig = agent.rig;
    let becomes = |state: &str| until(|| agent.session(), |session| session["state"] == state);
    let steps = [after("ask", kinds::asking(name, "command")), after("answer", say("It is done."))];
    agent.ask_for("APPROVE it", steps);
    rig.until_held("ask");
    becomes("working");
    meanwhile();
    rig.open("ask");
    becomes("attention");
    let dialog =
        if ["claude", "codex"].contains(&name) { "1. Yes" } else { Kind::named(name).dialog() };
    agent.answer(dialog, "Enter");
    rig.until_held("command");
    becomes("working");
    rig.open("command");
    rig.open("answer");
    becomes("ready");
    assert_eq!(rig.bed.alert_kinds(), ["attention", "ready"]);
    assert_eq!(rig.bed.turns(&[]).len(), 1);
}

#[track_caller]
fn until_told(agent: &Agent, cause: &str) {
    let session =
        until(|| agent.session(), |it| it["blind"].as_str().is_some_and(|it| it.contains(cause)));
    let doctor = agent.rig.bed.json(&["doctor"]).to_string();
    let named = format!("blind in {} project: ", session["id"].as_str().unwrap());
    assert!(doctor.contains(&named) && doctor.contains(cause), "{doctor}");
    assert!(agent.rig.bed.ok(&["status"]).contains("blind"));
}

for_all_six!(without_hooks);
fn without_hooks(rig: &Rig, name: &str) {
    remove_hooks(rig);
    let agent = start(rig, name, name);
    a_request_and_an_answer_alert_once(&agent, name, || until_told(&agent, NO_HOOKS));
    assert_eq!(
        until(|| rig.bed.beacon(&["read", &agent.pane]), |read| read.code == 0).out,
        "It is done.\n"
    );
}

for_all_six!(without_files);
fn without_files(rig: &Rig, name: &str) {
    let agent = start(rig, name, &with_hidden_files(rig, name));
    a_request_and_an_answer_alert_once(&agent, name, || {});
    until_told(&agent, NO_LOG);
    assert!(rig.bed.fails(&["read", &agent.pane]).contains(NO_LOG));
    assert!(
        rig.bed
            .fails(&["send", &agent.pane, "ECHO it ENDS", "--wait"])
            .contains("nothing was sent")
    );
}

for_all_six!(without_a_title, without_a_title, with_colours);
fn without_a_title(rig: &Rig, name: &str) {
    rig.tmux.run(&["set", "-g", "allow-set-title", "off"]);
    let agent = start(rig, name, name);
    let needs_it = ["codex", "gemini"].contains(&name);
    a_request_and_an_answer_alert_once(&agent, name, || {
        if needs_it {
            until_told(&agent, NO_TITLE);
        }
    });
    assert_eq!(agent.session()["blind"].is_string(), needs_it);
}

for_all_six!(by_its_screen_alone, by_its_screen_alone, with_colours);
fn by_its_screen_alone(rig: &Rig, name: &str) {
    remove_hooks(rig);
    rig.tmux.run(&["set", "-g", "allow-set-title", "off"]);
    let agent = start(rig, name, &with_hidden_files(rig, name));
    a_request_and_an_answer_alert_once(&agent, name, || until_told(&agent, "only its screen"));

    // It is over before any look at the screen.
    rig.bed.ok(&["send", &agent.pane, "ECHO it ENDS"]);
    until(|| rig.bed.alert_kinds(), |kinds| *kinds == ["attention", "ready", "ready"]);
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_opencodes_mini_mode_and_another_builds_database_are_followed() {
    with(&["opencode"], |rig| {
        let agent = start(rig, "opencode", "OPENCODE_DB=opencode-stable.db opencode --mini");
        a_request_and_an_answer_alert_once(&agent, "opencode", || until_told(&agent, NO_HOOKS));
        until(|| rig.bed.beacon(&["read", &agent.pane]), |read| read.out == "It is done.\n");
        assert!(rig.bed.ok(&["conversations", "approve"]).contains("APPROVE it"));
        fleet::echoes(&agent, "typed");
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn the_persons_own_command_in_claude_is_no_lost_source() {
    with(&[], |rig| {
        let agent = start(rig, "claude", "claude");
        fleet::echoes(&agent, "first");
        rig.bed.ok(&["send", &agent.pane, "!allowed never", "--command"]);
        let has_lasted =
            |screen: &String| (5..60).any(|seconds| screen.contains(&format!("({seconds}s")));
        until(|| rig.tmux.screen(&agent.pane), has_lasted);
        assert_eq!(agent.session()["blind"], Value::Null);
        rig.bed.ok(&["stop", &agent.pane]);
        assert_eq!(rig.bed.alert_kinds(), ["ready"]);
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn hooks_that_come_back_in_a_turn_double_nothing() {
    with(&["claude"], |rig| {
        remove_hooks(rig);
        let agent = start(rig, "claude", &with_hidden_files(rig, "claude"));
        a_request_and_an_answer_alert_once(&agent, "claude", || {
            until_told(&agent, "only its screen");
            rig.bed.sh("mv ../tmp/beacon-hook ../bin");
        });
        assert!(!agent.session()["blind"].to_string().contains(NO_HOOKS));
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_pis_conversations_are_found_where_a_flag_has_put_them() {
    with(&["pi"], |rig| {
        let agent = start(rig, "pi", "pi --session-dir ~/elsewhere");
        rig.bed.ok(&["send", &agent.pane, "ECHO giraffe ENDS", "--wait"]);
        assert_eq!(rig.bed.json(&["conversations", "giraffe"])["conversations"][0]["live"], true);
    });
}
