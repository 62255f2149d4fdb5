//! The sidebar, through real attached clients.

use std::collections::BTreeMap;

use rustix::process::Signal;

use crate::bed::{Bed, Tmux, signal, until};

/// Each window's sidebars, by the window's id.
fn sidebars(tmux: &Tmux) -> BTreeMap<String, Vec<String>> {
    let format = "#{window_id} #{?@beacon_sidebar,#{pane_id},}";
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for line in tmux.run(&["list-panes", "-a", "-F", format]).lines() {
        let mut words = line.split_whitespace().map(str::to_owned);
        all.entry(words.next().unwrap()).or_default().extend(words);
    }
    all
}

fn sidebar_of(tmux: &Tmux, pane: &str) -> String {
    sidebars(tmux)[&tmux.show(pane, "#{window_id}")][0].clone()
}

/// Waits until each of so many windows has one sidebar, which is in its place and has no focus.
#[track_caller]
fn until_right(tmux: &Tmux, windows: usize) {
    let place = "#{pane_width} #{pane_at_right}#{pane_at_top}#{pane_at_bottom} #{pane_active}";
    let format = format!("#{{P:#{{?@beacon_sidebar,{place},}}}}");
    let wanted = vec!["30 111 0"; windows].join("\n");
    until(|| tmux.run(&["list-windows", "-a", "-F", &format]), |now| *now == wanted);
}

fn split(tmux: &Tmux, pane: &str, flags: &[&str]) -> String {
    tmux.run(&[&["split-window", "-dP", "-F", "#{pane_id}", "-t", pane], flags, &["sh"]].concat())
}

fn layouts(tmux: &Tmux) -> String {
    tmux.run(&["list-windows", "-a", "-F", "#{window_layout} #{window_zoomed_flag} #{pane_id}"])
}

#[test]
fn it_is_in_every_window_and_turning_it_off_gives_everything_back() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.run(&["set-hook", "-g", "window-linked", "set -g @mine ran"]);
    tmux.run(&["set", "-g", "remain-on-exit", "on"]);
    let right = split(&tmux, "%0", &["-h", "-l", "37"]);
    split(&tmux, &right, &["-v", "-l", "7"]);
    let zoomed = tmux.window("work", "zoomed", "sh");
    split(&tmux, &zoomed, &["-h", "-l", "11"]);
    tmux.run(&["resize-pane", "-Z", "-t", &zoomed]);
    let settings = || tmux.run(&["show-hooks", "-g", ";", "show-hooks", "-gw", ";", "show", "-g"]);
    tmux.run(&["set", "-g", "@mine", "ran"]);
    let before = (layouts(&tmux), settings());

    assert_eq!(bed.json(&["sidebar"])["sidebar"], true);
    bed.ok(&["sidebar", "on"]);
    until_right(&tmux, 2);
    assert_eq!(tmux.show(&zoomed, "#{window_zoomed_flag}#{pane_active}"), "11");
    assert_eq!(tmux.show(&right, "#{pane_index}"), "1");

    tmux.run(&["set", "-gu", "@mine"]);
    let new = tmux.window("work", "new", "sh");
    let other =
        tmux.run(&["new-session", "-dP", "-F", "#{pane_id}", "-x", "120", "-y", "40", "sh"]);
    until_right(&tmux, 4);
    assert_eq!(tmux.show("", "#{@mine}"), "ran");
    let broken = split(&tmux, &new, &[]);
    tmux.run(&["break-pane", "-d", "-s", &broken]);
    until_right(&tmux, 5);
    for pane in [&new, &other, &broken] {
        tmux.run(&["kill-pane", "-t", pane]);
    }
    until_right(&tmux, 2);

    assert_eq!(bed.json(&["sidebar"])["sidebar"], false);
    assert_eq!((layouts(&tmux), settings()), before);
}

#[test]
fn it_keeps_its_width_through_layouts_sizes_and_two_clients() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let large = tmux.attach("work");
    let second = split(&tmux, "%0", &["-h", "-l", "40"]);
    let third = split(&tmux, &second, &["-v"]);
    let before = layouts(&tmux);
    bed.ok(&["sidebar", "on"]);
    let until_columns = |columns: &str| {
        until(|| tmux.show("%0", "#{window_width}"), |now| now == columns);
    };

    let small = tmux.attach("work");
    small.outer.run(&["resize-window", "-x", "80", "-y", "24"]);
    for (terminal, columns) in [(&small, "80"), (&large, "120"), (&small, "80"), (&large, "120")] {
        terminal.keys(&["Enter"]);
        until_columns(columns);
        until_right(&tmux, 1);
    }
    bed.ok(&["sidebar", "off"]);
    assert_eq!(layouts(&tmux), before);

    bed.ok(&["sidebar", "on"]);
    for layout in ["even-horizontal", "main-vertical", "tiled", "even-vertical", "main-horizontal"]
    {
        tmux.run(&["select-layout", "-t", "%0", layout]);
        until_right(&tmux, 1);
    }
    assert_eq!(tmux.show("%0", "#{pane_width}"), "89");
    let own = || sidebar_of(&tmux, "%0");
    tmux.run(&["resize-pane", "-t", &own(), "-x", "50"]);
    until_right(&tmux, 1);
    let cells = || tmux.run(&["list-panes", "-t", "%0", "-F", "#{pane_width}x#{pane_height}"]);
    let before = cells();
    for command in [&["swap-pane", "-s", &own(), "-t", &third][..], &["rotate-window", "-t", "%0"]]
    {
        tmux.run(command);
        until_right(&tmux, 1);
        assert_eq!(cells(), before);
    }
    tmux.run(&["kill-pane", "-t", &own()]);
    until_right(&tmux, 1);
    split(&tmux, "%0", &["-fv"]);
    until_right(&tmux, 1);

    tmux.run(&["resize-window", "-t", "%0", "-x", "50"]);
    until(|| tmux.show("%0", "#{window_panes}"), |panes| panes == "4");
    tmux.run(&["resize-window", "-t", "%0", "-x", "200"]);
    until_right(&tmux, 1);
}

#[test]
fn it_keeps_no_window_alive_inherits_no_focus_and_spares_a_pane_that_is_taken_over() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let (first, taken) = (tmux.window("work", "a", "sh"), tmux.window("work", "b", "sh"));
    let second = split(&tmux, &first, &[]);
    bed.ok(&["sidebar", "on"]);
    tmux.run(&["select-pane", "-t", &sidebar_of(&tmux, &first), ";", "select-pane", "-t", &first]);
    // A new window's sidebar shows that those moves have been seen.
    let last = tmux.window("work", "c", "sh");
    until_right(&tmux, 4);
    tmux.keys(&first, &["exit", "Enter"]);
    until(|| tmux.show(&second, "#{pane_active}"), |active| active == "1");
    tmux.keys(&second, &["exit", "Enter"]);
    until_right(&tmux, 3);

    let theirs = sidebar_of(&tmux, &taken);
    tmux.run(&["respawn-pane", "-k", "-t", &theirs, "sh"]);
    tmux.keys(&last, &["exit", "Enter"]);
    until(|| tmux.show(&taken, "#{window_panes}"), |panes| panes == "3");
    until_right(&tmux, 2);
    bed.ok(&["sidebar", "off"]);
    bed.ok(&["sidebar", "on"]);
    assert_eq!(tmux.show(&theirs, "#{pane_id} #{@beacon_sidebar}"), theirs);

    let server = tmux.show("", "#{pid}").parse().unwrap();
    tmux.run(&["kill-window", "-t", &taken]);
    tmux.keys("%0", &["exit", "Enter"]);
    until(|| beacon_system::process::info(server), Option::is_none);
}

#[test]
fn it_shows_each_agent_in_its_place_and_a_click_or_enter_goes_there() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let (api, web) = (tmux.agent("claude", "api"), tmux.agent("claude", "web"));
    let terminal = tmux.attach("work");
    tmux.run(&["set", "-g", "mouse", "on", ";", "set", "-gw", "synchronize-panes", "on"]);
    api.prompt("1");
    web.prompt("1");
    bed.ok(&["tmux", "init"]);
    terminal.keys(&["C-b", "S"]);
    terminal.until_shown("2 working");
    let own = sidebar_of(&tmux, "%0");
    let lines = || {
        Vec::from_iter(
            tmux.screen(&own).lines().map(|it| it.split_whitespace().collect::<String>()),
        )
    };
    assert_eq!(lines(), ["2working", "api", "»Claude<1m", "web", "»Claude<1m"]);

    web.stop("1");
    terminal.until_shown("1 unread · 1 working");
    assert_eq!(lines()[1..], ["api", "»Claude<1m", "web", "●Claude<1m"]);
    assert_eq!(tmux.screen(&sidebar_of(&tmux, &api.pane)), "", "a hidden one is not drawn");
    terminal.keys(&["echo typed", "Enter"]);
    tmux.until_shown("%0", "\ntyped");

    terminal.click("» Claude");
    until(|| tmux.view_of(&terminal), |view| *view == format!("work {}", api.pane));
    terminal.until_shown("▌» Claude");
    assert_eq!(tmux.show("%0", "#{pane_active}"), "1");
    assert!(tmux.screen(&sidebar_of(&tmux, &api.pane)).contains("1 unread"));

    tmux.run(&["set", "-gw", "synchronize-panes", "off"]);
    tmux.run(&["select-pane", "-t", &sidebar_of(&tmux, &api.pane)]);
    until(
        || tmux.run(&["capture-pane", "-ep", "-t", &sidebar_of(&tmux, &api.pane)]),
        |it| it.contains("7m"),
    );
    terminal.keys(&["j", "Enter"]);
    until(|| tmux.view_of(&terminal), |view| *view == format!("work {}", web.pane));
    until_right(&tmux, 3);

    bed.ok(&["tmux", "init", "--undo"]);
    until(|| sidebars(&tmux), |all| all.values().all(Vec::is_empty));
}

#[test]
fn it_outlasts_the_daemon_its_own_process_and_a_reload_of_the_hooks() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let api = tmux.agent("claude", "api");
    let terminal = tmux.attach("work");
    api.prompt("1");
    bed.ok(&["sidebar", "on"]);
    terminal.until_shown("1 working");
    bed.ok(&["daemon", "stop"]);
    terminal.until_shown("Beacon is stopped");
    bed.ok(&["daemon", "start"]);
    terminal.until_shown("1 working");

    let before = sidebars(&tmux);
    let wake = tmux.show("", "#{@beacon_sidebar_wake}");
    signal(wake.split(' ').nth(2).unwrap().parse().unwrap(), Signal::KILL);
    until(
        || sidebars(&tmux),
        |now| now.iter().all(|(id, own)| own.len() == 1 && *own != before[id]),
    );
    terminal.until_shown("1 working");

    tmux.run(&["set-hook", "-g", "window-linked", "set -g @mine ran"]);
    until(|| tmux.run(&["show-hooks", "-g", "window-linked"]), |all| all.lines().count() == 2);
}

#[test]
fn a_split_of_the_sidebar_splits_the_pane_beside_it() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let panes = ["across", "down"].map(|name| tmux.window("work", name, "cat"));
    bed.ok(&["sidebar", "on"]);
    for (pane, direction) in panes.iter().zip(["-h", "-v"]) {
        until_right(&tmux, 3);
        let own = sidebar_of(&tmux, pane);
        let new = tmux.run(&["split-window", direction, "-P", "-F", "#{pane_id}", "-t", &own]);
        let width = |pane: &str| tmux.show(pane, "#{pane_width}").parse::<u32>().unwrap();
        until(|| [width(pane), width(&new)], |[old, new]| old.abs_diff(*new) <= 1);
        until_right(&tmux, 3);
        assert_eq!(tmux.show(&new, "#{pane_active}"), "1");
    }
    let tree = tmux.run(&["split-window", "-fhl", "20", "-P", "-F", "#{pane_id}", "-t", &panes[1]]);
    until_right(&tmux, 3);
    assert_eq!(tmux.show(&tree, "#{pane_at_top}#{pane_at_bottom}"), "11");
}

/// macOS may tell only one of a pipe's readers that its writer has gone.
#[test]
fn one_that_outlives_its_process_is_taken_over_and_not_doubled() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let api = tmux.agent("claude", "api");
    let terminal = tmux.attach("work");
    bed.ok(&["sidebar", "on"]);
    until_right(&tmux, 2);
    let pids = || tmux.run(&["list-panes", "-af", "#{@beacon_sidebar}", "-F", "#{pane_pid}"]);
    let before = Vec::from_iter(pids().lines().map(|pid| pid.parse::<u32>().unwrap()));
    let words = |pid| {
        until(
            || beacon_system::process::arguments(pid),
            |words| words.first().is_some_and(|it| it == "/bin/cat"),
        )
    };
    let [_, pipe] = [before[1], before[0]].map(|pid| words(pid).pop().unwrap());
    let _writer = std::fs::File::options().write(true).open(pipe).unwrap();
    let wake = tmux.show("", "#{@beacon_sidebar_wake}");
    signal(wake.split(' ').nth(2).unwrap().parse().unwrap(), Signal::KILL);
    signal(before[0], Signal::TERM);
    until(|| beacon_system::process::info(before[1]), Option::is_none);
    until_right(&tmux, 2);
    api.prompt("1");
    terminal.until_shown("1 working");
}

/// As tmux-resurrect does it: each pane comes back as a shell in its folder, between two hooks.
#[test]
fn one_that_is_restored_as_a_shell_becomes_a_sidebar_again() {
    let bed = Bed::started();
    let earlier = bed.tmux("default");
    split(&earlier, "%0", &["-v"]);
    bed.ok(&["sidebar", "on"]);
    let folder = until(
        || earlier.show(&sidebar_of(&earlier, "%0"), "#{pane_current_path}"),
        |folder| folder.ends_with("sidebar"),
    );
    let layout = earlier.show("%0", "#{window_layout}");
    earlier.crash();

    for was_turned_on in [false, true] {
        let tmux = bed.tmux("default");
        tmux.run(&["set", "-g", "@resurrect-hook-post-restore-all", "touch mine"]);
        bed.ok(if was_turned_on { &["sidebar", "on"] } else { &["tmux", "init"] });
        let hook = |name: &str| {
            let line = tmux.run(&["show", "-gv", &format!("@resurrect-hook-{name}-restore-all")]);
            assert!(bed.command("sh").args(["-c", &line]).status().unwrap().success());
        };
        hook("pre");
        assert_eq!(tmux.show("%0", "#{window_panes}"), "1");
        let second = split(&tmux, "%0", &[]);
        let shell = split(&tmux, &second, &["-c", &folder]);
        tmux.run(&["select-layout", "-t", "%0", &layout]);
        until(|| tmux.screen(&shell), |prompt| !prompt.trim().is_empty());
        hook("post");
        until_right(&tmux, 1);
        assert_eq!(
            (sidebar_of(&tmux, "%0"), tmux.show("%0", "#{window_panes}")),
            (shell, "3".into())
        );
        std::fs::remove_file(bed.path("home/mine")).unwrap();
        tmux.crash();
    }
}

#[test]
fn it_tells_apart_agents_in_one_checkout_and_counts_as_the_other_screens_do() {
    let bed = crate::worktrees::shop();
    crate::worktrees::trust(&bed, "check = 'sleep 600'");
    let tmux = bed.tmux("default");
    let terminal = tmux.attach("work");
    bed.ok(&["tmux", "init"]);
    bed.ok(&["sidebar", "on"]);
    let [asking, snoozed, checked] = ["a", "b", "c"].map(|key| {
        let mut agent = tmux.agent("claude", "shop");
        agent.key = key.to_owned();
        agent
    });
    for agent in [&asking, &snoozed, &checked] {
        agent.prompt("a");
    }
    for agent in [&asking, &snoozed] {
        agent.ask("ls");
        until(|| agent.session(), |session| session["state"] == "attention");
    }
    bed.ok(&["snooze", &snoozed.pane, "1h"]);
    bed.ok(&["ack", &asking.pane]);
    bed.sh("touch shop/new");
    checked.stop("a");
    until(|| checked.session(), |session| session["check"]["state"] == "running");
    terminal.until_shown("main Claude 3");
    terminal.until_shown("1 waiting · 1 working");
    until(
        || tmux.show("", "#{@beacon_status}"),
        |line| line.contains("1/3 waiting #[default] · 1 working"),
    );
    let popup = tmux.window("work", "popup", "beacon tui");
    tmux.until_shown(&popup, "1 waiting · 1 working");
}
