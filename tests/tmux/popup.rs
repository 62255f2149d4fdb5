//! The popup, by keys and by mouse.

use std::process::Stdio;

use beacon_proto::v1::acknowledge_request::Which;
use beacon_proto::v1::{AcknowledgeRequest, Caller};
use serde_json::json;

use super::options::HOSTILE;
use crate::bed::{Bed, FakeAgent, Running, Terminal, Tmux, until};

fn open<'a>(tmux: &Tmux<'a>) -> Terminal<'a> {
    tmux.bed.ok(&["tmux", "init"]);
    let terminal = tmux.attach("work");
    terminal.keys(&["C-b", "b"]);
    terminal.until_shown("? Help");
    terminal
}

#[test]
fn keys_filter_preview_acknowledge_and_jump() {
    let bed = Bed::new().at_noon();
    bed.ok(&["daemon", "start"]);
    let tmux = bed.tmux("default");
    let terminal = open(&tmux);
    terminal.until_shown("No agents yet.");
    let (api, web) = (tmux.agent("claude", "api"), tmux.agent("codex", "web"));
    web.shell("echo 'words in the pane' > /dev/tty");
    api.hook("UserPromptSubmit", json!({"prompt_id": "a", "prompt": HOSTILE}));
    api.stop("a");
    web.turn("a");
    terminal.until_shown("#(touch X)#[fg=red]%H'\"�[2J;");
    terminal.until_shown("Today: 2 turns");
    terminal.keys(&["/", "web", "Tab"]);
    terminal.until_shown("words in the pane");
    terminal.keys(&["a"]);
    until(|| web.session(), |session| session["unread"] == false);
    terminal.keys(&["Escape"]);
    terminal.until_shown("#(touch X)");
    terminal.keys(&["1"]);
    terminal.until_gone("? Help");
    assert_eq!(
        (tmux.view_of(&terminal), &api.session()["unread"]),
        (format!("work {}", api.pane), &json!(false))
    );
}

#[test]
fn a_batch_of_requests_is_answered_in_order_by_keys_and_mouse() {
    let bed = Bed::started();
    bed.configure("answering = true", "");
    bed.ok(&["health"]);
    let tmux = bed.tmux("default");
    let agents = ["one", "two", "three", "four", "five"].map(|name| tmux.agent("claude", name));
    for agent in &agents {
        agent.prompt("a");
        agent.ask_and_hold(&format!("make {}", agent.key));
    }
    let terminal = open(&tmux);
    let answer = |agent: &FakeAgent| {
        let answer = until(
            || bed.read(&format!("home/{}.answer", agent.key)),
            |answer| answer.contains("over"),
        );
        agent.stop("a");
        answer
    };
    terminal.read("Request 1 of 5: Claude · one");
    terminal.keys(&["y"]);
    assert!(answer(&agents[0]).contains("\"allow\""));
    terminal.read("Request 1 of 4: Claude · two");
    terminal.keys(&["r", "use a branch", "Enter"]);
    assert!(answer(&agents[1]).contains("use a branch"));
    terminal.read("Request 1 of 3: Claude · three");
    terminal.click("Deny");
    assert!(answer(&agents[2]).contains("\"deny\""));
    terminal.read("Request 1 of 2: Claude · four");
    terminal.click("Dismiss");
    terminal.until_shown("Request 1 of 1: Claude · five");
    assert_eq!(
        (&agents[3].session()["state"], bed.read("home/four-1.answer")),
        (&json!("attention"), String::new())
    );
    terminal.click("Go to");
    until(|| tmux.view_of(&terminal), |view| view.ends_with(&agents[4].pane));

    bed.kill_daemon();
    assert_eq!([answer(&agents[3]), answer(&agents[4])], ["over\n"; 2]);
}

#[test]
fn with_answering_off_no_hook_is_held_and_nothing_is_approved() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.prompt("a");
    agent.ask("make");
    let request = agent.session()["requests"][0]["id"].as_str().unwrap().to_owned();
    assert!(bed.fails(&["approve", &request]).contains("switched off"));
    assert!(!open(&tmux).until_shown("Request 1 of 1").contains("Approve"));
}

#[test]
fn a_click_selects_and_the_wheel_moves_and_a_second_click_jumps() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agents = ["api", "web"].map(|name| tmux.agent("claude", name));
    agents.iter().for_each(|agent| agent.turn("a"));
    let terminal = open(&tmux);
    terminal.until_shown("Pane: Claude · api");
    terminal.click("Claude web");
    terminal.until_shown("Pane: Claude · web");
    terminal.keys(&["-l", "\x1b[<64;20;6M"]);
    terminal.until_shown("Pane: Claude · api");
    terminal.click("Claude api");
    until(|| tmux.view_of(&terminal), |view| view.ends_with(&agents[0].pane));
}

#[test]
fn in_any_terminal_it_outlives_the_daemon_and_leaves_the_terminal_as_it_was() {
    let bed = Bed::started();
    bed.ok(&["demo"]);
    let tmux = bed.tmux("default");
    let pane = tmux.window(
        "work",
        "tui",
        "stty -g > ~/before; sh -c 'echo $$ > ~/pid; exec beacon tui'; stty -g > ~/after; cat",
    );
    tmux.until_shown(&pane, "billing");
    bed.kill_daemon();
    tmux.until_shown(&pane, "No inbox");
    let _daemon = Running(bed.command("beacond").stdout(Stdio::null()).spawn().unwrap());
    tmux.until_shown(&pane, "billing");
    crate::bed::signal(bed.read("home/pid").trim().parse().unwrap(), rustix::process::Signal::TERM);
    assert_eq!(
        until(|| bed.read("home/after"), |after| !after.is_empty()),
        bed.read("home/before")
    );
    assert_eq!(tmux.show(&pane, "#{alternate_on}#{mouse_any_flag}#{cursor_flag}"), "001");
}

#[test]
fn a_click_on_the_segment_opens_it_where_tmux_allows() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.run(&["set", "-g", "mouse", "on", ";", "set", "-g", "status-right", "#{@beacon_status}"]);
    bed.ok(&["tmux", "init"]);
    let is_old = ["3.2", "3.3"].iter().any(|old| tmux.show("", "#{version}").starts_with(old));
    assert_eq!(tmux.show("", "#{@beacon_init}"), if is_old { "on" } else { "clickable" });
    if !is_old {
        let terminal = tmux.attach("work");
        terminal.click("no agents");
        terminal.until_shown("No agents yet.");
    }
}

#[test]
fn an_outcome_that_is_watched_in_its_pane_stops_being_unread() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let terminal = tmux.attach("work");
    let (watched, other) = (tmux.agent("claude", "api"), tmux.agent("claude", "web"));
    watched.turn("a");
    other.turn("a");
    bed.until_state("api-1", "ready");
    let after_a_key = || {
        terminal.keys(&["C-b", "1"]);
        watched.session()
    };
    until(after_a_key, |session| session["unread"] == false);
    assert_eq!(other.session()["unread"], true);
}

#[test]
fn an_answer_is_marked_read_only_once_its_screen_is_in_view() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    let message =
        json!({"id": "m", "role": "assistant", "content": [{"type": "text", "text": "All done."}]});
    let line =
        json!({"type": "assistant", "timestamp": jiff::Timestamp::now(), "message": message});
    bed.write("home/api-1.jsonl", format!("{line}\n"));
    agent.hook(
        "UserPromptSubmit",
        json!({"prompt_id": "a", "transcript_path": bed.path("home/api-1.jsonl")}),
    );
    agent.stop("a");
    let hidden = tmux.window("work", "inbox", "beacon tui");
    tmux.until_shown(&hidden, "All done.");
    let caller = Caller {
        tmux_socket: Some(tmux.show(&hidden, "#{socket_path}")),
        tmux_pane: Some(hidden.clone()),
        ..Caller::default()
    };
    let request = AcknowledgeRequest {
        which: Some(Which::All(true)),
        caller: Some(caller),
        if_in_view: true,
    };
    let marked =
        bed.rpc(async |mut daemon| daemon.acknowledge(request).await.unwrap().into_inner());
    assert!(marked.sessions.is_empty() && agent.session()["unread"] == true);
    tmux.run(&["select-window", "-t", &hidden]);
    let _terminal = tmux.attach("work");
    until(|| agent.session(), |session| session["unread"] == false);
}
