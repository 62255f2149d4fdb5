//! Showing what an agent has changed.

use beacon_core::SessionId;
use beacon_proto::Reason;

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::git;

impl Actions {
    /// The patch, and whether it was cut.
    pub async fn diff(&self, id: &SessionId) -> Result<(String, bool)> {
        let session = self.session(id).await?;
        let message = "git finds no repository in its folder";
        let none = || ApiError::new(Reason::NoRepository, message, "run `git status` there");
        git::patch(session.work_folder().ok_or_else(none)?).await.ok_or_else(none)
    }
}
