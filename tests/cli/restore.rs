//! Being cut off, and `beacon restore`.

use serde_json::{Value, json};

use crate::bed::{Bed, FakeAgent, Tmux, until};

fn until_cut_off(bed: &Bed, number: usize) {
    let is_cut_off = |it: &&Value| it["cut_off"].is_object() && it["state"] == "ended";
    until(|| bed.sessions(), |all| all.iter().filter(is_cut_off).count() == number);
}

/// What a restore starts in place of an agent.
fn stand_in(bed: &Bed, name: &str) {
    bed.script(name, "echo \"${PWD##*/} $*\" >> \"$HOME/started\"; sleep 600");
}

fn windows(tmux: &Tmux) -> String {
    tmux.run(&["list-panes", "-a", "-F", "#{session_name}:#{window_index} #{window_name}"])
}

#[test]
fn agents_that_went_down_with_tmux_alert_once_and_come_back_in_order() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.run(&["new-session", "-d", "-s", "a ##{b} $x;y", "sh"]);
    let [closed, working, resting] =
        ["closed", "api", "web"].map(|name| tmux.agent("claude", name));
    let other = tmux.agent_in("$1", "codex", "docs");
    tmux.run(&["rename-window", "-t", &resting.pane, "my ##{web};"]);
    for agent in [&closed, &resting, &other] {
        agent.turn("t1");
    }
    working.prompt("t1");
    tmux.run(&["kill-pane", "-t", &closed.pane]);
    bed.until_state(&closed.key, "ended");
    bed.ok(&["ack", "--all"]);
    bed.ok(&["health"]);
    let before = windows(&tmux);
    tmux.crash();
    until_cut_off(&bed, 3);
    bed.ok(&["daemon", "restart"]);
    assert_eq!(bed.alert_kinds(), ["ready", "ready", "ready", "failed"]);
    assert!(bed.alerts().iter().any(|alert| alert["title"] == "3 agents cut off"));
    assert!(bed.ok(&["status"]).starts_with("3 agents cut off."));

    stand_in(&bed, "claude");
    assert!(bed.beacon(&["restore", "--dry-run"]).out.contains("claude --resume api-1"));
    let first = bed.beacon(&["restore"]);
    assert!(first.code == 1 && first.out.contains("codex is not on PATH"), "{first:?}");
    assert_eq!(first.out.matches("mid-turn").count(), 1);
    stand_in(&bed, "codex");
    bed.ok(&["restore"]);
    assert_eq!(bed.json(&["restore"])["agents"], json!([]));
    until(
        || bed.sh("sort started || true"),
        |started| started == "api --resume api-1\ndocs resume docs-1\nweb --resume web-1\n",
    );
    let of_agents = before.lines().filter(|line| !line.contains(":0 "));
    assert_eq!(Vec::from_iter(windows(&tmux).lines()), Vec::from_iter(of_agents));
}

#[test]
fn the_popup_restores_into_the_panes_that_another_tool_has_brought_back() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.agent("claude", "api").prompt("t1");
    bed.ok(&["health"]);
    tmux.crash();
    until_cut_off(&bed, 1);
    stand_in(&bed, "claude");
    let tmux = bed.tmux("default");
    let shell = tmux.window("work", "api", "exec sh");
    until(|| tmux.screen(&shell), |prompt| !prompt.trim().is_empty());
    let popup = tmux.window("work", "popup", "beacon tui");
    tmux.until_shown(&popup, "1 cut off");
    tmux.keys(&popup, &["R"]);
    tmux.until_shown(&popup, "Reopened 1 agent. In mid-turn: api.");
    until(|| bed.read("home/started"), |started| started == "api --resume api-1\n");
    assert!(tmux.show(&shell, "#{pane_start_command}").contains("--resume"));
}

#[test]
fn a_restart_of_the_machine_cuts_off_a_declared_agent_too() {
    let bed = Bed::new();
    bed.configure(
        "[[custom_agents]]\nname = 'tool'\nprograms = ['tool']\nresume = ['tool', '--again']",
        "",
    );
    bed.ok(&["daemon", "start"]);
    stand_in(&bed, "tool");
    let tmux = bed.tmux("default");
    tmux.window("work", "api", "tool");
    until(|| bed.sessions().len(), |listed| *listed == 1);
    bed.ok(&["health"]);
    bed.kill_daemon();
    tmux.crash();
    bed.sql("UPDATE boot SET id = 'an earlier one'");
    bed.ok(&["daemon", "start"]);
    until_cut_off(&bed, 1);
    bed.ok(&["restore"]);
    until(|| bed.read("home/started"), |started| started.ends_with("api --again\n"));
}

#[test]
fn an_agent_that_exits_at_once_is_cut_off_again_and_keeps_its_limit() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.prompt("t1");
    agent.hook(
        "StopFailure",
        json!({"last_assistant_message": "Usage limit. Try again in 2 hours."}),
    );
    bed.ok(&["health"]);
    tmux.crash();
    until_cut_off(&bed, 1);
    bed.script("claude", "exit 1");
    bed.ok(&["restore"]);
    until_cut_off(&bed, 1);
    assert!(agent.session()["limited_until"].is_string());
    stand_in(&bed, "claude");
    bed.ok(&["restore"]);
    until(|| bed.read("home/started"), |started| started == "api --resume api-1\n");
    assert_eq!(windows(&tmux), "work:1 api");
}

#[test]
fn what_cannot_be_repeated_is_named_and_its_command_is_typed_but_not_run() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let starts = [
        ("flag", "", " --a-guard-of-next-year on", "--a-guard-of-next-year"),
        ("secret", "", " --allowedTools 'Bash(PGPASSWORD=hunter2 psql:*)'", "--allowedTools"),
        (
            "variable",
            "ANTHROPIC_BASE_URL=https://me:hunter2@gateway.example ",
            "",
            "ANTHROPIC_BASE_URL",
        ),
        ("wrapper", "perl -e 'system @ARGV' ", "", "perl"),
    ];
    for (project, before, after, _) in starts {
        let open = |obey: &str| {
            let line =
                format!("{before}{}", obey.replace("; exec sh", &format!("{after}; exec sh")));
            tmux.window("work", project, &line)
        };
        FakeAgent::start(&bed, "claude", project, open).turn("a");
    }
    bed.ok(&["health"]);
    tmux.crash();
    until_cut_off(&bed, starts.len());
    bed.ok(&["daemon", "restart"]);
    assert_eq!(bed.sh("grep -rl hunter2 ../beacon || true"), "");
    stand_in(&bed, "claude");
    assert_eq!(bed.beacon(&["resume", "flag-1"]).code, 1);
    let tmux = bed.tmux("default");
    // The first agent's window number is taken.
    tmux.window("work", "other", "cat");
    let plan = bed.beacon(&["restore", "--dry-run"]);
    let done = bed.beacon(&["restore", "--json"]);
    assert_eq!((plan.code, done.code), (0, 1));
    let agents = serde_json::from_str::<Value>(&done.out).unwrap()["agents"].clone();
    for ((project, .., missing), agent) in starts.iter().zip(agents.as_array().unwrap()) {
        assert!(
            plan.out.contains(missing) && agent["missing"].to_string().contains(missing),
            "{plan:?} {agent}"
        );
        tmux.until_shown(agent["pane"].as_str().unwrap(), &format!("claude --resume {project}-1"));
    }
    let before = windows(&tmux);
    let again = serde_json::from_str::<Value>(&bed.beacon(&["restore", "--json"]).out).unwrap();
    assert_eq!((&again["agents"][0]["pane"], windows(&tmux)), (&agents[0]["pane"], before));
    assert!(!bed.path("home/started").exists());
    tmux.until_shown(agents[0]["pane"].as_str().unwrap(), "claude --resume flag-1");
    tmux.keys(agents[0]["pane"].as_str().unwrap(), &["Enter"]);
    until(|| bed.sh("cat started || true"), |started| started == "flag --resume flag-1\n");
}
