//! How the rest of the daemon talks to the engine.

use std::collections::{BTreeMap, BTreeSet};

use beacon_core::{
    Agent, Alert, AlertKind, Input, Moment, Observation, SessionId, Tracker, TurnId,
};
use beacon_proto::{Reason, v1};
use tokio::sync::{mpsc, oneshot};

use super::mutes::MuteChange;
use super::watchers::{Full, Reach, Stream};
use crate::base::api_error::ApiError;
use crate::store;
use crate::store::follow_up::FollowUp;
use crate::store::ledger;

const QUEUE: usize = 1024;

/// An event that is ready for the engine.
#[derive(Debug)]
pub struct Received {
    pub id: String,
    pub agent: Agent,
    /// When the agent's hooks ran, if that is what this shows.
    pub heard_at: Option<Moment>,
    pub observations: Vec<Observation>,
}

/// Other hosts' sessions by id, with `None` for one that has left.
pub type RemoteChanges = BTreeMap<String, Option<v1::Session>>;

pub enum Command {
    Apply {
        inputs: Vec<Input>,
        events: Vec<Received>,
        done: Reply<Result<(), Error>>,
    },
    /// Runs once everything before it has been committed.
    Read(Box<dyn FnOnce(&Tracker) + Send>),
    /// Runs as a read does, and again after each change, until it gives true.
    Until(Condition),
    Watch(Reach, Reply<Result<Stream, Full>>),
    Mute(MuteChange, Reply<Result<(), Error>>),
    Enter(ledger::Entry, Reply<Result<(), Error>>),
    Mirrored(RemoteChanges, Reply<Result<(), Error>>),
    /// It was sent at this time or, with none, its need is over.
    FollowUp(FollowUp, Option<Moment>),
    MarkLogged(BTreeSet<TurnId>, bool, Reply<Result<u64, Error>>),
    Used(Vec<(TurnId, v1::Usage)>),
    /// Every route has been tried, with this result.
    Delivered(Alert, String),
    Pushed(SessionId, AlertKind),
    /// Applies retention, checks the database, and says when each agent was last heard from.
    Sweep(Reply<BTreeMap<Agent, Moment>>),
    Stop(Reply<()>),
}

pub type Condition = Box<dyn FnMut(&Tracker) -> bool + Send>;

pub type Reply<T> = oneshot::Sender<T>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the daemon is stopping")]
    Stopping,
    #[error("{0}")]
    Storage(String),
    #[error("the limit of {} live sessions is reached", beacon_core::MAX_LIVE_SESSIONS)]
    TooManySessions,
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Error {
        Error::Storage(error.to_string())
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> ApiError {
        match error {
            Error::Stopping => {
                ApiError::new(Reason::Stopping, error, "start it again with `beacon daemon start`")
            }
            Error::Storage(_) => ApiError::new(Reason::Storage, error, "run `beacon doctor`"),
            Error::TooManySessions => {
                ApiError::new(Reason::TooManySessions, error, "end some sessions")
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Handle(mpsc::Sender<Command>);

pub fn channel() -> (Handle, mpsc::Receiver<Command>) {
    let (sender, receiver) = mpsc::channel(QUEUE);
    (Handle(sender), receiver)
}

impl Handle {
    /// Returns once the changes are committed.
    pub async fn apply(&self, inputs: Vec<Input>) -> Result<(), Error> {
        self.ask(|done| Command::Apply { inputs, events: Vec::new(), done }).await?
    }

    /// As [`Handle::apply`], with no wait for the result.
    pub async fn send(&self, inputs: Vec<Input>) {
        let done = oneshot::channel().0;
        let _ = self.0.send(Command::Apply { inputs, events: Vec::new(), done }).await;
    }

    /// As [`Handle::send`], from a thread of its own.
    pub fn send_blocking(&self, inputs: Vec<Input>) {
        let _ = self.0.blocking_send(Command::Apply {
            inputs,
            events: Vec::new(),
            done: oneshot::channel().0,
        });
    }

    pub async fn report(&self, events: Vec<Received>) -> Result<(), Error> {
        self.ask(|done| Command::Apply { inputs: Vec::new(), events, done }).await?
    }

    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Tracker) -> T + Send + 'static,
    ) -> Result<T, Error> {
        self.ask(|reply| Command::Read(Box::new(move |tracker| drop(reply.send(read(tracker))))))
            .await
    }

    /// Waits until `look` finds something. It looks now, and then only when a session changes.
    pub async fn until<T: Send + 'static>(
        &self,
        look: impl Fn(&Tracker) -> Option<T> + Send + 'static,
    ) -> Result<T, Error> {
        let condition = |reply: Reply<T>| {
            let mut waiter = Some(reply);
            Command::Until(Box::new(move |tracker| {
                waiter.take_if(|waiter| waiter.is_closed());
                if let Some(found) = waiter.as_ref().and_then(|_| look(tracker)) {
                    let _ = waiter.take().map(|waiter| waiter.send(found));
                }
                waiter.is_none()
            }))
        };
        self.ask(condition).await
    }

    /// Takes the error of a query that ran elsewhere, and has any damage that it met seen to.
    pub fn query_failed(&self, error: store::Error) -> Error {
        if error.is_damage() {
            let _ = self.0.try_send(Command::Sweep(oneshot::channel().0));
        }
        error.into()
    }

    pub async fn change_mutes(&self, change: MuteChange) -> Result<(), Error> {
        self.ask(|done| Command::Mute(change, done)).await?
    }

    /// Changes the ledger, and returns once that is committed.
    pub async fn enter(&self, entry: impl Into<ledger::Entry>) -> Result<(), Error> {
        self.ask(|done| Command::Enter(entry.into(), done)).await?
    }

    /// Commits and publishes what `take_changes` gives.
    pub async fn mirror(&self, take_changes: impl FnOnce() -> RemoteChanges) -> Result<(), Error> {
        self.ask(|done| Command::Mirrored(take_changes(), done)).await?
    }

    pub async fn watch(&self, reach: Reach) -> Result<Result<Stream, Full>, Error> {
        self.ask(|reply| Command::Watch(reach, reply)).await
    }

    pub async fn record_follow_up(&self, follow_up: FollowUp, sent_at: Option<Moment>) {
        let _ = self.0.send(Command::FollowUp(follow_up, sent_at)).await;
    }

    pub async fn record_usage(&self, usage: Vec<(TurnId, v1::Usage)>) {
        let _ = self.0.send(Command::Used(usage)).await;
    }

    pub async fn mark_logged(&self, turns: BTreeSet<TurnId>, logged: bool) -> Result<u64, Error> {
        self.ask(|reply| Command::MarkLogged(turns, logged, reply)).await?
    }

    pub async fn delivered(&self, alert: Alert, result: String) {
        let _ = self.0.send(Command::Delivered(alert, result)).await;
    }

    pub async fn pushed(&self, session: SessionId, kind: AlertKind) {
        let _ = self.0.send(Command::Pushed(session, kind)).await;
    }

    pub async fn sweep(&self) -> Result<BTreeMap<Agent, Moment>, Error> {
        self.ask(Command::Sweep).await
    }

    pub async fn stop(&self) {
        let _ = self.ask(Command::Stop).await;
    }

    async fn ask<T>(&self, command: impl FnOnce(Reply<T>) -> Command) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        // The command is made once its place in the queue is sure, so none overtakes an older one.
        let slot = self.0.reserve().await.map_err(|_| Error::Stopping)?;
        slot.send(command(reply));
        answer.await.map_err(|_| Error::Stopping)
    }
}
