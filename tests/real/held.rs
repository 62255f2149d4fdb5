//! Prompts that Beacon holds, and answers that are no longer the present one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::fleet::{self, for_all_six, launch};
use super::kinds;
use super::model::{Step, after, say};
use super::rig::{KEY_GUARD, Rig};
use crate::bed::{Frozen, until};

/// Runs `work` while the daemon is stopped most of the time, as on a machine that is overloaded.
fn with_slow_daemon(rig: &Rig, work: impl FnOnce()) {
    let (pid, is_over) = (rig.bed.daemon_pid(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut random = fastrand::Rng::with_seed(1);
            while !is_over.load(Ordering::Relaxed) {
                let frozen = Frozen::new(pid);
                std::thread::sleep(Duration::from_millis(random.u64(20..150)));
                drop(frozen);
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        is_over.store(true, Ordering::Relaxed);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    });
}

for_all_six!(a_prompt_to_an_agent_that_is_about_to_ask_approves_nothing);
fn a_prompt_to_an_agent_that_is_about_to_ask_approves_nothing(rig: &Rig, name: &str) {
    let rounds = if std::env::var_os("BEACON_TEST_LONG").is_some() { 40 } else { 2 };
    let agent = launch(rig, name, &[]);
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..rounds {
        let gate: &str = format!("gate{round}").leak();
        let script = format!("APPROVE{round}X");
        rig.model.script(&script, [after(gate, kinds::asking(name, "never")), say("Left alone.")]);
        rig.bed.ok(&["send", &agent.pane, &format!("{script} it")]);
        rig.until_held(gate);
        let prompt = format!("ECHO round {round} ENDS");
        let mut code = None;
        with_slow_daemon(rig, || {
            let mut sending = rig.bed.background("tmp/sent", &["send", &agent.pane, &prompt]);
            // The dialog opens at any moment of the prompt's way.
            std::thread::sleep(Duration::from_millis(random.u64(0..1500)));
            rig.open(gate);
            code = sending.code();
            agent.request();
        });
        assert!(matches!(code, Some(0 | 10)), "{code:?}");
        std::thread::sleep(KEY_GUARD);
        assert!(!rig.bed.path("home/project/never.reached").exists());
        match name {
            "pi" => agent.keys(&["Escape"]),
            _ => drop(rig.bed.ok(&["deny", &agent.pane])),
        }
        until(|| agent.session(), |session| session["state"] != "attention");
        let waited = rig.bed.beacon(&["wait", &agent.pane]);
        if code == Some(0) {
            assert_eq!(rig.bed.ok(&["read", &agent.pane]).trim(), prompt, "{waited:?}");
        }
    }
}

for_all_six!(an_answer_is_not_read_out_after_a_later_turn_has_failed);
fn an_answer_is_not_read_out_after_a_later_turn_has_failed(rig: &Rig, name: &str) {
    rig.model.script("BREAK", [Step::Fail(400)]);
    let agent = launch(rig, name, &[]);
    rig.bed.ok(&["send", &agent.pane, "ECHO safe to deploy ENDS", "--wait"]);
    assert_eq!(rig.bed.beacon(&["send", &agent.pane, "BREAK it", "--wait"]).code, 11);
    for flags in [&[][..], &["--json"]] {
        let read = rig.bed.beacon(&[&["read", &agent.pane], flags].concat());
        assert!(read.code == 1 && read.err.contains("its last turn failed"), "{read:?}");
        assert!(read.out.is_empty() || read.out.contains(r#""answer":null"#), "{read:?}");
    }
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_a_held_prompt_that_a_restart_loses_is_announced() {
    fleet::with(&[], |rig| {
        rig.model.script("SLOW", [after("slow", say("The slow answer."))]);
        let agent = launch(rig, "claude", &[]);
        rig.bed.ok(&["send", &agent.pane, "SLOW words"]);
        rig.until_held("slow");
        assert_eq!(rig.bed.json(&["send", &agent.pane, "ECHO giraffe ENDS"])["queued"], true);
        assert_eq!(rig.bed.sh("grep -rl giraffe ../beacon || true"), "");
        rig.bed.kill_daemon();
        rig.start_daemon();
        until(|| rig.bed.alert_kinds(), |kinds| *kinds == ["failed"]);
        assert!(rig.bed.ok(&["status"]).contains("1 prompt was not sent"));
        rig.open("slow");
        assert_eq!(rig.bed.beacon(&["wait", &agent.pane]).code, 11);
        assert!(!rig.model.has_heard("giraffe"));
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_a_prompt_behind_a_draft_shows_on_its_row_and_goes_once_that_is_cleared() {
    fleet::with(&[], |rig| {
        fleet::remove_claudes_mod(rig);
        rig.model.script("SLOW", [after("slow", say("The slow answer."))]);
        let agent = launch(rig, "claude", &[]);
        rig.bed.ok(&["send", &agent.pane, "SLOW words"]);
        rig.until_held("slow");
        rig.bed.ok(&["send", &agent.pane, "ECHO giraffe ENDS"]);
        agent.keys(&["-l", "half a thought"]);
        agent.until_shown("half a thought");
        rig.open("slow");
        until(|| rig.bed.alert_kinds(), |kinds| *kinds == ["ready"]);
        assert!(rig.bed.ok(&["status"]).contains("1 prompt held until its box is empty"));
        agent.keys(&["C-u"]);
        rig.bed.ok(&["wait", &agent.pane]);
        assert_eq!(rig.bed.ok(&["read", &agent.pane]).trim(), "ECHO giraffe ENDS");
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_a_prompt_for_a_codex_thread_does_not_go_to_its_fork() {
    fleet::with(&[], |rig| {
        let agent = launch(rig, "codex", &[]);
        rig.bed.ok(&["send", &agent.pane, "ECHO one ENDS", "--wait"]);
        let thread = agent.session()["session_id"].as_str().unwrap().to_owned();
        rig.bed.ok(&["send", &agent.pane, "/fork", "--command"]);
        agent.until_shown("Fork created");
        let sent = rig.bed.beacon(&["send", &thread, "ECHO giraffe ENDS"]);
        assert!(sent.code == 1 && sent.err.contains("another conversation"), "{sent:?}");
        let answer = rig.bed.ok(&["send", &agent.pane, "ECHO two ENDS", "--wait"]);
        assert_eq!(answer.trim(), "ECHO two ENDS");
    });
}
