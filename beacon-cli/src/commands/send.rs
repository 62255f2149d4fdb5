//! `beacon send`

use std::io::{IsTerminal, Read};
use std::time::Duration;

use beacon_client::words::SessionWords;
use beacon_proto::v1::{
    AwaitReplyRequest, Caller, CancelPromptsRequest, Receipt, SendPromptRequest, Session, State,
    Target,
};
use beacon_proto::{Reason, client, json, time};
use beacon_system::text;
use futures_util::future::join_all;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::read::print_answer;
use super::wait::{NEEDS_ATTENTION, TIMED_OUT, exit_status};
use crate::args::SendArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::{output, project_agents};

const MAX_BYTES: u64 = 2 << 20;
/// How long a daemon may be away, as in a restart, before a wait gives up.
const MAX_ABSENCE: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// What became of a prompt.
pub struct Sent {
    pub session: Session,
    pub queued: bool,
    /// `None` if it was not waited for, or the wait timed out.
    pub result: Option<State>,
    pub answer: Option<String>,
    pub timed_out: bool,
}

pub async fn run(context: &Context, mut args: SendArgs) -> Result {
    let targets = match &args.project {
        Some(project) => {
            // With no TARGET, the one word is the prompt.
            args.text = args.target.take();
            project_agents::ids(context, project, &client::caller()).await?
        }
        None => Vec::from_iter(args.target.clone()),
    };
    if args.cancel {
        return cancel(context, &targets).await;
    }
    let is_flag = |text: &&String| text.starts_with("--") && !text.contains(char::is_whitespace);
    if let Some(flag) = args.text.as_ref().filter(is_flag) {
        let message = format!("`{}` is no option of `beacon send`", text::fit(flag, 40));
        return Err(Error::usage(message, "to send it as a prompt, give it on standard input"));
    }
    if args.text.is_none() {
        args.text = Some(standard_input()?);
    }
    if args.project.is_some() {
        return send_to_all(context, &args, &targets).await;
    }
    let sent = submit(context, args, client::caller()).await.map_err(with_status)?;
    if context.json {
        output::json(&sent.to_json());
    } else {
        sent.tell();
    }
    sent.status().map_or(Ok(()), |status| Err(Error::silent(status)))
}

/// It exits as for the first agent that did not end well.
async fn send_to_all(context: &Context, args: &SendArgs, targets: &[String]) -> Result {
    let to = |target: &String| SendArgs { target: Some(target.clone()), ..args.clone() };
    let results =
        join_all(targets.iter().map(|it| submit(context, to(it), client::caller()))).await;
    let mut all = Vec::new();
    let mut status = None;
    for (target, result) in targets.iter().zip(results) {
        let result = result.map_err(with_status);
        status = status.or(result.as_ref().map_or_else(|error| Some(error.status), Sent::status));
        match result {
            Ok(sent) if context.json => all.push(sent.to_json()),
            Ok(sent) => {
                output::say(format!("== {}  {}", sent.session.id, text::line(&sent.session.label)));
                sent.tell();
            }
            Err(error) if context.json => {
                all.push(json!({"target": target, "error": error.message}))
            }
            Err(error) => output::complain(&format!("{target}: {}", error.message)),
        }
    }
    if context.json {
        output::json(&json!({"results": all}));
    }
    status.map_or(Ok(()), |status| Err(Error::silent(status)))
}

async fn cancel(context: &Context, targets: &[String]) -> Result {
    let mut dropped = 0;
    for name in targets {
        let target = Some(Target { name: name.clone() });
        let request = CancelPromptsRequest { target, caller: Some(client::caller()) };
        dropped += context
            .call_at_length(async |daemon| daemon.cancel_prompts(request).await)
            .await?
            .dropped;
    }
    context.print_result(
        json!({"dropped": dropped}),
        format!("Dropped {}.", text::count(dropped, "held prompt")),
    );
    Ok(())
}

fn with_status(error: Error) -> Error {
    match error.reason() {
        Some(Reason::DialogOpen) => error.with_status(NEEDS_ATTENTION),
        Some(Reason::NotSentInTime) => error.with_status(TIMED_OUT),
        _ => error,
    }
}

pub async fn submit(context: &Context, args: SendArgs, caller: Caller) -> Result<Sent> {
    let began = Instant::now();
    let request = SendPromptRequest {
        target: Some(Target { name: args.target.unwrap_or_default() }),
        caller: Some(caller.clone()),
        text: args.text.unwrap_or_default(),
        command: args.command,
        wants_reply: args.wait,
        patience: args.timeout.and_then(time::span),
    };
    let taken = context.call_at_length(async |daemon| daemon.send_prompt(request).await).await?;
    let receipt = taken.receipt.unwrap_or_default();
    let session = taken.session.unwrap_or_default();
    let mut sent =
        Sent { session, queued: receipt.queued, result: None, answer: None, timed_out: false };
    if args.wait {
        let left =
            args.timeout.map_or(Duration::MAX, |limit| limit.saturating_sub(began.elapsed()));
        sent.timed_out = timeout(left, sent.await_reply(context, receipt, caller))
            .await
            .ok()
            .transpose()?
            .is_none();
    }
    Ok(sent)
}

impl Sent {
    fn tell(&self) {
        let label = text::fit(self.session.label.as_str(), 60);
        match (self.result, &self.answer) {
            _ if self.timed_out => output::complain(&format!(
                "timed out: {label} has the prompt, and has yet to answer"
            )),
            (None, _) => output::say(match self.queued {
                true => format!("Queued for {label}. It is sent once the agent is at rest."),
                false => format!("Sent to {label}."),
            }),
            (Some(State::Ready), answer) => answer.iter().for_each(|answer| print_answer(answer)),
            (Some(result), _) => {
                let need = self.session.need().map(|need| format!(": {need}")).unwrap_or_default();
                output::complain(&format!("{label} {}{need}", result.word()));
            }
        }
    }

    /// `None` for success.
    fn status(&self) -> Option<u8> {
        if self.timed_out { Some(TIMED_OUT) } else { self.result.and_then(exit_status) }
    }

    async fn await_reply(&mut self, context: &Context, receipt: Receipt, caller: Caller) -> Result {
        let request = AwaitReplyRequest { receipt: Some(receipt), caller: Some(caller) };
        let mut heard_at = Instant::now();
        while self.result.is_none() {
            match context.call(async |daemon| daemon.await_reply(request.clone()).await).await {
                Ok(reply) => {
                    self.result =
                        Some(reply.result()).filter(|result| *result != State::Unspecified);
                    self.session = reply.session.unwrap_or_default();
                    self.answer = reply.answer;
                    heard_at = Instant::now();
                }
                Err(error) if error.reason() == Some(Reason::TargetNotFound) => {
                    self.result = Some(State::Ended)
                }
                Err(error) if heard_at.elapsed() > MAX_ABSENCE => return Err(error),
                Err(_) => sleep(RETRY_PAUSE).await,
            }
        }
        Ok(())
    }

    pub fn to_json(&self) -> serde_json::Value {
        json!({
            "queued": self.queued, "result": self.result.map(State::word), "answer": self.answer,
            "timed_out": self.timed_out, "session": json::Session::from(&self.session),
        })
    }
}

pub fn standard_input() -> Result<String> {
    if std::io::stdin().is_terminal() {
        output::complain("Type the prompt, and end it with Ctrl-D.");
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::usage(
            "a prompt has at most 2 MiB",
            "put the text in a file, and name that",
        ));
    }
    String::from_utf8(bytes)
        .map_err(|_| Error::usage("the prompt is not UTF-8", "save it as UTF-8"))
}
