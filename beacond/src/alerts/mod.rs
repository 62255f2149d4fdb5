//! Delivers alerts. Each route has its own queue, so a slow one holds up nothing else.

#[cfg(target_os = "linux")]
mod dbus;
mod message;
#[cfg(any(target_os = "macos", test))]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod osascript;
mod routes;

use std::sync::Arc;

use beacon_core::{Alert, Input, SessionId};
use beacon_proto::v1::{self, Caller, Delivery, Finding};
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinHandle, JoinSet};

#[cfg(target_os = "linux")]
use dbus as banners;
use message::Message;
#[cfg(target_os = "macos")]
use osascript as banners;

use crate::config::{self, Config};
use crate::engine::Handle;
use crate::health::Health;
use crate::tmux::Tmux;
use crate::view;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(target_os = "macos", allow(dead_code))]
enum Click {
    Open,
    Acknowledge,
}

enum Job {
    Raise(Alert, Box<v1::Session>, Option<oneshot::Sender<Vec<Delivery>>>),
    Withdraw(SessionId),
    Finish,
}

#[derive(Clone)]
pub struct Alerts(mpsc::UnboundedSender<Job>);

impl Alerts {
    pub fn raise(&self, alert: Alert, session: v1::Session) {
        let _ = self.0.send(Job::Raise(alert, Box::new(session), None));
    }

    /// As [`Alerts::raise`], and waits for what became of it.
    pub async fn try_out(&self, alert: Alert, session: v1::Session) -> Vec<Delivery> {
        let (reply, answer) = oneshot::channel();
        let _ = self.0.send(Job::Raise(alert, Box::new(session), Some(reply)));
        answer.await.unwrap_or_default()
    }

    pub fn withdraw(&self, session: &SessionId) {
        let _ = self.0.send(Job::Withdraw(session.clone()));
    }

    /// Ends the task once what is on its way has been delivered.
    pub fn finish(&self) {
        let _ = self.0.send(Job::Finish);
    }
}

pub fn spawn(
    engine: Handle,
    tmux: Arc<Tmux>,
    config: config::Current,
    health: Health,
) -> (Alerts, JoinHandle<()>) {
    let (jobs, mut queue) = mpsc::unbounded_channel();
    let (clicks, clicked) = mpsc::unbounded_channel();
    tokio::spawn(follow_clicks(clicked, engine.clone(), tmux.clone()));
    let routes = routes::Routes::new(clicks, health);
    let task = tokio::spawn(async move {
        let mut delivering = JoinSet::new();
        while let Some(job) = queue.recv().await {
            match job {
                Job::Raise(alert, session, reply) => {
                    let session = with_pane(*session, &alert, &engine, &tmux).await;
                    let config = config.borrow().clone();
                    let sent = routes.send(Message::new(&alert, session, config.previews), &config);
                    delivering.spawn(record(alert, sent, reply, engine.clone()));
                }
                Job::Withdraw(session) => routes.withdraw(session),
                Job::Finish => break,
            }
            while delivering.try_join_next().is_some() {}
        }
        delivering.join_all().await;
    });
    (Alerts(jobs), task)
}

/// A quick turn can end before its pane has been looked up.
async fn with_pane(
    session: v1::Session,
    alert: &Alert,
    engine: &Handle,
    tmux: &Arc<Tmux>,
) -> v1::Session {
    let unchecked = session
        .binding
        .as_ref()
        .is_some_and(|binding| binding.code == beacon_core::NoPane::Unchecked.word());
    let unnamed = session.pane.as_ref().is_some_and(|pane| pane.session.is_empty());
    let young = crate::now().since(alert.at).as_secs() < 1;
    if !(unchecked && young || unnamed) {
        return session;
    }
    tmux.freshen().await;
    let id = alert.session.clone();
    match engine.read(move |tracker| tracker.get(&id).map(view::session)).await {
        Ok(Some(now)) => v1::Session { pane: now.pane, binding: now.binding, ..session },
        _ => session,
    }
}

async fn record(
    alert: Alert,
    sent: impl Future<Output = Vec<Delivery>>,
    reply: Option<oneshot::Sender<Vec<Delivery>>>,
    engine: Handle,
) {
    let deliveries = sent.await;
    let result = |delivery: &Delivery| match &delivery.error {
        None => format!("sent by {}", delivery.route),
        // An error may name the user's files, so it goes to the log and not to `explain`.
        Some(error) => {
            tracing::warn!(route = delivery.route, "cannot send an alert: {error}");
            format!("not sent by {}, as the log explains", delivery.route)
        }
    };
    let result = deliveries.iter().map(result).reduce(|all, next| format!("{all}; {next}"));
    let result = result.unwrap_or_else(|| "no route is switched on".to_owned());
    tracing::info!(session = %alert.session, kind = alert.kind.word(), "alert {result}");
    match reply {
        Some(reply) => drop(reply.send(deliveries)),
        None => engine.delivered(alert, result).await,
    }
}

async fn follow_clicks(
    mut clicked: mpsc::UnboundedReceiver<(SessionId, Click)>,
    engine: Handle,
    tmux: Arc<Tmux>,
) {
    while let Some((session, click)) = clicked.recv().await {
        match click {
            Click::Open => drop(tmux.jump(&session, &Caller::default(), "banner").await),
            Click::Acknowledge => drop(engine.apply(vec![Input::Acknowledged(session)]).await),
        }
    }
}

/// Whether alerts have a way out.
pub async fn probe(config: &Config, health: &Health) -> Vec<Finding> {
    if config.alerts.command.is_empty() {
        health.clear(routes::COMMAND);
    }
    let banners = if config.alerts.banners {
        banners::probe().await
    } else {
        Finding::ok("banners", "switched off")
    };
    let missing =
        config.alerts.command.first().filter(|program| which::which(program).is_err()).map(
            |program| {
                Finding::fault(
                    "alerts",
                    format!("the alert command `{program}` was not found"),
                    "give its full path in config.toml",
                )
            },
        );
    [banners].into_iter().chain(missing).collect()
}
