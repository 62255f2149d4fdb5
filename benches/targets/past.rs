//! Searching past conversations, and restoring agents.

use std::process::Command;

use serde_json::json;

use crate::bed::until;
use crate::measure::{interleaved, megabytes, plain_bed, ratio, run_time, timed, under};

/// 400 logs of 5 MB, of which one has the word.
pub fn search() {
    let bed = plain_bed();
    let said = |kind, text: &str| {
        let message = json!({"id": "m", "content": text});
        format!(
            "{}\n",
            json!({"type": kind, "timestamp": "2026-03-02T10:00:00Z", "cwd": "/projects/api", "message": message})
        )
    };
    let prose = std::fs::read_to_string(crate::bed::root("docs/states.md")).unwrap();
    let turn = said("user", "Go on") + &said("assistant", &prose);
    let log = turn.repeat(5_000_000 / turn.len() + 1);
    for number in 0..400 {
        let rare =
            if number == 7 { said("assistant", "A zygomorphic flower") } else { String::new() };
        bed.write(&format!("home/.claude/projects/api/{number:08x}.jsonl"), log.clone() + &rare);
    }
    let ours = || timed(|| assert!(bed.ok(&["sessions", "zygomorphic"]).contains("flower")));
    let rg = || {
        run_time(
            Command::new("rg").args(["-li", "zygomorphic"]).arg(bed.path("home/.claude/projects")),
        )
    };
    let [ours, rg] = interleaved(7, || [ours(), rg()]);
    ratio("a search of 2 GB, ms", ours, ("rg -li", rg), 2.0);
    under("the daemon's peak, MB", megabytes(bed.daemon_pid(), "VmHWM:"), 60.0);
}

pub fn restore() {
    let round = || {
        let bed = plain_bed();
        let tmux = bed.tmux("default");
        for number in 0..20 {
            tmux.agent("claude", &format!("p{number}")).prompt("t1");
        }
        bed.ok(&["health"]);
        tmux.crash();
        until(
            || bed.sessions(),
            |all| all.iter().filter(|it| it["cut_off"].is_object()).count() == 20,
        );
        bed.script("claude", "exec sleep 600");
        let ours = timed(|| assert!(bed.ok(&["restore"]).contains("Reopened 20")));
        tmux.crash();
        let script = "tmux new-session -d -s work claude; for n in $(seq 19); do tmux new-window -d -t work: -c $HOME claude; done";
        [ours, timed(|| drop(bed.sh(script)))]
    };
    let [ours, script] = interleaved(5, round);
    ratio("restoring 20 agents, ms", ours, ("20 windows by script", script), 2.0);
}
