//! `beacon name`, `beacon unread` and `beacon snooze`

use std::time::Duration;

use beacon_client::words::SessionWords;
use beacon_proto::v1::{
    MarkUnreadRequest, NameSessionRequest, Session, SnoozeSessionRequest, Target,
};
use beacon_proto::{client, json, time};
use beacon_system::text;

use crate::context::Context;
use crate::error::Result;

pub async fn name(context: &Context, target: String, name: Option<String>) -> Result {
    let request = NameSessionRequest {
        target: Some(Target { name: target }),
        caller: Some(client::caller()),
        name,
    };
    let session = context.call(async |daemon| daemon.name_session(request).await).await?.session;
    print(context, session, |session| {
        format!("{} is called {}.", session.id, session.label.as_str())
    })
}

pub async fn unread(context: &Context, target: String) -> Result {
    let request =
        MarkUnreadRequest { target: Some(Target { name: target }), caller: Some(client::caller()) };
    let session = context.call(async |daemon| daemon.mark_unread(request).await).await?.session;
    print(context, session, |session| format!("Marked {} unread.", session.label.as_str()))
}

pub async fn snooze(context: &Context, target: String, length: Option<Duration>) -> Result {
    let request = SnoozeSessionRequest {
        target: Some(Target { name: target }),
        caller: Some(client::caller()),
        duration: length.and_then(time::span),
    };
    let session = context.call(async |daemon| daemon.snooze_session(request).await).await?.session;
    print(context, session, |session| {
        format!(
            "{} is {}.",
            session.label.as_str(),
            session.snooze().unwrap_or("not snoozed".to_owned())
        )
    })
}

fn print(context: &Context, session: Option<Session>, line: impl Fn(&Session) -> String) -> Result {
    let session = session.unwrap_or_default();
    context.print_result(
        serde_json::json!({"session": json::Session::from(&session)}),
        text::line(&line(&session)),
    );
    Ok(())
}
