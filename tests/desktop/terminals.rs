//! Real terminals on X11 and on sway.

use std::process::Stdio;

use serde_json::json;

use crate::bed::{Bed, Running, Tmux, run, until};

/// The sessions `left` and `right`, and a shell command that attaches to each.
fn two_sessions(tmux: &Tmux) -> [String; 2] {
    ["left", "right"].map(|name| {
        tmux.run(&["new-session", "-d", "-s", name]);
        format!("tmux attach -t {name}")
    })
}

fn until_clients(tmux: &Tmux, number: usize) {
    until(|| tmux.run(&["list-clients"]), |clients| clients.lines().count() == number);
}

fn shown(tmux: &Tmux, session: &str) -> String {
    tmux.run(&["list-clients", "-t", session, "-F", "#{pane_id}"])
}

#[test]
fn a_banner_raises_the_right_window_and_only_a_watched_pane_gets_none() {
    let bed = Bed::started();
    let (desktop, tmux) = (bed.desktop(), bed.tmux("default"));
    let (_manager, [left, right]) = (desktop.window_manager(), two_sessions(&tmux));
    let agent = tmux.agent_in("left", "claude", "api");
    let _windows = [desktop.xterm("Left", &left), desktop.xterm("Right", &right)];
    until_clients(&tmux, 2);
    assert_eq!(bed.ok(&["doctor"]).matches("is in xterm: a jump raises its window").count(), 2);
    agent.turn("a");
    desktop.click();
    until(|| desktop.front(), |front| front == "Left");
    until(|| agent.session(), |session| session["unread"] == false);
    assert_eq!(shown(&tmux, "left"), agent.pane);

    assert!(bed.ok(&["focus-status", "api"]).contains("is watched"));
    let banners = || {
        bed.alert_kinds();
        desktop.banners().iter().filter(|banner| banner.contains("api · ready")).count()
    };
    agent.turn("b");
    assert_eq!((banners(), &agent.session()["unread"]), (1, &json!(true)));
    assert!(bed.ok(&["explain", "api"]).contains("you were looking at its pane"));

    desktop.run("xdotool", &["search", "--name", "Right", "windowactivate", "--sync"]);
    assert!(bed.ok(&["focus-status", "api"]).contains("not watched"));
    agent.turn("c");
    assert!(banners() > 1);

    assert_eq!(bed.json(&["jump", "api"])["raised"], true);
    bed.ok(&["notifications", "skip-watched", "off"]);
    assert_eq!(bed.json(&["notifications", "all", "on"])["skip_watched"], false);
    let before = banners();
    agent.turn("d");
    assert!(banners() > before);
}

#[test]
fn the_focused_flag_is_proof_only_once_the_terminal_has_reported() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.run(&["set", "-s", "focus-events", "on"]);
    let (agent, terminal) = (tmux.agent("claude", "api"), tmux.attach("work"));
    agent.turn("a");
    let jumped = bed.json(&["jump", "api"]);
    assert!(
        jumped["raised"] == false
            && jumped["note"].as_str().unwrap().contains("no window was raised"),
        "{jumped}"
    );
    assert_eq!(agent.session()["unread"], false);
    for (report, verdict) in
        [("", "nothing proves"), ("\x1b[O", "has lost the focus"), ("\x1b[I", "is watched")]
    {
        terminal.keys(&["-l", report]);
        until(|| bed.ok(&["focus-status"]), |status| status.contains(verdict));
    }
}

#[test]
fn with_no_client_a_click_opens_the_users_terminal() {
    let bed = Bed::started();
    let (desktop, tmux) = (bed.desktop(), bed.tmux("default"));
    let (_manager, agent) = (desktop.window_manager(), tmux.agent("claude", "api"));
    bed.configure(
        &format!(
            "terminal.command = {}",
            json!(["xterm", "-display", desktop.display, "-T", "Opened", "-e"])
        ),
        "",
    );
    bed.ok(&["health"]);
    agent.turn("a");
    assert!(bed.fails(&["jump", "api"]).contains("no live tmux client"));
    desktop.click();
    until(|| agent.session(), |session| session["unread"] == false);
    assert_eq!(shown(&tmux, "work"), agent.pane);
    until(|| desktop.front(), |front| front == "Opened");
}

#[test]
fn a_window_that_is_no_ancestor_of_its_client_is_found_by_its_title() {
    let bed = Bed::started();
    let (desktop, tmux) = (bed.desktop(), bed.tmux("default"));
    let (_manager, agent) = (desktop.window_manager(), tmux.agent("claude", "api"));
    let _window = desktop.xterm("Ours", "tmux attach");
    until_clients(&tmux, 1);
    // As a sandbox does, with a pid from its own namespace.
    let window = desktop.run("xdotool", &["getactivewindow"]);
    desktop.run(
        "xprop",
        &["-id", window.trim(), "-f", "_NET_WM_PID", "32c", "-set", "_NET_WM_PID", "2"],
    );
    let _cover = desktop.xterm("Cover", "cat");
    agent.turn("a");
    assert_eq!(bed.json(&["jump", "api"])["raised"], true);
    until(|| desktop.front(), |front| front == "Ours");
}

#[test]
fn a_client_in_a_pane_of_another_server_is_brought_forward_there() {
    let bed = Bed::started();
    let (inner, outer) = (bed.tmux("inner"), bed.tmux("default"));
    let agent = inner.agent("claude", "api");
    let holder = outer.window("work", "nested", "unset TMUX; tmux -L inner attach");
    let terminal = outer.attach("work");
    until_clients(&inner, 1);
    agent.turn("a");
    bed.ok(&["jump", "api"]);
    assert_eq!(outer.view_of(&terminal), format!("work {holder}"));
}

#[test]
fn kitty_gives_the_tab_with_remote_control_and_else_the_window() {
    let bed = Bed::started();
    let (desktop, tmux) = (bed.desktop(), bed.tmux("default"));
    let (_manager, [left, right]) = (desktop.window_manager(), two_sessions(&tmux));
    let agent = tmux.agent_in("left", "claude", "api");
    agent.turn("a");
    let control = format!("unix:{}", bed.text("tmp/kitty"));
    for (layout, options, note) in [
        ("new_tab", &["-o", "allow_remote_control=yes", "--listen-on", &control][..], None),
        ("new_os_window", &[], Some("remote control is off")),
    ] {
        let tab = |title: &str, command: &str| {
            format!("launch sh -c 'printf \"\\033]2;{title}\\007\"; {command}'")
        };
        bed.write(
            "tmp/kitty.session",
            format!("{}\n{layout}\n{}\nfocus\n", tab("Left", &left), tab("Right", &right)),
        );
        let kitty = desktop
            .start("kitty", &[options, &["--session", &bed.text("tmp/kitty.session")]].concat());
        until_clients(&tmux, 2);
        let _cover = desktop.xterm("Cover", "cat");
        let jumped = bed.json(&["jump", "api"]);
        assert!(
            jumped["raised"] == true
                && note.map_or(jumped["note"].is_null(), |note| jumped["note"]
                    .to_string()
                    .contains(note)),
            "{jumped}"
        );
        until(|| desktop.front(), |front| front == "Left");
        assert!(bed.ok(&["focus-status", "api"]).contains("is watched"));
        drop(kitty);
        until_clients(&tmux, 0);
    }
}

pub fn start_sway(bed: &mut Bed) -> Running {
    bed.env.extend([
        ("WLR_BACKENDS", "headless".to_owned()),
        ("WLR_RENDERER", "pixman".to_owned()),
        ("SWAYSOCK", bed.text("run/sway")),
    ]);
    bed.write("tmp/sway.conf", "xwayland disable\n");
    // sway will not run as root.
    let mut sway = bed.command("unshare");
    sway.args([
        "--user",
        "--map-user=1000",
        "--map-group=1000",
        "sway",
        "-c",
        &bed.text("tmp/sway.conf"),
    ]);
    let sway = Running(sway.stderr(Stdio::null()).spawn().unwrap());
    until(|| focused_in_sway(bed), |name| !name.is_empty());
    bed.env.insert("WAYLAND_DISPLAY", "wayland-1".to_owned());
    sway
}

fn focused_in_sway(bed: &Bed) -> String {
    run(
        bed.command("sh")
            .args(["-c", "swaymsg -t get_tree | jq -j '.. | select(.focused? == true) | .name'"]),
        b"",
    )
    .out
}

#[test]
fn sway_gives_the_window() {
    let mut bed = Bed::started();
    let _sway = start_sway(&mut bed);
    let tmux = bed.tmux("default");
    let commands = two_sessions(&tmux);
    let agent = tmux.agent_in("left", "claude", "api");
    agent.turn("a");
    let _windows = [("Left", &commands[0]), ("Right", &commands[1])].map(|(title, command)| {
        let mut foot = bed.command("foot");
        let foot = Running(
            foot.args(["-T", title, "sh", "-c", command]).stderr(Stdio::null()).spawn().unwrap(),
        );
        until(|| focused_in_sway(&bed), |name| name == title);
        foot
    });
    until_clients(&tmux, 2);
    assert_eq!(bed.json(&["jump", "api"])["raised"], true);
    assert_eq!(
        (focused_in_sway(&bed), shown(&tmux, "left")),
        ("Left".to_owned(), agent.pane.clone())
    );
    assert!(bed.ok(&["focus-status", "api"]).contains("is watched"));
}
