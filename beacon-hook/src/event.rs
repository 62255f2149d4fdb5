//! What every event gets, whichever agent it is from.

use beacon_proto::time;
use beacon_proto::v1::{Channel, Event};

pub fn event_id() -> String {
    format!("{:032x}", fastrand::u128(..) ^ u128::from(std::process::id()))
}

/// `now` is its time, unless the agent has given one.
pub(crate) fn complete(event: &mut Event, agent: &str, now: i64) {
    event.id = event_id();
    event.agent = agent.to_owned();
    event.time.get_or_insert(time::timestamp(now));
    if event.channel() == Channel::Unspecified {
        event.set_channel(Channel::Hook);
    }
}
