//! `kill -9` at random moments, under load.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use crate::bed::{Bed, Running, rounds, until};

const AGENTS: u64 = 3;

#[test]
fn every_event_and_alert_is_stored_once_however_the_daemon_is_killed() {
    let (bed, kills) = (Bed::new(), rounds(30, 1000));
    let mut random = fastrand::Rng::with_seed(9);
    bed.configure("", "banners = false");
    for round in 0..kills {
        let mut daemon = Running(bed.command("beacond").stderr(Stdio::null()).spawn().unwrap());
        // The other kills fall while it starts and reads the spool.
        if random.u8(..4) > 0 {
            until(|| bed.beacon(&["ping"]).code, |code| *code == 0);
        }
        std::thread::scope(|scope| {
            for agent in 0..AGENTS {
                let bed = &bed;
                scope.spawn(move || bed.turn(&format!("{round}-{agent}"), "a"));
            }
            std::thread::sleep(Duration::from_micros(random.u64(..40_000)));
            daemon.0.kill().unwrap();
        });
    }

    bed.ok(&["daemon", "start"]);
    let all = (kills * AGENTS) as usize;
    let announced = || {
        let alerts = bed.alerts();
        BTreeSet::from_iter(alerts.iter().map(|alert| alert["session"]["session_id"].to_string()))
            .len()
    };
    until(announced, |sessions| *sessions == all);
    let turns = bed.turns(&[]);
    assert!(turns.len() == all && turns.iter().all(|turn| turn["outcome"] == "ready"));
    println!("{kills} kills: {all} turns, {} alerts sent", bed.alerts().len());
    bed.ok(&["daemon", "stop"]);
    let alerted = bed.sql("SELECT session FROM alerts");
    assert_eq!((alerted.len(), BTreeSet::from_iter(&alerted).len()), (all, all));
    assert_eq!(bed.sql("PRAGMA integrity_check"), ["ok"]);
}

/// No test can cut the power, so this looks for the calls that put a file on the disk.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace, which tests/run installs"]
fn a_turn_is_flushed_to_the_disk_by_the_daemon_or_else_from_the_spool() {
    let bed = Bed::new();
    let trace = "strace -f -y -e trace=fdatasync -o";
    bed.sh(&format!("{trace} hook.calls beacon report ready --agent tool --session spooled"));
    assert!(bed.read("home/hook.calls").contains("spool/events>"));
    let mut traced = bed.command("sh");
    let _daemon = Running(
        traced
            .args(["-c", &format!("exec {trace} daemon.calls -D beacond")])
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    until(|| bed.beacon(&["ping"]).code, |code| *code == 0);
    bed.until_state("spooled", "ready");
    let flushes = || bed.read("home/daemon.calls").matches("beacon.db-wal>").count();
    for key in ["a", "b", "c"] {
        let before = flushes();
        bed.turn(key, "a");
        until(flushes, |now| *now > before);
    }
    bed.ok(&["daemon", "stop"]);
}
