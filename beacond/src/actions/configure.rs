//! Setting a server up with Beacon's keys and badges, and undoing that.

use beacon_proto::v1::{ConfigureTmuxRequest, ConfigureTmuxResponse, TmuxAction};
use tokio::time::Instant;

use crate::actions::Actions;
use crate::base::api_error::Result;

impl Actions {
    pub async fn configure_tmux(
        &self,
        request: ConfigureTmuxRequest,
    ) -> Result<ConfigureTmuxResponse> {
        if request.action() == TmuxAction::UndoEverywhere {
            self.panes.list_now().await;
            self.places.undo_everywhere().await?;
            return Ok(ConfigureTmuxResponse::default());
        }
        let server = self.places.server_of(&request.caller.clone().into()).await?;
        let listing = async { self.panes.list(&server, Instant::now()).await };
        Ok(self.places.configure_tmux(&server, &request, listing).await?)
    }
}
