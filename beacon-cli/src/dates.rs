//! Dates as people type them.

use std::ops::Range;

use jiff::civil::{Date, DateTime};
use jiff::{Span, Timestamp, ZonedDateTime};

const FORMS: &str =
    "write it like today, yesterday, 7d, 2026-03-17, 2026-03-17 09:30 or 2026-03-17T09:30:00+01:00";
/// The year comes first or the month has a name, so that day and month cannot be mistaken.
const DAYS: [&str; 7] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"];

/// A whole day, or an instant as an empty range, in `now`'s zone.
pub fn parse(text: &str, now: &ZonedDateTime) -> Result<Range<Timestamp>, String> {
    let text = text.trim().to_lowercase();
    let zone = now.time_zone();
    let plain = text.replace(", ", " ");
    let named = || {
        DAYS.iter()
            .find_map(|form| Date::strptime(form, &plain).ok().filter(|day| day.year() >= 1000))
    };
    let day = match text.as_str() {
        "today" => Some(now.date()),
        "yesterday" => now.date().yesterday().ok(),
        _ => named(),
    };
    if let Some(day) = day {
        let start = |day: Date| zone.to_timestamp(day.into());
        return start(day)
            .and_then(|first| Ok(first..start(day.tomorrow()?)?))
            .map_err(|error| error.to_string());
    }
    let at = if text == "now" {
        now.timestamp()
    } else if let Some(few) = text
        .strip_suffix('m')
        .and_then(|number| number.parse::<u8>().ok())
        .filter(|number| *number <= 12)
    {
        return Err(format!("that could be {few}min or {few}mo: {FORMS}"));
    } else if let Ok(ago) = text.parse::<Span>() {
        now.checked_sub(ago.abs()).map_err(|error| error.to_string())?.timestamp()
    } else if let Ok(exact) = text.parse() {
        exact
    } else if let Ok(as_git_prints) = Timestamp::strptime("%Y-%m-%d %H:%M:%S %z", &text) {
        as_git_prints
    } else if let Some(local) = text.parse::<DateTime>().ok().filter(|_| text.contains(':')) {
        let once = zone.to_ambiguous_timestamp(local).unambiguous();
        once.map_err(|_| {
            format!("the clocks changed then, so that time came twice or not at all: {FORMS}")
        })?
    } else if text.find(['/', '.', '-']).is_some_and(|first| (1..=2).contains(&first)) {
        return Err(format!(
            "day and month are written either way round, so the year must come first: {FORMS}"
        ));
    } else {
        return Err(format!("it is not a date: {FORMS}"));
    };
    Ok(at..at)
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
            "2026-03-29",
            "2026-3-29",
            "2026/03/29",
            "29 Mar 2026",
            "March 29, 2026",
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
