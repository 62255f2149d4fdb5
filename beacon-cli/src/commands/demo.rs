//! `beacon demo` and `beacon clear-demo`

use beacon_proto::v1::{ClearDemoRequest, CreateDemoRequest};
use beacon_system::text::count;

use crate::context::Context;
use crate::error::Result;

pub async fn create(context: &Context) -> Result {
    let added =
        context.call(async |daemon| daemon.create_demo(CreateDemoRequest {}).await).await?.sessions;
    let line = format!(
        "Added {}. See them with `beacon status`; `beacon clear-demo` removes them.",
        count(added, "DEMO session")
    );
    context.print_result(serde_json::json!({ "added": added }), line);
    Ok(())
}

pub async fn clear(context: &Context) -> Result {
    let removed =
        context.call(async |daemon| daemon.clear_demo(ClearDemoRequest {}).await).await?.sessions;
    context.print_result(
        serde_json::json!({ "removed": removed }),
        format!("Removed {}.", count(removed, "DEMO session")),
    );
    Ok(())
}
