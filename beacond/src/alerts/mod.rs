//! Delivers alerts. The screen and the commands each have a queue, so neither holds up the other.

mod bursts;
mod command;
#[cfg(target_os = "linux")]
mod dbus;
mod escapes;
pub mod follow_ups;
mod message;
#[cfg(any(target_os = "macos", test))]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod osascript;
mod presenter;
mod screen;

use std::sync::Arc;

use beacon_core::{Alert, SessionId};
use beacon_proto::v1::{self, Delivery, Finding};
use futures_util::future::OptionFuture;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinHandle, JoinSet};

#[cfg(target_os = "linux")]
use dbus as banners;
use message::Message;
#[cfg(target_os = "macos")]
use osascript as banners;
pub use presenter::Presenter;

use crate::actions::Inbox;
use crate::config::{self, Config};
use crate::convert::view;
use crate::engine::Mutes;
use crate::follow_up::{FollowUp, Stage};
use crate::health::Health;
use crate::now;

/// Bounds what a command that hangs can hold up.
const MAX_WAITING: usize = beacon_core::MAX_LIVE_SESSIONS;

#[derive(Clone, Copy, Debug)]
pub enum Click {
    Open,
    Acknowledge,
}

/// Who is told once every route has been tried.
enum Receipt {
    Engine,
    FollowUp(FollowUp),
    Test(oneshot::Sender<Vec<Delivery>>),
}

enum Job {
    Raise(Alert, Box<v1::Session>, Receipt),
    Withdraw(SessionId, v1::State),
    Clicked(String, Click),
    Finish,
}

/// What became of an alert on one route.
enum Sent {
    By(&'static str),
    Failed(&'static str, String),
    Skipped(String),
}

#[derive(Clone)]
pub struct Alerts(mpsc::UnboundedSender<Job>);

impl Alerts {
    pub fn raise(&self, alert: Alert, session: v1::Session) {
        self.queue(alert, session, Receipt::Engine);
    }

    /// As [`Alerts::raise`], and waits for what became of it.
    pub async fn try_out(&self, alert: Alert, session: v1::Session) -> Vec<Delivery> {
        let (reply, answer) = oneshot::channel();
        self.queue(alert, session, Receipt::Test(reply));
        answer.await.unwrap_or_default()
    }

    /// Tells of a session that needs nobody, and the state that it is in.
    pub fn withdraw(&self, session: &SessionId, state: v1::State) {
        let _ = self.0.send(Job::Withdraw(session.clone(), state));
    }

    pub fn clicked(&self, banner: String, click: Click) {
        let _ = self.0.send(Job::Clicked(banner, click));
    }

    /// Ends the task once what is on its way has been delivered.
    pub fn finish(&self) {
        let _ = self.0.send(Job::Finish);
    }

    fn queue(&self, alert: Alert, session: v1::Session, receipt: Receipt) {
        let _ = self.0.send(Job::Raise(alert, Box::new(session), receipt));
    }
}

#[derive(Clone)]
pub struct Parts {
    pub inbox: Arc<Inbox>,
    pub config: config::Current,
    pub mutes: Mutes,
    pub presenter: Presenter,
    pub health: Health,
}

pub fn spawn(parts: Parts) -> (Alerts, JoinHandle<()>) {
    let (jobs, mut queue) = mpsc::unbounded_channel();
    let alerts = Alerts(jobs);
    let screen = screen::Screen::spawn(parts.clone(), alerts.clone());
    let commands = command::Commands::spawn(parts.health.clone());
    let task = tokio::spawn(async move {
        let mut delivering = JoinSet::new();
        while let Some(job) = queue.recv().await {
            while delivering.try_join_next().is_some() {}
            match job {
                Job::Raise(alert, _, receipt) if delivering.len() >= MAX_WAITING => {
                    parts.health.count("limits", "alerts dropped because 10,000 were waiting", 1);
                    let dropped = vec![Sent::Skipped("too many alerts were waiting".to_owned())];
                    record(alert, std::future::ready(dropped), receipt, parts.inbox.clone()).await;
                }
                Job::Raise(alert, session, receipt) => {
                    let session = with_pane(*session, &alert, &parts.inbox).await;
                    let config = parts.config.borrow().clone();
                    let stage = if let Receipt::FollowUp(follow_up) = &receipt {
                        follow_up.stage
                    } else {
                        Stage::First
                    };
                    let muted = !matches!(receipt, Receipt::Test(_)) && parts.mutes.cover(&session);
                    let session = parts.inbox.remotes.mirrors.screen(session, config.previews());
                    let message = Message::new(&alert, session, stage);
                    let words = if stage == Stage::Escalation {
                        &config.escalation.command
                    } else {
                        &config.alerts.command
                    };
                    let command =
                        (!muted && !words.is_empty()).then(|| commands.run(words, &message));
                    let shown =
                        (!muted && stage != Stage::Escalation).then(|| screen.show(message));
                    let sent = async move {
                        let (shown, command) =
                            tokio::join!(OptionFuture::from(shown), OptionFuture::from(command));
                        let muted = muted.then(|| Sent::Skipped("it is muted".to_owned()));
                        shown.into_iter().flatten().chain(command).chain(muted).collect()
                    };
                    delivering.spawn(record(alert, sent, receipt, parts.inbox.clone()));
                }
                Job::Withdraw(session, state) => screen.withdraw(session, state),
                Job::Clicked(banner, click) => screen.clicked(banner, click),
                Job::Finish => break,
            }
        }
        screen.close().await;
        delivering.join_all().await;
    });
    (alerts, task)
}

/// A quick turn can end before its pane has been looked up.
async fn with_pane(session: v1::Session, alert: &Alert, inbox: &Inbox) -> v1::Session {
    let unchecked = session
        .binding
        .as_ref()
        .is_some_and(|binding| binding.code == beacon_core::NoPane::Unchecked.word());
    let unnamed = session.pane.as_ref().is_some_and(|pane| pane.session.is_empty());
    let young = now().since(alert.at).as_secs() < 1;
    if !(unchecked && young || unnamed) || session.host.is_some() {
        return session;
    }
    inbox.places.list_if_stale().await;
    let id = alert.session.clone();
    match inbox.engine.read(move |tracker| tracker.get(&id).map(view::session)).await {
        Ok(Some(now)) => v1::Session { pane: now.pane, binding: now.binding, ..session },
        _ => session,
    }
}

async fn record(
    alert: Alert,
    sent: impl Future<Output = Vec<Sent>>,
    receipt: Receipt,
    inbox: Arc<Inbox>,
) {
    let sent = sent.await;
    let result = |sent: &Sent| match sent {
        Sent::By(route) => format!("sent by {route}"),
        Sent::Skipped(why) => format!("not shown, as {why}"),
        // An error may name the user's files, so it goes to the log and not to `explain`.
        Sent::Failed(route, error) => {
            tracing::warn!(route, "cannot send an alert: {error}");
            format!("not sent by {route}")
        }
    };
    let result = sent.iter().map(result).reduce(|all, next| format!("{all}; {next}"));
    let result = result.unwrap_or_else(|| "no route is switched on".to_owned());
    tracing::info!(session = %alert.session, kind = alert.kind.word(), "alert {result}");
    let delivery = |sent| match sent {
        Sent::By(route) => Some(Delivery { route: route.to_owned(), error: None }),
        Sent::Failed(route, error) => {
            Some(Delivery { route: route.to_owned(), error: Some(error) })
        }
        Sent::Skipped(_) => None,
    };
    match receipt {
        Receipt::Engine => inbox.engine.delivered(alert, result).await,
        Receipt::FollowUp(follow_up) => {
            inbox.engine.record_follow_up(follow_up, Some(alert.at)).await
        }
        Receipt::Test(reply) => {
            let _ = reply.send(sent.into_iter().filter_map(delivery).collect());
        }
    }
}

/// Which way an alert would go.
pub async fn probe(parts: &Parts, config: &Config) -> Vec<Finding> {
    let mut findings = command::probe(config, &parts.health);
    let banners = match parts.presenter.probe() {
        _ if !config.alerts.banners => Finding::ok("banners", "switched off"),
        Some(finding) => finding,
        None => banners::probe().await,
    };
    let has_desktop = config.alerts.banners && (cfg!(target_os = "macos") || banners.fix.is_none());
    findings.push(banners);
    findings.extend(escapes::probe(&parts.inbox, config.alerts.terminal, has_desktop).await);
    let muted = |mute: v1::Mute| {
        Finding::notice("alerts", format!("muted: {}", mute.describe()))
            .with_fix("run `beacon unmute`")
    };
    findings.extend(parts.mutes.current().into_iter().map(muted));
    findings
}
