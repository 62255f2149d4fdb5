//! The last of a day's messages are kept for requests, since an agent stands still until one is answered.

use std::time::Duration;

use beacon_proto::v1::Finding;
use tokio::time::Instant;

use super::SUBJECT;
use super::ntfy::Quota;

/// A fifth of the day's messages are kept, and at most this many.
const MAX_KEPT: u64 = 50;
/// How long the server's word holds that only those are left.
const RECHECK: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Reserve {
    reached_at: Option<Instant>,
}

impl Reserve {
    pub async fn is_reached(&mut self, quota: impl Future<Output = Option<Quota>>) -> bool {
        if self.reached_at.is_none_or(|at| at.elapsed() >= RECHECK) {
            self.reached_at = quota.await.filter(is_reached).map(|_| Instant::now());
            if self.reached_at.is_some() {
                tracing::info!("the rest of the phone's daily quota is kept for requests");
            }
        }
        self.reached_at.is_some()
    }
}

fn is_reached(quota: &Quota) -> bool {
    quota.left <= quota.limit.div_ceil(5).min(MAX_KEPT)
}

pub fn finding(quota: &Quota) -> Option<Finding> {
    let Quota { limit, left } = quota;
    let fix = "wait for the server's next day, or use a server with a higher limit";
    match left {
        0 => Some(Finding::fault(
            SUBJECT,
            format!("the daily quota of {limit} messages is spent"),
            fix,
        )),
        _ => is_reached(quota).then(|| {
            let message = format!(
                "{left} of the daily quota of {limit} messages remain, so only requests are pushed"
            );
            Finding::notice(SUBJECT, message).with_fix(fix)
        }),
    }
}
