//! The ways out for an alert: a banner, and the user's command.

use std::sync::Arc;
use std::time::Duration;

use beacon_core::SessionId;
use beacon_proto::v1::{Delivery, Finding};
use futures_util::future::OptionFuture;
use tokio::process::Command;
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::banners::Banners;
use super::{Click, Message};
use crate::child;
use crate::config::Config;
use crate::health::Health;

const COMMAND_DEADLINE: Duration = Duration::from_secs(10);
const MAX_COMMANDS: usize = 8;
/// How long a command that is still running keeps the next one back, so that quick ones keep order.
const HEAD_START: Duration = Duration::from_millis(250);

type Done = oneshot::Sender<Result<(), String>>;

enum BannerJob {
    Show(Box<Message>, bool, Done),
    Withdraw(SessionId),
}

pub struct Routes {
    banners: mpsc::UnboundedSender<BannerJob>,
    commands: mpsc::UnboundedSender<(Vec<String>, Vec<u8>, Done)>,
}

impl Routes {
    pub fn new(clicks: mpsc::UnboundedSender<(SessionId, Click)>, health: Health) -> Routes {
        let ((banners, banner_jobs), (commands, command_jobs)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        tokio::spawn(show_banners(banner_jobs, Banners::new(clicks), health.clone()));
        tokio::spawn(run_commands(command_jobs, health));
        Routes { banners, commands }
    }

    /// Queues the message at once. The future tells what became of it.
    pub fn send(
        &self,
        message: Message,
        config: &Config,
    ) -> impl Future<Output = Vec<Delivery>> + use<> {
        let command = (!config.alerts.command.is_empty()).then(|| {
            let (done, result) = oneshot::channel();
            let _ = self.commands.send((config.alerts.command.clone(), message.json_line(), done));
            result
        });
        let banner = config.alerts.banners.then(|| {
            let (done, result) = oneshot::channel();
            let _ =
                self.banners.send(BannerJob::Show(Box::new(message), config.alerts.sound, done));
            result
        });
        async move {
            let (banner, command) =
                tokio::join!(OptionFuture::from(banner), OptionFuture::from(command));
            let delivery = |(route, result): (&str, Option<Result<Result<(), String>, _>>)| {
                let error =
                    result?.unwrap_or_else(|_| Err("the daemon is stopping".to_owned())).err();
                Some(Delivery { route: route.to_owned(), error })
            };
            [("banner", banner), ("command", command)].into_iter().filter_map(delivery).collect()
        }
    }

    pub fn withdraw(&self, session: SessionId) {
        let _ = self.banners.send(BannerJob::Withdraw(session));
    }
}

async fn show_banners(
    mut jobs: mpsc::UnboundedReceiver<BannerJob>,
    mut banners: Banners,
    health: Health,
) {
    while let Some(job) = jobs.recv().await {
        match job {
            BannerJob::Show(message, sound, done) => {
                let result = banners.show(&message, sound).await;
                health.count(
                    "banners",
                    "banners that could not be shown",
                    u64::from(result.is_err()),
                );
                let _ = done.send(result);
            }
            BannerJob::Withdraw(session) => banners.withdraw(&session),
        }
    }
}

async fn run_commands(
    mut jobs: mpsc::UnboundedReceiver<(Vec<String>, Vec<u8>, Done)>,
    health: Health,
) {
    let slots = Arc::new(Semaphore::new(MAX_COMMANDS));
    while let Some((words, line, done)) = jobs.recv().await {
        let (slot, health) = (slots.clone().acquire_owned().await, health.clone());
        let running = tokio::spawn(async move {
            let result =
                child::feed(Command::new(&words[0]).args(&words[1..]), &line, COMMAND_DEADLINE)
                    .await;
            let finding = match &result {
                Ok(()) => Finding::ok("alerts", "the alert command worked"),
                Err(error) => Finding::fault(
                    "alerts",
                    format!("the alert command `{}` did not work: {error}", words[0]),
                    "check `command` under [alerts] in config.toml, then run `beacon test ready`",
                ),
            };
            health.set(COMMAND, finding);
            drop((slot, done.send(result.map_err(|error| error.to_string()))));
        });
        let _ = tokio::time::timeout(HEAD_START, running).await;
    }
}

/// The subject of the last word on the alert command.
pub const COMMAND: &str = "alert command";
