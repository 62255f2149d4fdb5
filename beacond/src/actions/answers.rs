//! Passes the person's decision to an agent. Every doubt or failure means no decision.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_core::{Fact, Input, Request, RequestId, RequestKind, Session, SessionId, Tracker};
use beacon_proto::v1::{Answer, AnswerRoute};
use beacon_system::duration;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};
use tonic::{Code, Status};

use crate::api_error::status;
use crate::convert::view;
use crate::engine::{Handle, Received};
use crate::places::{Places, Refusal};
use crate::{agents, config, lock, now};

/// How long a hook is held for a dialog that has not shown yet.
const DIALOG_WAIT: Duration = Duration::from_secs(2);
/// How often a held hook's request is looked at. An agent may leave the hook running after a Yes.
const RECHECK: Duration = Duration::from_millis(500);
const CONFIRM_DEADLINE: Duration = Duration::from_secs(5);
const CONFIRM_POLL: Duration = Duration::from_millis(50);
/// An agent ignores keys for a moment after a dialog opens, and shows no sign of it.
const KEY_GUARD: Duration = Duration::from_millis(700);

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
    #[error("{0}")]
    Unfit(String),
    #[error("the answer was sent, but the agent has not been seen to take it")]
    Unconfirmed,
    #[error("the key was pressed, but the dialog is still open")]
    StillOpen,
    #[error("an answer may have been sent already, and the request still waits")]
    MaybeSent,
    #[error(transparent)]
    Refused(#[from] Refusal),
}

impl From<Error> for Status {
    fn from(error: Error) -> Status {
        let refused = |reason, hint| status(Code::FailedPrecondition, reason, &error, hint);
        match error {
            Error::Off => refused("ANSWERING_OFF", "run `beacon config set answering true`"),
            Error::Gone => status(
                Code::NotFound,
                "REQUEST_GONE",
                &error,
                "`beacon status --json` lists those that wait",
            ),
            Error::PaneOnly | Error::Unconfirmed | Error::StillOpen | Error::MaybeSent => {
                refused("ANSWER_IN_PANE", "go to the pane with `beacon jump`")
            }
            Error::Unfit(_) => status(
                Code::InvalidArgument,
                "BAD_ANSWER",
                &error,
                "`beacon status --json` shows what it asks; a question takes `beacon answer`",
            ),
            Error::NoReason(_) => {
                refused("NO_REASON", "deny it with no reason, then tell the agent in its pane")
            }
            Error::Refused(refusal) => refusal.into(),
        }
    }
}

pub struct Answers {
    engine: Handle,
    places: Arc<Places>,
    config: config::Current,
    /// The hooks that wait, by their event's id.
    held: Mutex<HashMap<String, oneshot::Sender<Answer>>>,
    /// The requests that are being answered, or have been and may still wait.
    answered: Mutex<HashMap<RequestId, Answering>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Answering {
    UnderWay,
    /// Nobody saw the agent take it. A second key could land in the next dialog.
    MaybeSent,
}

/// The right to answer one request. However the call ends, it is given back if nothing was sent.
struct Claim<'a> {
    answers: &'a Answers,
    request: &'a RequestId,
    may_be_sent: bool,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut answered = lock(&self.answers.answered);
        match self.may_be_sent {
            true => answered.insert(self.request.clone(), Answering::MaybeSent),
            false => answered.remove(self.request),
        };
    }
}

impl Answers {
    pub fn new(engine: Handle, places: Arc<Places>, config: config::Current) -> Answers {
        Answers { engine, places, config, held: Mutex::default(), answered: Mutex::default() }
    }

    /// Decides whether this event's hook is to wait, and marks its request if so.
    pub fn hold(self: &Arc<Self>, event: &mut Received) -> bool {
        let is_on = self.config.borrow().answering && !event.id.is_empty();
        let mut asks = event.observations.iter_mut().filter_map(|seen| match &mut seen.fact {
            Fact::MayAsk(_, ask) | Fact::SoonAsks(_, ask) => Some(ask),
            _ => None,
        });
        let ask = asks
            .find(|ask| is_on && (ask.kind != RequestKind::Question || !ask.questions.is_empty()));
        let Some(ask) = ask else { return false };
        ask.held_hook_id = Some(event.id.clone());
        // A hook that gave up on a slow reply never comes back to wait.
        let answers = self.clone();
        let hook_id = event.id.clone();
        tokio::spawn(async move {
            sleep(duration::patience(DIALOG_WAIT)).await;
            if !lock(&answers.held).contains_key(&hook_id) {
                let _ = answers.engine.apply(vec![Input::Released(hook_id)]).await;
            }
        });
        true
    }

    pub async fn wait(self: &Arc<Self>, hook_id: &str) -> Option<Answer> {
        let (sender, mut decision) = oneshot::channel();
        lock(&self.held).insert(hook_id.to_owned(), sender);
        let _release = Release(self.clone(), hook_id.to_owned());
        let since = Instant::now();
        loop {
            if let Ok(decided) = timeout(RECHECK, &mut decision).await {
                return decided.ok();
            }
            let hook_id = hook_id.to_owned();
            let waits = self.engine.read(move |tracker| tracker.awaits_hook(&hook_id));
            if !(waits.await.ok()? || since.elapsed() < DIALOG_WAIT)
                || !self.config.borrow().answering
            {
                return None;
            }
        }
    }

    /// Gives the feedback on a plan, and its session, if that has yet to be sent as a prompt.
    pub async fn answer(
        &self,
        id: RequestId,
        answer: Answer,
    ) -> Result<Option<(SessionId, String)>, Error> {
        if !self.config.borrow().answering {
            return Err(Error::Off);
        }
        self.forget_those_gone().await?;
        let (session, request) = self.find(&id).await?.ok_or(Error::Gone)?;
        let method = view::answer_route(&session, &request);
        if method != AnswerRoute::Unspecified {
            super::choices::check(&request.ask, &answer).map_err(Error::Unfit)?;
        }
        let menu = agents::screen(&session.agent).and_then(|screen| screen.menu());
        let menu = menu.filter(|_| request.ask.kind != RequestKind::Permission);
        if method == AnswerRoute::Keys && answer.reason.is_some() && menu.is_none() {
            return Err(Error::NoReason(beacon_agents::label(session.agent.name())));
        }
        let mut claim = self.claim(&id)?;
        let approve = answer.approve;
        match method {
            AnswerRoute::Keys => {
                sleep(KEY_GUARD.saturating_sub(now().since(request.asked_at))).await;
                let (session, _) = self.find(&id).await?.ok_or(Error::Gone)?;
                let pressing = || claim.may_be_sent = true;
                let pressed = match menu {
                    Some(menu) => {
                        self.places.answer_menu(&session, &request, menu, &answer, pressing).await
                    }
                    None => self.places.answer_dialog(&session, &request, approve, pressing).await,
                };
                match pressed {
                    Err(Refusal::Unsafe(_)) if claim.may_be_sent => return Err(Error::StillOpen),
                    other => other?,
                }
            }
            AnswerRoute::Hook => {
                let hook_id = request.ask.held_hook_id.as_ref();
                let hook = hook_id.and_then(|hook_id| lock(&self.held).remove(hook_id));
                hook.and_then(|hook| hook.send(answer.clone()).ok()).ok_or(Error::PaneOnly)?;
                claim.may_be_sent = true;
            }
            AnswerRoute::Unspecified => return Err(Error::PaneOnly),
        }
        tracing::info!(session = %session.id, request = %id, approve, "answered");
        let deadline = Instant::now() + CONFIRM_DEADLINE;
        while self.find(&id).await?.is_some() && Instant::now() < deadline {
            sleep(CONFIRM_POLL).await;
        }
        match method {
            // While another request waits, an answered one may be listed until its call ends.
            AnswerRoute::Keys if menu.is_none() => {
                self.until_dialog_closes(&session, &request, deadline).await?
            }
            _ if self.find(&id).await?.is_some() => return Err(Error::Unconfirmed),
            _ => {}
        }
        let takes_prompt = menu.is_some_and(|menu| menu.feedback_is_prompt) && !approve;
        Ok(answer.reason.filter(|_| takes_prompt).map(|feedback| (session.id, feedback)))
    }

    async fn until_dialog_closes(
        &self,
        session: &Session,
        request: &Request,
        deadline: Instant,
    ) -> Result<(), Error> {
        loop {
            match self.places.approval(session, request).await {
                Ok(Some(_)) if !self.is_asked_again(session, request).await? => {}
                Err(_) if self.find(&request.id).await?.is_some() => {
                    return Err(Error::Unconfirmed);
                }
                _ => return Ok(()),
            }
            if Instant::now() > deadline {
                return Err(Error::StillOpen);
            }
            sleep(CONFIRM_POLL).await;
        }
    }

    /// Whether another request would have a dialog just like this one's.
    async fn is_asked_again(&self, session: &Session, request: &Request) -> Result<bool, Refusal> {
        let id = session.id.clone();
        let asked = request.clone();
        let is_asked = move |tracker: &Tracker| {
            let mut open = tracker.get(&id).into_iter().flat_map(|session| &session.requests);
            open.any(|other| other.id != asked.id && other.ask.summary == asked.ask.summary)
        };
        Ok(self.engine.read(is_asked).await?)
    }

    fn claim<'a>(&'a self, request: &'a RequestId) -> Result<Claim<'a>, Error> {
        match lock(&self.answered).entry(request.clone()) {
            Entry::Vacant(free) => free.insert(Answering::UnderWay),
            Entry::Occupied(taken) if *taken.get() == Answering::UnderWay => {
                return Err(Error::Gone);
            }
            Entry::Occupied(_) => return Err(Error::MaybeSent),
        };
        Ok(Claim { answers: self, request, may_be_sent: false })
    }

    async fn forget_those_gone(&self) -> Result<(), Refusal> {
        let mut ids = Vec::from_iter(lock(&self.answered).keys().cloned());
        let gone = self.engine.read(move |tracker| {
            ids.retain(|id| tracker.request(id).is_none());
            ids
        });
        for id in gone.await? {
            lock(&self.answered).remove(&id);
        }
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
        let engine = self.0.engine.clone();
        let released = Input::Released(self.1.clone());
        tokio::spawn(async move { engine.apply(vec![released]).await });
    }
}
