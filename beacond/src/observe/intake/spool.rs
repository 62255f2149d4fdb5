//! Takes in what hooks could not deliver.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use beacon_proto::spool::{self, Taken};
use beacon_system::Paths;

use super::Intake;
use crate::base::file_changes::Changes;
use crate::base::health::Health;
use crate::engine::{Error, Handle, Received};

const RETRY: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Spool {
    dir: PathBuf,
    database: PathBuf,
    intake: Arc<Intake>,
    health: Health,
}

impl Spool {
    pub fn new(paths: &Paths, intake: Arc<Intake>, health: Health) -> Spool {
        Spool { dir: paths.spool(), database: paths.database(), intake, health }
    }

    pub async fn follow(self, engine: Handle) {
        let changes = Changes::of(&spool::files(&self.dir));
        loop {
            let (events, taken) = self.take().await;
            if taken.is_empty() {
                changes.next().await;
                continue;
            }
            let stored =
                matches!(engine.report(events).await, Ok(()) | Err(Error::TooManySessions));
            if !(stored && self.discard(taken).await) {
                tokio::time::sleep(RETRY).await;
            }
        }
    }

    pub async fn take(&self) -> (Vec<Received>, Taken) {
        let dir = self.dir.clone();
        let taken = tokio::task::spawn_blocking(move || spool::take(&dir))
            .await
            .map_err(std::io::Error::other);
        let taken =
            taken.flatten().inspect_err(|error| tracing::warn!(%error, "cannot read the spool"));
        let mut taken = taken.unwrap_or_default();
        let mut events = Vec::new();
        for event in std::mem::take(&mut taken.events) {
            events.extend(self.intake.receive(event).await);
        }
        (events, taken)
    }

    /// Call it once the events are committed. Returns whether the files are gone.
    pub async fn discard(&self, taken: Taken) -> bool {
        if !taken.is_empty()
            && let Err(error) = crate::store::flush(&self.database).await
        {
            tracing::warn!(%error, "cannot flush the database before the spool is emptied");
        }
        self.health.count("spool", "damaged events skipped", taken.damaged);
        self.health.count("spool", "events dropped at the spool's limit of 64 MiB", taken.dropped);
        taken
            .discard()
            .inspect_err(|error| tracing::warn!(%error, "cannot empty the spool"))
            .is_ok()
    }
}
