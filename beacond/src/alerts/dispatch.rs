//! Hands each alert to its routes, and records what became of it. It waits for none of them.

use std::collections::{BTreeMap, VecDeque};

use beacon_core::{Alert, AlertKind, SessionId};
use beacon_proto::v1::{self, Delivery};
use futures_util::StreamExt;
use futures_util::future::OptionFuture;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::command::Commands;
use super::screen::Screen;
use super::{Job, MAX_WAITING, Message, Parts, Receipt, Sent};
use crate::convert::needs::lacks_pane;
use crate::engine::Handle;
use crate::store::follow_up::Stage;

/// Runs until [`Job::Finish`].
pub(super) async fn run(parts: Parts, screen: Screen, queue: &mut mpsc::Receiver<Job>) {
    let commands = Commands::spawn(parts.health.clone());
    let mut routes = Routes { parts: parts.clone(), screen, commands, delivering: JoinSet::new() };
    let mut locating = FuturesUnordered::new();
    // What has come for each session whose pane is being looked up, so that its jobs keep order.
    let mut held: BTreeMap<SessionId, Vec<Job>> = BTreeMap::new();
    let mut ready = VecDeque::new();
    let mut is_finishing = false;
    while !is_finishing || !locating.is_empty() {
        let has_room = held.values().map(Vec::len).sum::<usize>() < MAX_WAITING;
        tokio::select! {
            job = queue.recv(), if !is_finishing && has_room => {
                ready.push_back(job.unwrap_or(Job::Finish));
            }
            Some(located) = locating.next() => {
                let (alert, session, receipt): (Alert, _, _) = located;
                ready.extend(held.remove(&alert.session).unwrap_or_default());
                routes.send(alert, session, receipt).await;
            }
        }
        while let Some(job) = ready.pop_front() {
            let behind = match &job {
                // A sample shows that all before it has been sent.
                Job::Raise(.., Receipt::Test(_)) => held.values_mut().next(),
                Job::Raise(Alert { session, .. }, ..) | Job::Withdraw(session, _) => {
                    held.get_mut(session)
                }
                Job::Announce(..) | Job::Clicked(..) | Job::Finish => None,
            };
            match (job, behind) {
                (job, Some(behind)) => behind.push(job),
                (Job::Raise(alert, session, receipt), _) if lacks_pane(&session, &alert) => {
                    held.insert(alert.session.clone(), Vec::new());
                    let actions = &parts.actions;
                    locating.push(async move {
                        let session = actions.located(*session).await;
                        (alert, session, receipt)
                    });
                }
                (Job::Raise(alert, session, receipt), _) => {
                    routes.send(alert, *session, receipt).await
                }
                (Job::Withdraw(session, state), _) => routes.screen.withdraw(session, state),
                (Job::Announce(title, body), _) => routes.announce(title, body),
                (Job::Clicked(banner, click), _) => routes.screen.clicked(banner, click),
                (Job::Finish, _) => is_finishing = true,
            }
        }
    }
    routes.screen.close().await;
    routes.delivering.join_all().await;
}

struct Routes {
    parts: Parts,
    screen: Screen,
    commands: Commands,
    delivering: JoinSet<()>,
}

impl Routes {
    fn announce(&mut self, title: String, body: String) {
        let id = format!("a{:016x}", fastrand::u64(..));
        let nobody = v1::Session { id: id.clone(), ..v1::Session::default() };
        let session = self.parts.mirrors.screen(nobody, self.parts.config.borrow().previews());
        let (kind, stage) = (AlertKind::Attention, Stage::First);
        let shown = self.screen.show(Message { id, kind, stage, title, body, session });
        self.delivering.spawn(async { drop(shown.await) });
    }

    async fn send(&mut self, alert: Alert, session: v1::Session, receipt: Receipt) {
        let Routes { parts, screen, commands, delivering } = self;
        while delivering.try_join_next().is_some() {}
        if delivering.len() >= MAX_WAITING {
            super::count_dropped(&parts.health);
            let dropped = vec![Sent::Skipped("too many alerts were waiting".to_owned())];
            return record(alert, std::future::ready(dropped), receipt, parts.engine.clone()).await;
        }
        let config = parts.config.borrow().clone();
        let stage = match &receipt {
            Receipt::FollowUp(follow_up, _) => follow_up.stage,
            Receipt::Engine | Receipt::Test(_) => Stage::First,
        };
        let muted = !matches!(receipt, Receipt::Test(_)) && parts.mutes.cover(&session);
        let session = parts.mirrors.screen(session, config.previews());
        let message = Message::new(&alert, session, stage);
        let words = match stage {
            Stage::Escalation => &config.escalation.command,
            Stage::First | Stage::Reminder | Stage::Muted | Stage::Phone => &config.alerts.command,
        };
        let command = (!muted && !words.is_empty()).then(|| commands.run(words, &message));
        // A sample tries each route that its kind can take.
        let is_escalated = matches!(receipt, Receipt::Test(_))
            && matches!(alert.kind, AlertKind::Attention | AlertKind::Failed);
        let words =
            Some(&config.escalation.command).filter(|words| is_escalated && !words.is_empty());
        let escalation = words.map(|words| {
            commands.run(words, &Message::new(&alert, message.session.clone(), Stage::Escalation))
        });
        let shown = (!muted && stage != Stage::Escalation).then(|| screen.show(message));
        let sent = async move {
            let (shown, command, escalation) = tokio::join!(
                OptionFuture::from(shown),
                OptionFuture::from(command),
                OptionFuture::from(escalation)
            );
            let muted = muted.then(|| Sent::Skipped("it is muted".to_owned()));
            shown.into_iter().flatten().chain(command).chain(escalation).chain(muted).collect()
        };
        delivering.spawn(record(alert, sent, receipt, parts.engine.clone()));
    }
}

async fn record(
    alert: Alert,
    sent: impl Future<Output = Vec<Sent>>,
    receipt: Receipt,
    engine: Handle,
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
        Receipt::Engine => engine.delivered(alert, result).await,
        Receipt::FollowUp(follow_up, Some(failures))
            if sent.iter().any(|sent| matches!(sent, Sent::Failed(..))) =>
        {
            let _ = failures.send(follow_up).await;
        }
        Receipt::FollowUp(follow_up, _) => engine.record_follow_up(follow_up, Some(alert.at)).await,
        Receipt::Test(reply) => {
            let _ = reply.send(sent.into_iter().filter_map(delivery).collect());
        }
    }
}
