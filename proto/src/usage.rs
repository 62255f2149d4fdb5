//! Context, quotas and tokens, in the words that every frontend uses.

use std::collections::BTreeMap;
use std::ops::Range;

use beacon_system::{duration, text};

use crate::time;
use crate::v1::{Context, Interval, Quota, Session, State, TimeEntry, Usage};

const WARNING_PERCENT: u64 = 80;

impl Context {
    fn percent(&self) -> Option<u64> {
        self.used.saturating_mul(100).checked_div(self.size?)
    }

    /// Such as `94%`, or `12k` where the size is not known.
    pub fn brief(&self) -> String {
        self.percent().map_or_else(|| text::magnitude(self.used), |percent| format!("{percent}%"))
    }

    pub fn is_nearly_full(&self) -> bool {
        self.percent().is_some_and(|percent| percent >= WARNING_PERCENT)
    }
}

impl Session {
    /// For its row. Empty if that is not known, or no longer matters.
    pub fn context_in_use(&self) -> String {
        self.context
            .filter(|_| self.state() != State::Ended)
            .map(|it| it.brief())
            .unwrap_or_default()
    }
}

/// For each agent whose files tell, its name and such as `37% of 5h, 12% of 7d`.
pub fn quota_lines<'a>(
    sessions: impl Iterator<Item = &'a Session>,
    now_ms: i64,
) -> Vec<(&'a str, String)> {
    let read_at = |quotas: &[Quota]| quotas.first().and_then(|it| it.read_time).map(time::ms);
    let mut newest = BTreeMap::<&str, &[Quota]>::new();
    for session in sessions.filter(|session| !session.quotas.is_empty()) {
        let known = newest.entry(&session.agent).or_default();
        if read_at(&session.quotas) > read_at(known) {
            *known = &session.quotas;
        }
    }
    let brief = |quota: &Quota| match time::duration(quota.period) {
        Some(period) => format!("{}% of {}", quota.used_percent, duration::exact(period)),
        None => format!("{}%", quota.used_percent),
    };
    let line = |(agent, quotas): (&'a str, &[Quota])| {
        let current =
            quotas.iter().filter(|it| it.reset_time.is_none_or(|at| time::ms(at) > now_ms));
        Some((agent, current.map(brief).reduce(|line, part| format!("{line}, {part}"))?))
    };
    newest.into_iter().filter_map(line).collect()
}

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
    /// An older daemon gives no label.
    pub fn shown_project(&self) -> &str {
        if self.project_label.is_empty() { &self.project } else { &self.project_label }
    }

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
