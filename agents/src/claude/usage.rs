//! What Beacon's mod tells of a conversation's cost and of the account's quota.

use std::time::Duration;

use beacon_proto::time;
use beacon_proto::v1::{Event, Quota};
use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use crate::kit::log::moment;
use crate::seam::Payload;

/// The hook's argument for it.
pub const EVENT: &str = "usage";
const HOUR: Duration = Duration::from_secs(3600);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    session: Text,
    spent_micro_usd: Lenient<u64>,
    rate_limits: Lenient<Vec<RateLimit>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RateLimit {
    kind: Text,
    percent_used: Lenient<f64>,
    resets_at: Text,
}

pub fn event(payload: Payload) -> serde_json::Result<Event> {
    let usage = Usage::deserialize(&mut serde_json::Deserializer::from_reader(payload))?;
    Ok(Event {
        session_id: usage.session.truncated().unwrap_or_default(),
        spent_micro_usd: usage.spent_micro_usd.0.filter(|spent| *spent > 0),
        quotas: usage.rate_limits.0.iter().flatten().filter_map(quota).collect(),
        ..Event::default()
    })
}

fn quota(limit: &RateLimit) -> Option<Quota> {
    let period = match limit.kind.or_empty() {
        "five_hour" => Some(5 * HOUR),
        "seven_day" => Some(7 * 24 * HOUR),
        _ => None,
    };
    Some(Quota {
        used_percent: limit.percent_used.0?.round() as u32,
        period: period.and_then(time::span),
        reset_time: moment(&limit.resets_at).map(|at| time::timestamp(at.0)),
        read_time: None,
    })
}
