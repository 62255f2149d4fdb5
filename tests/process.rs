//! What Beacon learns of a process from the system.

use beacon_proto::{process, time};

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
