//! The popup's connection: follows `Watch`, reconnects, and carries out effects.

use std::time::Duration;

use beacon_client::follow::{FollowEvent, Follower, Loss, Starter};
use beacon_client::{Calls, restore, work};
use beacon_proto::client::{Client, ConnectError};
use beacon_proto::v1::*;
use beacon_system::{Paths, duration};
use tokio::sync::{mpsc, watch};

use crate::model::{Effect, Message};
use crate::review::SCOPES;
use crate::task;

const CALL_DEADLINE: Duration = Duration::from_secs(10);
const AGENT_DEADLINE: Duration = Duration::from_secs(90);

/// A burst of changes can end the stream, and a new one then opens well within this.
const RECONNECT_GRACE: Duration = Duration::from_millis(500);

const CLOSE_GRACE: Duration = Duration::from_secs(2);

type Messages = mpsc::UnboundedSender<Message>;

pub struct Daemon {
    connection: Connection,
    /// Keys and comments must arrive in the order that they were typed.
    typed: mpsc::UnboundedSender<Effect>,
    typing: tokio::task::JoinHandle<()>,
    search: Option<tokio::task::JoinHandle<()>>,
}

#[derive(Clone)]
struct Connection {
    client: watch::Receiver<Option<Client>>,
    caller: Caller,
    messages: Messages,
}

impl Daemon {
    pub fn start(paths: &Paths, caller: Caller, messages: Messages) -> Daemon {
        let (connected, client) = watch::channel(None);
        tokio::spawn(follow(paths.clone(), connected, messages.clone()));
        let connection = Connection { client, caller, messages };
        let (typed, mut keys) = mpsc::unbounded_channel();
        let key_connection = connection.clone();
        let typing = tokio::spawn(async move {
            while let Some(effect) = keys.recv().await {
                key_connection.clone().perform(effect).await;
            }
        });
        Daemon { connection, typed, typing, search: None }
    }

    /// Lets what has been typed arrive.
    pub async fn close(self) {
        drop(self.typed);
        let _ = tokio::time::timeout(duration::patience(CLOSE_GRACE), self.typing).await;
    }

    pub fn perform(&mut self, effect: Effect) {
        if matches!(effect, Effect::Send(..) | Effect::KeepComments(..) | Effect::SendComments(..))
        {
            let _ = self.typed.send(effect);
        } else if matches!(effect, Effect::Search(_)) {
            let search = tokio::spawn(self.connection.clone().perform(effect));
            if let Some(outdated) = self.search.replace(search) {
                outdated.abort();
            }
        } else {
            tokio::spawn(self.connection.clone().perform(effect));
        }
    }
}

async fn follow(paths: Paths, connected: watch::Sender<Option<Client>>, messages: Messages) {
    let mut follower = Follower::new(paths, Starter::Follower);
    loop {
        let mut event = follower.next().await;
        if matches!(event, FollowEvent::Lost(Loss::StreamEnded)) {
            event = next_after_end(&mut follower, &messages).await;
        }
        let message = match event {
            FollowEvent::Response(response) => Message::Watched(response),
            FollowEvent::Lost(loss) | FollowEvent::StillLost(loss) => {
                Message::Offline(loss.to_string())
            }
        };
        connected.send_replace(follower.client());
        let _ = messages.send(message);
    }
}

/// The inbox stays on show unless the daemon stays away.
async fn next_after_end(follower: &mut Follower, messages: &Messages) -> FollowEvent {
    let mut next = std::pin::pin!(follower.next());
    if let Ok(event) = tokio::time::timeout(RECONNECT_GRACE, &mut next).await {
        return event;
    }
    let _ = messages.send(Message::Offline(Loss::StreamEnded.to_string()));
    next.await
}

impl Connection {
    async fn perform(self, effect: Effect) {
        if let Effect::StartTask(task) = effect {
            let result = task.launch().await;
            return drop(self.messages.send(Message::TaskEnded(task, result)));
        }
        let waits_on_agent = matches!(
            effect,
            Effect::Reply(..)
                | Effect::SendComments(..)
                | Effect::LoadReview(_)
                | Effect::Answer(..)
                | Effect::Stop(_)
                | Effect::Launch { .. }
                | Effect::Resume(_)
                | Effect::Restore
                | Effect::Search(_)
        );
        let deadline = if waits_on_agent { AGENT_DEADLINE } else { CALL_DEADLINE };
        let answer = tokio::time::timeout(deadline, self.call(effect.clone())).await;
        let answer = answer.unwrap_or(Err(unavailable(ConnectError::Silent)));
        let message = match (answer, effect) {
            (Ok(message), _) => message,
            (Err(_), Effect::Capture(id)) => Some(Message::Captured(id, None)),
            (Err(_), Effect::LoadAnswer(turn_end)) => Some(Message::Answer(turn_end, None)),
            (Err(status), Effect::Reply(session, text)) => {
                Some(Message::ReplyRefused(session, text, status.message().to_owned()))
            }
            (Err(_), Effect::LoadToday) => Some(Message::Today(None)),
            (Err(status), _) => Some(Message::Failed(status.message().to_owned())),
        };
        if let Some(message) = message {
            let _ = self.messages.send(message);
        }
    }

    async fn call(&self, effect: Effect) -> tonic::Result<Option<Message>> {
        let client = self.client.borrow().clone();
        let daemon = client.ok_or_else(|| unavailable(ConnectError::NotRunning))?;
        let calls = &mut Calls { daemon, caller: self.caller.clone() };
        let opened = || self.leave_if_popup().or(Some(Message::Opened));
        let done = |()| None;
        Ok(match effect {
            Effect::Jump(session) => calls.jump(session).await.map(|_| self.leave_if_popup())?,
            Effect::Stop(session) => calls.stop(session).await.map(|_| None)?,
            Effect::Acknowledge(session) => calls.acknowledge(session).await.map(done)?,
            Effect::MarkRead(end) => {
                (!calls.mark_read(end.0.clone()).await?).then_some(Message::Unseen(end))
            }
            Effect::MarkUnread(session) => calls.mark_unread(session).await.map(done)?,
            Effect::Snooze(session, length) => calls.snooze(session, length).await.map(done)?,
            Effect::Answer(request, answer) => calls.answer(request, answer).await.map(done)?,
            Effect::Dismiss(request) => calls
                .daemon
                .dismiss_request(DismissRequestRequest { request })
                .await
                .map(|_| None)?,
            Effect::Capture(session) => {
                let capture = calls
                    .daemon
                    .capture_pane(CapturePaneRequest { session: session.clone() })
                    .await?;
                Some(Message::Captured(session, Some(capture.into_inner())))
            }
            Effect::Send(session, input) => calls
                .daemon
                .send_input(SendInputRequest { session, input: Some(input) })
                .await
                .map(|_| None)?,
            Effect::LoadAnswer(end) => Some(Message::Answer(end.clone(), calls.read(end.0).await?)),
            Effect::Reply(session, text) => {
                calls.reply(session.clone(), text).await?.then_some(Message::ReplyQueued(session))
            }
            Effect::LoadDiff(session) => Some(Message::Patch(calls.diff(session).await?)),
            Effect::LoadReview(session) => {
                // The look at all of it comes last, since after that nothing is new.
                let mut load = async |scope: usize| {
                    let diff = calls.diff_of(session.clone(), SCOPES[scope].0, scope == 0).await;
                    diff.map_err(|status| status.message().to_owned())
                };
                let (new, turn, all) = (load(2).await, load(1).await, load(0).await);
                Some(Message::Diffs(session, Box::new([all, turn, new])))
            }
            Effect::KeepComments(session, comments) => {
                calls.keep_comments(session, comments).await.map(done)?
            }
            Effect::SendComments(session, comments) => {
                calls.reply(session.clone(), work::review_prompt(&comments)).await?;
                calls.keep_comments(session, Vec::new()).await?;
                Some(Message::CommentsSent(comments.len()))
            }
            Effect::LoadCheckOutput(session) => {
                Some(Message::CheckOutput(calls.check_output(session).await?))
            }
            Effect::LoadHistory => Some(Message::History(calls.history().await?)),
            Effect::LoadToday => Some(Message::Today(Some(calls.today().await?))),
            Effect::LoadConversations => {
                Some(Message::Conversations(calls.conversations("").await?))
            }
            Effect::Search(words) => {
                Some(Message::Found(words.clone(), calls.conversations(&words).await?))
            }
            Effect::Restore => {
                let restored = restore::run(&mut calls.daemon, self.caller.clone(), false).await?;
                Some(Message::Restored(summary(&restored.into_inner().agents)))
            }
            Effect::Launch { agent, directory } => {
                calls.launch(agent, directory).await.map(|()| opened())?
            }
            Effect::Resume(target) => calls.resume(target).await.map(|()| opened())?,
            Effect::LoadBranches(folder) => Some(Message::Branches(task::branches(&folder).await)),
            Effect::StartTask(_) | Effect::Lend(_) | Effect::Quit => None,
        })
    }

    /// A popup would cover where the person has gone. In a terminal of its own, it stays.
    fn leave_if_popup(&self) -> Option<Message> {
        self.caller.tmux_client.is_some().then_some(Message::Leave)
    }
}

fn summary(agents: &[RestoredAgent]) -> String {
    let (failed, opened): (Vec<_>, Vec<_>) = agents.iter().partition(|agent| agent.error.is_some());
    let sessions = opened.iter().filter_map(|agent| agent.session.as_ref());
    let mid_turn =
        sessions.filter(|it| it.cut_off.is_some_and(|it| it.mid_turn)).map(|it| it.label.as_str());
    let parts = [
        Some(format!("Reopened {}.", beacon_system::text::count(opened.len(), "agent"))),
        failed.first().map(|first| format!("{} failed: {}.", failed.len(), first.error())),
        Some(Vec::from_iter(mid_turn))
            .filter(|all| !all.is_empty())
            .map(|all| format!("In mid-turn: {}.", all.join(", "))),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}

fn unavailable(error: ConnectError) -> tonic::Status {
    tonic::Status::unavailable(error.to_string())
}
