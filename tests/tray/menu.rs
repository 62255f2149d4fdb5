//! The tray's icon and menu.

use beacon_proto::v1::GetSettingsRequest;
use serde_json::json;

use super::rig::{Closer, Tray, shown, terminal, until_front, windows};
use crate::bed::{Bed, payload, run, until};

#[test]
fn a_click_on_a_row_raises_the_right_terminal_on_the_right_pane() {
    let bed = Bed::started();
    let (desktop, tmux) = (bed.desktop(), bed.tmux("default"));
    let _manager = desktop.window_manager();
    tmux.run(&["new-session", "-d", "-s", "play"]);
    let (api, web) = (tmux.agent("claude", "api"), tmux.agent_in("play", "codex", "web"));
    let _terminals = ["work", "play"].map(|session| terminal(&desktop, &tmux, session));
    let tray = Tray::start(&desktop);
    api.turn("a");
    web.turn("a");
    tray.until("Ready (2)");
    tray.until("● web · Codex · ready · play › web");

    for (agent, row, session) in [(&api, "api · Claude", "work"), (&web, "web · Codex", "play")] {
        tray.click(&format!("● {row} · ready · {session}"));
        until_front(&desktop, session);
        assert_eq!(shown(&tmux, session), agent.pane);
        tray.until(&format!("○ {row}"));
    }
    assert_eq!(windows(&desktop), [""; 0]);
}

#[test]
fn a_jump_that_fails_says_why() {
    let bed = Bed::started();
    let desktop = bed.desktop();
    let tray = Tray::start(&desktop);
    bed.ok(&["demo"]);
    tray.until("Running (2)");
    tray.click("web · Codex · ready · demo");
    until(
        || desktop.banners(),
        |all| all.iter().any(|b| b.contains("transient") && b.contains("demo")),
    );
}

#[test]
fn the_icon_follows_the_inbox_and_the_daemon() {
    let bed = Bed::new();
    let desktop = bed.desktop();
    let tray = Tray::start(&desktop);
    let mut icons = Vec::new();
    let mut expect = |label: &str, tooltip: &str| {
        tray.until(label);
        assert_eq!(tray.property("ToolTip")[3], tooltip);
        icons.push(tray.property("IconPixmap").to_string());
    };
    let send = |event, fields| bed.hook(&["claude"], payload(event, "s", fields).to_string());
    expect("The daemon is not running", "Not connected to the daemon");
    tray.click("Start the daemon");
    expect("No agents are running", "All quiet");
    send("UserPromptSubmit", json!({"prompt_id": "a"}));
    expect("Running (1)", "1 working");
    send("Stop", json!({"prompt_id": "a"}));
    expect("Ready (1)", "1 unread");
    bed.kill_daemon();
    expect("Start the daemon", "Not connected to the daemon");
    bed.ok(&["daemon", "start"]);
    expect("Ready (1)", "1 unread");
    send("UserPromptSubmit", json!({"prompt_id": "b"}));
    send("PermissionRequest", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}));
    expect("Needs attention (1)", "1 waiting, 1 unread");
    let firsts: Vec<_> =
        icons.iter().map(|icon| icons.iter().position(|i| i == icon).unwrap()).collect();
    assert_eq!(firsts, [0, 1, 2, 3, 0, 3, 6]);
}

#[test]
fn there_is_one_tray_which_ends_with_quit_or_its_desktop() {
    let bed = Bed::started();
    let no_bus = run(&mut bed.command("beacon-tray"), b"");
    assert!(no_bus.code == 1 && no_bus.err.contains("cannot show a tray icon"), "{no_bus:?}");
    let desktop = bed.desktop();
    let mut first = Tray::start(&desktop);
    assert_eq!(desktop.run("beacon-tray", &[]), "The tray is already running.\n");
    first.process.0.kill().unwrap();
    first.process.0.wait().unwrap();

    let mut second = Tray::start(&desktop);
    assert_eq!(desktop.run("beacon-tray", &["--pid"]), format!("{}\n", second.process.0.id()));
    second.until("No agents");
    second.click("Quit");
    assert!(until(|| second.process.0.try_wait().unwrap(), Option::is_some).unwrap().success());

    let mut third = Tray::start(&desktop).process;
    drop((first, second));
    drop(desktop);
    until(|| third.0.try_wait().unwrap(), Option::is_some);
}

#[test]
fn mute_and_the_switches_reach_the_daemon_and_come_back() {
    let bed = Bed::started();
    let desktop = bed.desktop();
    let tray = Tray::start(&desktop);
    tray.click("For 1 hour");
    tray.until("Muted: everything, until");
    bed.turn("s", "a");
    tray.until("Ready (1)");
    assert_eq!(tray.property("ToolTip")[3], "1 unread, muted");
    tray.click("Unmute all");
    until(|| tray.items(), |items| items.iter().any(|item| item.label == "Mute"));
    bed.turn("s", "b");
    until(|| bed.alert_kinds(), |kinds| *kinds == ["ready"]);

    let sound = || {
        let asked = bed.rpc(async |mut daemon| daemon.get_settings(GetSettingsRequest {}).await);
        asked.unwrap().into_inner().settings.unwrap().sound()
    };
    assert!(tray.until("Sound").is_ticked);
    tray.click("Sound");
    until(sound, |on| !on);
    bed.ok(&["notifications", "sound", "on"]);
    until(|| tray.until("Sound"), |item| item.is_ticked);

    // A change that the daemon refuses must not leave its tick behind.
    bed.write("beacon/config.toml", "[alerts");
    tray.until("Fault:");
    tray.click("Sound");
    until(|| desktop.banners(), |all| all.iter().any(|banner| banner.contains("config.toml")));
    until(|| tray.until("Sound"), |item| item.is_ticked);
}

#[test]
fn two_hundred_sessions_are_all_in_the_menu_under_their_own_names() {
    let bed = Bed::started();
    let desktop = bed.desktop();
    let tray = Tray::start(&desktop);
    for number in 0..200 {
        for event in ["UserPromptSubmit", "Stop"] {
            let fields = json!({"prompt_id": "a", "cwd": format!("/p/my_repo & co {number}")});
            bed.hook(&["claude"], payload(event, &format!("s{number}"), fields).to_string());
        }
    }
    tray.until("Ready (200)");
    tray.until("195 more");
    assert_eq!(
        tray.items().iter().filter(|item| item.label.contains("my__repo & co")).count(),
        200
    );
    tray.click("Mark all read");
    tray.until("Recent (200)");
}

#[test]
fn open_window_gives_a_window_that_outlives_the_tray() {
    let bed = Bed::started();
    let (desktop, _closer) = (bed.desktop(), Closer(&bed));
    let _manager = desktop.window_manager();
    let tray = Tray::start(&desktop);
    tray.until("No agents");
    tray.click("Show the window");
    until_front(&desktop, "Beacon");
    let _other = desktop.xterm("other", "cat");
    let item = ["/StatusNotifierItem", "org.kde.StatusNotifierItem"];
    tray.busctl("call", &[&item[..], &["Activate", "ii", "0", "0"]].concat());
    until_front(&desktop, "Beacon");
    drop(tray);
    assert_eq!(windows(&desktop).len(), 1);
}

#[test]
fn a_row_never_takes_over_a_separators_id() {
    let bed = Bed::started();
    let desktop = bed.desktop();
    let tray = Tray::start(&desktop);
    for (key, state) in [("a", "ready"), ("b", "working"), ("c", "working")] {
        bed.report(key, state);
    }
    tray.until("Running (2)");
    let last = tray.until("Quit").id;
    bed.report("b", "ready");
    assert!(tray.until("Ready (2)").id > last);
}
