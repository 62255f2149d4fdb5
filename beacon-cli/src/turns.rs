//! Lists and marks finished turns, for the commands that bill them.

use beacon_proto::client::Client;
use beacon_proto::v1::{ExportTimeRequest, MarkLoggedRequest, TimeEntry, TimeFilter};

use crate::context::Context;
use crate::error::Result;

/// Keeps a request well within what gRPC carries.
const IDS_PER_CALL: usize = 5000;

/// In the order that they began.
pub async fn list(
    context: &Context,
    filter: TimeFilter,
    overlapping: bool,
) -> Result<Vec<TimeEntry>> {
    let request = ExportTimeRequest { filter: Some(filter), overlapping };
    let read = async |daemon: &mut Client| {
        let mut pages = daemon.export_time(request).await?.into_inner();
        let mut all = Vec::new();
        while let Some(page) = pages.message().await? {
            all.extend(page.entries);
        }
        Ok(tonic::Response::new(all))
    };
    context.call_at_length(read).await
}

/// Gives how many were not so already.
pub async fn mark_logged(context: &Context, ids: &[String]) -> Result<u64> {
    let mut changed = 0;
    for ids in ids.chunks(IDS_PER_CALL) {
        let request = MarkLoggedRequest { turns: ids.to_vec(), ..MarkLoggedRequest::default() };
        changed +=
            context.call_at_length(async |daemon| daemon.mark_logged(request).await).await?.changed;
    }
    Ok(changed)
}
