//! Has each commit reach the disk within a second. No commit waits for that, and so no hook does.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::mpsc;

use super::copies;

/// Commits that come within this share one flush.
const PAUSE: Duration = Duration::from_millis(400);

pub struct Flusher(mpsc::Sender<()>);

impl Flusher {
    pub fn spawn(database: PathBuf) -> Flusher {
        let (sender, mut commits) = mpsc::channel(1);
        tokio::spawn(async move {
            while commits.recv().await.is_some() {
                if let Err(error) = flush(&database).await {
                    tracing::warn!(%error, "cannot flush the database");
                }
                tokio::time::sleep(PAUSE).await;
            }
        });
        Flusher(sender)
    }

    pub fn committed(&self) {
        let _ = self.0.try_send(());
    }
}

/// Returns once all that has been committed would outlast a power cut.
pub async fn flush(database: &Path) -> io::Result<()> {
    // SQLite holds no lock on its log, so closing this takes none away.
    let log = copies::beside(database, "-wal");
    tokio::task::spawn_blocking(move || File::open(log)?.sync_data()).await?
}
