//! `beacon launch`

use std::path::Path;

use beacon_proto::v1::{Caller, LaunchAgentRequest, LaunchAgentResponse};
use beacon_proto::{Reason, client};
use beacon_system::text;
use serde_json::{Value, json};

use crate::args::LaunchArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::{folder, output};

pub async fn run(context: &Context, args: LaunchArgs) -> Result {
    let agent = text::line(&args.agent.to_lowercase());
    let launched = launch(context, args, client::caller()).await?;
    context.print_result(
        to_json(&launched),
        format!("Started {agent} in pane {}.", text::line(&launched.pane)),
    );
    if launched.prompt_waits {
        output::warn(
            "it is not ready for the prompt, as when a dialog is open; Beacon holds it until then",
        );
    }
    Ok(())
}

pub async fn launch(
    context: &Context,
    args: LaunchArgs,
    caller: Caller,
) -> Result<LaunchAgentResponse> {
    let resolve =
        |directory: &Path| directory.canonicalize().or_else(|_| std::path::absolute(directory));
    let directory = match args.host {
        Some(_) => args.dir,
        None => folder::read(&args.dir, resolve)?.map_err(|error| Error::file(&args.dir, error))?,
    };
    let profile = beacon_agents::profile(&args.agent.to_lowercase());
    let request = LaunchAgentRequest {
        agent_home: profile
            .and_then(|it| it.moved_home())
            .map(|home| home.to_string_lossy().into_owned()),
        agent: args.agent,
        directory: directory.to_string_lossy().into_owned(),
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
    })
}
