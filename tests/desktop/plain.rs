//! Agents in plain terminals, with no tmux.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use crate::bed::{Bed, FakeAgent, Running, run, signal, until};

pub fn without_tmux() -> Bed {
    let bed = Bed::new();
    std::fs::remove_file(bed.path("bin/tmux")).unwrap();
    bed.script("tmux", "exit 127");
    bed.ok(&["daemon", "start"]);
    bed
}

/// `open` starts a terminal that runs a shell command. The window is titled with the project.
pub fn agent_in<'a>(
    bed: &'a Bed,
    project: &str,
    open: impl FnOnce(&str) -> Running,
) -> (FakeAgent<'a>, Running) {
    let mut terminal = None;
    let agent = FakeAgent::start(bed, "claude", project, |obey| {
        terminal = Some(open(&format!("cd ~/{project}; printf '\\033]2;{project}\\007'; {obey}")));
        String::new()
    });
    (agent, terminal.unwrap())
}

/// Each of two agents gets its own jump, and is watched only while it is in front.
pub fn each_gets_its_own_jump(bed: &Bed, open: impl Fn(&str) -> Running) {
    let agents = ["api", "web"].map(|project| agent_in(bed, project, &open));
    for (agent, _) in &agents {
        agent.prompt("a");
    }
    until(|| bed.ok(&["health"]), |health| health.matches("a jump raises its").count() == 2);
    for (agent, _) in &agents {
        agent.stop("a");
        bed.until_state(&agent.key, "ready");
    }
    for [project, other] in [["api", "web"], ["web", "api"], ["api", "web"]] {
        let jumped = bed.json(&["jump", project]);
        assert_eq!(
            json!([
                jumped["raised"],
                jumped["session"]["unread"],
                jumped["session"]["place"]["kind"]
            ]),
            json!([true, false, "terminal"])
        );
        until(|| bed.ok(&["focus-status", project]), |verdict| verdict.contains("is watched"));
        assert!(bed.ok(&["focus-status", other]).contains("not watched"));
    }
    agents[0].0.turn("b");
    until(|| bed.ok(&["explain", "api"]), |journal| journal.contains("you were looking"));
}

#[test]
fn two_agents_in_xterm_or_kitty_each_get_their_own_jump() {
    for (program, flag) in [("xterm", "-e"), ("kitty", "--")] {
        let bed = without_tmux();
        let desktop = bed.desktop();
        let _manager = desktop.window_manager();
        each_gets_its_own_jump(&bed, |command| {
            desktop.start(program, &[flag, "sh", "-c", command])
        });
    }
}

#[test]
fn two_agents_in_foot_each_get_their_own_jump() {
    let mut bed = without_tmux();
    let _sway = super::terminals::start_sway(&mut bed);
    each_gets_its_own_jump(&bed, |command| foot(&bed, command));
}

pub fn foot(bed: &Bed, command: &str) -> Running {
    Running(bed.command("foot").args(["sh", "-c", command]).stderr(Stdio::null()).spawn().unwrap())
}

#[test]
fn a_banner_and_next_raise_it_and_what_needs_tmux_says_so() {
    let bed = without_tmux();
    let desktop = bed.desktop();
    let _manager = desktop.window_manager();
    let (agent, _terminal) = agent_in(&bed, "api", |command| {
        desktop.start("xterm", &["-geometry", "+500+400", "-e", "sh", "-c", command])
    });
    until(|| desktop.front(), |front| front == "api");
    let _cover = desktop.xterm("Cover", "cat");
    agent.turn("a");
    desktop.click();
    until(|| desktop.front(), |front| front == "api");
    desktop.run("xdotool", &["search", "--name", "Cover", "windowactivate", "--sync"]);
    agent.turn("b");
    bed.until_state(&agent.key, "ready");
    bed.ok(&["daemon", "restart"]);
    until(|| agent.session(), |session| session["place"]["kind"] == "terminal");
    bed.ok(&["next"]);
    assert_eq!(desktop.front(), "api");
    assert!(bed.fails(&["send", "api", "Go on"]).contains("that needs tmux"));
    assert_eq!(
        bed.json(&["doctor"])["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["part"] == "tmux" && it["severity"] != "ok")
            .count(),
        0
    );
    signal(agent.pid, Signal::KILL);
    bed.until_state(&agent.key, "ended");
    for command in [&["jump", &agent.key][..], &["send", &agent.key, "Go on"]] {
        let refusal = bed.fails(command);
        assert!(refusal.contains("has ended") && refusal.contains("beacon resume"), "{refusal}");
    }
}

/// `script` stands in for a terminal at this path. What it is sent goes to `tmp/screen`.
fn under_script<'a>(
    bed: &'a Bed,
    path: &str,
    variables: &[(&str, &str)],
) -> (FakeAgent<'a>, Running) {
    let program = bed.text(path);
    run(
        bed.command("sh").args(["-c", "mkdir -p \"${0%/*}\"; cp /usr/bin/script \"$0\"", &program]),
        b"",
    );
    agent_in(bed, "shop/src", |command| {
        let mut script = bed.command(&program);
        script
            .args(["-qf", "-c", command, &bed.text("tmp/screen")])
            .envs(variables.iter().copied());
        Running(
            script
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    })
}

#[test]
fn with_no_desktop_its_own_terminal_gets_the_alert_and_a_jump_is_refused() {
    let bed = without_tmux();
    bed.configure("", "terminal = 'auto'");
    bed.ok(&["health"]);
    let (agent, _terminal) = under_script(&bed, "tmp/sshd", &[("TERM", "xterm-ghostty")]);
    agent.turn("a");
    until(|| bed.read("tmp/screen"), |screen| screen.contains("\x1b]777;notify;src · ready"));
    assert!(bed.fails(&["jump", "src"]).contains("on the other side of sshd"));
    assert_eq!(agent.session()["unread"], true);
}

#[test]
fn in_an_editor_the_projects_window_is_raised() {
    let bed = Bed::started();
    // An editor that was started from tmux passes that one's variables on.
    let tmux = bed.tmux("default");
    let inherited = tmux.variable();
    let desktop = bed.desktop();
    let _manager = desktop.window_manager();
    let variables =
        [("TERM_PROGRAM", "vscode"), ("DISPLAY", &desktop.display), ("TMUX", &inherited)];
    let (agent, helper) = under_script(&bed, "tmp/code", &variables);
    // Windows that claim the editor's pid stand in for its own.
    let _windows = ["a.rs - shop - Code", "shop.rs - blog - Code"].map(|title| {
        let window = desktop.xterm(title, "cat");
        let id = desktop.run("xdotool", &["getactivewindow"]);
        desktop.run(
            "xprop",
            &[
                "-id",
                id.trim(),
                "-f",
                "_NET_WM_PID",
                "32c",
                "-set",
                "_NET_WM_PID",
                &helper.0.id().to_string(),
            ],
        );
        window
    });
    agent.turn("a");
    bed.ok(&["jump", "src"]);
    assert_eq!(desktop.front(), "a.rs - shop - Code");
}

#[test]
fn on_macos_an_editor_is_given_only_a_folder_that_it_has_open() {
    let bed = without_tmux();
    bed.script("open", "printf '%s|' \"$@\" > ~/opened");
    let (agent, _editor) = under_script(
        &bed,
        "Visual Studio Code.app/Contents/Frameworks/Helper",
        &[("TERM_PROGRAM", "vscode")],
    );
    agent.turn("a");
    bed.until_state(&agent.key, "ready");
    assert_eq!(bed.json(&["jump", "src"])["session"]["unread"], true);
    assert!(bed.read("home/opened").ends_with("Code.app|"));
    let folders = ["home", "home/shop", "home/blog"]
        .map(|folder| json!({"folderUri": format!("file://{}", bed.text(folder))}));
    bed.write(
        "home/Library/Application Support/Code/User/globalStorage/storage.json",
        json!({"backupWorkspaces": {"folders": folders}}).to_string(),
    );
    assert_eq!(bed.json(&["jump", "src"])["raised"], true);
    assert!(bed.read("home/opened").ends_with("home/shop|"));
}
