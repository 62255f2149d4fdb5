//! A copy of every host's inbox, for the alerts that follow from it and not from an event.

use std::sync::Arc;
use std::time::Duration;

use beacon_client::Inbox;
use beacon_proto::v1::WatchResponse;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;
use tokio::time::sleep;

use crate::engine::{Handle, Reach};

const RETRY: Duration = Duration::from_secs(30);

pub struct InboxCopy {
    engine: Handle,
    pub mirror: Inbox,
    changes: Receiver<Arc<WatchResponse>>,
}

impl InboxCopy {
    /// It waits for as long as the limit of watchers is reached.
    pub async fn open(engine: &Handle) -> InboxCopy {
        loop {
            if let Ok(Ok(stream)) = engine.watch(Reach::Everywhere).await {
                let mut mirror = Inbox::default();
                mirror.apply(stream.snapshot);
                return InboxCopy { engine: engine.clone(), mirror, changes: stream.changes };
            }
            sleep(RETRY).await;
        }
    }

    /// Waits for a change. It may be cancelled, and [`InboxCopy::catch_up`] must follow.
    pub async fn changed(&mut self) {
        match self.changes.recv().await {
            Ok(change) => self.mirror.apply(Arc::unwrap_or_clone(change)),
            // A receiver with no sender makes `catch_up` start afresh.
            Err(_) => self.changes = tokio::sync::broadcast::channel(1).1,
        }
    }

    /// With changes left unread, a need could seem to stand that is over.
    pub async fn catch_up(&mut self) {
        loop {
            match self.changes.try_recv() {
                Ok(change) => self.mirror.apply(Arc::unwrap_or_clone(change)),
                Err(TryRecvError::Empty) => return,
                Err(_) => *self = InboxCopy::open(&self.engine).await,
            }
        }
    }
}
