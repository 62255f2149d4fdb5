//! `beacon mcp`: lets one agent start, prompt and read others. No tool of it answers a request.

use std::sync::Arc;
use std::time::Duration;

use beacon_proto::v1::{Caller, ListSessionsRequest};
use beacon_proto::{client, json};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{launch, read, send, wait};
use crate::args::{LaunchArgs, SendArgs, WaitArgs};
use crate::context::Context;
use crate::error::{self, Error};
use crate::output;

const USUAL_WAIT_SECONDS: u64 = 600;

type Call = RequestContext<RoleServer>;
type Told = Result<String, String>;

pub async fn run(context: &Context) -> error::Result {
    let failed = |error: &dyn std::error::Error| {
        Error::new(error, "an agent starts this; see `beacon install --mcp`")
    };
    let server = Server(Arc::new(Context { paths: context.paths.clone(), json: true }));
    let running = server.serve(rmcp::transport::stdio()).await.map_err(|error| failed(&error))?;
    running.waiting().await.map(drop).map_err(|error| failed(&error))
}

struct Server(Arc<Context>);

#[derive(Deserialize, schemars::JsonSchema)]
struct LaunchInput {
    /// The agent's command.
    agent: String,
    /// The folder to start it in. Without it, yours.
    #[serde(alias = "dir")]
    directory: Option<String>,
    /// A branch. It works in that branch's own worktree, which is made if need be.
    worktree: Option<String>,
    /// Its first prompt.
    prompt: Option<String>,
    /// A name to call it by in the other tools.
    name: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct SendInput {
    /// A session's id, name, label or branch.
    target: String,
    /// The prompt.
    text: String,
    /// Wait for this prompt's answer.
    #[serde(default)]
    wait: bool,
    /// How long to wait. Without it, 600.
    timeout_seconds: Option<u64>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct ReadInput {
    /// A session's id, name, label or branch.
    target: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct WaitInput {
    /// The id, name, label or branch of each session.
    #[serde(default)]
    targets: Vec<String>,
    /// The same, for just one.
    target: Option<String>,
    /// Return with the first of them.
    #[serde(default)]
    any: bool,
    /// How long to wait. Without it, 600.
    timeout_seconds: Option<u64>,
}

#[tool_router]
impl Server {
    #[tool(
        description = "Lists the coding agents that are running, with their states.",
        annotations(read_only_hint = true)
    )]
    async fn list(&self, call: Call) -> Told {
        tell(call, async {
            let all = self
                .0
                .call(async |daemon| daemon.list_sessions(ListSessionsRequest::default()).await)
                .await?;
            Ok(json!({"sessions": Vec::from_iter(all.sessions.iter().map(json::Session::from))}))
        })
        .await
    }

    #[tool(description = format!("Starts {} in a new tmux window, outside your sandbox.", beacon_agents::list(|it| it.name.to_owned(), "or")))]
    async fn launch(&self, Parameters(input): Parameters<LaunchInput>, call: Call) -> Told {
        let LaunchInput { agent, directory, worktree, prompt, name } = input;
        let dir = directory.unwrap_or(".".to_owned()).into();
        let args = LaunchArgs {
            agent,
            dir,
            worktree,
            prompt,
            name,
            detach: true,
            ..LaunchArgs::default()
        };
        let caller = caller(&call);
        tell(call, async { Ok(launch::to_json(&launch::launch(&self.0, args, caller).await?)) })
            .await
    }

    #[tool(
        description = "Gives an agent a prompt, and with `wait` returns its answer. It sends nothing while that agent waits on the person."
    )]
    async fn send(&self, Parameters(input): Parameters<SendInput>, call: Call) -> Told {
        let SendInput { target, text, wait, timeout_seconds } = input;
        let args = SendArgs {
            target,
            text: Some(text),
            wait,
            timeout: limit(timeout_seconds),
            command: false,
        };
        let caller = caller(&call);
        tell(call, async { Ok(send::submit(&self.0, args, caller).await?.to_json()) }).await
    }

    #[tool(
        description = "Returns the whole answer of an agent's latest turn. It fails if that turn has none.",
        annotations(read_only_hint = true)
    )]
    async fn read(&self, Parameters(input): Parameters<ReadInput>, call: Call) -> Told {
        let caller = caller(&call);
        tell(call, async {
            let read = read::last_answer(&self.0, &input.target, caller).await?;
            read::check(&read).map(|()| read::to_json(&read))
        })
        .await
    }

    #[tool(
        description = "Waits until agents have finished their turns, and returns their answers. The result `attention` means that only the person can go on.",
        annotations(read_only_hint = true)
    )]
    async fn wait(&self, Parameters(input): Parameters<WaitInput>, call: Call) -> Told {
        let targets = Vec::from_iter(input.targets.into_iter().chain(input.target));
        if targets.is_empty() {
            return Err("name at least one target".to_owned());
        }
        let args = WaitArgs {
            targets,
            any: input.any,
            next: false,
            until: None,
            timeout: limit(input.timeout_seconds),
        };
        let caller = caller(&call);
        tell(call, async { wait::wait(&self.0, &args, caller).await?.to_json(&self.0).await }).await
    }
}

#[tool_handler(
    name = "beacon",
    instructions = "Starts other coding agents, gives them prompts and reads their answers."
)]
impl ServerHandler for Server {}

/// An agent whose one server runs the tools of many panes names the conversation in each call.
fn caller(call: &Call) -> Caller {
    let agent_session_id = call.meta.get("threadId").and_then(Value::as_str).map(str::to_owned);
    Caller { agent: true, restricted: true, agent_session_id, ..client::caller() }
}

fn limit(seconds: Option<u64>) -> Option<Duration> {
    Some(Duration::from_secs(seconds.unwrap_or(USUAL_WAIT_SECONDS).min(u32::MAX.into())))
}

async fn tell(call: Call, work: impl Future<Output = error::Result<Value>>) -> Told {
    match call.ct.run_until_cancelled(work).await.ok_or("the call was cancelled")? {
        Ok(value) => Ok(output::to_json(&value)),
        Err(error) => Err(format!("{}; {}", error.message, error.hint.unwrap_or_default())),
    }
}
