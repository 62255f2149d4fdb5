//! `beacon tmux init`, the options that the daemon publishes, and the bound keys.

use crate::bed::{Bed, Tmux, until};

/// As a format, a style, a command, a time and an escape sequence, it would do something.
pub const HOSTILE: &str = "#(touch X)#[fg=red]%H'\"\x1b[2J;";

#[track_caller]
fn until_option(tmux: &Tmux, pane: &str, option: &str, value: &str) {
    until(|| tmux.show(pane, &format!("#{{@beacon_{option}}}")), |now| now == value);
}

fn show_segment(tmux: &Tmux, columns: &str) {
    tmux.run(&["set", "-g", "status-right", "#{@beacon_status}"]);
    tmux.run(&["set", "-g", "status-right-length", columns]);
}

#[test]
fn init_leaves_the_users_keys_and_can_be_repeated_and_undone() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.run(&[
        "bind-key",
        "N",
        "display-message",
        "mine",
        ";",
        "set",
        "-g",
        "@beacon_back_key",
        "M-b",
    ]);
    let state = || {
        [
            tmux.run(&["list-keys"]),
            tmux.run(&["show-options", "-g"]),
            tmux.run(&["show-options", "-gw"]),
        ]
    };
    let before = state();
    let notes = bed.json(&["tmux", "init"])["notes"].to_string();
    assert!(notes.contains("prefix N is taken") && notes.contains("prefix M-b: back"), "{notes}");
    let once = state();
    assert!(once[0].contains("display-message mine") && once[0].contains("tmux key popup"));
    assert!(once[1].contains("no agents"), "{}", once[1]);
    bed.ok(&["tmux", "init"]);
    assert_eq!(state(), once);
    bed.ok(&["tmux", "init", "--undo"]);
    assert_eq!(state(), before);
}

#[test]
fn the_plugin_sets_up_a_server_from_its_configuration() {
    let bed = Bed::started();
    bed.write("home/tmux.conf", format!("run-shell {}/beacon.tmux\n", env!("CARGO_MANIFEST_DIR")));
    let tmux = Tmux { bed: &bed, socket: bed.path("tmp/own") };
    tmux.run(&["-f", "tmux.conf", "new-session", "-d", "cat"]);
    until(
        || tmux.show("", "#{@beacon_status}#{pane_in_mode}"),
        |shown| shown.contains("no agents") && shown.ends_with('0'),
    );
}

#[test]
fn the_segment_tabs_and_badges_follow_the_inbox_on_every_server() {
    let bed = Bed::started();
    let (tmux, other) = (bed.tmux("default"), bed.tmux("other"));
    let (api, web) = (tmux.agent("claude", "api"), tmux.agent("codex", "web"));
    bed.ok(&["tmux", "init"]);
    bed.ok(&["tmux", "enable-badges"]);
    other.run(&["run-shell", "beacon tmux init"]);
    show_segment(&tmux, "80");
    let terminal = tmux.attach("work");
    api.prompt("a");
    web.turn("a");
    api.ask("make secret");
    terminal.until_shown(" 1/2 waiting  · 2 unread · Claude api: Wants to use Bash");
    until(|| other.show("", "#{@beacon_status}"), |status| status.contains("1/2 waiting"));
    until_option(&tmux, &api.pane, "window_state", "attention");
    until_option(&tmux, &web.pane, "pane_state", "ready");

    bed.ok(&["jump", "api"]);
    terminal.until_gone("Wants to use");
    bed.ok(&["jump", "web"]);
    terminal.until_shown("Wants to use");
    until_option(&tmux, &web.pane, "window_state", "");
    web.prompt("b");
    assert!(terminal.until_shown("● WORKING").lines().next().unwrap().contains("● WORKING"));

    bed.kill_daemon();
    terminal.until_shown("Beacon stopped");
    terminal.until_gone("● WORKING");
    until_option(&tmux, &web.pane, "window_state", "");
    bed.ok(&["daemon", "start"]);
    terminal.until_shown("● WORKING");
    bed.ok(&["daemon", "stop"]);
    until(|| other.show("", "#{@beacon_status}"), |status| status.contains("Beacon stopped"));
}

#[test]
fn badges_give_the_users_border_back_after_a_restart_and_on_uninstall() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.run(&[
        "set",
        "-g",
        "pane-border-format",
        " #[fg=red,bold]#{?pane_active,a,b} \"x\" ",
        ";",
        "set",
        "-g",
        "pane-border-status",
        "bottom",
    ]);
    let state = || [tmux.run(&["show-options", "-g"]), tmux.run(&["show-options", "-gw"])];
    let before = state();
    for undo in [&["tmux", "disable-badges"][..], &["uninstall", "--apply"]] {
        for _ in 0..2 {
            bed.ok(&["tmux", "enable-badges"]);
        }
        assert!(bed.ok(&["tmux", "badge-status"]).contains("are on"));
        assert_ne!(state(), before);
        bed.ok(&["daemon", "restart"]);
        bed.ok(undo);
        assert_eq!(state(), before);
    }
}

#[test]
fn names_stay_text_in_the_segment_and_in_messages() {
    let bed = Bed::started();
    bed.configure("previews = true", "terminal = \"message\"");
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    bed.ok(&["health"]);
    bed.ok(&["tmux", "init"]);
    show_segment(&tmux, "100");
    let terminal = tmux.attach("work");
    agent.prompt("a");
    agent.ask(&HOSTILE[..24]);
    let message = terminal.until_shown("Beacon: api");
    assert!(message.contains("Bash: #(touch X)#[fg=red]%H'\"�"), "{message}");
    terminal.keys(&["Enter"]);
    assert!(terminal.until_shown("1/1 waiting").contains("Bash: #(touch X)#[fg=red]%H'\"�"));
    assert!(!bed.path("home/X").exists());
}

#[test]
fn next_walks_the_requests_then_the_outcomes_and_back_returns() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agents = ["done", "first", "second"].map(|name| tmux.agent("claude", name));
    bed.ok(&["tmux", "init"]);
    let terminal = tmux.attach("work");
    agents[0].turn("a");
    for agent in &agents[1..] {
        agent.prompt("a");
        agent.ask("make");
    }
    for (key, pane) in
        [("N", "%2"), ("N", "%3"), ("N", "%1"), ("B", "%3"), ("B", "%2"), ("B", "%0")]
    {
        let jumps = || bed.read("beacon/beacond.log").matches("jump landed").count();
        let before = jumps();
        terminal.keys(&["C-b", key]);
        until(
            || (tmux.view_of(&terminal), jumps()),
            |(view, now)| view.ends_with(pane) && (key == "B" || *now > before),
        );
    }
    terminal.keys(&["C-b", "B"]);
    terminal.until_shown("no jump to go back from");
    assert!(
        bed.fails(&["next", "--client", "nope"]).contains("no live tmux client is called `nope`")
    );
}

#[test]
fn a_taken_key_is_known_in_any_spelling() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.run(&["set", "-g", "@beacon_popup_key", "^o", ";", "set", "-g", "@beacon_next_key", "#"]);
    let notes = bed.json(&["tmux", "init"])["notes"].to_string();
    assert!(notes.contains("^o is taken") && notes.contains("# is taken"), "{notes}");
}
