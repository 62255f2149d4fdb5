//! Making an outcome unread again.

use beacon_core::{Remark, SessionId};
use beacon_proto::Reason;
use beacon_proto::v1::Session;
use beacon_system::text;

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};

impl Actions {
    pub async fn mark_unread(&self, id: &SessionId) -> Result<Session> {
        let session = self.remark(id, Remark::Unread).await?;
        if session.unread || session.snooze_end_time.is_some() {
            return Ok(session);
        }
        let message = format!(
            "{} has no answer, failure or request to be unread",
            text::fit(&session.label, 60)
        );
        Err(ApiError::new(Reason::NothingToRead, message, "wait until its turn is over"))
    }
}
