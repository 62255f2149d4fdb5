//! What Beacon learns of a process from the system.

use beacon_proto::time;
use beacon_system::process;

use crate::bed::{Bed, Running, until};

/// The system counts a start in steps of 10 ms, and the rules compare it within seconds.
const TOLERANCE_MS: i64 = 50;

#[test]
fn a_process_is_launched_between_the_moments_before_and_after_its_start() {
    let bed = Bed::new();
    let before = time::now_ms();
    let child = Running(bed.command("sleep").arg("600").spawn().unwrap());
    let after = time::now_ms();
    let stamp = process::info(child.0.id()).unwrap().stamp;
    // It reads two clocks, and a loaded machine can pause it between them.
    until(
        || process::launched_ms(stamp) - before,
        |offset| (-TOLERANCE_MS..=after - before + TOLERANCE_MS).contains(offset),
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_is_never_taken_for_a_conversation_while_it_starts() {
    use std::process::Stdio;

    use beacon_system::recognise::Role;

    let bed = Bed::new();
    bed.sh("cp /bin/bash opencode; echo read > serve");
    for _ in 0..50 {
        let mut start = bed.command("sh");
        start.args(["-c", "exec ./opencode \"$0\"", "serve"]).current_dir(bed.path("home"));
        let mut server = start.stdin(Stdio::piped()).spawn().unwrap();
        let info = process::info(server.id()).unwrap();
        // A pause between looks would miss the moment.
        let looks = std::iter::repeat_with(|| beacon_agents::recognise_process(&info));
        let first = looks.take(1_000_000).flatten().next().unwrap();
        server.wait().unwrap();
        assert_eq!(first.role, Role::Server);
    }
}
