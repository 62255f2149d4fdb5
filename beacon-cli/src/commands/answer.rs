//! `beacon approve` and `beacon deny`

use beacon_proto::v1::{Answer, AnswerRequestRequest};

use crate::context::Context;
use crate::error::Result;

pub async fn run(context: &Context, request: String, answer: Answer) -> Result {
    let json = serde_json::json!({"request": request, "approved": answer.approve});
    let line = if answer.approve { "Approved." } else { "Denied." };
    context
        .call(async |daemon| {
            daemon.answer_request(AnswerRequestRequest { request, answer: Some(answer) }).await
        })
        .await?;
    context.print_result(json, line);
    Ok(())
}
