//! `beacon mcp`: lets one agent start, prompt and read others. No tool of it answers a request.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use beacon_client::words::SessionWords;
use beacon_proto::client;
use beacon_proto::v1::acknowledge_request::Which;
use beacon_proto::v1::{AcknowledgeRequest, Caller, ListSessionsRequest, Session, Target};
use beacon_system::text;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::Value;

use super::{diff, launch, read, send, stop, wait};
use crate::args::{DiffArgs, LaunchArgs, SendArgs, WaitArgs};
use crate::context::Context;
use crate::error::{self, Error};
use crate::output;

const USUAL_WAIT_SECONDS: u64 = 600;
/// An agent takes only so much from one call.
const MAX_PATCH_BYTES: usize = 64 << 10;
/// Well within the minute after which a client gives a silent call up.
const PROGRESS_GAP: Duration = Duration::from_secs(10);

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
    /// Wait on while the person answers a request, in place of returning `attention`.
    #[serde(default)]
    through_requests: bool,
    /// How long to wait. Without it, 600.
    timeout_seconds: Option<u64>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct StopInput {
    /// A session's id, name, label or branch.
    target: String,
    /// Also end the agent.
    #[serde(default)]
    quit: bool,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct DiffInput {
    /// A session's id, name, label or branch.
    target: String,
    /// Another of the same repository, to compare with in place of the base.
    other: Option<String>,
    /// Only list the files, with their counts of lines.
    #[serde(default)]
    stat: bool,
    /// Only what its last turn changed.
    #[serde(default)]
    turn: bool,
}

#[tool_router]
impl Server {
    #[tool(
        description = "Lists the coding agents that are running, one to a line: id, name, agent, state, and what it does or waits for.",
        annotations(read_only_hint = true)
    )]
    async fn list(&self, call: Call) -> Told {
        tell(call, async {
            let all = self
                .0
                .call(async |daemon| daemon.list_sessions(ListSessionsRequest::default()).await)
                .await?;
            let lines = all.sessions.iter().filter(|session| !session.demo).map(line);
            Ok(Value::String(Vec::from_iter(lines).join("\n")))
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
        tell(call, async {
            Ok(launch::to_json(&launch::launch(&self.0, args, None, caller).await?))
        })
        .await
    }

    #[tool(
        description = "Gives an agent a prompt, and with `wait` returns its answer. It sends nothing while that agent waits on the person."
    )]
    async fn send(&self, Parameters(input): Parameters<SendInput>, call: Call) -> Told {
        let SendInput { target, text, wait, timeout_seconds } = input;
        let args = SendArgs {
            target: Some(target),
            text: Some(text),
            wait,
            timeout: limit(timeout_seconds),
            ..SendArgs::default()
        };
        let caller = caller(&call);
        tell(call, async {
            let sent = send::submit(&self.0, args, caller.clone()).await?;
            self.mark_read(sent.answer.as_ref().map(|_| &sent.session), &caller).await;
            Ok(sent.to_json())
        })
        .await
    }

    #[tool(
        description = "Interrupts an agent's turn, drops the prompts that wait for it, and returns once it is at rest."
    )]
    async fn stop(&self, Parameters(input): Parameters<StopInput>, call: Call) -> Told {
        let caller = caller(&call);
        tell(call, async {
            Ok(stop::to_json(&stop::stop(&self.0, &input.target, input.quit, caller).await?))
        })
        .await
    }

    #[tool(
        description = "Returns the whole answer of an agent's latest turn. It fails if that turn has none.",
        annotations(read_only_hint = true)
    )]
    async fn read(&self, Parameters(input): Parameters<ReadInput>, call: Call) -> Told {
        let caller = caller(&call);
        tell(call, async {
            let read = read::last_answer(&self.0, &input.target, caller.clone()).await?;
            read::check(&read)?;
            self.mark_read(&read.session, &caller).await;
            Ok(read::to_json(&read))
        })
        .await
    }

    #[tool(
        description = "Returns an agent's work as a diff against its base, with what is uncommitted or new. One that is long comes as a list of files, and its start.",
        annotations(read_only_hint = true)
    )]
    async fn diff(&self, Parameters(input): Parameters<DiffInput>, call: Call) -> Told {
        let args = DiffArgs {
            target: input.target,
            other: input.other,
            stat: input.stat,
            turn: input.turn,
            new: false,
        };
        let caller = caller(&call);
        tell(call, async {
            let got = diff::get(&self.0, &args, caller).await?;
            let start = &got.patch[..got.patch.floor_char_boundary(MAX_PATCH_BYTES)];
            Ok(Value::String(match start.len() < got.patch.len() {
                _ if args.stat || start.is_empty() => diff::stat(&got.files),
                true => format!("{}\n\n{start}\nThe rest is left out.", diff::stat(&got.files)),
                false => got.patch,
            }))
        })
        .await
    }

    #[tool(
        description = "Waits until agents have finished their turns, and returns their answers. Where the repository has a check, it waits for that too, and the result is `failed` if that fails. The result `attention` means that only the person can go on.",
        annotations(read_only_hint = true)
    )]
    async fn wait(&self, Parameters(input): Parameters<WaitInput>, call: Call) -> Told {
        let targets = Vec::from_iter(input.targets.into_iter().chain(input.target));
        if targets.is_empty() {
            return Err("name at least one target".to_owned());
        }
        let args = WaitArgs {
            targets,
            project: None,
            through_requests: input.through_requests,
            any: input.any,
            next: false,
            checked: true,
            accepts_unchecked: true,
            until: None,
            timeout: limit(input.timeout_seconds),
        };
        let caller = caller(&call);
        tell(call, async {
            let waited = wait::wait(&self.0, &args, caller.clone()).await?;
            let told = waited.to_json(&self.0).await?;
            self.mark_read(waited.answered(), &caller).await;
            Ok(told)
        })
        .await
    }
}

impl Server {
    /// A worker's answer that its parent has collected needs nobody else. Any other agent's is the person's.
    async fn mark_read(&self, sessions: impl IntoIterator<Item = &Session>, caller: &Caller) {
        let is_workers = |it: &&Session| it.parent.is_some() && it.requests.is_empty();
        let ids = Vec::from_iter(sessions.into_iter().filter(is_workers).map(|it| it.id.clone()));
        for name in ids {
            let which = Some(Which::Target(Target { name }));
            let request =
                AcknowledgeRequest { which, caller: Some(caller.clone()), if_in_view: false };
            let _ = self.0.call(async |daemon| daemon.acknowledge(request).await).await;
        }
    }
}

fn line(session: &Session) -> String {
    let own = [&session.id, &session.label, &session.agent, &session.state_word()];
    let about =
        [session.blind_mark(), session.need().or(session.doing()), session.waiting_prompts()];
    let parts = own.into_iter().cloned().chain(about.into_iter().flatten());
    text::line(&Vec::from_iter(parts).join(" · "))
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
    let told = tokio::select! {
        told = call.ct.run_until_cancelled(work) => told,
        never = show_progress(&call) => match never {},
    };
    match told.ok_or("the call was cancelled")? {
        Ok(Value::String(lines)) => Ok(lines),
        Ok(value) => Ok(output::to_json(&value)),
        Err(error) => Err(format!("{}; {}", error.message, error.hint.unwrap_or_default())),
    }
}

async fn show_progress(call: &Call) -> Infallible {
    let mut seconds = 0.0;
    loop {
        tokio::time::sleep(PROGRESS_GAP).await;
        seconds += PROGRESS_GAP.as_secs_f64();
        if let Some(token) = call.meta.get_progress_token() {
            let _ = call.peer.notify_progress(ProgressNotificationParam::new(token, seconds)).await;
        }
    }
}
