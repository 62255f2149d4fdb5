//! Passes the person's decision to an agent. Every doubt or failure means no decision.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_core::{Fact, Format, Input, Request, RequestId, RequestKind, Session, Tracker};
use beacon_proto::v1::{Answer, AnswerRoute};
use beacon_system::duration;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};

use crate::engine::Handle;
use crate::events::Received;
use crate::tmux::{Refusal, Tmux};
use crate::{agents, config, lock};

/// How long a hook is held for a dialog that has not shown yet.
const DIALOG: Duration = Duration::from_secs(2);
/// How often a held hook's request is looked at. An agent may leave the hook running after a Yes.
const RECHECK: Duration = Duration::from_millis(500);
const CONFIRM: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("answering through Beacon is switched off")]
    Off,
    #[error("that request no longer waits, or has been answered")]
    Gone,
    #[error("that request can be answered only in its pane")]
    PaneOnly,
    #[error("{0}'s dialog takes no reason, so nothing was sent")]
    NoReason(String),
    #[error("the answer was sent, but the agent has not been seen to take it")]
    Unconfirmed,
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// Only a permission whose whole text can be shown is answered from outside its pane.
pub fn route(session: &Session, request: &Request) -> AnswerRoute {
    let ask = &request.ask;
    match ask.body.as_ref().filter(|body| body.whole && ask.kind == RequestKind::Permission) {
        Some(_) if ask.ticket.is_some() => AnswerRoute::Hook,
        Some(body)
            if agents::screen(&session.agent).is_some_and(|screen| screen.answers_by_key())
                && body.format == Format::Command
                && session.pane().is_some() =>
        {
            AnswerRoute::Keys
        }
        _ => AnswerRoute::Unspecified,
    }
}

pub struct Answers {
    engine: Handle,
    tmux: Arc<Tmux>,
    config: config::Current,
    /// The hooks that wait, by their event's id.
    held: Mutex<HashMap<String, oneshot::Sender<Answer>>>,
    answered: Mutex<HashSet<RequestId>>,
}

impl Answers {
    pub fn new(engine: Handle, tmux: Arc<Tmux>, config: config::Current) -> Answers {
        Answers { engine, tmux, config, held: Mutex::default(), answered: Mutex::default() }
    }

    /// Decides whether this event's hook is to wait, and marks its request if so.
    pub fn hold(self: &Arc<Self>, event: &mut Received) -> bool {
        let is_on = self.config.borrow().answering && !event.id.is_empty();
        let ask = event.observations.iter_mut().find_map(|seen| match &mut seen.fact {
            Fact::MayAsk(_, ask) if is_on && ask.kind == RequestKind::Permission => Some(ask),
            _ => None,
        });
        let Some(ask) = ask else { return false };
        ask.ticket = Some(event.id.clone());
        // A hook that gave up on a slow reply never comes back to wait.
        let (answers, ticket) = (self.clone(), event.id.clone());
        tokio::spawn(async move {
            sleep(duration::patience(DIALOG)).await;
            if !lock(&answers.held).contains_key(&ticket) {
                let _ = answers.engine.apply(vec![Input::Released(ticket)]).await;
            }
        });
        true
    }

    pub async fn wait(self: &Arc<Self>, ticket: &str) -> Option<Answer> {
        let (sender, mut decision) = oneshot::channel();
        lock(&self.held).insert(ticket.to_owned(), sender);
        let _release = Release(self.clone(), ticket.to_owned());
        let since = Instant::now();
        loop {
            if let Ok(decided) = timeout(RECHECK, &mut decision).await {
                return decided.ok();
            }
            let ticket = Some(ticket.to_owned());
            let waits = self.engine.read(move |tracker| {
                tracker.requests().any(|(_, request)| request.ask.ticket == ticket)
            });
            if !(waits.await.ok()? || since.elapsed() < DIALOG) || !self.config.borrow().answering {
                return None;
            }
        }
    }

    pub async fn answer(&self, id: RequestId, answer: Answer) -> Result<(), Error> {
        if !self.config.borrow().answering {
            return Err(Error::Off);
        }
        let (session, request) = self.find(&id).await?.ok_or(Error::Gone)?;
        let route = route(&session, &request);
        if route == AnswerRoute::Keys && answer.reason.is_some() {
            return Err(Error::NoReason(beacon_agents::label(session.agent.name())));
        }
        if !lock(&self.answered).insert(id.clone()) {
            return Err(Error::Gone);
        }
        let approve = answer.approve;
        let sent = match (route, &request.ask.body) {
            (AnswerRoute::Keys, Some(body)) => self
                .tmux
                .answer_dialog(&session.id, &session.agent, &body.text, approve)
                .await
                .map_err(Error::from),
            (AnswerRoute::Hook, _) => {
                let hook = request.ask.ticket.and_then(|ticket| lock(&self.held).remove(&ticket));
                hook.and_then(|hook| hook.send(answer).ok()).ok_or(Error::PaneOnly)
            }
            _ => Err(Error::PaneOnly),
        };
        // A tmux that did not answer may still have sent the key, so that is never tried again.
        if sent.as_ref().is_err_and(|error| !matches!(error, Error::Refused(Refusal::Tmux(_)))) {
            lock(&self.answered).remove(&id);
        }
        sent?;
        tracing::info!(session = %session.id, request = %id, approve, "answered");
        let deadline = Instant::now() + CONFIRM;
        while self.find(&id).await?.is_some() {
            if Instant::now() > deadline {
                return Err(Error::Unconfirmed);
            }
            sleep(Duration::from_millis(50)).await;
        }
        lock(&self.answered).remove(&id);
        Ok(())
    }

    async fn find(&self, id: &RequestId) -> Result<Option<(Session, Request)>, Refusal> {
        let id = id.clone();
        let find = move |tracker: &Tracker| {
            tracker.request(&id).map(|(session, request)| (session.clone(), request.clone()))
        };
        Ok(self.engine.read(find).await?)
    }
}

/// Withdraws the buttons however the wait ends, even if the hook hangs up.
struct Release(Arc<Answers>, String);

impl Drop for Release {
    fn drop(&mut self) {
        lock(&self.0.held).remove(&self.1);
        let (engine, released) = (self.0.engine.clone(), Input::Released(self.1.clone()));
        tokio::spawn(async move { engine.apply(vec![released]).await });
    }
}
