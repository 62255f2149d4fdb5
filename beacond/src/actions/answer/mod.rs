//! Passes the person's decision to an agent. Every doubt or failure means no decision.

mod choices;
mod hooks;
mod keys;
mod menus;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_core::{Input, Request, RequestId, RequestKind, Session, SessionId, Tracker};
use beacon_proto::Reason;
use beacon_proto::v1::{Answer, AnswerRoute};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout_at};

use crate::actions::{Actions, Prompt};
use crate::base::api_error::{ApiError, Result};
use crate::base::{lock, now};
use crate::convert::view;
use crate::places::{Caller, Refusal};

const CONFIRM_DEADLINE: Duration = Duration::from_secs(5);
/// Nothing tells when a dialog leaves the screen.
const CONFIRM_POLL: Duration = Duration::from_millis(50);
/// An agent ignores keys for a moment after a dialog opens, and shows no sign of it.
const KEY_GUARD: Duration = Duration::from_millis(700);

#[derive(Debug, thiserror::Error)]
enum Error {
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

impl From<Error> for ApiError {
    fn from(error: Error) -> ApiError {
        let refused = |reason, hint| ApiError::new(reason, &error, hint);
        match error {
            Error::Off => refused(Reason::AnsweringOff, "run `beacon config set answering true`"),
            Error::Gone => ApiError::new(
                Reason::RequestGone,
                &error,
                "`beacon status --json` lists those that wait",
            ),
            Error::PaneOnly | Error::Unconfirmed | Error::StillOpen | Error::MaybeSent => {
                refused(Reason::AnswerInPane, "go to the pane with `beacon jump`")
            }
            Error::Unfit(_) => ApiError::new(
                Reason::BadAnswer,
                &error,
                "`beacon status --json` shows what it asks; a question takes `beacon answer`",
            ),
            Error::NoReason(_) => {
                refused(Reason::NoReason, "deny it with no reason, then tell the agent in its pane")
            }
            Error::Refused(refusal) => refusal.into(),
        }
    }
}

#[derive(Default)]
pub(super) struct Memory {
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
    memory: &'a Memory,
    request: &'a RequestId,
    may_be_sent: bool,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut answered = lock(&self.memory.answered);
        match self.may_be_sent {
            true => answered.insert(self.request.clone(), Answering::MaybeSent),
            false => answered.remove(self.request),
        };
    }
}

impl Actions {
    pub async fn answer(
        self: &Arc<Self>,
        id: RequestId,
        answer: Answer,
        caller: &Caller,
    ) -> Result<()> {
        caller.check_unrestricted("answer a request")?;
        if let Some((session, text)) = self.decide(id, answer).await? {
            self.send(&session, Prompt { text, ..Prompt::default() }, caller).await?;
        }
        Ok(())
    }

    /// The agent still waits.
    pub async fn dismiss(&self, id: RequestId) -> Result<()> {
        Ok(self.engine.apply(vec![Input::Dismissed(id)]).await?)
    }

    /// Gives the feedback on a plan, and its session, if that has yet to be sent as a prompt.
    async fn decide(
        &self,
        id: RequestId,
        answer: Answer,
    ) -> Result<Option<(SessionId, String)>, Error> {
        if !self.config.get().answering {
            return Err(Error::Off);
        }
        self.forget_those_gone().await?;
        let (session, request) = self.find_request(&id).await?.ok_or(Error::Gone)?;
        let method = view::answer_route(&session, &request);
        if method != AnswerRoute::Unspecified {
            choices::check(&request.ask, &answer).map_err(Error::Unfit)?;
        }
        let menu = beacon_agents::screen(&session.agent).and_then(|screen| screen.menu());
        let menu = menu.filter(|_| request.ask.kind != RequestKind::Permission);
        if method == AnswerRoute::Keys && answer.reason.is_some() && menu.is_none() {
            return Err(Error::NoReason(beacon_agents::label(session.agent.name())));
        }
        let mut claim = self.claim(&id)?;
        let approve = answer.approve;
        match method {
            AnswerRoute::Keys => {
                sleep(KEY_GUARD.saturating_sub(now().since(request.asked_at))).await;
                let (session, _) = self.find_request(&id).await?.ok_or(Error::Gone)?;
                let pressing = || claim.may_be_sent = true;
                let pressed = match menu {
                    Some(menu) => {
                        self.answer_menu(&session, &request, menu, &answer, pressing).await
                    }
                    None => self.answer_dialog(&session, &request, approve, pressing).await,
                };
                match pressed {
                    Err(Refusal::Unsafe(_)) if claim.may_be_sent => return Err(Error::StillOpen),
                    other => other?,
                }
            }
            AnswerRoute::Hook => {
                let hook =
                    self.take_hook(request.ask.held_hook_id.as_deref().unwrap_or_default()).await;
                hook.and_then(|hook| hook.send(answer.clone()).ok()).ok_or(Error::PaneOnly)?;
                claim.may_be_sent = true;
            }
            AnswerRoute::Unspecified => return Err(Error::PaneOnly),
        }
        tracing::info!(session = %session.id, request = %id, approve, "answered");
        let deadline = Instant::now() + CONFIRM_DEADLINE;
        let own = id.clone();
        let gone = self.engine.until(move |tracker| tracker.request(&own).is_none().then_some(()));
        let _ = timeout_at(deadline, gone).await;
        match method {
            // While another request waits, an answered one may be listed until its call ends.
            AnswerRoute::Keys if menu.is_none() => {
                self.until_dialog_closes(&session, &request, deadline).await?
            }
            _ if self.find_request(&id).await?.is_some() => return Err(Error::Unconfirmed),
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
            match self.dialogs.approval(session, request).await {
                Ok(Some(_)) if !self.is_asked_again(session, request).await? => {}
                Err(_) if self.find_request(&request.id).await?.is_some() => {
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
        match lock(&self.memory.answer.answered).entry(request.clone()) {
            Entry::Vacant(free) => free.insert(Answering::UnderWay),
            Entry::Occupied(taken) if *taken.get() == Answering::UnderWay => {
                return Err(Error::Gone);
            }
            Entry::Occupied(_) => return Err(Error::MaybeSent),
        };
        Ok(Claim { memory: &self.memory.answer, request, may_be_sent: false })
    }

    async fn forget_those_gone(&self) -> Result<(), Refusal> {
        let mut ids = Vec::from_iter(lock(&self.memory.answer.answered).keys().cloned());
        let gone = self.engine.read(move |tracker| {
            ids.retain(|id| tracker.request(id).is_none());
            ids
        });
        for id in gone.await? {
            lock(&self.memory.answer.answered).remove(&id);
        }
        Ok(())
    }

    async fn find_request(&self, id: &RequestId) -> Result<Option<(Session, Request)>, Refusal> {
        let id = id.clone();
        let find = move |tracker: &Tracker| {
            tracker.request(&id).map(|(session, request)| (session.clone(), request.clone()))
        };
        Ok(self.engine.read(find).await?)
    }
}
