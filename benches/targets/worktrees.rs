//! Worktrees and their snapshots in a repository of 20,000 files, against plain git.

use std::time::Duration;

use crate::bed::Bed;
use crate::measure::{interleaved, percentile, plain_bed, ratio, run_time, timed, under};

const AGENT: &str = "printf '────\\n❯ \\n────\\n'; cat > /dev/null";

pub fn large_repository() -> Bed {
    let bed = plain_bed();
    bed.script("claude", AGENT);
    bed.write("home/.gitconfig", "[user]\nname = a\nemail = a@b\n[gc]\nauto = 0\n");
    for folder in 0..200 {
        let folder = bed.path(&format!("home/shop/src/{folder}"));
        std::fs::create_dir_all(&folder).unwrap();
        for file in 0..100 {
            let text = format!("{} {file}\n", folder.display()).repeat(20);
            std::fs::write(folder.join(format!("{file}.rs")), text).unwrap();
        }
    }
    bed.sh("cd shop; git init -qb main; echo \"check = 'true'\" > .beacon.toml; git add -A; git commit -qm a; git gc -q");
    bed.ok(&["trust", "shop", "--yes"]);
    bed
}

pub fn start_list_and_land() {
    let bed = large_repository();
    let tmux = bed.tmux("default");
    let sh = |script: &str| timed(|| drop(bed.sh(script)));
    // git looks into every file that is as new as its index, until it has written that again.
    let work_in = |folder: &str, name: &str| {
        bed.sh(&format!("sleep 1; cd {folder}; git status; echo {name} > {name}; git -C ~/shop commit -qm on --allow-empty; sync"))
    };
    let mut round = 0;
    let [start, plain_start, land, plain_land] = interleaved(7, || {
        round += 1;
        bed.sh("sync");
        let start = sh(&format!("beacon launch claude shop -d -w own{round}"));
        bed.sh("sync");
        let mut pane = String::new();
        let plain_start = timed(|| {
            bed.sh(&format!("git -C shop worktree add -qb plain{round} ../plain main"));
            pane = tmux.window("work", "plain", "claude");
            tmux.until_shown(&pane, "❯");
        });
        work_in(&format!("shop.worktrees/own{round}"), &format!("own{round}"));
        let land = sh(&format!("beacon finish own{round} --yes"));
        work_in("plain", &format!("plain{round}"));
        let plain_land = sh(&format!(
            "cd plain; git add -A; git commit -qm work; git worktree add -q --detach ../scratch; cd ../scratch; git rebase -q main; sh -c true
            result=$(git rev-parse HEAD); cd ../shop; git worktree remove ../scratch; git merge -q --ff-only $result
            tmux kill-pane -t {pane}; git worktree remove ../plain; git branch -qD plain{round}"
        ));
        [start, plain_start, land, plain_land]
    });
    ratio("starting, ms", start, ("plain git", plain_start), 1.3);
    ratio("landing, ms", land, ("plain git", plain_land), 1.3);

    bed.sh("rm -rf ../beacon/removed; cd shop; for n in $(seq 50); do git worktree add -qb many$n ../many/$n; done; sleep 1; for n in $(seq 50); do git -C ../many/$n status; done");
    let list = || run_time(bed.command("beacon").arg("worktrees"));
    println!("  the first listing of 50, ms: {:.0}", list());
    let times = Vec::from_iter((0..21).map(|_| list()));
    under("listing 50, ms", percentile(&times, 50), 100.0);
}

pub fn snapshots_and_collisions() {
    let bed = large_repository();
    bed.sh("echo > shop/.beacon.toml; cd shop; git commit -qam none
        for n in $(seq 20); do git worktree add -qb task$n ../task$n; echo $n > ../task$n/src/1/$n.rs; done; sleep 1; for n in $(seq 20); do git -C ../task$n status; done");
    bed.sh("beacon diff ./task1");
    let [snapshot, status] = interleaved(21, || {
        bed.sh("for n in 1 2 3 4 5; do date +%N >> task1/src/2/$n.rs; done; sync");
        let snapshot = run_time(bed.command("beacon").args(["diff", "./task1", "--new", "--stat"]));
        [
            snapshot,
            run_time(bed.command("git").args(["--no-optional-locks", "-C", "task1", "status"])),
        ]
    });
    ratio("`diff --new`, which takes a snapshot, ms", snapshot, ("git status", status), 3.0);

    bed.script("git", r#"echo "$3" >> ~/git-runs; exec /usr/bin/git "$@""#);
    let tmux = bed.tmux("default");
    let agents =
        Vec::from_iter((1..=20).map(|number| tmux.agent("claude", &format!("task{number}"))));
    agents.iter().for_each(|agent| agent.turn("a"));
    let git_runs = |name: &str| {
        bed.read("home/git-runs").lines().filter(|line| line.contains(name)).count() as f64
    };
    let until_quiet = || loop {
        let before = git_runs("");
        std::thread::sleep(Duration::from_secs(3));
        if git_runs("") == before {
            break;
        }
    };
    until_quiet();
    agents[0].prompt("b");
    until_quiet();
    bed.sh("echo more >> task1/src/1/1.rs; : > git-runs");
    agents[0].stop("b");
    until_quiet();
    under("comparisons at a turn's end, with 20 agents", git_runs("merge-tree"), 19.0);
    bed.sh(": > git-runs");
    std::thread::sleep(Duration::from_secs(65));
    under("runs of git in a minute at rest", git_runs(""), 0.0);
}
