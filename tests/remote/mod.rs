//! Two beds, joined by a real `sshd` on loopback.

mod faults;
mod manners;

use serde_json::{Value, json};

use crate::bed::{Bed, until};

pub fn beds() -> (Bed, Bed) {
    (Bed::started(), Bed::started())
}

#[track_caller]
pub fn until_unread(bed: &Bed, key: &str, unread: bool) -> Value {
    until(|| bed.session(key), |session| session["unread"] == unread)
}

#[test]
fn a_remote_turn_alerts_once_here_and_an_acknowledgement_shows_on_both_sides() {
    let (near, far) = beds();
    let _sshd = near.reach(&far, "dev");
    let tmux = far.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.prompt("a");
    assert!(near.ok(&["remote", "add", "dev"]).starts_with("dev: live, 1 session"));
    let session = near.session("api-1");
    assert_eq!(
        [&session["host"], &session["state"], &session["title"]],
        ["dev", "working", "Fix the build"]
    );
    assert_eq!(near.json(&["status", "--host", "local"])["sessions"], json!([]));

    let mut wait = near.background("tmp/wait", &["wait", "api@dev"]);
    agent.stop("a");
    assert_eq!(wait.code(), Some(0));
    let alert = until(|| near.alerts(), |alerts| !alerts.is_empty()).remove(0);
    assert_eq!(alert["title"], "api on dev · ready");
    near.ok(&["ack", "api"]);
    until_unread(&near, "api-1", false);
    assert_eq!(agent.session()["unread"], false);
    agent.turn("b");
    until_unread(&near, "api-1", true);
    far.ok(&["ack", "--all"]);
    until_unread(&near, "api-1", false);
    assert_eq!(near.alert_kinds(), ["ready", "ready"]);
    assert!(near.ok(&["explain", "%1@dev"]).contains("acknowledged"));

    near.turn("own", "a");
    assert!(near.fails(&["jump", "api"]).contains("matches 2 sessions"));
    let hosts = |filter: &[&str]| {
        Vec::from_iter(
            near.json(&[&["export"], filter].concat())
                .as_array()
                .unwrap()
                .iter()
                .map(|turn| turn["host"].clone()),
        )
    };
    assert_eq!(hosts(&["--host", "all"]), [json!("dev"), json!("dev"), Value::Null]);
    assert_eq!(near.json(&["stats", "--host", "dev"])["total"]["turns"], 2);
    assert_eq!(near.json(&["log", "--host", "dev"])["changed"], 2);
    assert_eq!(
        (hosts(&["--host", "all", "--unlogged"]).len(), &agent.session()["turn"]["logged"]),
        (1, &json!(true))
    );

    near.ok(&["remote", "remove", "dev"]);
    assert_eq!(
        (near.sessions().len(), near.read("beacon/config.toml").contains("dev")),
        (1, false)
    );
}

#[test]
fn previews_and_answers_go_by_the_owners_settings() {
    let (near, far) = beds();
    near.configure("previews = true", "");
    let _sshd = near.reach(&far, "dev");
    near.ok(&["remote", "add", "dev"]);
    let (there, here) = (far.tmux("default"), near.tmux("default"));
    let agent = there.agent("claude", "api");
    let request = || {
        until(|| near.session("api-1"), |session| session["state"] == "attention")["requests"][0]["id"].as_str().unwrap().to_owned()
    };
    agent.prompt("a");
    agent.ask("make SECRET");
    assert!(
        near.fails(&["approve", &request()])
            .contains("dev: answering through Beacon is switched off")
    );
    until(|| near.alerts(), |alerts| !alerts.is_empty());
    for file in ["alerts", "beacon/beacon.db", "beacon/beacon.db-wal"] {
        assert!(!near.read(file).contains("SECRET"), "{file}");
    }
    agent.stop("a");

    far.configure("answering = true", "");
    far.ok(&["health"]);
    agent.prompt("b");
    agent.shell(&format!(
        "echo 'far words' > /dev/tty; ({} > ~/answer) &",
        agent.hook_line(
            "PermissionRequest",
            json!({"tool_name": "Bash", "tool_input": {"command": "make more"}})
        )
    ));
    let popup = here.window("work", "popup", "beacon tui");
    here.until_shown(&popup, "make more");
    here.until_shown(&popup, "y Approve");
    let mut approve = near.background("tmp/approve", &["approve", &request()]);
    until(|| far.read("home/answer"), |answer| answer.contains("allow"));
    agent.stop("b");
    assert_eq!(approve.code(), Some(0));
    here.until_shown(&popup, "far words");
}

#[test]
fn a_jump_goes_through_the_pane_that_holds_the_connection_or_opens_one() {
    let (near, far) = beds();
    let _sshd = near.reach(&far, "dev");
    near.ok(&["remote", "add", "dev"]);
    let (there, here) = (far.tmux("default"), near.tmux("default"));
    let (agent, stranger, terminal) =
        (there.agent("claude", "api"), there.attach("work"), here.attach("work"));
    there.run(&[
        "new-session",
        "-d",
        "-s",
        "aside",
        ";",
        "switch-client",
        "-c",
        &stranger.name,
        "-t",
        "aside",
    ]);
    let jump = |turn| {
        here.run(&["select-window", "-t", "work:home"]);
        there.run(&["select-window", "-t", "work:home"]);
        agent.shell(&format!("echo 'turn {turn}' > /dev/tty"));
        agent.turn(turn);
        until_unread(&near, "api-1", true);
        near.ok(&["jump-last"]);
        terminal.until_shown(&format!("turn {turn}"));
        until_unread(&near, "api-1", false);
        assert_eq!(agent.session()["unread"], false);
        assert!(there.view_of(&stranger).starts_with("aside"));
        here.view_of(&terminal)
    };
    assert_eq!(jump("a"), "work %1");
    here.run(&["kill-pane", "-t", "%1"]);

    let own = here.window(
        "work",
        "ssh",
        &format!("printf '\\033]2;mine\\007'; ssh -t dev {} attach -t work", far.text("bin/tmux")),
    );
    here.until_shown(&own, "[work]");
    assert_eq!(jump("b"), format!("work {own}"));
    until(|| here.show(&own, "#{pane_title}"), |title| title == "mine");
    assert_eq!(here.run(&["list-windows"]).lines().count(), 2);
}

#[test]
fn a_jump_raises_the_window_that_holds_the_connection() {
    let (near, far) = (Bed::new(), Bed::started());
    let (_sshd, desktop, there) = (near.reach(&far, "dev"), near.desktop(), far.tmux("default"));
    crate::bed::run(
        near.command("beacon").args(["daemon", "start"]).env("DISPLAY", &desktop.display),
        b"",
    );
    near.ok(&["remote", "add", "dev"]);
    let (_manager, agent) = (desktop.window_manager(), there.agent("claude", "api"));
    let _windows = [
        desktop.xterm("Remote", &format!("ssh -t dev {} attach", far.text("bin/tmux"))),
        desktop.xterm("Cover", "cat"),
    ];
    until(|| there.run(&["list-clients"]), |clients| !clients.is_empty());
    agent.turn("a");
    desktop.click();
    until_unread(&far, "api-1", false);
    until(|| desktop.front(), |front| front == "Remote");
    assert_eq!(there.run(&["list-clients", "-F", "#{pane_id}"]), agent.pane);
}

#[test]
fn two_hosts_that_add_each_other_do_not_loop() {
    let (near, far) = beds();
    let _sshds = [near.reach(&far, "far"), far.reach(&near, "near")];
    near.ok(&["remote", "add", "far"]);
    far.ok(&["remote", "add", "near"]);
    near.report("mine", "ready");
    far.report("theirs", "failed");
    for bed in [&near, &far] {
        until(|| bed.alerts(), |alerts| alerts.len() == 2);
        assert_eq!((bed.sessions().len(), bed.alert_kinds().len()), (2, 2));
    }
}

#[test]
fn a_remote_session_is_named_read_snoozed_and_launched_from_here() {
    let (near, far) = beds();
    let _sshd = near.reach(&far, "dev");
    let tmux = far.tmux("default");
    let agent = tmux.agent("claude", "api");
    let message = json!({"id": "m", "content": [{"type": "text", "text": "From afar."}]});
    let line =
        json!({"type": "assistant", "timestamp": jiff::Timestamp::now(), "message": message});
    far.write("home/api-1.jsonl", format!("{line}\n"));
    agent.hook(
        "UserPromptSubmit",
        json!({"prompt_id": "a", "transcript_path": far.path("home/api-1.jsonl")}),
    );
    agent.stop("a");
    near.ok(&["remote", "add", "dev"]);
    until_unread(&near, "api-1", true);
    near.ok(&["name", "api@dev", "distant"]);
    until(|| near.session("api-1"), |session| session["label"] == "distant");
    assert_eq!(near.ok(&["read", "distant"]), "From afar.\n");
    near.ok(&["snooze", "distant@dev", "1h"]);
    until_unread(&near, "api-1", false);
    assert_eq!(near.ok(&["stop", "distant"]), "distant was in no turn.\n");
    assert_eq!(near.json(&["send", "distant", "--cancel"])["dropped"], 0);

    // It draws a box for prompts, and takes one.
    let hook = agent.hook_line("UserPromptSubmit", json!({"prompt_id": "b"}));
    let draw = "printf '\\033[2J\\033[H────\\n❯ \\n────\\033[2;3H' > /dev/tty";
    agent.shell(&format!(
        "{draw}; (read -r line < /dev/tty; echo \"$line\" > ~/got; {draw}; {hook}) &"
    ));
    assert_eq!(near.ok(&["send", "distant", "Go on"]), "Sent to distant.\n");
    assert_eq!(far.read("home/got"), "\x1b[200~Go on\x1b[201~\n");

    // The kernel may still hold the words when tmux hears of the exit.
    let until_shown = "until tmux capture-pane -p -t $TMUX_PANE | grep -q no; do :; done";
    far.script("codex", &format!("echo \"no $1\"; {until_shown}; exit 1"));
    let refusal = near.fails(&["launch", "codex", &far.text("home"), "--host", "dev", "--", "-x"]);
    assert!(refusal.contains("no -x"), "{refusal}");
}
