//! A watcher's stream of responses.

use std::sync::Arc;

use beacon_proto::Reason;
use beacon_proto::v1::{WatchRequest, WatchResponse};
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::sync::broadcast::error::RecvError;

use super::Service;
use crate::base::api_error::ApiError;
use crate::base::health::Health;
use crate::engine::{MAX_WATCHERS, Reach, Stream};

pub type Responses = BoxStream<'static, tonic::Result<WatchResponse>>;

impl Service {
    pub async fn watch(&self, request: WatchRequest) -> Result<Responses, ApiError> {
        self.actions.panes.list_soon();
        self.actions.worktrees.glanced_at();
        let stream = self
            .engine
            .watch(if request.mirror { Reach::ThisHost } else { Reach::Everywhere })
            .await?
            .map_err(|_| {
                let message = format!("the limit of {MAX_WATCHERS} watchers is reached");
                self.health.count("limits", &format!("refused because {message}"), 1);
                ApiError::new(Reason::TooManyWatchers, message, "close some of them")
            })?;
        tracing::debug!("a watcher came");
        let mirror = request.mirror.then(|| self.remotes.mirrors.watcher());
        Ok(responses(stream, self.health.clone())
            .inspect(move |_| {
                let _kept = &mirror;
            })
            .boxed())
    }
}

fn responses(Stream { snapshot, changes }: Stream, health: Health) -> Responses {
    let changes = stream::unfold(Some((changes, health)), async |state| {
        let (mut changes, health) = state?;
        match changes.recv().await {
            Ok(change) => Some((Ok(Arc::unwrap_or_clone(change)), Some((changes, health)))),
            Err(RecvError::Closed) => None,
            Err(RecvError::Lagged(_)) => {
                health.count("limits", "watchers cut off for falling behind", 1);
                let behind = ApiError::new(
                    Reason::WatcherBehind,
                    "the watcher fell too far behind",
                    "call Watch again",
                );
                Some((Err(behind.into()), None))
            }
        }
    });
    stream::once(std::future::ready(Ok(snapshot))).chain(changes).boxed()
}
