//! Notices that the machine has slept.

use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

/// Counts time asleep, which `Instant` does not.
#[cfg(target_os = "linux")]
const CONTINUOUS: ClockId = ClockId::Boottime;
#[cfg(target_os = "macos")]
const CONTINUOUS: ClockId = ClockId::Monotonic;

/// The two clocks are read one after the other, so they never agree exactly.
const NOISE: Duration = Duration::from_secs(2);

pub struct SleepMeter(Instant, Duration);

impl SleepMeter {
    pub fn new() -> SleepMeter {
        SleepMeter(Instant::now(), clock_gettime(CONTINUOUS).try_into().unwrap_or_default())
    }

    /// How long the machine has slept since the last call.
    pub fn slept(&mut self) -> Option<Duration> {
        let last = std::mem::replace(self, SleepMeter::new());
        Some(self.1.saturating_sub(last.1).saturating_sub(self.0 - last.0))
            .filter(|slept| *slept > NOISE)
    }
}
