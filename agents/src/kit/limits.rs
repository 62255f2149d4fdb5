//! Reads from an error's words when a usage limit ends.

use std::time::Duration;

use beacon_core::{Fact, Moment};
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};

const CUES: [&str; 4] = ["try again", "resets", "reset", "retry"];
const TIMES: [&str; 3] = ["%I:%M%p", "%I%p", "%H:%M"];
/// A time without seconds may mean any moment of its minute.
const REST_OF_MINUTE: Duration = Duration::from_secs(59);
const LONGEST: Duration = Duration::from_hours(40 * 24);

/// The limit that a failure tells of. It goes before the failure, whose alert then names its end.
pub fn before(fact: &Fact, at: Moment) -> Option<Fact> {
    let Fact::Failed(failure) = fact else { return None };
    let now = Timestamp::from_millisecond(at.0).ok()?.to_zoned_datetime(TimeZone::system());
    end(failure.message.as_ref()?, &now)
        .filter(|end| *end > at && end.since(at) < LONGEST)
        .map(Fact::Limited)
}

fn end(message: &str, now: &ZonedDateTime) -> Option<Moment> {
    let message = message.to_lowercase();
    ["limit", "quota", "capacity"].iter().find(|word| message.contains(*word))?;
    if let Some(second) =
        message.split_once('|').and_then(|(_, rest)| rest.trim().parse::<u32>().ok())
    {
        return Some(Moment(i64::from(second) * 1000));
    }
    let rest = CUES.iter().find_map(|cue| Some(message.rsplit_once(cue)?.1))?;
    let clause =
        rest.split(['\n', '·', ';']).next()?.split(". ").next()?.trim().trim_end_matches('.');
    match clause.split_once(' ') {
        Some(("in" | "after", length)) => {
            let length = length.trim_start_matches('~').replace(" and ", " ");
            let length = length
                .parse::<SignedDuration>()
                .map(|exact| now.checked_add(exact))
                .or_else(|_| length.parse::<Span>().map(|days| now.checked_add(days)));
            Some(Moment(length.ok()?.ok()?.timestamp().as_millisecond()))
        }
        _ => Some(Moment(stated(clause, now)?.as_millisecond()) + REST_OF_MINUTE),
    }
}

/// Such as `at Sep 14th, 2026 12:27 PM` or `Mon 9am (Europe/Berlin)`.
fn stated(clause: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let (clause, zone) = clause.split_once('(').unwrap_or((clause, ""));
    let zone = zone.split(')').next().and_then(|name| TimeZone::get(name).ok());
    let now = now.with_time_zone(zone.unwrap_or(now.time_zone().clone()));
    let clause = clause.replace([',', '\u{202f}'], " ").replace(" am", "am").replace(" pm", "pm");
    let words =
        Vec::from_iter(clause.split_whitespace().filter(|word| !matches!(*word, "at" | "on")));
    let time = |word: &str| TIMES.iter().find_map(|form| Time::strptime(form, word).ok());
    let (index, time) =
        words.iter().enumerate().find_map(|(index, word)| Some((index, time(word)?)))?;
    let days = now.date().series(Span::new().days(1)).take(366);
    let mut named =
        days.filter(|day| words[..index].iter().all(|word| names(word, *day, now.date())));
    let just_now = now.timestamp().checked_sub(REST_OF_MINUTE).ok()?;
    named.find_map(|day| {
        now.time_zone().to_timestamp(day.to_datetime(time)).ok().filter(|at| *at > just_now)
    })
}

/// Whether a word is true of a day: its weekday, its month, its number or its year.
fn names(word: &str, day: Date, today: Date) -> bool {
    match word.trim_end_matches(char::is_alphabetic).parse::<i16>() {
        Ok(number) => number == day.year() || number == i16::from(day.day()),
        Err(_) if word == "today" => day == today,
        Err(_) if word == "tomorrow" => day > today,
        Err(_) => ["%A", "%B"]
            .iter()
            .any(|form| day.strftime(form).to_string().to_lowercase().starts_with(word)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_agents_wording_gives_the_end() {
        // A Wednesday, 14:00 in this zone.
        let zone = TimeZone::posix("CET-1").unwrap();
        let now = "2026-12-30T13:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(zone);
        for (message, expected) in [
            ("You've hit your usage limit. Upgrade, or try again at 3:45 PM.", "12-30 14:45:59"),
            ("Usage limit. Try again at Jan 2nd, 2027 12:27 PM.", "01-02 11:27:59"),
            ("Usage limit. Try again in 2 days 3 hours 4 minutes.", "01-01 16:04:00"),
            ("You've hit your limit · resets 9am", "12-31 08:00:59"),
            ("You've hit your limit · resets 2pm", "12-30 13:00:59"),
            ("5-hour limit reached · resets 3pm (UTC) · /upgrade", "12-30 15:00:59"),
            ("Weekly limit reached · resets Mon 9am", "01-04 08:00:59"),
            ("Weekly limit reached · resets Jan 3, 9:30am", "01-03 08:30:59"),
            ("Usage limit reached|1798640000", "12-30 14:13:20"),
            ("Your quota will reset after 3h2m5s.", "12-30 16:02:05"),
            ("Rate limit reached. Try again later.", ""),
            ("The server is down. Try again at 3pm.", ""),
        ] {
            let end = end(message, &now).map(|end| Timestamp::from_millisecond(end.0).unwrap());
            let end = end.map(|end| end.strftime("%m-%d %T").to_string()).unwrap_or_default();
            assert_eq!(end, expected, "{message}");
        }
    }
}
