//! Notices that the machine has slept, or that its clock has been set.

use std::time::{Duration, Instant};

use beacon_core::Moment;
use rustix::time::{ClockId, clock_gettime};

/// Counts time asleep, which `Instant` does not.
#[cfg(target_os = "linux")]
const CONTINUOUS: ClockId = ClockId::Boottime;
#[cfg(target_os = "macos")]
const CONTINUOUS: ClockId = ClockId::Monotonic;

/// The clocks are read one after the other, so they never agree exactly.
const NOISE: Duration = Duration::from_secs(2);

pub struct Clocks {
    awake: Instant,
    continuous: Duration,
    wall: Moment,
}

pub struct Jumps {
    pub slept: Option<Duration>,
    /// In milliseconds, and negative if the clock was set back.
    pub stepped: Option<i64>,
}

impl Clocks {
    pub fn read() -> Clocks {
        Clocks {
            awake: Instant::now(),
            continuous: clock_gettime(CONTINUOUS).try_into().unwrap_or_default(),
            wall: crate::now(),
        }
    }

    /// Since the last call.
    pub fn jumps(&mut self) -> Jumps {
        let last = std::mem::replace(self, Clocks::read());
        let passed = self.continuous.saturating_sub(last.continuous);
        let step = self.wall.0 - (last.wall + passed).0;
        Jumps {
            slept: Some(passed.saturating_sub(self.awake - last.awake))
                .filter(|slept| *slept > NOISE),
            stepped: (Duration::from_millis(step.unsigned_abs()) > NOISE).then_some(step),
        }
    }
}
