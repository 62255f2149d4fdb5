//! Reads the end of a session's conversation from the agent's own files. Nothing of it is kept.

use std::path::PathBuf;

use beacon_agents::seam::{Message, Reach};
use beacon_agents::{FILES, PROMPTS, find};
use beacon_core::Session;
use tonic::{Code, Status};

use crate::api_error::status;
use crate::blocking;
use crate::sources::Sources;

pub struct Messages(pub Sources);

impl Messages {
    /// There are none for an agent that is not built in, or that has had no prompt.
    pub async fn of(&self, session: &Session, reach: Reach) -> Result<Vec<Message>, Status> {
        let agent = find(PROMPTS, session.agent.name()).zip(session.key.clone());
        let Some(((agent, key), log)) = agent.zip(self.log_of(session).await?) else {
            return Ok(Vec::new());
        };
        read(log.clone(), move || agent.messages(&log, &key, reach)).await
    }

    /// It is searched for if nothing has named it.
    pub async fn log_of(&self, session: &Session) -> Result<Option<PathBuf>, Status> {
        let name = session.agent.name();
        let agent = find(FILES, name).zip(session.key.clone());
        let Some((files, key)) = agent.filter(|_| session.log.is_none()) else {
            return Ok(session.log.clone());
        };
        let homes = Vec::from_iter(self.0.homes().await.unwrap_or_default().of(name).cloned());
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
) -> Result<T, Status> {
    let reading = async {
        blocking::look(&path, |_| Ok(())).await?;
        blocking::patiently(&path, || Ok(work())).await
    };
    let silent = |error| status(Code::Unavailable, "FOLDER_SILENT", error, "run `beacon doctor`");
    reading.await.map_err(silent)
}
