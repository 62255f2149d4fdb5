//! `beacon read`

use beacon_proto::v1::{Caller, ReadAnswerRequest, ReadAnswerResponse, Target};
use beacon_proto::{client, json};
use beacon_system::text;
use serde_json::json;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

pub async fn run(context: &Context, target: &str) -> Result {
    let read = last_answer(context, target, client::caller()).await?;
    match &read.answer {
        _ if context.json => output::json(&to_json(&read)),
        Some(answer) => print_answer(answer),
        None => {}
    }
    check(&read)
}

/// Fails if there is no answer, and says why.
pub fn check(read: &ReadAnswerResponse) -> Result {
    if read.answer.is_some() {
        return Ok(());
    }
    let label = text::fit(read.session.as_ref().map_or("", |session| &session.label), 60);
    let cause = read.absence.as_deref().unwrap_or("its files hold none");
    Err(Error::new(
        format!("{label} has no answer to read: {cause}"),
        "only a built-in agent whose latest turn ended well has one; `beacon wait` waits for a turn",
    ))
}

pub fn to_json(read: &ReadAnswerResponse) -> serde_json::Value {
    json!({"answer": read.answer, "session": read.session.as_ref().map(json::Session::from)})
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
