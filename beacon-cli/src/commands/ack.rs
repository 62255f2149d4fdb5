//! `beacon ack`

use beacon_proto::client;
use beacon_proto::v1::acknowledge_request::Which;
use beacon_proto::v1::{AcknowledgeRequest, Target};
use beacon_system::text;

use crate::context::Context;
use crate::error::Result;

/// With no target, acknowledges everything.
pub async fn run(context: &Context, target: Option<String>) -> Result {
    let which = target.map_or(Which::All(true), |name| Which::Target(Target { name }));
    let request = AcknowledgeRequest {
        which: Some(which),
        caller: Some(client::caller()),
        if_in_view: false,
    };
    let ids = context.call(async |daemon| daemon.acknowledge(request).await).await?.sessions;
    let line = match ids.len() {
        0 => "Nothing was unread.".to_owned(),
        number => format!("Marked {} read.", text::count(number, "session")),
    };
    context.print_result(serde_json::json!({ "acknowledged": ids }), line);
    Ok(())
}
