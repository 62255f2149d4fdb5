//! The inbox window, with no tray running.

use beacon_proto::v1::ListSessionsRequest;

use super::rig::{Closer, shown, terminal, until_front, windows};
use crate::bed::{Bed, Desktop, until};

/// Places in the window, at its first size.
const FIRST_ROW: [&str; 2] = ["400", "120"];
const FIRST_SWITCH: [&str; 2] = ["400", "105"];
const START_DAEMON: [&str; 2] = ["440", "394"];

fn open(desktop: &Desktop, link: &str) {
    desktop.run("beacon", &["gui", link]);
    until_front(desktop, "Beacon");
}

fn click(desktop: &Desktop, [x, y]: [&str; 2]) {
    desktop.run("xdotool", &["mousemove", "--window", &windows(desktop)[0], x, y, "click", "1"]);
}

fn keys(desktop: &Desktop, keys: &[&str]) {
    desktop.run("xdotool", &[&["key", "--delay", "150"], keys].concat());
}

/// The window cannot be read, so this waits for a colour, such as that of a row's icon.
#[track_caller]
fn until_drawn(desktop: &Desktop, colour: &str) {
    until(|| is_drawn(desktop, colour), |drawn| *drawn);
}

fn is_drawn(desktop: &Desktop, colour: &str) -> bool {
    let count =
        ["-window", &windows(desktop)[0], "-depth", "8", "-format", "%c", "histogram:info:-"];
    desktop.run("import", &count).contains(colour)
}

const READY: &str = "#22A55B";
const ACCENT: &str = "#2563EB";
const QUIET: &str = "#8B929E";

/// With no banners to cover the window.
fn bed() -> Bed {
    let mut bed = Bed::new();
    bed.configure("", "banners = false");
    bed.env.insert("WINIT_X11_SCALE_FACTOR", "1".to_owned());
    bed
}

#[test]
fn a_click_and_a_search_each_raise_the_right_terminal_on_the_right_pane() {
    let bed = bed();
    bed.ok(&["daemon", "start"]);
    let (desktop, tmux, _closer) = (bed.desktop(), bed.tmux("default"), Closer(&bed));
    let _manager = desktop.window_manager();
    tmux.run(&["new-session", "-d", "-s", "play"]);
    let (api, web) = (tmux.agent("claude", "api"), tmux.agent_in("play", "codex", "web"));
    let _terminals = ["work", "play"].map(|session| terminal(&desktop, &tmux, session));
    api.turn("a");
    web.prompt("a");

    open(&desktop, "beacon://inbox");
    until_drawn(&desktop, READY);
    click(&desktop, FIRST_ROW);
    until_front(&desktop, "work");
    assert_eq!(shown(&tmux, "work"), api.pane);
    until(|| api.session(), |session| session["unread"] == false);

    open(&desktop, "beacon://inbox");
    assert_eq!(windows(&desktop).len(), 1);
    keys(&desktop, &["slash", "c", "o", "d", "e", "x", "Return"]);
    until_front(&desktop, "play");
    assert_eq!(shown(&tmux, "play"), web.pane);
}

#[test]
fn the_keyboard_acknowledges_marks_time_and_closes() {
    let bed = bed();
    bed.ok(&["daemon", "start"]);
    let (desktop, _closer) = (bed.desktop(), Closer(&bed));
    let _manager = desktop.window_manager();
    ["first", "second"].iter().for_each(|key| bed.turn(key, "a"));
    let logged = || -> Vec<String> {
        let all = ListSessionsRequest { include_history: true };
        let all = bed.rpc(async |mut daemon| daemon.list_sessions(all).await.unwrap().into_inner());
        let logged = all.sessions.into_iter().filter(|s| s.turn.as_ref().is_some_and(|t| t.logged));
        logged.filter_map(|session| session.session_id).collect()
    };
    open(&desktop, "beacon://inbox");
    until_drawn(&desktop, READY);
    keys(&desktop, &["Down", "a"]);
    until(|| bed.session("second"), |session| session["unread"] == false);
    assert_eq!(bed.session("first")["unread"], true);

    keys(&desktop, &["ctrl+2"]);
    until(
        || (is_drawn(&desktop, READY), is_drawn(&desktop, ACCENT)),
        |seen| *seen == (false, true),
    );
    keys(&desktop, &["l"]);
    until(logged, |logged| *logged == ["second"]);
    // A press before the window has heard of the mark only makes it again.
    until(|| (keys(&desktop, &["l"]), logged()), |(_, logged)| logged.is_empty());

    keys(&desktop, &["shift+a"]);
    until(|| bed.session("first"), |session| session["unread"] == false);
    keys(&desktop, &["ctrl+w"]);
    until(|| windows(&desktop), Vec::is_empty);
}

#[test]
fn it_starts_a_missing_daemon_and_changes_its_settings() {
    let bed = bed();
    let (desktop, _closer) = (bed.desktop(), Closer(&bed));
    let _manager = desktop.window_manager();
    open(&desktop, "beacon://inbox");
    until_drawn(&desktop, ACCENT);
    click(&desktop, START_DAEMON);
    until(
        || (is_drawn(&desktop, QUIET), is_drawn(&desktop, ACCENT)),
        |seen| *seen == (true, false),
    );
    bed.ok(&["ping"]);

    open(&desktop, "beacon://settings");
    until_drawn(&desktop, READY);
    click(&desktop, FIRST_SWITCH);
    until(|| bed.read("beacon/config.toml"), |config| config.contains("attention = false"));
}

#[test]
fn it_follows_the_desktops_dark_theme() {
    let mut bed = bed();
    bed.env.insert("GTK_THEME", "Adwaita:dark".to_owned());
    let (desktop, _closer) = (bed.desktop(), Closer(&bed));
    let _manager = desktop.window_manager();
    open(&desktop, "beacon://inbox");
    until_drawn(&desktop, "#15171C");
}

#[test]
fn with_no_display_it_says_so() {
    let mut bed = bed();
    assert!(bed.fails(&["gui"]).contains("there is no display"));
    bed.env.insert("WAYLAND_DISPLAY", "none".to_owned());
    assert!(bed.fails(&["open"]).contains("cannot open the window"));
}
