//! `beacon mute` and `beacon unmute`

use std::time::Duration;

use beacon_client::words::MuteWords;
use beacon_proto::v1::mute::Scope;
use beacon_proto::v1::{ListSessionsRequest, Mute, SetMuteRequest, Target};
use beacon_proto::{client, time};

use crate::context::Context;
use crate::error::Result;

pub async fn on(context: &Context, target: Option<String>, length: Option<Duration>) -> Result {
    set(
        context,
        target,
        SetMuteRequest { muted: true, duration: length.and_then(time::span), ..Default::default() },
    )
    .await
}

pub async fn off(context: &Context, target: Option<String>) -> Result {
    set(context, target, SetMuteRequest::default()).await
}

async fn set(context: &Context, target: Option<String>, request: SetMuteRequest) -> Result {
    let request = SetMuteRequest {
        target: target.map(|name| Target { name }),
        caller: Some(client::caller()),
        ..request
    };
    let mutes = context
        .call(async |daemon| daemon.set_mute(request).await)
        .await?
        .mutes
        .unwrap_or_default()
        .mutes;
    print(context, &mutes)
}

pub async fn list(context: &Context) -> Result {
    let request = ListSessionsRequest::default();
    print(context, &context.call(async |daemon| daemon.list_sessions(request).await).await?.mutes)
}

fn print(context: &Context, mutes: &[Mute]) -> Result {
    let json = |mute: &Mute| {
        let (scope, name) = match &mute.scope {
            Some(Scope::Project(name)) => ("project", Some(name)),
            Some(Scope::Session(id)) => ("session", Some(id)),
            _ => ("everything", None),
        };
        serde_json::json!({"scope": scope, "name": name, "until": mute.end_time.map(time::iso)})
    };
    let lines = mutes
        .iter()
        .map(|mute| format!("Muted: {}.", mute.describe()))
        .reduce(|lines, line| format!("{lines}\n{line}"));
    context.print_result(
        serde_json::json!({"mutes": mutes.iter().map(json).collect::<Vec<_>>()}),
        lines.unwrap_or("Nothing is muted.".to_owned()),
    );
    Ok(())
}
