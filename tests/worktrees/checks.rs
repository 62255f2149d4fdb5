//! Checks at a turn's end, and the snapshots that tell what a turn changed.

use serde_json::{Value, json};

use super::{agent_on, shop, trust, turn_with};
use crate::bed::{Bed, FakeAgent, until};

/// It waits while `~/hold` exists, and fails while the worktree has the file `bad`.
const RECIPE: &str = r#"check = 'echo "$PORT $MINE $(nice)" >> ~/runs; while [ -e ~/hold ]; do sleep 0.05; done; echo s3cret; test ! -e bad'
ports = ["PORT"]"#;

fn runs(bed: &Bed) -> usize {
    bed.read("home/runs").lines().count()
}

fn titles(bed: &Bed) -> Vec<String> {
    bed.alert_kinds();
    let real = bed.alerts().into_iter().filter(|alert| alert["session"]["demo"] == false);
    real.map(|alert| alert["title"].as_str().unwrap().replace("shop/fix · ", "")).collect()
}

fn until_check(agent: &FakeAgent, state: &str) -> Value {
    until(|| agent.session(), |session| session["check"]["state"] == state)
}

#[test]
fn the_one_alert_waits_for_the_check_and_a_result_goes_stale_with_its_files() {
    let mut bed = shop();
    trust(&bed, RECIPE);
    bed.env.insert("MINE", "own".to_owned());
    let tmux = bed.tmux("default");
    let agent = agent_on(&bed, &tmux, "fix");
    assert_eq!(
        (&turn_with(&bed, &agent, "touch fix/.env")["check"], runs(&bed)),
        (&Value::Null, 0)
    );

    bed.sh("touch hold");
    agent.prompt("b");
    bed.sh("touch fix/bad");
    agent.stop("b");
    let running = until_check(&agent, "running");
    assert_eq!(
        json!([running["state"], running["unread"], running["group"]]),
        json!(["ready", false, "running"])
    );
    let mut waiting = bed.background("tmp/wait", &["wait", "fix", "--checked"]);
    bed.ok(&["wait", "fix"]);
    assert_eq!(titles(&bed), ["ready"]);
    bed.sh("rm hold");
    assert_eq!(waiting.code(), Some(11));
    assert_eq!(agent.session()["check"], json!({"state": "failed", "tries": 1}));
    assert_eq!(bed.beacon(&["check", "fix", "--last"]).out, "s3cret\nThe check failed.\n");
    let port = &super::listed(&bed, "fix")["ports"]["PORT"];
    let niceness: i32 = bed.sh("nice").trim().parse().unwrap();
    assert_eq!(bed.read("home/runs"), format!("{port} own {}\n", (niceness + 10).min(19)));

    assert_eq!(turn_with(&bed, &agent, "rm fix/bad")["check"]["state"], "passed");
    assert_eq!(titles(&bed), ["ready", "check failed", "ready, check passed"]);
    bed.ok(&["wait", "fix", "--checked"]);
    bed.sh("touch fix/bad");
    until_check(&agent, "stale");
    assert_eq!(bed.beacon(&["wait", "fix", "--checked"]).code, 11);
    assert_eq!(bed.beacon(&["check", "fix"]).code, 1);
    until_check(&agent, "failed");
    bed.ok(&["daemon", "restart"]);
    assert_eq!((&agent.session()["check"]["state"], runs(&bed)), (&json!("failed"), 4));
    assert_eq!(bed.sh("grep -rl s3cret ../beacon ../alerts || :"), "");
}

#[test]
fn none_runs_after_a_failure_or_unapproved_and_a_request_or_a_prompt_does_not_wait_for_one() {
    let bed = shop();
    trust(&bed, RECIPE);
    let tmux = bed.tmux("default");
    let agent = agent_on(&bed, &tmux, "fix");
    agent.prompt("a");
    bed.sh("touch fix/one hold");
    agent.hook("StopFailure", json!({"prompt_id": "a", "error": "server_error"}));
    bed.until_state(&agent.key, "failed");
    agent.prompt("b");
    bed.sh("touch fix/two");
    agent.stop("b");
    until(|| runs(&bed), |runs| *runs == 1);

    // The check that the next prompt ends is still owed, though that turn changes nothing.
    agent.prompt("c");
    until(|| agent.session(), |session| session["check"].is_null());
    agent.ask("ls");
    until(|| titles(&bed), |titles| *titles == ["failed", "needs attention"]);
    bed.sh("rm hold");
    agent.stop("c");
    until(|| titles(&bed), |titles| titles.len() == 3 && titles[2] == "ready, check passed");

    bed.write("home/shop/.beacon.toml", format!("{RECIPE}\nretries = 1"));
    assert_eq!(
        (&turn_with(&bed, &agent, "touch fix/three")["check"]["state"], runs(&bed)),
        (&json!("stale"), 2)
    );
    assert!(bed.beacon(&["health"]).out.contains("no check runs"));
}

#[test]
fn a_stop_ends_a_check_and_so_its_retries() {
    let bed = shop();
    trust(&bed, "retries = 2\ncheck = 'echo $$ >> ~/runs; sleep 600'");
    let tmux = bed.tmux("default");
    let agent = agent_on(&bed, &tmux, "fix");
    agent.prompt("a");
    bed.sh("touch fix/new");
    agent.stop("a");
    let check = until(|| bed.read("home/runs"), |runs| runs.ends_with('\n'));
    bed.ok(&["stop", "fix"]);
    until(|| beacon_system::process::info(check.trim().parse().unwrap()), Option::is_none);
    until(|| agent.session(), |now| now["check"].is_null() && now["unread"] == true);
    assert_eq!(titles(&bed), [""; 0]);
}

#[test]
fn a_killed_daemon_loses_no_alert_and_leaves_no_check_running() {
    let bed = shop();
    trust(&bed, "check = 'echo $$ >> ~/runs; while [ -e ~/hold ]; do sleep 0.05; done'");
    let tmux = bed.tmux("default");
    let agent = agent_on(&bed, &tmux, "fix");
    agent.prompt("a");
    bed.sh("touch hold fix/new");
    agent.stop("a");
    let first: u32 =
        until(|| bed.read("home/runs"), |runs| runs.ends_with('\n')).trim().parse().unwrap();
    bed.kill_daemon();
    until(|| beacon_system::process::info(first), Option::is_none);
    bed.ok(&["daemon", "start"]);
    until(|| runs(&bed), |runs| *runs == 2);
    bed.sh("rm hold");
    until_check(&agent, "passed");
    assert_eq!(until(|| titles(&bed), |titles| !titles.is_empty()), ["ready, check passed"]);
}

#[test]
fn two_checks_run_at_once_and_finishing_ends_a_worktrees_own() {
    let bed = shop();
    trust(
        &bed,
        "check = 'case $PWD in *landing*) exit;; esac; echo >> ~/runs; while [ -e ~/hold ]; do sleep 0.05; done'",
    );
    let tmux = bed.tmux("default");
    bed.sh("touch hold");
    let agents = ["a", "b", "c"].map(|name| {
        let agent = agent_on(&bed, &tmux, name);
        agent.prompt("a");
        bed.sh(&format!("touch {name}/{name}.new"));
        agent.stop("a");
        until_check(&agent, "running");
        agent
    });
    assert_eq!(until(|| runs(&bed), |runs| *runs >= 2), 2);
    bed.ok(&["finish", &agents[0].pane, "--yes"]);
    until(|| runs(&bed), |runs| *runs == 3);
    assert!(bed.alert_kinds().is_empty());
}

#[test]
fn a_turns_diff_is_its_own_however_late_the_snapshot_and_new_is_since_the_last_look() {
    let bed = shop();
    let tmux = bed.tmux("default");
    let agent = agent_on(&bed, &tmux, "fix");
    let names = |flag: &str| {
        let files = bed.json(&["diff", "fix", flag, "--stat"])["files"].clone();
        Vec::from_iter(files.as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap()))
            .join(" ")
    };
    turn_with(&bed, &agent, "cd fix; touch first; echo s3cret > .env");
    assert_eq!([names("--turn"), names("--new")], ["first", "first"]);
    bed.ok(&["diff", "fix"]);

    // The whole turn is over before any daemon sees it.
    bed.sh("echo mine > fix/mine");
    bed.ok(&["daemon", "stop"]);
    agent.prompt("b");
    bed.sh("cd fix; echo 2 > second; echo 2 > a; git add a; git commit -qm second");
    agent.stop("b");
    bed.ok(&["daemon", "start"]);
    bed.until_state(&agent.key, "ready");
    assert_eq!([names("--turn"), names("--new")], ["a second", "a mine second"]);
    bed.ok(&["diff", "fix", "--new"]);
    assert_eq!([names("--turn"), names("--new")], ["a second", ""]);

    let kept = "for day in ../beacon/snapshots/*/*/; do GIT_OBJECT_DIRECTORY=$PWD/$day git -C shop cat-file --batch-all-objects --batch; done";
    assert!(bed.sh(kept).contains("mine\n") && !bed.sh(kept).contains("s3cret"));
    bed.ok(&["finish", "fix", "--discard", "--yes"]);
    until(|| bed.sh("beacon health > /dev/null || :; ls ../beacon/snapshots"), String::is_empty);
}

#[test]
fn without_snapshots_nothing_is_kept_and_checks_still_follow_the_files() {
    let bed = shop();
    trust(&bed, RECIPE);
    let tmux = bed.tmux("default");
    let agent = agent_on(&bed, &tmux, "fix");
    turn_with(&bed, &agent, "touch fix/one");
    bed.ok(&["config", "set", "snapshots", "false"]);
    for (script, expected) in [("echo 2 > fix/one", 2), (":", 2), ("touch fix/two", 3)] {
        turn_with(&bed, &agent, script);
        assert_eq!(runs(&bed), expected);
    }
    until(
        || bed.sh("beacon health > /dev/null || :; find ../beacon/snapshots ../beacon/tmp -type f"),
        String::is_empty,
    );
    assert!(bed.fails(&["diff", "fix", "--turn"]).contains("snapshots are off"));
}

#[test]
fn an_edit_in_a_submodule_is_work_and_is_checked() {
    let bed = shop();
    bed.sh("git clone -q shop lib; cd shop; git submodule add -q ../lib lib; git commit -qm lib");
    trust(&bed, "check = 'grep -q good lib/b'");
    let tmux = bed.tmux("default");
    let agent = agent_on(&bed, &tmux, "fix");
    bed.sh("cd fix; git submodule update -q --init");
    for (word, state) in [("good", "passed"), ("broken", "failed")] {
        let session = turn_with(&bed, &agent, &format!("echo {word} > fix/lib/b"));
        assert_eq!(session["check"]["state"], state);
    }
    assert_eq!(super::listed(&bed, "fix")["uncommitted"], 1);
    assert!(bed.ok(&["diff", "fix"]).contains("+Subproject with uncommitted edits\n"));
    let other = agent_on(&bed, &tmux, "other");
    let session =
        turn_with(&bed, &other, "cd other; git submodule update -q --init; touch lib/new");
    assert_eq!(session["collisions"], json!([]));
    bed.sh("git -C fix/lib checkout -q b");
    assert_eq!(super::listed(&bed, "fix")["uncommitted"], 0);
    bed.sh("git -C fix/lib checkout -q --orphan unborn");
    bed.ok(&["finish", "fix", "--discard", "--yes"]);
}

#[test]
fn a_wait_for_checked_work_never_passes_work_that_no_check_has_seen() {
    let bed = shop();
    let tmux = bed.tmux("default");
    let agent = agent_on(&bed, &tmux, "fix");
    turn_with(&bed, &agent, "touch fix/bad");
    bed.ok(&["wait", "fix", "--checked"]);
    bed.write("home/shop/.beacon.toml", RECIPE);
    let unapproved = bed.beacon(&["wait", "fix", "--checked"]);
    assert!(unapproved.code == 11 && unapproved.err.contains("are new"), "{unapproved:?}");
    trust(&bed, RECIPE);
    bed.sh("touch hold");
    let mut hurried = bed.command("beacon");
    hurried.args(["wait", "fix", "--checked", "--timeout", "1s"]).env_remove("BEACON_PATIENCE");
    assert_eq!(hurried.output().unwrap().status.code(), Some(124));
    bed.sh("rm hold");
    assert_eq!(bed.beacon(&["wait", "fix", "--checked"]).code, 11);
    assert_eq!(bed.json(&["check", "fix", "--last"])["check"]["state"], "failed");
}

#[test]
fn each_agent_in_one_checkout_has_its_own_last_turn() {
    let bed = shop();
    let tmux = bed.tmux("default");
    let (first, mut second) = (agent_on(&bed, &tmux, "fix"), tmux.agent("claude", "fix"));
    second.key = "other".to_owned();
    let file =
        |agent: &FakeAgent| bed.json(&["diff", &agent.pane, "--turn", "--stat"])["files"].clone();
    turn_with(&bed, &first, "touch fix/one");
    assert_eq!(file(&first)[0]["path"], "one");
    turn_with(&bed, &second, "touch fix/two");
    assert_eq!(
        [&file(&first)[0]["path"], &file(&second).as_array().unwrap().last().unwrap()["path"]],
        ["one", "two"]
    );
}
