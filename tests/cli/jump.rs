//! `beacon jump`, against real tmux clients.

use rustix::process::Signal;
use serde_json::json;

use crate::bed::{Bed, payload, run, signal, until};

#[test]
fn it_lands_on_the_exact_pane_of_the_right_server() {
    let bed = Bed::started();
    let (first, second) = (bed.tmux("first"), bed.tmux("second"));
    second.run(&["new-session", "-d", "-s", "far"]);
    first.window("work", "spacer", "cat");
    let (api, web) = (first.agent("claude", "api"), second.agent_in("far", "codex", "web"));
    assert_eq!(api.pane, web.pane);
    second.run(&["split-window", "-t", &web.pane]);
    let (here, there) = (first.attach("work"), second.attach("work"));
    api.turn("a");
    web.turn("a");
    assert!(bed.fails(&["jump", &api.pane]).contains("matches 2 sessions"));

    bed.ok(&["jump-last"]);
    assert_eq!(
        [first.view_of(&here), second.view_of(&there)],
        ["work %0".to_owned(), format!("far {}", web.pane)]
    );
    assert_eq!([&api.session()["unread"], &web.session()["unread"]], [true, false]);
    assert_eq!(
        run(bed.command("beacon").args(["jump", &api.pane]).env("TMUX", first.variable()), b"")
            .code,
        0
    );
    assert_eq!(first.view_of(&here), format!("work {}", api.pane));
    assert!(bed.fails(&["jump-last"]).contains("nothing is unread"));
    assert_eq!(bed.read("beacon/beacond.log").matches("jump landed").count(), 2);
}

#[test]
fn it_moves_the_client_that_asked_else_the_one_that_prompted() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    for session in ["left", "right"] {
        tmux.run(&["new-session", "-d", "-s", session]);
    }
    let agent = tmux.agent("claude", "api");
    let (prompter, asker) = (tmux.attach("work"), tmux.attach("right"));
    let (target, switch) = (format!("work {}", agent.pane), |client: &str, to: &str| {
        tmux.run(&["switch-client", "-c", client, "-t", to])
    });
    switch(&prompter.name, &agent.pane);
    agent.turn("a");
    bed.ok(&["health"]);
    switch(&prompter.name, "left");
    switch(&asker.name, "work:home");

    bed.ok(&["jump", "api"]);
    assert_eq!(tmux.view_of(&prompter), target);
    switch(&prompter.name, "left");
    switch(&asker.name, "right");
    let mut from_pane = bed.command("beacon");
    from_pane
        .args(["jump", "api"])
        .env("TMUX", tmux.variable())
        .env("TMUX_PANE", tmux.show("right:", "#{pane_id}"));
    assert_eq!(run(&mut from_pane, b"").code, 0);
    assert_eq!([tmux.view_of(&asker), tmux.view_of(&prompter)], [target, "left %1".to_owned()]);
}

#[test]
fn a_grouped_session_gives_one_row_and_keeps_its_client() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    tmux.run(&[
        "new-session",
        "-d",
        "-t",
        "work",
        "-s",
        "mine",
        ";",
        "new-session",
        "-d",
        "-t",
        "work",
        "-s",
        "a-sibling",
    ]);
    let terminal = tmux.attach("mine");
    agent.turn("a");
    assert_eq!((bed.sessions().len(), bed.alert_kinds().len()), (1, 1));
    bed.ok(&["jump", "api-1"]);
    assert_eq!(tmux.view_of(&terminal), format!("mine {}", agent.pane));
}

#[test]
fn with_no_live_client_it_refuses_and_leaves_the_item_unread() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.turn("a");
    assert!(bed.fails(&["jump", "api"]).contains("attach with: tmux -S"));
    let terminal = tmux.attach("work");
    signal(terminal.pid, Signal::STOP);
    until(|| beacon_system::process::info(terminal.pid).unwrap(), |client| client.is_stopped);
    assert!(bed.fails(&["jump", "api"]).contains("no live tmux client"));
    assert_eq!(agent.session()["unread"], true);
    drop(terminal.outer);
}

#[test]
fn a_closed_pane_or_its_namesake_on_a_restarted_server_is_refused() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let (api, web) = (tmux.agent("claude", "api"), tmux.agent("claude", "web"));
    api.turn("a");
    web.turn("a");
    assert_eq!(api.session()["pane"]["id"], "%1");
    tmux.run(&["kill-pane", "-t", &web.pane]);
    assert!(bed.fails(&["jump", "web"]).contains("its pane no longer exists"));

    bed.ok(&["daemon", "stop"]);
    drop(tmux);
    let tmux = bed.tmux("default");
    assert_eq!(tmux.window("work", "namesake", "cat"), "%1");
    let terminal = tmux.attach("work");
    bed.ok(&["daemon", "start"]);
    assert!(bed.fails(&["jump", "api"]).contains("its pane no longer exists"));
    assert_eq!(
        (tmux.view_of(&terminal).as_str(), &api.session()["unread"]),
        ("work %0", &json!(true))
    );
    bed.ok(&["demo"]);
    assert!(bed.fails(&["jump", "billing"]).contains("demo record"));
}

#[test]
fn inherited_variables_give_no_pane_and_the_pane_option_does() {
    let mut bed = Bed::started();
    bed.env.insert("TMUX_PANE", "%0".to_owned());
    let tmux = bed.tmux("default");
    for (key, arguments) in
        [("inherited", &["claude"][..]), ("stated", &["claude", "--pane", "%0"])]
    {
        let mut hook = bed.command("beacon-hook");
        run(
            hook.args(arguments).env("TMUX", tmux.variable()),
            payload("UserPromptSubmit", key, json!({})).to_string().as_bytes(),
        );
    }
    assert_eq!(bed.session("stated")["pane"]["id"], "%0");
    assert!(bed.fails(&["jump", "inherited"]).contains("does not run in that server's panes"));
}

#[test]
fn a_nested_agent_in_the_same_pane_leaves_the_outer_one_there() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let outer = tmux.agent("claude", "api");
    outer.prompt("a");
    let inner = ["UserPromptSubmit", "Stop"]
        .map(|event| outer.hook_line(event, json!({"session_id": "inner"})))
        .join("; ");
    outer.shell(&format!("{} -c '{inner}; true'", bed.text("tmp/claude")));
    assert_eq!(
        (&outer.session()["state"], &outer.session()["pane"]["id"]),
        (&json!("working"), &json!(outer.pane))
    );
    assert_eq!((&bed.session("inner")["nested"], bed.alert_kinds().len()), (&json!(true), 0));
}
