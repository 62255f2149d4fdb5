//! Reads the end of a session's conversation from the agent's own files. Nothing of it is kept.

use std::path::PathBuf;
use std::time::Duration;

use beacon_agents::seam::{Message, Reach};
use beacon_agents::{FILES, PROMPTS, find};
use beacon_core::Session;
use beacon_proto::Reason;

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::base::blocking;

/// A log's last line may be written this long after the end of its turn.
pub const LOG_LAG: Duration = Duration::from_secs(2);

impl Actions {
    /// There are none for an agent that is not built in, or that has had no prompt.
    pub(super) async fn messages(&self, session: &Session, reach: Reach) -> Result<Vec<Message>> {
        let agent = find(PROMPTS, session.agent.name()).zip(session.key.clone());
        let Some(((agent, key), log)) = agent.zip(self.log_of(session).await?) else {
            return Ok(Vec::new());
        };
        read(log.clone(), move || agent.messages(&log, &key, reach)).await
    }

    /// It is searched for if nothing has named it.
    pub(super) async fn log_of(&self, session: &Session) -> Result<Option<PathBuf>> {
        let name = session.agent.name();
        let agent = find(FILES, name).zip(session.key.clone());
        let Some((files, key)) = agent.filter(|_| session.log.is_none()) else {
            return Ok(session.log.clone());
        };
        let homes =
            Vec::from_iter(self.sources.homes().await.unwrap_or_default().of(name).cloned());
        read(homes.first().cloned().unwrap_or_default(), move || {
            let mut logs = homes.iter().flat_map(|home| files.past_logs(home));
            Some(logs.find(|log| log.key == key)?.path)
        })
        .await
    }
}

async fn read<T: Send + 'static>(
    path: PathBuf,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let reading = async {
        blocking::look(&path, |_| Ok(())).await?;
        blocking::patiently(&path, || Ok(work())).await
    };
    let silent = |error| ApiError::new(Reason::FolderSilent, error, "run `beacon doctor`");
    reading.await.map_err(silent)
}
