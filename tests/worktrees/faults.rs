//! Kills, full disks and races during `launch` and `finish`.

use rustix::process::Signal;

#[cfg(target_os = "linux")]
use super::{launch, state_of};
use super::{leftovers, listed, shop, task, trust};
use crate::bed::{Bed, rounds, signal, until};

/// Stands before git and the repository's commands. At the step whose number is in `~/step`, it
/// notes that and waits. Only what the person's shell runs has `STEPS`.
const STEP: &str = r#"[ -n "$STEPS" ] || exit 0
echo >> ~/steps
[ "$(wc -l < ~/steps)" -eq "$(cat ~/step)" ] || exit 0
: > ~/reached; until [ -e ~/killed ]; do sleep 0.02; done"#;

/// Cuts the command short before and after each of its steps, and then runs it again.
fn at_each_step(
    kills_daemon: bool,
    prepare: impl Fn(&Bed, &str) -> Vec<String>,
    judge: impl Fn(&Bed, &str),
) {
    let bed = shop();
    let git = which::which_in("git", bed.env.get("PATH"), "/").unwrap();
    bed.script("step", STEP);
    bed.script("git", &format!("step; STEPS= {git:?} \"$@\"; status=$?; step; exit $status"));
    let _tmux = bed.tmux("default");
    bed.sh("cd shop; echo .env > .worktreeinclude; echo s > .env; echo .beacon.toml >> .gitignore; git add -A; git commit -qm more");
    trust(&bed, "setup = 'step; mkdir -p built'\ncheck = 'step'\nteardown = 'step'");
    for step in (1..).step_by(rounds(if kills_daemon { 3 } else { 7 }, 1) as usize) {
        let branch = format!("task{step}");
        let arguments = prepare(&bed, &branch);
        bed.sh(&format!("rm -f steps reached killed; echo {step} > step"));
        let mut command = bed.command("beacon");
        let mut cut = crate::bed::Running(
            command
                .args(&arguments)
                .env("STEPS", "1")
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap(),
        );
        let look = || (bed.path("home/reached").exists(), cut.0.try_wait().unwrap());
        if let (false, exit) = until(look, |(reached, exit)| *reached || exit.is_some()) {
            assert!(exit.unwrap().success() && step > 1);
            return judge(&bed, &branch);
        }
        if kills_daemon {
            bed.kill_daemon();
            bed.ok(&["daemon", "start"]);
        } else {
            signal(cut.0.id(), Signal::KILL);
        }
        cut.code();
        bed.write("home/killed", "");
        bed.ok(&Vec::from_iter(arguments.iter().map(String::as_str)));
        judge(&bed, &branch);
    }
}

fn launch_is_cut(kills_daemon: bool) {
    let prepare = |_: &Bed, branch: &str| {
        ["launch", "claude", "shop", "-d", "-w", branch].map(str::to_owned).to_vec()
    };
    at_each_step(kills_daemon, prepare, |bed, branch| {
        assert_eq!(
            bed.sh(&format!("cd shop.worktrees/{branch}; git status -s --ignored; ls")),
            "!! .env\na\nb\nbuilt\n"
        );
        assert_eq!(listed(bed, branch)["state"], "open");
    });
}

fn finish_is_cut(kills_daemon: bool) {
    let prepare = |bed: &Bed, branch: &str| {
        task(
            bed,
            branch,
            &format!(
                "touch {branch}-1; git add -A; git commit -qm {branch}; touch {branch}-2; echo {branch} > .env"
            ),
        );
        bed.sh("cd shop; git commit -qm on --allow-empty");
        ["finish", branch, "--squash", "--yes"].map(str::to_owned).to_vec()
    };
    at_each_step(kills_daemon, prepare, |bed, branch| {
        let landed =
            bed.sh(&format!("cd shop; git status -s; ls {branch}-*; git log -2 --format=%s"));
        assert_eq!(
            (landed, leftovers(bed)),
            (format!("{branch}-1\n{branch}-2\n{branch}\non\n"), "main".to_owned())
        );
        bed.ok(&["finish", "--undo", branch]);
        assert_eq!(bed.sh(&format!("cd {branch}; cat .env; git status -s; git worktree remove .; git -C ~/shop branch -qD {branch}")), format!("{branch}\n"));
    });
}

#[test]
fn a_launch_is_completed_after_the_daemon_is_killed_at_any_step() {
    launch_is_cut(true);
}

#[test]
fn a_launch_is_completed_after_its_client_is_killed_at_any_step() {
    launch_is_cut(false);
}

#[test]
fn a_finish_is_completed_after_the_daemon_is_killed_at_any_step() {
    finish_is_cut(true);
}

#[test]
fn a_finish_is_completed_after_its_client_is_killed_at_any_step() {
    finish_is_cut(false);
}

#[test]
fn finishes_at_once_land_each_branch_once_and_check_it_on_top_of_the_last() {
    let bed = shop();
    trust(&bed, "check = 'ls | grep -c task >> ~/checked'");
    ["task1", "task2"].into_iter().for_each(|name| task(&bed, name, &format!("touch {name}")));
    let mut all = ["task1", "task2", "task1"]
        .map(|name| bed.background("tmp/out", &["finish", name, "--yes"]));
    let codes = all.each_mut().map(|one| one.code());
    // The second for one branch may find the first at work on it.
    assert!(
        codes[1] == Some(0) && codes.iter().filter(|code| **code == Some(0)).count() >= 2,
        "{codes:?}"
    );
    let log = bed.sh("git -C shop log --format=%s | sort");
    assert_eq!(
        [log, bed.read("home/checked"), leftovers(&bed)],
        ["Finish task1\nFinish task2\nstart\n", "1\n2\n", "main"]
    );
}

#[test]
fn a_check_that_hangs_is_ended_with_its_children() {
    let bed = shop();
    bed.ok(&["config", "set", "worktrees.check_timeout", "1s"]);
    trust(&bed, "check = 'sleep 600 & echo $! > ~/child; wait'");
    task(&bed, "fix", "touch new");
    assert!(bed.beacon(&["finish", "fix", "--yes"]).out.contains("Beacon ended it after 1s."));
    until(
        || beacon_system::process::info(bed.read("home/child").trim().parse().unwrap_or(u32::MAX)),
        Option::is_none,
    );
}

/// The repository is on a disk of its own, so a removed worktree cannot move to Beacon's folder.
#[test]
#[cfg(target_os = "linux")]
fn with_any_amount_of_room_nothing_is_lost_and_the_same_command_completes() {
    if !crate::bed::isolated("--mount") {
        return;
    }
    let bed = shop();
    bed.sh("cp -a ~ ../old; mount -t tmpfs -o size=16m small ~; cp -a ../old/. ~");
    let _tmux = bed.tmux("default");
    let leave = |kilobytes: u32| {
        bed.sh(&format!(
            "head -c {kilobytes}k /dev/zero > room; cat /dev/zero > filler 2> /dev/null || rm room"
        ))
    };
    for kilobytes in [0, 8, 24, 60, 150, 400, 700, 1200] {
        let branch = &format!("task{kilobytes}");
        leave(kilobytes);
        bed.beacon(&["launch", "claude", "shop", "-d", "-w", branch]);
        bed.sh("rm filler");
        launch(&bed, branch, &[]);
        bed.sh(&format!("cd shop.worktrees/{branch}; test -z \"$(git status -s)\"; head -c 100k /dev/urandom > {branch}; cp {branch} ~/wanted; git -C ~/shop commit -qm on --allow-empty"));
        let before = state_of(&bed, "shop");
        leave(kilobytes);
        let has_landed = bed.beacon(&["finish", branch, "--yes"]).code == 0;
        bed.sh("rm filler");
        assert!(
            has_landed
                || state_of(&bed, "shop") == before
                || bed.path("home/shop").join(branch).exists()
        );
        bed.ok(&["finish", branch, "--yes"]);
        bed.sh(&format!(
            "cd shop; cmp {branch} ~/wanted; test -z \"$(git status -s)\"; git fsck --no-dangling"
        ));
        assert_eq!(leftovers(&bed), "main");
    }
    bed.ok(&["finish", "--undo", "task1200"]);
    bed.sh("cd shop.worktrees/task1200; cmp task1200 ~/wanted; git status; cd /; umount -l ~");
}
