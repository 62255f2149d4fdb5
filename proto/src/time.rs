//! Between the API's time types and plain milliseconds.

use std::time::Duration;

pub use beacon_system::clock::now_ms;
pub use prost_types::Duration as Span;
use prost_types::Timestamp;

pub fn timestamp(ms: i64) -> Timestamp {
    Timestamp { seconds: ms.div_euclid(1000), nanos: ms.rem_euclid(1000) as i32 * 1_000_000 }
}

/// Held between 1970 and the year 9000, so that no sender can make a sum of times overflow.
pub fn ms(timestamp: Timestamp) -> i64 {
    const LAST_SECOND: i64 = 221_845_392_000;
    timestamp.seconds.clamp(0, LAST_SECOND) * 1000 + i64::from(timestamp.nanos.max(0) / 1_000_000)
}

pub fn elapsed(since: Timestamp, now_ms: i64) -> Duration {
    Duration::from_millis(now_ms.saturating_sub(ms(since)).max(0).unsigned_abs())
}

/// ISO 8601, in UTC and to the second.
pub fn iso(timestamp: Timestamp) -> String {
    Timestamp { seconds: ms(timestamp) / 1000, nanos: 0 }.to_string()
}

/// In the local zone, such as `14:30`, with the date if it is not today's.
pub fn local(timestamp: Timestamp) -> String {
    let now = jiff::ZonedDateTime::now();
    let at = jiff::Timestamp::from_millisecond(ms(timestamp)).unwrap_or_default();
    let at = at.to_zoned_datetime(now.time_zone().clone());
    at.strftime(if at.date() == now.date() { "%H:%M" } else { "%Y-%m-%d %H:%M" }).to_string()
}

pub fn span(duration: Duration) -> Option<Span> {
    duration.try_into().ok()
}

pub fn duration(span: Option<Span>) -> Option<Duration> {
    span?.try_into().ok()
}
