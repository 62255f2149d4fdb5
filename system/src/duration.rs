//! Lengths of time as people write and read them.

use std::time::Duration;

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a length of time: write it like 30s, 5m, 2h or 7d")]
pub struct NotADuration(String);

pub fn parse(text: &str) -> Result<Duration, NotADuration> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>();
    span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
        .and_then(Duration::try_from)
        .map_err(|_| NotADuration(text.to_owned()))
}

/// A short deadline, or `BEACON_PATIENCE` if that is longer.
pub fn patience(usual: Duration) -> Duration {
    let wanted = std::env::var("BEACON_PATIENCE").ok().and_then(|text| parse(&text).ok());
    wanted.unwrap_or_default().max(usual)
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
    fn a_bare_number_or_a_month_is_refused() {
        for text in ["30", "", "-5s", "1 month"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
