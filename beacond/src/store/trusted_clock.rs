//! The clock that time records are deleted by. It counts the time that the daemon has lived
//! through, and takes from the machine's clock only what a week of readings agree on.

use std::time::Duration;

use beacon_core::Moment;

const TRIAL: Duration = Duration::from_hours(7 * 24);
/// Less than this is drift, or a clock that was set to local time.
const FAR_BEHIND: Duration = Duration::from_hours(24);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TrustedClock {
    pub(super) counted: Moment,
    /// How much of the present trial has passed.
    pub(super) trial: Duration,
    /// The least that the machine's clock has been ahead in this trial, in milliseconds.
    pub(super) least_lead: i64,
}

impl TrustedClock {
    pub(super) fn starting_at(counted: Moment) -> TrustedClock {
        TrustedClock { counted, ..TrustedClock::default() }
    }

    /// `passed` comes from a clock that nobody can set.
    pub fn advance(&mut self, passed: Duration, wall: Moment) {
        self.counted = self.counted + passed;
        self.trial += passed;
        self.least_lead = self.least_lead.min(self.lead(wall));
        if self.trial >= TRIAL {
            self.counted.0 = self.counted.0.saturating_add(self.least_lead);
            self.trial = Duration::ZERO;
            self.least_lead = self.lead(wall);
        }
    }

    /// It is at least this late, whichever of the two clocks is wrong.
    pub fn now(&self, wall: Moment) -> Moment {
        self.counted.min(wall)
    }

    /// The counted time, if the machine's clock is far behind it.
    pub fn contradicts(&self, wall: Moment) -> Option<Moment> {
        (self.counted.since(wall) > FAR_BEHIND).then_some(self.counted)
    }

    fn lead(&self, wall: Moment) -> i64 {
        wall.0.saturating_sub(self.counted.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 86_400_000;

    /// How far ahead of the true time it is on each day, given the machine's error on each.
    fn errors(wall_errors: impl IntoIterator<Item = i64>) -> Vec<i64> {
        let mut clock = TrustedClock::starting_at(Moment(1000 * DAY));
        let read = |(day, error): (i64, i64)| {
            let wall = Moment((day + error) * DAY);
            clock.advance(Duration::from_hours(24), wall);
            clock.now(wall).0 / DAY - day
        };
        (1001..).zip(wall_errors).map(read).collect()
    }

    #[test]
    fn a_clock_that_is_wrong_for_under_a_week_never_makes_it_run_ahead() {
        for first in 0..14 {
            for error in [500, -500] {
                let wrong = first..first + 6;
                let seen = errors((0..40).map(|day| if wrong.contains(&day) { error } else { 0 }));
                assert_eq!((seen.iter().max(), seen.last()), (Some(&0), Some(&0)), "{seen:?}");
            }
        }
    }

    #[test]
    fn time_with_no_daemon_is_believed_within_two_weeks() {
        assert_eq!(errors([90; 14])[12..], [0, 90]);
    }
}
