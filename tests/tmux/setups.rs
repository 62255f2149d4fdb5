//! tmux as people run it: on sockets of their own, in control mode, in popups and under wrappers.

use std::process::Stdio;

use serde_json::Value;

use crate::bed::{Bed, Tmux, run, until};

/// Starts a shell named `codex` under a wrapper, where `{}` stands for its command.
fn idle_agent(tmux: &Tmux, wrapper: &str) -> String {
    let program = tmux.bed.text("tmp/codex");
    tmux.bed.sh(&format!("cp /bin/bash {program}"));
    tmux.window("work", "api", &wrapper.replace("{}", &format!("{program} --norc")))
}

fn panes(bed: &Bed) -> Vec<Value> {
    bed.sessions().iter().map(|session| session["pane"]["id"].clone()).collect()
}

#[test]
fn a_command_inside_a_server_on_a_relative_socket_makes_it_known_for_good() {
    let bed = Bed::started();
    bed.sh(&format!("cd {}; tmux -f /dev/null -S own new -d -s work sh", bed.text("tmp")));
    let tmux = Tmux { bed: &bed, socket: bed.path("tmp/own") };
    let pane = idle_agent(&tmux, "{}");
    assert_eq!(panes(&bed).len(), 0);
    tmux.keys("%0", &["beacon ping", "Enter"]);
    until(|| panes(&bed), |panes| *panes == [pane.as_str()]);

    bed.ok(&["daemon", "stop"]);
    let second = tmux.window("work", "web", &bed.text("tmp/codex"));
    bed.ok(&["daemon", "start"]);
    until(|| panes(&bed), |panes| panes.iter().any(|pane| *pane == second));
}

#[test]
fn a_server_that_is_reached_by_two_paths_is_one() {
    let bed = Bed::started();
    let usual = bed.tmux("default");
    let tmux = Tmux::start(&bed, bed.path("tmp/own"), "sh");
    std::os::unix::fs::symlink(&tmux.socket, usual.socket.with_file_name("link")).unwrap();
    let agent = tmux.agent("claude", "api");
    until(|| panes(&bed), |panes| panes.len() == 1);
    agent.turn("a");
    bed.until_state(&agent.key, "ready");
    assert_eq!(panes(&bed), [agent.pane.as_str()]);
    let mut inside = bed.command("beacon");
    inside.args(["explain", &agent.pane]).env("TMUX", tmux.variable());
    assert_eq!(run(&mut inside, b"").code, 0);
}

#[test]
fn a_client_in_control_mode_takes_the_jump() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.turn("a");
    let mut attach = bed.command("tmux");
    attach.arg("-S").arg(&tmux.socket).args(["-C", "attach", "-t", "work"]);
    let mut client = attach.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let shown = || tmux.run(&["list-clients", "-F", "#{pane_id}"]);
    until(shown, |pane| pane == "%0");
    bed.ok(&["jump", "api"]);
    assert_eq!(shown(), agent.pane);
    drop(client.stdin.take());
    let told = String::from_utf8(client.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(told.matches("%session-changed").count(), 1, "only as it attaches: {told}");
}

#[test]
fn a_jump_moves_the_terminal_and_closes_a_session_in_a_popup() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.turn("a");
    let terminal = tmux.attach("work");
    let scratch = format!("TMUX= tmux -S {} new -A -s scratch", tmux.socket.display());
    tmux.run(&["bind-key", "-n", "F5", "display-popup", "-E", &scratch]);
    terminal.keys(&["F5"]);
    let clients = || tmux.run(&["list-clients", "-F", "#{session_name}"]);
    until(clients, |sessions| sessions.contains("scratch"));

    let mut from_popup = bed.command("beacon");
    from_popup.args(["jump", "api"]).env("TMUX", tmux.variable());
    from_popup.env("TMUX_PANE", tmux.show("scratch:", "#{pane_id}"));
    assert_eq!(run(&mut from_popup, b"").code, 0);
    assert_eq!(tmux.view_of(&terminal), format!("work {}", agent.pane));
    until(clients, |sessions| sessions == "work");
    tmux.run(&["has-session", "-t", "scratch"]);
}

#[test]
fn dollars_and_backslashes_in_the_border_survive_the_badges() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.run(&["set", "-g", "pane-border-format", r"#(echo $USER ${A} \$B) a\b"]);
    let border = || tmux.run(&["show", "-gv", "pane-border-format"]);
    let before = border();
    bed.ok(&["tmux", "enable-badges"]);
    assert_ne!(border(), before);
    bed.ok(&["tmux", "disable-badges"]);
    assert_eq!(border(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_on_a_wrappers_own_terminal_has_its_pane_and_doctor_names_a_poor_title() {
    let bed = Bed::started();
    bed.write("home/.codex/config.toml", "tui.terminal_title = ['project']\n");
    let tmux = bed.tmux("default");
    let pane = idle_agent(&tmux, "script -qc '{}' /dev/null");
    until(|| panes(&bed), |panes| *panes == [pane.as_str()]);
    assert!(bed.beacon(&["doctor"]).out.contains("has no thread in it"));
    let preview = bed.beacon(&["install", "--agent", "codex", "--no-service"]);
    assert!(format!("{preview:?}").contains("set terminal_title"));
}
