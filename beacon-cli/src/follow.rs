//! Follows `Watch` for as long as it takes, through restarts of the daemon.

use std::time::Duration;

use beacon_proto::v1::{WatchRequest, WatchResponse};
use tonic::Streaming;

use crate::context::Context;
use crate::error::Result;

const FIRST_RETRY: Duration = Duration::from_millis(50);
const LAST_RETRY: Duration = Duration::from_secs(1);

pub struct Follower<'a> {
    context: &'a Context,
    stream: Option<Streaming<WatchResponse>>,
}

impl Follower<'_> {
    /// It fails if there is no daemon to begin with.
    pub async fn start(context: &Context) -> Result<Follower<'_>> {
        let stream =
            context.call(async |daemon| daemon.watch(WatchRequest::default()).await).await?;
        Ok(Follower { context, stream: Some(stream) })
    }

    /// One that waits for the daemon.
    pub fn unconnected(context: &Context) -> Follower<'_> {
        Follower { context, stream: None }
    }

    /// `None` once each time that the daemon is lost. A snapshot follows when it is back.
    pub async fn next(&mut self) -> Option<WatchResponse> {
        let mut retry = FIRST_RETRY;
        while self.stream.is_none() {
            tokio::time::sleep(retry).await;
            retry = LAST_RETRY.min(retry * 2);
            self.stream = Follower::start(self.context).await.ok().and_then(|again| again.stream);
        }
        let response = self.stream.as_mut()?.message().await.ok().flatten();
        self.stream.take_if(|_| response.is_none());
        response
    }
}
