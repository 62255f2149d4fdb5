//! A first run: `install --tmux`, `config`, `selftest`, and a build without the desktop.

use crate::bed::{Bed, until};

#[test]
fn one_line_gives_the_popup_the_segment_and_marks_under_a_theme_and_is_undone() {
    let bed = Bed::started();
    let theme = "set -g status-right 'THEME'\nset -g window-status-format '<#W>'";
    bed.write("home/.config/tmux/tmux.conf", theme);
    assert!(bed.ok(&["install", "--tmux", "--no-service"]).contains("+run-shell"));
    let said = bed.ok(&["install", "--apply", "--tmux", "--no-service", "--agent", "claude"]);
    assert!(said.trim_end().ends_with("`b` opens the inbox."), "{said}");
    let tmux = bed.tmux("default");
    let (terminal, agent) = (tmux.attach("work"), tmux.agent("claude", "api"));
    tmux.run(&["source-file", &bed.text("home/.config/tmux/tmux.conf")]);
    agent.turn("a");
    terminal.until_shown("● <api>");
    terminal.until_shown("1 unread THEME");
    tmux.run(&["set", "-g", "status-right", "LATER"]);
    bed.ok(&["health"]);
    terminal.until_shown("1 unread LATER");
    until(|| tmux.run(&["list-keys"]), |keys| keys.contains("tmux key popup"));
    bed.ok(&["uninstall", "--apply"]);
    assert_eq!(bed.read("home/.config/tmux/tmux.conf"), theme);
    let options = ["status-right", "status-right-length", "window-status-format"];
    assert_eq!(options.map(|name| tmux.run(&["show", "-gv", name])), ["LATER", "40", "<#W>"]);
}

#[test]
fn tmux_init_works_before_the_daemon_is_up() {
    let bed = Bed::new();
    let tmux = bed.tmux("default");
    bed.ok(&["tmux", "init"]);
    assert!(tmux.run(&["list-keys"]).contains("tmux key popup"));
    bed.ok(&["daemon", "start"]);
    tmux.agent("claude", "api").turn("a");
    until(|| tmux.run(&["show", "-gv", "@beacon_status"]), |status| status.contains("1 unread"));
}

#[test]
fn config_checks_a_value_and_can_mend_a_file() {
    let mut bed = Bed::started();
    bed.write("beacon/config.toml", "# mine\nanswering = 'yes'\n");
    assert!(bed.fails(&["config", "get", "previews"]).contains("line 2"));
    bed.ok(&["config", "set", "answering", "on"]);
    let refusal = bed.fails(&["config", "set", "alerts.redy", "off"]);
    assert!(refusal.contains("`ready`") && !refusal.contains("config.toml"), "{refusal}");
    assert!(bed.fails(&["config", "set", "escalation.command_after", "5m"]).contains("both"));
    assert_eq!(bed.read("beacon/config.toml"), "# mine\nanswering = true\n");
    assert!(bed.ok(&["config", "get"]).contains("alerts.ready = true\n"));
    bed.env.insert("EDITOR", "sed -i.old s/true/7/".to_owned());
    assert!(bed.fails(&["config", "edit"]).contains("line 2"));
    bed.ok(&["config", "unset", "answering"]);
    assert_eq!(bed.ok(&["config", "get", "answering"]), "false\n");
}

#[test]
fn the_selftest_passes_without_the_desktop_and_leaves_no_time_record() {
    let bed = Bed::new().without_desktop();
    bed.ok(&["install", "--apply", "--agent", "claude"]);
    bed.ok(&["daemon", "start"]);
    let report = bed.sh("git init -q shop; cd shop; beacon selftest --unattended");
    for step in ["hook", "place", "files", "repository", "turn", "alert", "exit"] {
        assert_eq!(report.matches(&format!("ok    {step} ")).count(), 2, "{report}");
    }
    assert!(!report.contains(&bed.text("home")) && report.ends_with("```\n"));
    assert_eq!((bed.turns(&[]).len(), bed.sessions().len()), (0, 0));
    assert!(bed.ok(&["doctor"]).contains("built without its desktop part"));
    assert!(bed.fails(&["gui"]).contains("without its desktop part"));

    std::fs::remove_file(bed.path("bin/beacon-hook")).unwrap();
    let broken =
        bed.command("beacon").arg("selftest").env_remove("BEACON_PATIENCE").output().unwrap();
    assert!(
        !broken.status.success() && String::from_utf8_lossy(&broken.stdout).contains("FAIL  hook")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_selftest_proves_a_click_and_an_acknowledgement() {
    let bed = Bed::new().without_desktop();
    bed.ok(&["daemon", "start"]);
    let desktop = bed.desktop();
    let _manager = desktop.window_manager();
    let _terminal = desktop.xterm("Ours", "beacon selftest > ~/report 2>&1; cat");
    let until_asked = |what| until(|| bed.read("home/report"), |report| report.contains(what));
    let leave =
        || desktop.run("xdotool", &["search", "--name", "Cover", "windowactivate", "--sync"]);
    until_asked("click it");
    let _cover = desktop.xterm("Cover", "cat");
    desktop.click();
    until_asked("Mark read button");
    leave();
    desktop.choose_acknowledge();
    let report = until_asked("```");
    assert!(
        report.contains("ok    in front")
            && report.contains("ok    acknowledge")
            && !report.contains("FAIL"),
        "{report}"
    );
}
