//! The reconnecting `Watch` client.

use std::sync::mpsc;

use beacon_client::follow::{FollowEvent, Follower, Starter};
use beacon_proto::v1::watch_response::Update;

use crate::bed::{Bed, block_on, until};

#[test]
fn each_loss_is_reported_once_with_its_reason_and_a_snapshot_follows() {
    let bed = Bed::new();
    // This process has the machine's own environment, so it must start no daemon.
    let mut follower = Follower::new(bed.paths(), Starter::Caller);
    let (sender, reported) = mpsc::channel();
    let follow = async move {
        let mut snapshots = 0;
        while snapshots < 2 {
            let line = match follower.next().await {
                FollowEvent::Response(response) => match response.update {
                    Some(Update::Snapshot(snapshot)) => {
                        snapshots += 1;
                        format!("snapshot of {}", snapshot.sessions.len())
                    }
                    _ => continue,
                },
                FollowEvent::Lost(loss) => format!("lost: {loss}"),
                FollowEvent::StillLost(_) => continue,
            };
            sender.send(line).unwrap();
        }
    };
    std::thread::spawn(|| block_on(follow));
    let next = || until(|| reported.try_recv(), Result::is_ok).unwrap();

    assert_eq!(next(), "lost: the daemon is not running");
    bed.ok(&["daemon", "start"]);
    assert_eq!(next(), "snapshot of 0");
    bed.turn("s", "a");
    bed.ok(&["daemon", "stop"]);
    assert_eq!(next(), "lost: the daemon has gone");
    bed.ok(&["daemon", "start"]);
    assert_eq!(next(), "snapshot of 1");
}

#[test]
fn a_watcher_starts_a_killed_daemon_again() {
    let mut bed = Bed::started();
    bed.env.remove("BEACON_NO_AUTOSTART");
    let _bar = bed.background("bar", &["watch", "--summary"]);
    until(|| bed.read("bar"), |bar| bar == "quiet\n");
    bed.kill_daemon();
    until(|| bed.read("bar"), |bar| bar == "quiet\nstopped\nquiet\n");
}

#[test]
fn a_watcher_starts_a_failing_daemon_five_times_and_still_finds_it_once_it_is_mended() {
    let mut bed = Bed::started();
    bed.ok(&["daemon", "stop"]);
    let version = bed.sql("SELECT CAST(user_version AS TEXT) FROM pragma_user_version").remove(0);
    bed.sql("PRAGMA user_version = 9999");
    std::fs::remove_file(bed.paths().stop_marker()).unwrap();
    bed.env.remove("BEACON_NO_AUTOSTART");
    let failed_starts = || bed.read("beacon/beacond.log").matches("cannot run").count();

    let _bar = bed.background("bar", &["watch", "--summary"]);
    until(failed_starts, |starts| *starts >= 5);
    until(|| bed.paths().start_failure().exists(), |has_ended| *has_ended);
    bed.sql(&format!("PRAGMA user_version = {version}"));
    until(|| bed.beacon(&["daemon", "start"]).code, |code| *code == 0);
    until(|| bed.read("bar"), |bar| bar == "stopped\nquiet\n");
    assert_eq!(failed_starts(), 5);
}
