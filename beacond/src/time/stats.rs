//! Adds up time entries as they stream past, in the order that they began.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use beacon_proto::billing::Ledger;
use beacon_proto::time;
use beacon_proto::v1::{GetStatsResponse, Grouping, Outcome, Stats, TimeEntry, TimeFilter, Usage};
use beacon_system::ranges;
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Bounds what one entry from another host can cost.
const MAX_DAYS: usize = 4000;

pub struct Tally {
    grouping: Grouping,
    zone: TimeZone,
    period: Range<i64>,
    rows: BTreeMap<String, Sum>,
    total: Sum,
    ledger: Ledger,
}

/// Times are in milliseconds.
#[derive(Default)]
struct Sum {
    turns: u64,
    failures: u64,
    agent: u64,
    wall: u64,
    working: u64,
    billable: u64,
    usage: Option<Usage>,
    turns_without_cost: u64,
    waited: Duration,
    /// What `wall` has counted that a later entry could still overlap, in pieces that do not.
    counted: Vec<Range<i64>>,
}

impl Tally {
    pub fn new(filter: &TimeFilter, grouping: Grouping, zone: TimeZone) -> Tally {
        let period = filter.since_time.map_or(i64::MIN, time::ms)
            ..filter.until_time.map_or(i64::MAX, time::ms);
        Tally {
            grouping,
            zone,
            period,
            rows: BTreeMap::new(),
            total: Sum::default(),
            ledger: Ledger::default(),
        }
    }

    pub fn add(&mut self, entry: &TimeEntry) {
        let start = entry.start_time.map_or(0, time::ms);
        if self.period.contains(&start) {
            let working = ranges::length(&entry.at_work());
            let billable = ranges::length(&self.ledger.add(entry.project_label.as_str(), entry));
            self.each(entry, start, |sum| {
                sum.turns += 1;
                sum.working = sum.working.saturating_add(working);
                sum.billable = sum.billable.saturating_add(billable);
                sum.usage = sum.usage.into_iter().chain(entry.usage).reduce(Usage::plus);
                let cost = entry.usage.and_then(|usage| usage.cost_usd());
                sum.turns_without_cost += u64::from(cost.is_none());
                sum.failures += u64::from(entry.outcome() == Outcome::Failed);
                sum.waited =
                    sum.waited.saturating_add(time::duration(entry.waited).unwrap_or_default());
            });
        }
        for piece in self.by_day(entry.awake()) {
            self.each(entry, piece.start, |sum| sum.spend(piece.clone(), start));
        }
    }

    /// What is within the period, cut at each midnight if days are being told apart.
    fn by_day(&self, pieces: Vec<Range<i64>>) -> Vec<Range<i64>> {
        let mut days = Vec::new();
        for piece in pieces {
            let mut from = piece.start.max(self.period.start);
            let to = piece.end.min(self.period.end);
            while from < to && days.len() < MAX_DAYS {
                let until = self.next_midnight(from).map_or(to, |midnight| midnight.min(to));
                days.push(from..until);
                from = until;
            }
        }
        days
    }

    pub fn finish(self) -> GetStatsResponse {
        let mut rows: Vec<_> = self.rows.into_iter().collect();
        if self.grouping != Grouping::Day {
            rows.sort_by_key(|(_, sum)| std::cmp::Reverse(sum.agent));
        }
        GetStatsResponse {
            rows: rows.into_iter().map(|(name, sum)| sum.stats(name)).collect(),
            total: Some(self.total.stats(String::new())),
        }
    }

    fn each(&mut self, entry: &TimeEntry, at: i64, add: impl Fn(&mut Sum)) {
        add(&mut self.total);
        let name = match self.grouping {
            Grouping::Unspecified => return,
            Grouping::Project => entry.project_label.as_str().to_owned(),
            Grouping::Branch => match &entry.branch {
                Some(branch) => format!("{}/{branch}", entry.project_label.as_str()),
                None => entry.project_label.as_str().to_owned(),
            },
            Grouping::Agent => entry.agent.clone(),
            Grouping::Day => self
                .zone
                .to_datetime(Timestamp::from_millisecond(at).unwrap_or_default())
                .date()
                .to_string(),
        };
        add(self.rows.entry(name).or_default());
    }

    /// `None` unless days are being told apart.
    fn next_midnight(&self, at: i64) -> Option<i64> {
        let at = Timestamp::from_millisecond(at).ok().filter(|_| self.grouping == Grouping::Day)?;
        Some(
            at.to_zoned_datetime(self.zone.clone())
                .tomorrow()
                .ok()?
                .start_of_day()
                .ok()?
                .timestamp()
                .as_millisecond(),
        )
    }
}

impl Sum {
    /// No later entry began before `horizon`.
    fn spend(&mut self, piece: Range<i64>, horizon: i64) {
        let length = |range: &Range<i64>| range.end.abs_diff(range.start);
        self.counted.retain(|counted| counted.end > horizon);
        let mut joined = piece.clone();
        let mut known = 0_u64;
        for counted in self
            .counted
            .extract_if(.., |counted| counted.start <= piece.end && piece.start <= counted.end)
        {
            known = known.saturating_add(length(&counted));
            joined = joined.start.min(counted.start)..joined.end.max(counted.end);
        }
        self.agent = self.agent.saturating_add(length(&piece));
        self.wall = self.wall.saturating_add(length(&joined).saturating_sub(known));
        self.counted.push(joined);
    }

    fn stats(self, name: String) -> Stats {
        let span = |milliseconds| time::span(Duration::from_millis(milliseconds));
        Stats {
            name,
            turns: self.turns,
            failures: self.failures,
            agent_duration: span(self.agent),
            wall_duration: span(self.wall),
            waited: time::span(self.waited),
            working_duration: span(self.working),
            billable_duration: span(self.billable),
            usage: self.usage,
            turns_without_cost: self.turns_without_cost,
        }
    }
}
