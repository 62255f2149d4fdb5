//! `beacon read`

use beacon_proto::v1::{Caller, ReadAnswerRequest, ReadAnswerResponse, Target};
use beacon_proto::{client, json};
use beacon_system::text;
use serde_json::json;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

pub async fn run(context: &Context, target: &str) -> Result {
    let ReadAnswerResponse { session, answer } =
        last_answer(context, target, client::caller()).await?;
    let session = session.unwrap_or_default();
    if context.json {
        output::json(&json!({"answer": answer, "session": json::Session::from(&session)}));
        return Ok(());
    }
    let answer = answer.ok_or_else(|| {
        let message =
            format!("the files of {} hold no answer", text::fit(session.shown_label(), 60));
        Error::new(message, "only a built-in agent that has finished a turn has one")
    })?;
    print_answer(&answer);
    Ok(())
}

pub async fn last_answer(
    context: &Context,
    target: &str,
    caller: Caller,
) -> Result<ReadAnswerResponse> {
    let request = ReadAnswerRequest {
        target: Some(Target { name: target.to_owned() }),
        caller: Some(caller),
    };
    context.call(async |daemon| daemon.read_answer(request).await).await
}

pub fn print_answer(answer: &str) {
    output::say(text::printable(&answer.replace("\r\n", "\n")));
}
