//! Tokens, and the parts of a time entry.

use std::ops::Range;

use crate::time;
use crate::v1::{Interval, TimeEntry, Usage};

impl Usage {
    pub fn cost_usd(&self) -> Option<f64> {
        self.cost_micro_usd.map(|micro| micro as f64 / 1e6)
    }

    pub fn plus(self, other: Usage) -> Usage {
        Usage {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cost_micro_usd: self
                .cost_micro_usd
                .into_iter()
                .chain(other.cost_micro_usd)
                .reduce(u64::saturating_add),
        }
    }
}

/// Times are in milliseconds since the epoch.
impl TimeEntry {
    /// Its parts between its sleeps.
    pub fn awake(&self) -> Vec<Range<i64>> {
        self.less(self.sleeps.iter())
    }

    /// Its parts between its sleeps and waits. A wait whose time is not known comes off the end.
    pub fn at_work(&self) -> Vec<Range<i64>> {
        let length = |span| time::duration(span).unwrap_or_default().as_millis() as i64;
        let mut left = length(self.duration) - length(self.waited);
        let fit = |piece: Range<i64>| {
            let end = piece.end.min(piece.start.saturating_add(left));
            left -= end - piece.start;
            piece.start..end
        };
        let pieces = self.less(self.sleeps.iter().chain(&self.waits));
        pieces.into_iter().map(fit).filter(|piece| !piece.is_empty()).collect()
    }

    fn less<'a>(&self, gaps: impl Iterator<Item = &'a Interval>) -> Vec<Range<i64>> {
        let ms = |at: Option<_>| at.map_or(0, time::ms);
        let gaps = gaps.map(|gap| ms(gap.start_time)..ms(gap.end_time));
        beacon_system::ranges::subtract(
            ms(self.start_time)..ms(self.end_time),
            &beacon_system::ranges::merge(gaps),
        )
    }
}
