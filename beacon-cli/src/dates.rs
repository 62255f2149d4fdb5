//! Dates as people type them.

use std::ops::Range;

use beacon_system::duration::{self, Scale};
use jiff::civil::{Date, DateTime, Time};
use jiff::{Timestamp, ZonedDateTime};

const FORMS: &str =
    "write it like today, monday, 7d, 2026-03-17, 2026-03-17 09:30 or 2026-03-17T09:30:00+01:00";
/// The year comes first or the month has a name, so that day and month cannot be mistaken.
const DAYS: [&str; 9] = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y",
    "%d-%B-%Y",
];
const TIMES: [&str; 5] = ["%I:%M:%S %p", "%I:%M %p", "%I %p", "%H:%M:%S%.f", "%H:%M"];
const OFFSETS: [&str; 2] = ["%z", "%:z"];

/// A whole day, or an instant as an empty range, in `now`'s zone.
pub fn parse(text: &str, now: &ZonedDateTime) -> Result<Range<Timestamp>, String> {
    let words = Vec::from_iter(text.split_whitespace().map(|word| word.trim_end_matches(',')));
    let plain = words.join(" ").to_lowercase();
    if let Some(day) = day(&plain, now) {
        let start = |day: Date| now.time_zone().to_timestamp(day.into());
        return start(day)
            .and_then(|first| Ok(first..start(day.tomorrow()?)?))
            .map_err(|error| error.to_string());
    }
    let at = instant(text, &plain, now).map_err(|cause| format!("{cause}: {FORMS}"))?;
    Ok(at..at)
}

fn instant(text: &str, plain: &str, now: &ZonedDateTime) -> Result<Timestamp, String> {
    if plain == "now" {
        return Ok(now.timestamp());
    }
    if let Some(exact) = plain.parse().ok().or_else(|| with_offset(plain, now)) {
        return Ok(exact);
    }
    if let Some(local) = day_and_time(plain, now) {
        let once = now.time_zone().to_ambiguous_timestamp(local).unambiguous();
        return once.map_err(|_| {
            "the clocks changed then, so that time came twice or not at all".to_owned()
        });
    }
    if time(plain).is_some()
        || plain.chars().all(|c| c.is_ascii_digit() || c == ':') && plain.contains(':')
    {
        return Err("a time of day needs its day, as in `today 09:30`".to_owned());
    }
    match duration::span(text, Scale::Age) {
        Ok(ago) => Ok(now.checked_sub(ago.abs()).map_err(|error| error.to_string())?.timestamp()),
        Err(error) if error.is_ambiguous() => Err(error.to_string()),
        Err(_) if plain.find(['/', '.', '-']).is_some_and(|first| (1..=2).contains(&first)) => {
            Err("day and month are written either way round, so the year must come first"
                .to_owned())
        }
        Err(_) => Err("it is not a date".to_owned()),
    }
}

fn day(text: &str, now: &ZonedDateTime) -> Option<Date> {
    match text {
        "today" => Some(now.date()),
        "yesterday" => now.date().yesterday().ok(),
        _ => weekday(text, now.date()).or_else(|| {
            DAYS.iter()
                .find_map(|form| Date::strptime(form, text).ok().filter(|day| day.year() >= 1000))
        }),
    }
}

/// The latest such day, which may be today unless it is called `last`.
fn weekday(text: &str, today: Date) -> Option<Date> {
    let name = text.strip_prefix("last ").unwrap_or(text);
    let days = today.series(jiff::Span::new().days(-1)).skip(usize::from(name != text));
    days.take(7).find(|day| {
        name.len() >= 3 && day.strftime("%A").to_string().to_lowercase().starts_with(name)
    })
}

fn time(text: &str) -> Option<Time> {
    TIMES.iter().find_map(|form| Time::strptime(form, text).ok())
}

/// Any spelling of a day, and then any of a time.
fn day_and_time(text: &str, now: &ZonedDateTime) -> Option<DateTime> {
    let split_at = |(at, _)| Some(day(&text[..at], now)?.to_datetime(time(&text[at + 1..])?));
    let iso = || text.parse().ok().filter(|_| text.contains(':'));
    text.match_indices([' ', 't']).find_map(split_at).or_else(iso)
}

fn with_offset(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let in_utc = ["z", "utc", "gmt"].iter().find_map(|name| text.strip_suffix(name));
    let (local, offset) = match in_utc {
        Some(local) => (local, "+0000"),
        None => text.split_at(text.rfind(['+', '-'])?),
    };
    let local = day_and_time(local.trim_end(), now)?;
    let read = |form| jiff::fmt::strtime::parse(form, offset).ok()?.offset();
    OFFSETS.into_iter().find_map(read)?.to_timestamp(local).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, String> {
        let zone = jiff::tz::TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let now = "2026-03-30T08:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(zone);
        parse(text, &now)
            .map(|range| format!("{} {:#}", range.start, range.end.duration_since(range.start)))
    }

    #[test]
    fn every_spelling_of_a_short_day_is_that_day() {
        for text in [
            " Yesterday ",
            "Sunday",
            "last sun",
            "2026-03-29",
            "2026-3-29",
            "2026/03/29",
            "29 Mar 2026",
            "March 29, 2026",
            "29-Mar-2026",
            "29  march 2026",
        ] {
            assert_eq!(read(text).as_deref(), Ok("2026-03-28T23:00:00Z 23h"), "{text}");
        }
    }

    #[test]
    fn instants_are_local_unless_they_say_otherwise() {
        for text in [
            "2d",
            "2 days ago",
            "2026-03-28 10:00",
            "2026-03-28T09:00:00Z",
            "2026-03-28 10:00:00 +0100",
            "2026-03-28 10:00:00 +01:00",
            "2026-03-28 9:00 UTC",
            "2026/03/28 4:00 -0500",
            "28 Mar 2026 10:00",
            "March 28, 2026, 10:00 AM",
            "28-Mar-2026 10am",
            "2026-03-28t04:00:00-05:00",
        ] {
            assert_eq!(read(text).as_deref(), Ok("2026-03-28T09:00:00Z 0s"), "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_is_refused_with_its_cause() {
        for (text, cause) in [
            ("03/04/2026", "day and month"),
            ("3.4.26", "day and month"),
            ("1m", "that could be 1min or 1mo"),
            ("18M", "that could be 18min or 18mo"),
            ("3 m ago", "that could be 3min or 3mo"),
            ("12:00:00", "a time of day needs its day"),
            ("9:30", "a time of day needs its day"),
            ("24:00:00", "a time of day needs its day"),
            ("2026-10-25 02:30", "the clocks changed"),
            ("2026-03-29 02:30", "the clocks changed"),
            ("2026-02-30", "it is not a date"),
            ("7", "it is not a date"),
            ("", "it is not a date"),
        ] {
            assert!(
                read(text).is_err_and(|error| error.starts_with(cause) && error.ends_with(FORMS)),
                "{text}"
            );
        }
    }
}
