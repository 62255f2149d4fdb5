//! What the sidebars cost with 25 windows and 20 agents, and how soon one shows a change.

use std::time::{Duration, Instant};

use crate::bed::Bed;
use crate::measure::cpu_ms;

const WINDOWS: usize = 25;
const AGENTS: usize = 20;
const CHANGES: usize = 60;

pub fn in_every_window() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agents = Vec::from_iter((0..AGENTS).map(|n| tmux.agent("claude", &format!("p{n}"))));
    (AGENTS + 1..WINDOWS).for_each(|n| drop(tmux.window("work", &format!("w{n}"), "sh")));
    agents.iter().for_each(|agent| agent.prompt("first"));
    let terminal = tmux.attach("work");
    bed.ok(&["sidebar", "on"]);
    terminal.until_shown("20 working");
    let wake = tmux.show("", "#{@beacon_sidebar_wake}");
    let keeper = wake.split(' ').nth(2).unwrap().to_owned();
    let panes = tmux.run(&["list-panes", "-a", "-F", "#{?@beacon_sidebar,#{pane_pid},}"]);
    let pids = Vec::from_iter(panes.split_whitespace().chain([keeper.as_str()]));
    let own = tmux.show("%0", "#{P:#{?@beacon_sidebar,#{pane_id},}}");

    let used_ms = || pids.iter().map(|pid| cpu_ms(pid.parse().unwrap())).sum::<f64>();
    let (began, ms_before) = (Instant::now(), used_ms());
    let mut delays = Vec::new();
    for change in 0..CHANGES {
        let (agent, turn) = (&agents[0], format!("turn{}", change.div_ceil(2)));
        let sent = Instant::now();
        let wanted = if change % 2 == 0 { "19 working" } else { "20 working" };
        let event = if change % 2 == 0 { "Stop" } else { "UserPromptSubmit" };
        let fields = serde_json::json!({"prompt_id": if change == 0 { "first" } else { &turn }});
        agent.hook(event, fields);
        while !tmux.screen(&own).contains(wanted) {}
        delays.push(sent.elapsed());
        std::thread::sleep(Duration::from_secs(1));
    }
    let percent = (used_ms() - ms_before) / 10.0 / began.elapsed().as_secs_f64();
    let kilobytes: u64 = pids.iter().map(|pid| private_kilobytes(pid)).sum();
    delays.sort();
    println!(
        "  {} sidebars, one change a second: {percent:.2}% of a core (target 0.5%)",
        pids.len() - 1
    );
    println!("  memory of their own: {:.1} MB (target 30 MB)", kilobytes as f64 / 1024.0);
    println!(
        "  from starting a hook to the sidebar: median {:?}, slowest {:?} (target 100 ms)",
        delays[CHANGES / 2],
        delays[CHANGES - 1]
    );
}

fn private_kilobytes(pid: &str) -> u64 {
    let rollup = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap();
    let private = rollup.lines().filter(|line| line.starts_with("Private_"));
    private.map(|line| line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()).sum()
}
