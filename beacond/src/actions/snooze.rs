//! Taking a session out of the counts for a while.

use std::time::Duration;

use beacon_core::{Remark, SessionId};
use beacon_proto::v1::Session;

use crate::actions::Actions;
use crate::base::api_error::Result;
use crate::base::now;

impl Actions {
    /// With no length, it comes back now.
    pub async fn snooze(&self, id: &SessionId, length: Option<Duration>) -> Result<Session> {
        let until = length.filter(|length| !length.is_zero()).map(|length| now() + length);
        self.remark(id, Remark::SnoozedUntil(until)).await
    }
}
