//! Turns turns into entries, so that each day of a project is billed for its work, and once.
//!
//! Work is counted in milliseconds, and only an entry's own bounds are whole seconds.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use beacon_proto::billing::{Ledger, Rounding};
use beacon_proto::time;
use beacon_proto::v1::{ClockifySettings, TimeEntry};
use beacon_system::{ranges, text};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::api::Project;
use super::journal::{Journal, Posting};
use crate::error::{Error, Result};

/// A Free workspace takes 30 requests an hour, and a push and its dry run read with a few of them.
const MAX_ENTRIES: usize = 20;

/// What is to be billed to one of Clockify's projects.
pub struct Account<'a> {
    pub project: &'a Project,
    /// The unlogged ones, in the order that they began.
    pub turns: Vec<&'a TimeEntry>,
    /// The work that must not be sent again, as [`ranges::merge`] gives it.
    pub billed: Vec<Range<i64>>,
    /// The entries of earlier pushes.
    pub earlier: Vec<Posting>,
}

impl Account<'_> {
    /// Counts what Clockify holds as billed. Each entry comes with its project's id.
    pub fn add_existing(&mut self, entries: &[(String, Range<i64>)], journal: &Journal) {
        for (project, seconds) in entries.iter().filter(|(id, _)| *id == self.project.id) {
            match journal.find(project, seconds) {
                Some(posting) => self.earlier.push(posting),
                None => self.billed.push(seconds.start * 1000..seconds.end * 1000),
            }
        }
        self.earlier.extend(journal.rounded_away(&self.project.id));
        self.billed.extend(self.earlier.iter().flat_map(|posting| posting.work.clone()));
    }

    /// The ids of the turns that have no work left to send.
    pub fn fully_billed(self) -> Vec<String> {
        let billed = ranges::merge(self.billed);
        let is_billed = |piece| ranges::subtract(piece, &billed).is_empty();
        let done = self.turns.into_iter().filter(|turn| turn.at_work().into_iter().all(is_billed));
        done.map(|turn| turn.id.clone()).collect()
    }
}

pub struct Entry {
    /// The index of its account.
    pub account: usize,
    /// Its seconds are empty if its work is too short to round to one.
    pub posting: Posting,
    pub description: String,
}

/// Work that becomes one entry.
struct Stretch {
    account: usize,
    /// The midnight after its turns began.
    day_end: i64,
    work: Vec<Range<i64>>,
    descriptions: BTreeSet<String>,
}

impl Stretch {
    /// `None` if the two cannot be one entry.
    fn gap_to(&self, next: &Stretch) -> Option<i64> {
        let is_same_day = (self.account, self.day_end) == (next.account, next.day_end);
        // Clockify counts an entry on the day that it starts, as Beacon does a turn.
        let is_past_midnight = next.work[0].start >= next.day_end;
        let gap = next.work[0].start - self.work[self.work.len() - 1].end;
        is_same_day.then_some(if is_past_midnight { 0 } else { gap })
    }

    fn take_in(&mut self, next: &mut Stretch) {
        self.work.append(&mut next.work);
        self.descriptions.append(&mut next.descriptions);
    }
}

/// By account, and then in the order of time.
pub fn entries(accounts: &[Account], zone: &TimeZone) -> Vec<Entry> {
    let pieces = accounts.iter().enumerate().flat_map(|(index, it)| pieces(index, it, zone));
    let stretches = join_nearest(pieces.collect());
    let days = stretches.chunk_by(|one, next| one.gap_to(next).is_some());
    days.flat_map(|day| entries_of_day(&accounts[day[0].account], day, zone)).collect()
}

/// Each piece of work that is still to be billed.
fn pieces(index: usize, account: &Account, zone: &TimeZone) -> Vec<Stretch> {
    let mut ledger = Ledger::default();
    let mut pieces = Vec::new();
    for turn in &account.turns {
        let day_end = day_end(turn.start_time.map_or(0, time::ms), zone);
        let own = ledger.add(&account.project.id, turn).into_iter();
        pieces.extend(own.flat_map(|piece| ranges::subtract(piece, &account.billed)).map(
            |piece| Stretch {
                account: index,
                day_end,
                work: Vec::from([piece]),
                descriptions: [describe(turn)].into(),
            },
        ));
    }
    pieces.sort_by_key(|piece| (piece.day_end, piece.work[0].start));
    pieces
}

/// Joins those that meet, and then those with the shortest gaps until few enough are left.
fn join_nearest(pieces: Vec<Stretch>) -> Vec<Stretch> {
    let gaps = pieces
        .windows(2)
        .zip(1..)
        .filter_map(|(pair, next)| Some((pair[0].gap_to(&pair[1])?, next)));
    let mut gaps: Vec<(i64, usize)> = gaps.collect();
    gaps.sort_unstable();
    let meeting = gaps.partition_point(|(gap, _)| *gap == 0);
    let closed = gaps.iter().take(meeting.max(pieces.len().saturating_sub(MAX_ENTRIES)));
    let closed = BTreeSet::from_iter(closed.map(|(_, next)| *next));
    let mut joined = Vec::<Stretch>::new();
    for (index, mut piece) in pieces.into_iter().enumerate() {
        match joined.last_mut().filter(|_| closed.contains(&index)) {
            Some(last) => last.take_in(&mut piece),
            None => joined.push(piece),
        }
    }
    joined
}

/// Each starts with its first work, and lasts as long as all its work.
fn entries_of_day(account: &Account, day: &[Stretch], zone: &TimeZone) -> Vec<Entry> {
    let midnight = day[0].day_end;
    let earlier =
        account.earlier.iter().filter(|it| day_end(it.seconds.start * 1000, zone) == midnight);
    let left_over = earlier.map(Posting::left_over_ms).reduce(i64::saturating_add);
    let mut rounding = Rounding { carried_ms: left_over.unwrap_or(0) };
    let mut lengths =
        Vec::from_iter(day.iter().map(|it| rounding.seconds(ranges::length(&it.work)) as i64));
    // A day with any work shows in Clockify.
    if left_over.is_none() && lengths.iter().all(|length| *length == 0) {
        lengths[0] = 1;
    }
    let mut free_from = i64::MIN;
    let entry = |(stretch, length): (&Stretch, i64)| {
        let start = (stretch.work[0].start / 1000).max(free_from).min(midnight / 1000 - 1);
        free_from = start + length;
        let work = ranges::merge(stretch.work.clone());
        Entry {
            account: stretch.account,
            posting: Posting {
                project: account.project.id.clone(),
                seconds: start..free_from,
                work,
            },
            description: text::fit(&Vec::from_iter(stretch.descriptions.clone()).join(", "), 500),
        }
    };
    day.iter().zip(lengths).map(entry).collect()
}

fn day_end(at: i64, zone: &TimeZone) -> i64 {
    let at = Timestamp::from_millisecond(at).unwrap_or_default().to_zoned_datetime(zone.clone());
    let midnight = at.tomorrow().and_then(|tomorrow| tomorrow.start_of_day());
    midnight.map_or(i64::MAX, |midnight| midnight.timestamp().as_millisecond())
}

/// A title is private text, and so stays here. Clockify refuses angle brackets.
fn describe(turn: &TimeEntry) -> String {
    let on = turn.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
    format!("{}{on}", beacon_agents::label(&turn.agent)).replace(['<', '>'], "")
}

/// By the settings, or else by name. A name that two repositories share maps neither.
pub fn project_of<'a>(
    label: &str,
    settings: &ClockifySettings,
    projects: &'a [Project],
) -> Result<&'a Project> {
    let name = setting_for(label, &settings.projects).unwrap_or(label);
    let matching =
        projects.iter().filter(|it| !it.archived && (it.id == name || is_same(&it.name, name)));
    let cause = match Vec::from_iter(matching)[..] {
        [only] => return Ok(only),
        [] => format!("Clockify has no project called `{name}`"),
        ref several => format!(
            "several of Clockify's projects are called `{name}`, with the ids {}",
            Vec::from_iter(several.iter().map(|it| it.id.as_str())).join(", ")
        ),
    };
    let setting = format!("clockify.projects.{label}");
    Err(Error::new(
        text::line(&format!("the time of {label} stays unlogged: {cause}")),
        text::line(&format!(
            "run `beacon config set {} NAME_OR_ID`",
            shlex::try_quote(&setting).unwrap_or_default()
        )),
    ))
}

pub fn setting_for<'a>(label: &str, table: &'a HashMap<String, String>) -> Option<&'a str> {
    table.iter().find(|(own, _)| is_same(own, label)).map(|(_, value)| value.as_str())
}

pub fn is_same(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.trim().to_lowercase()
}
