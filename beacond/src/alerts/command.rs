//! Runs the user's commands for alerts and escalations.

use std::sync::Arc;
use std::time::Duration;

use beacon_proto::v1::Finding;
use tokio::process::Command;
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::Sent;
use super::message::Message;
use crate::base::child;
use crate::base::health::Health;
use crate::config::Config;
use crate::store::follow_up::Stage;

const COMMAND_DEADLINE: Duration = Duration::from_secs(10);
const MAX_RUNNING: usize = 8;
/// How long a command that is still running keeps the next one back, so that quick ones keep order.
const HEAD_START: Duration = Duration::from_millis(250);

struct Run {
    words: Vec<String>,
    line: Vec<u8>,
    /// The table of `config.toml` that it is from.
    table: &'static str,
    done: oneshot::Sender<Sent>,
}

/// The dispatcher bounds how many wait.
pub struct Commands(mpsc::UnboundedSender<Run>);

impl Commands {
    pub fn spawn(health: Health) -> Commands {
        let (runs, mut queue) = mpsc::unbounded_channel::<Run>();
        let slots = Arc::new(Semaphore::new(MAX_RUNNING));
        tokio::spawn(async move {
            while let Some(run) = queue.recv().await {
                let slot = slots.clone().acquire_owned().await;
                let health = health.clone();
                let running = tokio::spawn(async move {
                    run.run(&health).await;
                    drop(slot);
                });
                let head_start =
                    beacon_system::duration::patience_up_to(HEAD_START, HEAD_START * 12);
                let _ = tokio::time::timeout(head_start, running).await;
            }
        });
        Commands(runs)
    }

    /// Queues it at once. The future tells what became of it.
    pub fn run(&self, words: &[String], message: &Message) -> impl Future<Output = Sent> + use<> {
        let (done, result) = oneshot::channel();
        let table = if message.stage == Stage::Escalation { "escalation" } else { "alerts" };
        let _ = self.0.send(Run { words: words.to_vec(), line: message.json_line(), table, done });
        async {
            result.await.unwrap_or(Sent::Failed("command", "the daemon is stopping".to_owned()))
        }
    }
}

impl Run {
    async fn run(self, health: &Health) {
        let Run { words, line, table, done } = self;
        let route = if table == "alerts" { "command" } else { table };
        let (finding, sent) = match child::feed(
            Command::new(&words[0]).args(&words[1..]),
            &line,
            COMMAND_DEADLINE,
        )
        .await
        {
            Ok(()) => (
                Finding::ok("alerts", format!("the command under [{table}] worked")),
                Sent::By(route),
            ),
            Err(error) => {
                let message =
                    format!("the command `{}` did not work: {}", words[0], error.in_full());
                (
                    Finding::fault(
                        "alerts",
                        message,
                        format!(
                            "correct it with `beacon config set {table}.command '[\"PROGRAM\"]'`"
                        ),
                    ),
                    Sent::Failed(route, error.in_full()),
                )
            }
        };
        health.set(table, finding);
        let _ = done.send(sent);
    }
}

pub async fn probe(config: &Config, health: &Health) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (table, words) in
        [("alerts", &config.alerts.command), ("escalation", &config.escalation.command)]
    {
        match words.first() {
            None => health.clear(table),
            Some(program) if crate::base::blocking::find_own_program(program).await.is_ok() => {
                findings.push(Finding::ok(
                    "alerts",
                    format!("the {table} command is `{program}`; `beacon test attention` runs it"),
                ))
            }
            Some(program) => findings.push(Finding::fault(
                "alerts",
                format!("the command `{program}` was not found"),
                format!("give its full path with `beacon config set {table}.command '[\"PATH\"]'`"),
            )),
        }
    }
    findings
}
