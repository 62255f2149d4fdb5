//! `beacon launch`

use std::collections::BTreeMap;
use std::time::Duration;

use beacon_proto::v1::{Caller, LaunchAgentRequest, LaunchAgentResponse, Siblings};
use beacon_proto::{Reason, client};
use beacon_system::{files, text};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::trust;
use crate::args::LaunchArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::{folder, output};

const MAX_SIBLINGS: usize = 16;
/// A launch that has taken this long says what it waits for.
const SLOW: Duration = Duration::from_secs(6);

pub async fn run(context: &Context, mut args: LaunchArgs) -> Result {
    if args.prompt.as_deref() == Some("-") {
        args.prompt = Some(super::send::standard_input()?);
    }
    let all = each_agent(&args)?;
    let agents = Vec::from_iter(all.iter().map(|one| one.agent.clone()));
    let siblings =
        args.worktree.clone().filter(|_| all.len() > 1).map(|group| Siblings { group, agents });
    let launch_all = async || {
        let each =
            all.iter().map(|one| launch(context, one.clone(), siblings.clone(), client::caller()));
        let mut launching = std::pin::pin!(join_all(each));
        if let Ok(results) = tokio::time::timeout(SLOW, &mut launching).await {
            return results;
        }
        if args.worktree.is_some() && context.can_ask() {
            output::complain(
                "Waiting for the set-up and the agent. Ctrl+C during the set-up takes the worktree away again.",
            );
        }
        launching.await
    };
    let mut results = launch_all().await;
    let is_untrusted =
        |it: &Result<_>| it.as_ref().is_err_and(|it| it.reason() == Some(Reason::Untrusted));
    if results.iter().all(is_untrusted) && context.can_ask() {
        trust::ask(
            context,
            folder::for_daemon(&args.dir, args.host.as_ref())?,
            args.host.clone(),
            false,
        )
        .await?;
        results = launch_all().await;
    }
    let (mut launched, mut errors) = (Vec::new(), Vec::new());
    for (one, result) in all.iter().zip(results) {
        match result {
            Ok(response) => launched.push((one, response)),
            Err(error) => errors.push(error),
        }
    }
    tell(context, &launched, siblings.is_some());
    match errors.len() {
        1 => Err(errors.remove(0)),
        _ => Error::all(errors),
    }
}

/// Siblings get branches such as `fix-claude`, and the person is taken to the first alone.
fn each_agent(args: &LaunchArgs) -> Result<Vec<LaunchArgs>> {
    let names = args.agent.split(',').map(|name| name.trim().to_lowercase());
    let names = Vec::from_iter(names.filter(|name| !name.is_empty()));
    if let [] | [_] = &names[..] {
        return Ok(vec![LaunchArgs { agent: names.concat(), ..args.clone() }]);
    }
    let Some(branch) = args.worktree.as_ref().filter(|_| names.len() <= MAX_SIBLINGS) else {
        let message =
            format!("2 to {MAX_SIBLINGS} agents can be launched together, each in a worktree");
        return Err(Error::usage(message, "add --worktree BRANCH"));
    };
    if !args.args.is_empty() && names.iter().any(|name| *name != names[0]) {
        return Err(Error::usage("different agents take different flags", "launch each by itself"));
    }
    let sibling = |(index, agent): (usize, &String)| {
        let suffix = match names[..index].iter().filter(|earlier| *earlier == agent).count() {
            0 => agent.replace(' ', "-"),
            earlier => format!("{}-{}", agent.replace(' ', "-"), earlier + 1),
        };
        LaunchArgs {
            agent: agent.clone(),
            worktree: Some(format!("{branch}-{suffix}")),
            name: args.name.as_ref().map(|name| format!("{name}-{suffix}")),
            detach: args.detach || index > 0,
            ..args.clone()
        }
    };
    Ok(names.iter().enumerate().map(sibling).collect())
}

fn tell(context: &Context, all: &[(&LaunchArgs, LaunchAgentResponse)], are_siblings: bool) {
    if context.json && are_siblings {
        output::json(&json!({"results": Vec::from_iter(all.iter().map(|(_, it)| to_json(it)))}));
    }
    for (args, launched) in all.iter().filter(|_| !(context.json && are_siblings)) {
        let place = args.worktree.as_ref().map(|_| format!(", in {}", launched.directory));
        let started = format!(
            "Started {} in pane {}{}.",
            args.agent,
            launched.pane,
            place.unwrap_or_default()
        );
        let ports = BTreeMap::from_iter(&launched.ports)
            .into_iter()
            .map(|(name, port)| format!("{name}={port}"));
        let ports = ports
            .reduce(|line, port| format!("{line}, {port}"))
            .map(|ports| format!("It has {ports}."));
        let lines =
            [text::line(&started)].into_iter().chain(launched.notes.iter().cloned()).chain(ports);
        context.print_result(to_json(launched), text::printable(&Vec::from_iter(lines).join("\n")));
    }
    for (args, _) in all.iter().filter(|(_, launched)| launched.prompt_waits) {
        let agent = &args.agent;
        output::warn(&format!(
            "{agent} is not ready for the prompt, as when a dialog is open; Beacon holds it until then"
        ));
    }
}

pub async fn launch(
    context: &Context,
    args: LaunchArgs,
    siblings: Option<Siblings>,
    caller: Caller,
) -> Result<LaunchAgentResponse> {
    let profile = beacon_agents::profile(&args.agent.to_lowercase());
    let request = LaunchAgentRequest {
        agent_home: profile
            .and_then(|it| it.moved_home())
            .map(|home| home.to_string_lossy().into_owned()),
        agent: args.agent,
        directory: folder::for_daemon(&args.dir, args.host.as_ref())?,
        arguments: args.args,
        caller: Some(caller),
        search_path: client::search_path(),
        detach: args.detach,
        worktree: args.worktree,
        prompt: args.prompt,
        command: args.command,
        name: args.name,
        environment: client::environment(),
        host: args.host,
        base: args.base,
        umask: Some(files::umask()),
        siblings,
    };
    let launched = context.call_at_length(async |daemon| daemon.launch_agent(request).await).await;
    launched.map_err(|error| {
        if error.reason() == Some(Reason::InvalidRequest) { error.with_status(2) } else { error }
    })
}

pub fn to_json(launched: &LaunchAgentResponse) -> Value {
    json!({
        "pane": launched.pane, "id": launched.session, "label": launched.label,
        "cwd": launched.directory, "prompt_waits": launched.prompt_waits,
        "base": launched.start, "ports": launched.ports, "notes": launched.notes,
    })
}
