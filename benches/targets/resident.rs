//! What the daemon and the tray cost while they watch.

use std::time::Duration;

use beacon_proto::v1::State;
use serde_json::json;

use crate::bed::{Bed, declaration, until};
use crate::measure::{cpu_percent, megabytes, plain_bed, timed, under};

fn settle() {
    std::thread::sleep(Duration::from_secs(12));
}

pub fn at_rest() {
    let bed = plain_bed();
    let (tmux, desktop, pid) = (bed.tmux("default"), bed.desktop(), bed.daemon_pid());
    let add =
        |index: usize| tmux.agent(["claude", "codex"][index % 2], &format!("p{index}")).turn("a");
    add(0);
    // Freed memory is given back every 30 seconds.
    std::thread::sleep(Duration::from_secs(31));
    under("daemon with one agent, resident MB", megabytes(pid, "VmRSS:"), 20.0);
    (1..200).for_each(add);
    let tray = desktop.start("beacon-tray", &[]);
    settle();
    bed.sh("touch ../mark");
    under("daemon and children, % of a core", cpu_percent(pid, 120), 0.05);
    under(
        "files written",
        bed.sh("find \"$BEACON_HOME\" -newer ../mark").lines().count() as f64,
        0.0,
    );
    under("daemon with 200, resident MB", megabytes(pid, "VmRSS:"), 24.0);
    println!("  of that, MB that are no mapped file: {:.1}", megabytes(pid, "RssAnon:"));
    under("tray, resident MB", megabytes(tray.0.id(), "VmRSS:"), 15.0);
}

pub fn working() {
    for agent in ["claude", "codex"] {
        let bed = plain_bed();
        let tmux = bed.tmux("default");
        for index in 0..50 {
            let (fake, log) =
                (tmux.agent(agent, &format!("p{index}")), format!("home/logs/p{index}-1.jsonl"));
            bed.write(&log, "");
            fake.shell(&format!("printf '\\033]2;⠋ p{index}\\007' > /dev/tty"));
            fake.hook(
                "UserPromptSubmit",
                json!({"prompt_id": "a", "turn_id": "a", "transcript_path": bed.path(&log)}),
            );
        }
        settle();
        under(
            &format!("50 working as {agent}, % of a core"),
            cpu_percent(bed.daemon_pid(), 30),
            1.0,
        );
        assert_eq!(bed.json(&["status", "--summary"])["running"], 50);
        if agent == "codex" {
            let _watch = bed.background("watched", &["watch"]);
            settle();
            let lag = timed(|| {
                tmux.run(&["select-pane", "-t", "%1", "-T", "[ ! ] Action Required | p0"]);
                until(|| bed.read("watched"), |seen| seen.contains("attention"));
            });
            under("from a title's change to a watcher, ms", lag, 1000.0);
        }
    }
}

/// Each pane has output ten times a second, so its screen is read at every look.
pub fn declared() {
    let bed = Bed::new();
    let declaration = "[[custom_agents]]\nname = 'toy'\nprograms = ['toy']\nworking = ['^busy']";
    bed.write("beacon/config.toml", format!("{declaration}\n[alerts]\nbanners = false"));
    bed.script("toy", "while sleep 0.1; do echo busy; done");
    bed.ok(&["daemon", "start"]);
    let tmux = bed.tmux("default");
    for index in 0..20 {
        tmux.window("work", &format!("p{index}"), "toy");
    }
    until(|| bed.json(&["status", "--summary"])["running"].clone(), |running| *running == 20);
    settle();
    under("20 declared agents at work, % of a core", cpu_percent(bed.daemon_pid(), 30), 2.0);
}

pub fn remote() {
    let (near, far) = (plain_bed(), Vec::from_iter((0..20).map(|_| plain_bed())));
    let link = |(index, far): (usize, &Bed)| {
        far.send((0..50).map(|key| declaration(&key.to_string(), State::Working)));
        let sshd = near.reach(far, &format!("host{index}"));
        near.ok(&["remote", "add", &format!("host{index}")]);
        sshd
    };
    let links: Vec<_> = far.iter().enumerate().map(link).collect();
    let running = |number: u32| {
        drop(until(|| near.json(&["status", "--summary"])["running"].clone(), |now| *now == number))
    };
    running(1000);
    settle();
    let pid = near.daemon_pid();
    println!("  20 hosts of 50 sessions, with ssh, % of a core: {:.3}", cpu_percent(pid, 60));
    let ssh: f64 = links[0].links().iter().map(|ssh| megabytes(*ssh, "RssAnon:")).sum();
    println!(
        "  daemon, resident MB: {:.1}; the ssh processes' own: {ssh:.1}",
        megabytes(pid, "VmRSS:")
    );
    links[0].cut();
    running(0);
    links[0].mend();
    println!("  from all links cut to all back, ms: {:.0}", timed(|| running(1000)));
}
