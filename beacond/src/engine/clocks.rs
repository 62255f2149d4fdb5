//! Notices that the machine has slept, or that its clock has been set.

use std::time::{Duration, Instant};

use beacon_core::Moment;
use rustix::time::{ClockId, clock_gettime};

use crate::base::now;

/// Counts time asleep, which `Instant` does not.
#[cfg(target_os = "linux")]
const CONTINUOUS: ClockId = ClockId::Boottime;
#[cfg(target_os = "macos")]
const CONTINUOUS: ClockId = ClockId::Monotonic;

/// The clocks are read one after the other, so they never agree exactly.
const NOISE: Duration = Duration::from_secs(2);

/// A clock that was set forward ages nothing for this long, as that may be a mistake.
const DOUBT: Duration = Duration::from_hours(24);

pub struct Clocks {
    last: Reading,
    /// Since [`Clocks::take_passed`], with time asleep.
    passed: Duration,
    /// The sum of the steps that are in doubt, in milliseconds.
    set_forward: i64,
    stepped_at: Instant,
}

struct Reading {
    awake: Instant,
    continuous: Duration,
    wall: Moment,
}

pub struct Jumps {
    pub slept: Option<Duration>,
    /// In milliseconds, and negative if the clock was set back.
    pub stepped: Option<i64>,
}

impl Reading {
    fn now() -> Reading {
        Reading {
            awake: Instant::now(),
            continuous: clock_gettime(CONTINUOUS).try_into().unwrap_or_default(),
            wall: now(),
        }
    }
}

impl Clocks {
    pub fn read() -> Clocks {
        Clocks {
            last: Reading::now(),
            passed: Duration::ZERO,
            set_forward: 0,
            stepped_at: Instant::now(),
        }
    }

    /// Since the last call.
    pub fn jumps(&mut self) -> Jumps {
        let before = std::mem::replace(&mut self.last, Reading::now());
        let passed = self.last.continuous.saturating_sub(before.continuous);
        let awake = self.last.awake - before.awake;
        let step = self.last.wall.0 - (before.wall + passed).0;
        let stepped = (Duration::from_millis(step.unsigned_abs()) > NOISE).then_some(step);
        self.passed += passed;
        if self.stepped_at.elapsed() > DOUBT {
            self.set_forward = 0;
        }
        if let Some(step) = stepped {
            self.set_forward += step;
            self.stepped_at = Instant::now();
        }
        Jumps { slept: Some(passed.saturating_sub(awake)).filter(|slept| *slept > NOISE), stepped }
    }

    pub fn take_passed(&mut self) -> Duration {
        std::mem::take(&mut self.passed)
    }

    /// The time that sessions age by.
    pub fn aged(&self, now: Moment) -> Moment {
        Moment(now.0 - self.set_forward.max(0))
    }
}
