//! Saying how a session, on any host, came to be as it is.

use beacon_core::SessionId;
use beacon_proto::v1::{ExplainSessionRequest, ExplainSessionResponse, Session, Target};

use crate::actions::Actions;
use crate::base::api_error::Result;
use crate::convert::view;

impl Actions {
    pub async fn explain(&self, session: Session) -> Result<ExplainSessionResponse> {
        let mut session = session.without_private_text();
        let id = SessionId(session.id.clone());
        if let Some((gap, binding)) =
            self.panes.title_gap_of(&id).await.zip(session.binding.as_mut())
        {
            binding.description = format!("{}. To mend that, {}", gap.cause, gap.fix);
        }
        let request =
            ExplainSessionRequest { target: Some(Target { name: id.0.clone() }), caller: None };
        if let Some(far) = self.remotes.forward(&request).await? {
            return Ok(ExplainSessionResponse { session: Some(session), ..far });
        }
        let screen = self.screens.describe(&id).await;
        let entries = self
            .engine
            .read(move |tracker| tracker.journal(&id).map(view::entry).collect())
            .await?;
        Ok(ExplainSessionResponse { session: Some(session), entries, screen })
    }
}
