//! `beacon stop`

use beacon_proto::v1::{Caller, State, StopAgentRequest, StopAgentResponse, Target};
use beacon_proto::{json, sender};
use beacon_system::text::{self, count};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::args::StopArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::{output, project_agents};

pub async fn run(context: &Context, args: StopArgs) -> Result {
    let caller = sender::caller();
    let targets = match &args.project {
        Some(project) => project_agents::ids(context, project, &caller).await?,
        None => args.targets,
    };
    let stops = targets.iter().map(|target| stop(context, target, args.quit, caller.clone()));
    let mut results = join_all(stops).await;
    if targets.len() == 1
        && let Some(Err(error)) = results.pop_if(|only| only.is_err())
    {
        return Err(error);
    }
    let mut all = Vec::new();
    for (target, result) in targets.iter().zip(&results) {
        match result {
            Ok(stopped) if context.json => all.push(to_json(stopped)),
            Ok(stopped) if targets.len() == 1 => output::say(sentence(stopped)),
            Ok(stopped) => output::say(format!("{}: {}", text::line(target), sentence(stopped))),
            Err(error) if context.json => {
                all.push(json!({"target": target, "error": error.message}))
            }
            Err(error) => output::complain(&format!("{}: {}", text::line(target), error.message)),
        }
    }
    if context.json {
        output::json(&json!({"results": all}));
    }
    if results.iter().any(Result::is_err) { Err(Error::silent(1)) } else { Ok(()) }
}

pub async fn stop(
    context: &Context,
    target: &str,
    quit: bool,
    caller: Caller,
) -> Result<StopAgentResponse> {
    let target = Some(Target { name: target.to_owned() });
    let request = StopAgentRequest { target, caller: Some(caller), quit };
    context.call_at_length(async |daemon| daemon.stop_agent(request).await).await
}

pub fn to_json(stopped: &StopAgentResponse) -> Value {
    json!({
        "interrupted": stopped.interrupted,
        "dropped": stopped.dropped,
        "command_runs_on": stopped.command_runs_on,
        "session": stopped.session.as_ref().map(json::Session::from),
    })
}

fn sentence(stopped: &StopAgentResponse) -> String {
    let session = stopped.session.clone().unwrap_or_default();
    let label = text::fit(&session.label, 60);
    let mut sentences = vec![match session.state() {
        State::Ended => format!("{label} has ended."),
        _ if stopped.interrupted => format!("Stopped {label}."),
        _ => format!("{label} was in no turn."),
    }];
    if stopped.dropped > 0 {
        sentences.push(format!("Dropped {}.", count(stopped.dropped, "held prompt")));
    }
    if session.background_tasks > 0 {
        sentences.push(format!(
            "It still has {} running.",
            count(session.background_tasks, "background task")
        ));
    } else if stopped.command_runs_on {
        sentences.push("A command of its own still runs.".to_owned());
    }
    sentences.join(" ")
}
