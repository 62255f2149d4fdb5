//! A watcher's stream of responses.

use beacon_proto::v1::WatchResponse;
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::sync::broadcast::error::RecvError;
use tonic::{Code, Status};

use super::errors::status;
use crate::engine::Stream;
use crate::health::Health;

pub type Responses = BoxStream<'static, Result<WatchResponse, Status>>;

pub fn responses(Stream { snapshot, changes }: Stream, health: Health) -> Responses {
    let changes = stream::unfold(Some((changes, health)), async |state| {
        let (mut changes, health) = state?;
        match changes.recv().await {
            Ok(change) => Some((Ok(change), Some((changes, health)))),
            Err(RecvError::Closed) => None,
            Err(RecvError::Lagged(_)) => {
                health.count("limits", "watchers cut off for falling behind", 1);
                let behind = status(
                    Code::ResourceExhausted,
                    "WATCHER_BEHIND",
                    "the watcher fell too far behind",
                    "call Watch again",
                );
                Some((Err(behind), None))
            }
        }
    });
    stream::once(std::future::ready(Ok(snapshot))).chain(changes).boxed()
}
