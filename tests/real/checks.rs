//! Failed checks, collisions and comments on their way to the real agents.

use serde_json::json;

use super::finish::{prepare, shell};
use super::fleet::{launch, with};
use super::model::say;
use crate::bed::until;

const RECIPE: &str = "check = 'echo >> ~/runs; if [ -e bad ]; then echo \"found $(cat bad)\"; exit 1; fi'\nretries = 2";

fn mends_or_is_given_up(name: &str) {
    with(&[], |rig| {
        prepare(rig, RECIPE);
        let agent = launch(rig, name, &["-w", "fix"]);
        let task = |word: &str, on_failure: &str| {
            rig.model.script(
                &format!("BREAK-{word}"),
                [shell(name, &format!("echo {word} > bad")), say("Done.")],
            );
            rig.model.script(&format!("found {word}"), [shell(name, on_failure), say("Tried.")]);
            rig.bed.write("home/runs", "");
            let turns = rig.bed.turns(&[]).len();
            rig.bed.ok(&["send", &agent.pane, &format!("BREAK-{word} it")]);
            let code = rig.bed.beacon(&["wait", &agent.pane, "--checked"]).code;
            let prompts = rig.bed.turns(&[]).len() - turns - 1;
            json!([
                code,
                agent.session()["check"],
                prompts,
                rig.bed.read("home/runs").lines().count()
            ])
        };
        assert_eq!(task("mended", "rm bad"), json!([0, {"state": "passed", "tries": 2}, 1, 2]));
        assert!(rig.model.has_heard("This is from Beacon: the check"));
        assert_eq!(rig.bed.alert_kinds(), ["ready"]);
        assert_eq!(
            task("stubborn", "echo more >> tried"),
            json!([11, {"state": "failed", "tries": 3}, 2, 3])
        );
        assert_eq!(task("idle", "true"), json!([11, {"state": "failed", "tries": 1}, 1, 1]));
        assert_eq!(rig.bed.alert_kinds(), ["ready", "failed", "failed"]);
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_claude_mends_a_check_or_gets_exactly_its_retries() {
    mends_or_is_given_up("claude");
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_codex_mends_a_check_or_gets_exactly_its_retries() {
    mends_or_is_given_up("codex");
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_a_retry_keeps_a_snooze_and_attaches_no_file_that_the_output_names() {
    with(&[], |rig| {
        let check = "until [ -e ~/go ]; do sleep 0.05; done; echo see @$HOME/private now; false";
        prepare(rig, &format!("check = '{check}'\nretries = 1"));
        rig.bed.write("home/private", "giraffe");
        let agent = launch(rig, "claude", &["-w", "fix"]);
        rig.model.script("BREAK", [shell("claude", "touch bad"), say("Done.")]);
        rig.model.script("from Beacon", [say("Tried.")]);
        rig.bed.ok(&["send", &agent.pane, "BREAK it"]);
        until(|| agent.session(), |session| session["check"]["state"] == "running");
        rig.bed.ok(&["snooze", &agent.pane, "1h"]);
        rig.bed.write("home/go", "");
        assert_eq!(rig.bed.beacon(&["wait", &agent.pane, "--checked"]).code, 11);
        assert!(rig.model.has_heard(r"see \\@/") && !rig.model.has_heard("giraffe"));
        assert_eq!(rig.bed.alert_kinds(), [""; 0]);
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_one_key_tells_of_a_collision_and_one_sends_a_reviews_comments() {
    with(&[], |rig| {
        prepare(rig, "");
        for name in ["one", "two"] {
            rig.model.script(
                &format!("WRITE-{name}"),
                [shell("claude", &format!("echo {name} > b")), say("Done.")],
            );
            launch(rig, "claude", &["-w", name, "-p", &format!("WRITE-{name} it")]);
        }
        rig.model.script("your work collides", [say("Noted.")]);
        rig.model.script("these comments", [say("Dealt with.")]);
        rig.bed.ok(&["wait", "one", "two", "--checked"]);
        let popup = rig.tmux.window("work", "popup", "beacon tui");
        rig.tmux.until_shown(&popup, "collides with");
        rig.tmux.keys(&popup, &["/", "project/two", "Tab", "t"]);
        until(|| rig.bed.beacon(&["read", "two"]).out, |answer| answer == "Noted.\n");
        assert!(rig.model.has_heard("conflict with those of project/one in b."));

        rig.tmux.keys(&popup, &["v"]);
        rig.tmux.until_shown(&popup, "Last turn");
        rig.tmux.keys(
            &popup,
            &["j", "Enter", "Keep this", "Enter", "G", "Enter", "Say more", "Enter", "r"],
        );
        until(|| rig.bed.beacon(&["read", "two"]).out, |answer| answer == "Dealt with.\n");
        assert!(rig.model.has_heard(
            r"b:1 (a line that you removed)\n> 1\n\nKeep this\n\nb:1\n> two\n\nSay more"
        ));
        rig.tmux.until_shown(&popup, "Sent 2 comments.");
    });
}
