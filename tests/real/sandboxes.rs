//! The real Claude Code in the real bubblewrap, and in a stand-in for a container.

use super::blind::{a_request_and_an_answer_alert_once, start};
use super::fleet::with;
use super::rig::{Agent, Rig};
use crate::bed::until;

const SANDBOX: &str =
    "bwrap --dev-bind / / --unshare-pid --proc /proc --new-session --die-with-parent";

fn with_bubblewrap(test: impl FnOnce(&Rig)) {
    with(&["claude"], |rig| {
        rig.bed.link("bwrap", std::env::var_os("BEACON_TEST_BWRAP").unwrap().as_ref());
        test(rig);
    });
}

fn is_followed_as_a_bare_one(agent: &Agent) {
    let rig = agent.rig;
    until(|| agent.session(), |session| session["session_id"].is_string());
    a_request_and_an_answer_alert_once(agent, "claude", || {});
    assert_eq!(rig.bed.ok(&["read", &agent.pane]), "It is done.\n");
    assert_eq!(rig.bed.ok(&["send", &agent.pane, "ECHO it ENDS", "--wait"]), "ECHO it ENDS\n");
    let terminal = rig.tmux.attach("work");
    rig.bed.ok(&["jump", agent.session()["id"].as_str().unwrap()]);
    assert_eq!(rig.tmux.view_of(&terminal), format!("work {}", agent.pane));
    assert!(rig.bed.json(&["doctor"])["agents"][0]["last_heard_at"].is_string());
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_two_with_pids_of_their_own_keep_their_own_states() {
    with_bubblewrap(|rig| {
        let other = start(rig, "claude", &format!("{SANDBOX} claude"));
        let agent = start(rig, "claude", &format!("{SANDBOX} claude"));
        is_followed_as_a_bare_one(&agent);
        assert_eq!((&other.session()["state"], rig.bed.sessions().len()), (&"idle".into(), 2));
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_one_that_has_only_a_guest_folder_is_followed() {
    with_bubblewrap(|rig| {
        let hidden = format!("--tmpfs {} --tmpfs {}", rig.bed.text("beacon"), rig.bed.text("tmux"));
        rig.bed.script("boxed", &format!("BEACON_GUEST=$(mktemp -d) {SANDBOX} {hidden} claude"));
        let agent = start(rig, "claude", "boxed");
        is_followed_as_a_bare_one(&agent);
        assert_eq!(agent.session()["blind"], serde_json::Value::Null);
    });
}

/// Another tmux stands in for the engine: the agent is no descendant of its pane, has another
/// terminal and other pids, and has its folders at other paths.
#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_one_in_a_container_is_followed() {
    with_bubblewrap(|rig| {
        let (bed, engine) = (rig.bed, rig.bed.text("tmp/engine"));
        bed.sh("mkdir -p ../guests/1 ../tmp/beacon ../tmp/claude; cp .claude.json .claude/");
        let (root, home) = (bed.text(""), bed.text("home"));
        let mounts = format!(
            "--bind {root}/guests {root}/tmp/beacon --bind {home}/.claude {root}/tmp/claude \
             --tmpfs {root}/beacon --tmpfs {root}/tmux"
        );
        let variables =
            format!("BEACON_GUEST={root}/tmp/beacon/1 CLAUDE_CONFIG_DIR={root}/tmp/claude");
        let inside =
            format!("cd {home}/project; {SANDBOX} {mounts} env -u TMUX {variables} claude");
        let engine_server = crate::bed::Tmux::start(bed, engine.clone().into(), &inside);
        engine_server.run(&["set", "-g", "status", "off"]);
        bed.script("docker", &format!("TMUX= tmux -u -S {engine} attach"));
        let command = format!("BEACON_GUEST={root}/guests/1 docker exec -it shop claude");
        let agent = start(rig, "claude", &command);
        is_followed_as_a_bare_one(&agent);
        assert_eq!(agent.session()["blind"], serde_json::Value::Null);
    });
}
