//! The inbox as a stream of JSON lines. Each has the order of all rows, and the rows that differ.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use beacon_client::{Counts, Inbox};
use beacon_proto::time;
use beacon_proto::v1::{WatchRequest, WatchResponse};
use futures_util::StreamExt;
use futures_util::stream::{self, ReadyChunks};
use serde::Serialize;
use tokio::sync::OwnedSemaphorePermit;
use tonic::Streaming;

use crate::Site;
use crate::guard::{Asker, Refusal};
use crate::rows::Row;

/// A line comes at least this often, so that the page can tell that it is cut off.
const BEAT: Duration = Duration::from_secs(5);
/// Each line reads every session, so a burst of changes is gathered.
const LINE_GAP: Duration = Duration::from_millis(50);
const CHANGES_A_LINE: usize = 4096;

#[derive(Serialize)]
struct Line<'a> {
    run: &'a str,
    summary: String,
    order: Vec<&'a str>,
    changed: Vec<&'a Row>,
}

struct Follower {
    run: String,
    changes: ReadyChunks<Streaming<WatchResponse>>,
    inbox: Inbox,
    /// `None` before the first line.
    sent: Option<HashMap<String, Row>>,
    _place: OwnedSemaphorePermit,
}

pub async fn stream(
    State(site): State<Arc<Site>>,
    Extension(Asker(device)): Extension<Asker>,
) -> Result<impl IntoResponse, Refusal> {
    let crowded = |_| Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too many pages are open");
    let _place = site.streams.clone().try_acquire_owned().map_err(crowded)?;
    let changes = site.calls().daemon.watch(WatchRequest::default()).await?.into_inner();
    let (run, changes) = (site.done.run.clone(), changes.ready_chunks(CHANGES_A_LINE));
    let follower = Follower { run, changes, inbox: Inbox::default(), sent: None, _place };
    let lines = stream::unfold(follower, async |mut follower| {
        Some((Ok::<_, Infallible>(follower.next_line().await?), follower))
    });
    let lines = lines.take_until(site.page.devices.until_revoked(device));
    // A proxy passes this type on at once.
    Ok(([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(lines)))
}

impl Follower {
    async fn next_line(&mut self) -> Option<String> {
        if self.sent.is_some() {
            tokio::time::sleep(LINE_GAP).await;
        }
        match tokio::time::timeout(BEAT, self.changes.next()).await {
            Ok(changes) => {
                changes?.into_iter().try_for_each(|it| it.map(|it| self.inbox.apply(it))).ok()?
            }
            Err(_) => self.sent.as_ref().map(drop)?,
        }
        let (sessions, now) = (self.inbox.sessions(), time::now_ms());
        let rows = Vec::from_iter(sessions.iter().map(|it| Row::of(it, &self.inbox.settings, now)));
        let sent = self.sent.take().unwrap_or_default();
        let line = Line {
            run: &self.run,
            summary: sessions.iter().map(|it| Counts::of(it)).sum::<Counts>().words().join(" · "),
            order: rows.iter().map(|row| row.id.as_str()).collect(),
            changed: rows.iter().filter(|row| sent.get(&row.id) != Some(row)).collect(),
        };
        let line = serde_json::to_string(&line).ok()? + "\n";
        self.sent = Some(rows.into_iter().map(|row| (row.id.clone(), row)).collect());
        Some(line)
    }
}
