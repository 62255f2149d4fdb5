//! Today's figures, and when to ask for them again.

use beacon_proto::v1::Stats;

/// The daemon reads each of the day's turns, so the pause grows with them and the cost does not.
const PAUSE_MS_A_TURN: u64 = 15;
const MIN_PAUSE_MS: u64 = 1000;
const MAX_PAUSE_MS: u64 = 60_000;

#[derive(Default)]
pub struct Today {
    pub stats: Option<Stats>,
    pub is_stale: bool,
    is_loading: bool,
    asked_at: Option<i64>,
}

impl Today {
    /// Whether to ask at this moment. If so, it counts as asked.
    pub fn take_turn(&mut self, now: i64) -> bool {
        let turns = self.stats.as_ref().map_or(0, |stats| stats.turns);
        let pause = (turns * PAUSE_MS_A_TURN).clamp(MIN_PAUSE_MS, MAX_PAUSE_MS);
        let has_paused = self.asked_at.is_none_or(|asked_at| now.abs_diff(asked_at) >= pause);
        let is_due = self.is_stale && !self.is_loading && has_paused;
        if is_due {
            self.is_stale = false;
            self.is_loading = true;
            self.asked_at = Some(now);
        }
        is_due
    }

    pub fn loaded(&mut self, stats: Option<Stats>) {
        self.stats = stats;
        self.is_loading = false;
    }
}
