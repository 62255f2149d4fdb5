//! Lengths of time as people write and read them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// The longest that each can be, so that nothing is let go early.
const DAYS_IN_MONTH: i64 = 31;
const DAYS_IN_YEAR: i64 = 366;

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct NotADuration(Reason);

#[derive(Debug, thiserror::Error)]
enum Reason {
    #[error("`{0}` is not a length of time: write it like 30s, 5m, 2h or 7d")]
    Unreadable(String),
    #[error("that could be {0}min or {0}mo")]
    MinutesOrMonths(i64),
}

impl NotADuration {
    pub fn is_ambiguous(&self) -> bool {
        matches!(self.0, Reason::MinutesOrMonths(_))
    }
}

/// What a length is for, which decides whether a lone `m` could mean months.
#[derive(Clone, Copy, Debug)]
pub enum Scale {
    /// A wait. It is minutes.
    Short,
    /// How far back something reaches. Up to `12m` could be either.
    Age,
    /// Usually months or years. Any number could be either.
    Long,
}

pub fn parse(text: &str) -> Result<Duration, NotADuration> {
    parse_as(text, Scale::Short)
}

pub fn parse_as(text: &str, scale: Scale) -> Result<Duration, NotADuration> {
    let span = span(text, scale)?;
    let days = i64::from(span.get_years()) * DAYS_IN_YEAR
        + i64::from(span.get_months()) * DAYS_IN_MONTH
        + i64::from(span.get_days());
    let plain = span.years(0).months(0).try_days(days);
    plain
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
        .and_then(Duration::try_from)
        .map_err(|_| NotADuration(Reason::Unreadable(text.to_owned())))
}

/// The one reader of lengths. It keeps months and years as they are, for use with a calendar.
pub fn span(text: &str, scale: Scale) -> Result<Span, NotADuration> {
    let lower = text.trim().to_lowercase();
    let span: Span =
        lower.parse().map_err(|_| NotADuration(Reason::Unreadable(text.to_owned())))?;
    let units =
        Vec::from_iter(text.split(|c: char| !c.is_alphabetic()).filter(|unit| !unit.is_empty()));
    let minutes = span.get_minutes().abs();
    let is_alone = units.iter().filter(|unit| !unit.eq_ignore_ascii_case("ago")).count() == 1;
    let follows_years = span.get_years() != 0 && span.get_months() == 0 && span.get_hours() == 0;
    let could_be_months = |unit: &&str| match (*unit, scale) {
        // ISO 8601 tells the two apart itself.
        _ if lower.trim_start_matches(['+', '-']).starts_with('p') => false,
        ("m" | "M", _) if !is_alone => follows_years,
        ("M", _) | ("m", Scale::Long) => true,
        ("m", Scale::Age) => minutes <= 12,
        _ => false,
    };
    if minutes > 0 && units.iter().any(could_be_months) {
        return Err(NotADuration(Reason::MinutesOrMonths(minutes)));
    }
    Ok(span)
}

/// A short deadline, or `BEACON_PATIENCE` if that is longer.
pub fn patience(usual: Duration) -> Duration {
    let wanted = std::env::var("BEACON_PATIENCE").ok().and_then(|text| parse(&text).ok());
    wanted.unwrap_or_default().max(usual)
}

/// As [`patience`], for a wait that often runs its full length.
pub fn patience_up_to(usual: Duration, most: Duration) -> Duration {
    patience(usual).min(most)
}

/// The largest unit that divides it evenly, which [`parse`] reads back.
pub fn exact(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let units = [(86_400, 'd'), (3600, 'h'), (60, 'm')];
    let unit = units.into_iter().find(|(size, _)| seconds > 0 && seconds.is_multiple_of(*size));
    let (size, name) = unit.unwrap_or((1, 's'));
    format!("{}{name}", seconds / size)
}

/// At most two units, such as `4m 05s`.
pub fn brief(duration: Duration) -> String {
    match duration.as_secs() {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m {:02}s", s / 60, s % 60),
        s @ ..86_400 => format!("{}h {:02}m", s / 3600, s / 60 % 60),
        s => format!("{}d {:02}h", s / 86_400, s / 3600 % 24),
    }
}

/// The first unit of [`brief`], for a place that should seldom change.
pub fn rough(duration: Duration) -> String {
    match duration.as_secs() {
        ..60 => "<1m".to_owned(),
        _ => brief(duration).split(' ').take(1).collect(),
    }
}

/// As [`brief`], and never in days, which nobody bills by.
pub fn hours(duration: Duration) -> String {
    match duration.as_secs() {
        ..3600 => brief(duration),
        s => format!("{}h {:02}m", s / 3600, s / 60 % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_agree() {
        for text in ["90m", "1h30m", " 1H 30M ", "90 minutes", "5400s"] {
            assert_eq!(exact(parse(text).unwrap()), "90m", "{text}");
        }
        assert_eq!(brief(parse("7d").unwrap()), "7d 00h");
        assert_eq!(brief(parse("245s").unwrap()), "4m 05s");
    }

    #[test]
    fn a_bare_number_or_a_negative_length_is_refused() {
        for text in ["30", "", "-5s", "-1mo", "2 days ago", "19998y 239976mo"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn months_and_years_are_taken_and_what_could_be_minutes_is_refused() {
        for (text, days) in
            [("6mo", 186), ("6 Months", 186), ("P6M", 186), ("1Y", 366), ("1y 1mo 1w 1d", 405)]
        {
            assert_eq!(exact(parse_as(text, Scale::Long).unwrap()), format!("{days}d"), "{text}");
        }
        let refusals = |text| {
            let is_refused = |scale| parse_as(text, scale).is_err_and(|error| error.is_ambiguous());
            [Scale::Short, Scale::Age, Scale::Long].map(is_refused)
        };
        for text in ["6M", " 18 M ", "1y6m", "1Y 6M"] {
            assert_eq!(refusals(text), [true; 3], "{text}");
        }
        assert_eq!(refusals("6 m"), [false, true, true]);
        assert_eq!(refusals("18m"), [false, false, true]);
        for text in ["6min", "6MIN", "1H 6M", "6M 30S", "PT6M", "0m"] {
            assert_eq!(refusals(text), [false; 3], "{text}");
        }
    }
}
