//! What must hold for each of Gemini CLI, Copilot CLI, OpenCode and Pi alike.

use super::kinds::{self, Kind};
use super::model::{Step, after, say};
use super::rig::Rig;
use crate::bed::until;

/// Declares the test for each of them. They need a newer Node.js, which is among the tools.
macro_rules! for_each {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            for_each!(@one $test, with_tools_gemini, Gemini);
            for_each!(@one $test, with_tools_copilot, Copilot);
            for_each!(@one $test, with_tools_opencode, OpenCode);
            for_each!(@one $test, with_tools_pi, Pi);
        }
    )+};
    (@one $test:ident, $name:ident, $kind:ident) => {
        $crate::real::kinds::with!($kind, fn $name(rig) { super::$test(rig, super::Kind::$kind) });
    };
}

for_each!(
    a_turn_an_approval_an_interrupt_and_an_error_in_two_panes_of_one_folder,
    a_conversation_that_has_ended_is_listed_and_resumed,
    a_headless_run_is_announced_and_one_inside_another_agent_is_not,
    it_is_tracked_if_it_was_running_before_and_works_with_beacon_deleted,
);

fn a_turn_an_approval_an_interrupt_and_an_error_in_two_panes_of_one_folder(rig: &Rig, kind: Kind) {
    rig.install();
    let (first, second) = (rig.start(kind, ""), rig.start(kind, ""));
    first.ask_for("PLAIN words", [after("plain", say("Hello."))]);
    first.goes("working", "");
    second.ask_for("APPROVE it", [kind.asking("command")]);
    second.goes("working attention", "attention");
    let request = second.request();
    assert!(request["summary"].as_str().unwrap().contains("asking command"), "{request}");
    rig.open("plain");
    first.goes("ready", "ready");
    second.answer(kind.dialog(), "Enter");
    second.goes("working", "");
    rig.open("command");
    second.goes("ready", "ready");

    first.ask_for("SLOW words", [after("never", say("Late."))]);
    rig.until_held("never");
    first.interrupt(kind);
    first.goes("working interrupted", "");
    second.ask_for("BROKEN words", [after("error", Step::Fail(400))]);
    second.goes("working", "");
    rig.open("error");
    second.goes("failed", "failed");
    let failure = &second.session()["turn"]["failure"];
    assert_eq!(failure["reason"], "invalid_request");
    assert!(failure["message"].as_str().unwrap().ends_with("the mock refuses"), "{failure}");

    let turns = rig.bed.turns(&["--agent", &kind.name()]);
    let mut outcomes = Vec::from_iter(turns.iter().map(|turn| turn["outcome"].as_str().unwrap()));
    outcomes.sort();
    assert_eq!(
        (outcomes, rig.bed.sessions().len()),
        (vec!["failed", "interrupted", "ready", "ready"], 2)
    );
}

fn a_conversation_that_has_ended_is_listed_and_resumed(rig: &Rig, kind: Kind) {
    rig.install();
    let _terminal = rig.tmux.attach("work");
    rig.bed.ok(&["launch", &kind.name(), &rig.bed.text("home/project")]);
    let pane = rig.bed.sessions()[0]["pane"]["id"].as_str().unwrap().to_owned();
    let agent = super::rig::Agent { rig, pane };
    agent.until_shown(kind.prompt());
    agent.ask_for("FIRST words", [say("The answer of old.")]);
    let key =
        until(|| agent.session(), |session| session["state"] == "ready")["session_id"].clone();
    let key = key.as_str().unwrap();
    agent.command(if matches!(kind, Kind::Gemini | Kind::Pi) { "/quit" } else { "/exit" });
    rig.bed.until_state(key, "ended");

    let listed = rig.bed.ok(&["sessions"]);
    assert!(listed.contains("FIRST words") || listed.contains("A mock title"), "{listed}");
    let pane = rig.bed.json(&["resume", key])["pane"].as_str().unwrap().to_owned();
    let agent = super::rig::Agent { rig, pane };
    agent.until_shown("The answer of old.");
    until(|| agent.session(), |session| session["session_id"] == key && session["state"] == "idle");
    assert!(agent.session()["title"].is_string());
    agent.ask_for("AGAIN words", [say("Again.")]);
    until(|| agent.session(), |session| session["state"] == "ready");
    assert_eq!(rig.bed.turns(&[]).len(), 2);
}

fn a_headless_run_is_announced_and_one_inside_another_agent_is_not(rig: &Rig, kind: Kind) {
    rig.install();
    let alerts = || {
        Vec::from_iter(
            rig.bed
                .alerts()
                .iter()
                .map(|alert| format!("{} {}", alert["session"]["agent"], alert["kind"])),
        )
    };
    let mut expected = Vec::new();
    for (prompt, gate, step, alert) in
        [("ALONE", "one", say("Done."), "ready"), ("BROKEN", "two", Step::Fail(400), "failed")]
    {
        rig.model.script(prompt, [after(gate, step)]);
        let shell = rig.shell();
        shell.keys(&[&kind.headless(prompt), "Enter"]);
        until(|| shell.session(), |session| session["state"] == "working");
        rig.open(gate);
        expected.push(format!("\"{}\" \"{alert}\"", kind.name()));
        until(alerts, |alerts| *alerts == expected);
    }

    rig.bed.script("allowed", &format!("{} < /dev/null > ~/inner", kind.headless("INNER")));
    rig.model.script("INNER", [say("Inside.")]);
    let claude = rig.claude("");
    claude.is_idle();
    claude.prompt(
        "OUTER words",
        [super::model::call("Bash", serde_json::json!({"command": "allowed run"}))],
    );
    claude.goes("working ready", "ready failed ready");
    assert!(rig.bed.read("home/inner").contains("Inside."));
    assert_eq!(rig.bed.turns(&[]).len(), 3);
}

/// On macOS, a file that stays open gives no event when it is written to.
#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_short_turns_of_an_opencode_with_no_plugin_are_seen_without_write_events() {
    let make_bed = || {
        let mut bed = crate::bed::Bed::new();
        bed.env.insert("BEACON_TEST_CLOSE_EVENTS", "1".to_owned());
        bed
    };
    kinds::run_in(make_bed, &[Kind::OpenCode], |rig| {
        let early = rig.shell();
        early.start(Kind::OpenCode, "");
        early.ask_for("FIRST words", [say("One.")]);
        early.until_shown("One.");
        rig.install();
        until(|| early.session(), |session| session["state"].is_string());
        let before = rig.bed.alerts().len();
        for (more, prompt) in [(1, "SECOND words"), (2, "THIRD words")] {
            early.ask_for(prompt, [say("Done.")]);
            // Any call would make the daemon look at its files.
            until(|| rig.bed.alerts().len(), |sent| *sent == before + more);
        }
    });
}

fn it_is_tracked_if_it_was_running_before_and_works_with_beacon_deleted(rig: &Rig, kind: Kind) {
    let early = rig.shell();
    early.start(kind, "");
    early.ask_for("EARLY words", [after("early", say("Done."))]);
    rig.until_held("early");
    let before = rig.bed.sh("find . -name '*.json' | grep -E 'settings|tui' | xargs cat");
    rig.install();
    until(|| early.session(), |session| session["state"] == "working");
    rig.open("early");
    until(|| early.session(), |session| session["state"] == "ready");
    assert_eq!(rig.bed.alert_kinds(), ["ready"]);

    rig.bed.sh("mv ../bin/beacon-hook ../tmp; mv .local/state/beacon/programs ../tmp");
    let agent = rig.shell();
    agent.start(kind, "");
    rig.open("command");
    agent.ask_for(
        "APPROVE it",
        [kind.shell("touch made; asking command; rm -rf nothing"), say("It is made.")],
    );
    agent.answer(kind.dialog(), "Enter");
    let screen = rig.tmux.until_shown(&agent.pane, "It is made.").to_lowercase();
    assert!(rig.bed.path("home/project/made").exists());
    let (_, turn) = screen.split_once("approve it").unwrap();
    assert!(
        ["failed", "error", "warning", "denied"].iter().all(|word| !turn.contains(word)),
        "{screen}"
    );

    rig.bed.sh("mv ../tmp/beacon-hook ../bin; beacon uninstall --apply");
    assert_eq!(rig.bed.sh("find . -name '*.json' | grep -E 'settings|tui' | xargs cat"), before);
    assert_eq!(rig.bed.sh("find . -name 'beacon-hook*'"), "");
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_all_six_in_one_tmux_have_their_own_row_alert_and_jump() {
    kinds::run(&Kind::ALL, |rig| {
        rig.install();
        let mut agents =
            vec![("claude".to_owned(), rig.claude("")), ("codex".to_owned(), rig.codex(""))];
        agents.extend(Kind::ALL.map(|kind| (kind.name(), rig.start(kind, ""))));
        for (name, agent) in &agents {
            agent.ask_for(
                &format!("{}ALL words", name.to_uppercase()),
                [after("all", say("Done."))],
            );
            until(
                || agent.session(),
                |session| session["state"] == "working" && session["agent"] == *name,
            );
        }
        rig.open("all");
        let alerts = until(|| rig.bed.alerts(), |alerts| alerts.len() == 6);
        let terminal = rig.tmux.attach("work");
        for (name, agent) in &agents {
            let alert = alerts.iter().find(|alert| alert["session"]["agent"] == *name).unwrap();
            rig.bed.ok(&["jump", alert["session"]["id"].as_str().unwrap()]);
            assert_eq!(rig.tmux.view_of(&terminal), format!("work {}", agent.pane));
        }
        assert_eq!(
            (rig.bed.sessions().len(), rig.bed.alert_kinds()),
            (6, vec!["ready".to_owned(); 6])
        );
        let doctor = rig.bed.json(&["doctor"]);
        let is_heard = |agent: &serde_json::Value| {
            agent["configured"] == true && agent["last_heard_at"].is_string()
        };
        assert!(
            doctor["ok"] == true && doctor["agents"].as_array().unwrap().iter().all(is_heard),
            "{doctor:#}"
        );
    });
}
