//! Reads the end of a session's conversation from the agent's own files. Nothing of it is kept.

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
        let name = session.agent.name();
        let agent = find(PROMPTS, name).zip(find(FILES, name));
        let Some(((prompts, files), key)) = agent.zip(session.key.clone()) else {
            return Ok(Vec::new());
        };
        let known = session.log.clone();
        let mut homes = Vec::new();
        if known.is_none() {
            let all = self.0.homes().await.unwrap_or_default();
            homes.extend(all.of(name).cloned());
        }
        let path = known.clone().or(homes.first().cloned()).unwrap_or_default();
        let read = move || {
            let mut logs = homes.iter().flat_map(|home| files.past_logs(home));
            let log = known.or_else(|| Some(logs.find(|log| log.key == key)?.path));
            Ok(log.map(|log| prompts.messages(&log, &key, reach)).unwrap_or_default())
        };
        let reading = async {
            blocking::look(&path, |_| Ok(())).await?;
            blocking::patiently(&path, read).await
        };
        reading.await.map_err(|error| {
            status(Code::Unavailable, "FOLDER_SILENT", error, "run `beacon doctor`")
        })
    }
}
