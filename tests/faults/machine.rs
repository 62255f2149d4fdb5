//! The machine misbehaves: its disk, its files, its bus and its clock.

use std::os::unix::process::CommandExt;

use serde_json::json;
use sqlx::{ConnectOptions, Connection};

use crate::bed::{Bed, Running, block_on, isolated, payload, run, until};

fn until_doctor_says(bed: &Bed, words: &str) {
    until(|| bed.beacon(&["doctor"]), |doctor| doctor.code == 1 && doctor.out.contains(words));
}

/// The fault has cleared, and these turns are on the disk once each.
fn recovers_with(bed: &Bed, turns: usize) {
    until(
        || (bed.beacon(&["doctor"]), bed.turns(&[]).len()),
        |(doctor, now)| doctor.code == 0 && *now == turns,
    );
    bed.ok(&["daemon", "restart"]);
    assert_eq!(bed.turns(&[]).len(), turns);
}

/// Beacon's folder is a small disk of its own.
fn on_small_disk(test: impl FnOnce(&Bed)) {
    if isolated("--mount") {
        let bed = Bed::new();
        bed.sh("mount -t tmpfs -o size=2m,mode=700 small \"$BEACON_HOME\"");
        bed.configure("", "");
        bed.ok(&["daemon", "start"]);
        test(&bed);
        bed.ok(&["daemon", "stop"]);
        bed.sh("umount -l \"$BEACON_HOME\"");
    }
}

#[test]
fn with_a_full_disk_it_still_alerts_and_stores_everything_once_there_is_room() {
    on_small_disk(|bed| {
        bed.sh("cat /dev/zero > \"$BEACON_HOME/filler\" || :");
        bed.turn("s", "a");
        until_doctor_says(bed, "disk is full");
        assert_eq!(
            (bed.alert_kinds(), &bed.session("s")["state"]),
            (vec!["ready".to_owned()], &json!("ready"))
        );
        bed.sh("rm \"$BEACON_HOME/filler\"");
        recovers_with(bed, 1);
        assert_eq!(bed.alert_kinds(), ["ready"]);
    });
}

#[test]
fn a_read_only_folder_is_named_and_harms_no_agent() {
    on_small_disk(|bed| {
        bed.turn("s", "a");
        bed.ok(&["daemon", "stop"]);
        until(
            || run(bed.command("mount").args(["-o", "remount,ro", &bed.text("beacon")]), b"").code,
            |code| *code == 0,
        );
        bed.turn("s", "lost");
        assert!(bed.fails(&["daemon", "start"]).contains("Read-only file system"));
        bed.sh("mount -o remount,rw \"$BEACON_HOME\"; beacon daemon start");
        recovers_with(bed, 1);
    });
}

#[test]
fn a_deleted_database_socket_or_folder_is_made_again() {
    let mut bed = Bed::started();
    bed.turn("first", "a");
    bed.sh("rm \"$BEACON_HOME\"/beacon.db \"$BEACON_HOME\"/beacon.db-*");
    bed.turn("second", "a");
    assert!(bed.ok(&["doctor"]).contains("the database was deleted"));
    recovers_with(&bed, 2);

    bed.env.remove("BEACON_NO_AUTOSTART");
    for (deleted, key) in [("beacon.sock", "third"), ("", "fourth")] {
        let pid = bed.daemon_pid();
        bed.sh(&format!("rm -rf \"$BEACON_HOME/{deleted}\" || :"));
        until(|| beacon_system::process::info(pid), Option::is_none);
        bed.turn(key, "a");
        bed.until_state(key, "ready");
    }
}

#[test]
fn a_locked_database_is_named_and_loses_nothing() {
    let bed = Bed::started();
    block_on(async {
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(bed.paths().database());
        let mut other = options.connect().await.unwrap();
        sqlx::query("BEGIN EXCLUSIVE").execute(&mut other).await.unwrap();
        bed.turn("s", "a");
        until_doctor_says(&bed, "locked");
        other.close().await.unwrap();
    });
    recovers_with(&bed, 1);
    assert_eq!(bed.alert_kinds(), ["ready"]);
}

#[test]
fn a_reboot_ends_what_was_open_and_a_restart_does_not() {
    let bed = Bed::started();
    bed.report("s", "working");
    bed.ok(&["daemon", "restart"]);
    assert_eq!(bed.session("s")["state"], "working");
    bed.ok(&["daemon", "stop"]);
    bed.sql("UPDATE boot SET id = 'an earlier one'");
    bed.ok(&["daemon", "start"]);
    bed.until_state("s", "ended");
    assert!(bed.alerts().is_empty());
}

#[test]
fn a_damaged_spool_loses_only_what_is_damaged() {
    let bed = Bed::new();
    bed.turn("before", "a");
    bed.sh("printf '\\377\\000 half a line' >> \"$BEACON_HOME/spool/events\"");
    bed.turn("after", "a");
    bed.ok(&["daemon", "start"]);
    assert_eq!(bed.turns(&[]).len(), 2);
    assert!(bed.ok(&["doctor"]).contains("damaged events skipped: 1"));
}

#[test]
fn banners_come_back_with_the_bus() {
    let bed = Bed::started();
    let shown = |key| {
        let desktop = bed.desktop();
        bed.turn(key, "a");
        until(|| desktop.shown(), |shown| *shown == Some(1));
    };
    shown("before");
    bed.turn("between", "a");
    until(|| bed.ok(&["explain", "between"]), |story| story.contains("not sent by banner"));
    assert!(bed.ok(&["doctor"]).contains("could not be shown: 1"));
    shown("after");
    assert_eq!(bed.alert_kinds().len(), 3);
}

#[test]
#[ignore = "needs faketime, which tests/run installs"]
fn a_clock_that_jumps_either_way_changes_no_duration_and_ages_nothing() {
    let mut bed = Bed::new();
    let library = bed.sh("faketime now printenv LD_PRELOAD");
    bed.write("clock", "+0");
    bed.env.extend([
        ("LD_PRELOAD", library.trim().to_owned()),
        ("FAKETIME_TIMESTAMP_FILE", bed.text("clock")),
        ("FAKETIME_NO_CACHE", "1".to_owned()),
        ("DONT_FAKE_MONOTONIC", "1".to_owned()),
    ]);
    let _daemon = Running(bed.command("beacond").spawn().unwrap());
    until(|| bed.beacon(&["ping"]).code, |code| *code == 0);
    for (offset, turn) in [("-2h", "a"), ("+900d", "b"), ("+0", "c")] {
        let hook = |event| {
            bed.hook(&["claude"], payload(event, "s", json!({"prompt_id": turn})).to_string())
        };
        hook("UserPromptSubmit");
        bed.write("clock", offset);
        bed.ok(&["health"]);
        hook("Stop");
        bed.until_state("s", "ready");
    }
    let turns = bed.turns(&[]);
    assert!(
        turns.len() == 3 && turns.iter().all(|turn| turn["duration_seconds"].as_u64() < Some(600)),
        "{turns:?}"
    );
    assert_eq!(bed.alert_kinds().len(), 3);
}

#[test]
fn hooks_and_clients_carry_on_while_the_programs_are_replaced() {
    let bed = Bed::new();
    let install = |step| {
        bed.sh(&format!(
            "cd ../bin; for name in beacon beacond beacon-hook; do {step}; mv new $name; done"
        ))
    };
    install("cp -L $name new");
    bed.ok(&["daemon", "start"]);
    let _watch = bed.background("watched", &["watch"]);
    bed.turn("before", "a");
    until(|| bed.read("watched"), |seen| seen.contains("ready"));
    install("cp $name new");
    std::thread::scope(|scope| {
        scope.spawn(|| (0..20).for_each(|turn| bed.turn(&format!("during{turn}"), "a")));
        bed.ok(&["daemon", "restart"]);
    });
    bed.report("after", "failed");
    until(|| bed.read("watched"), |seen| seen.contains("failed"));
    recovers_with(&bed, 22);
}

#[test]
fn a_folder_that_others_could_read_is_closed_to_them() {
    let bed = Bed::new();
    bed.sh("chmod 755 \"$BEACON_HOME\"; beacon daemon start");
    assert_eq!(bed.sh("find \"$BEACON_HOME\" -perm /077"), "");
}

#[test]
#[ignore = "only root can become another user"]
fn another_user_reaches_neither_the_socket_nor_a_file() {
    assert!(rustix::process::geteuid().is_root(), "run this test as root");
    let bed = Bed::new();
    bed.sh("chmod 755 .. \"$BEACON_HOME\"; beacon daemon start; cp -L ../bin/beacon ../copy");
    let as_other = |script: &str| {
        run(bed.command("sh").args(["-c", script]).current_dir(bed.path("")).uid(65534), b"").code
    };
    let scripts = ["./copy --version", "./copy ping", "cat beacon/beacon.db", "ls beacon"];
    assert_eq!(scripts.map(|script| as_other(script) == 0), [true, false, false, false]);
}
