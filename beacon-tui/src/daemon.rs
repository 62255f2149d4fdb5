//! The popup's connection: follows `Watch`, reconnects, and carries out effects.

use std::time::Duration;

use beacon_proto::client::{self, Client, ConnectError};
use beacon_proto::follow::{FollowEvent, Follower, Loss, Starter};
use beacon_proto::v1::*;
use beacon_system::Paths;
use tokio::sync::{mpsc, watch};

use crate::model::{Effect, Message};

const CALL_DEADLINE: Duration = Duration::from_secs(10);
const AGENT_DEADLINE: Duration = Duration::from_secs(90);
/// How long a reply waits for an agent that is starting.
const REPLY_PATIENCE: Duration = Duration::from_secs(2);

/// A burst of changes can end the stream, and a new one then opens well within this.
const RECONNECT_GRACE: Duration = Duration::from_millis(500);

type Messages = mpsc::UnboundedSender<Message>;

pub struct Daemon {
    connection: Connection,
    /// Keys must arrive in the order that they were typed.
    typed: mpsc::UnboundedSender<Effect>,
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
        tokio::spawn(async move {
            while let Some(effect) = keys.recv().await {
                key_connection.clone().perform(effect).await;
            }
        });
        Daemon { connection, typed, search: None }
    }

    pub fn perform(&mut self, effect: Effect) {
        if matches!(effect, Effect::Send(..)) {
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
        let waits_on_agent = matches!(
            effect,
            Effect::Reply(..)
                | Effect::Answer(..)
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
        let mut daemon = client.ok_or_else(|| unavailable(ConnectError::NotRunning))?;
        let caller = Some(self.caller.clone());
        let search_path = client::search_path();
        let target = |name| Some(Target { name });
        Ok(match effect {
            Effect::Jump(name) => {
                daemon
                    .jump(JumpRequest {
                        destination: Some(jump_request::Destination::Target(Target { name })),
                        caller,
                    })
                    .await?;
                self.leave_if_popup()
            }
            Effect::Acknowledge(name) => {
                use acknowledge_request::Which;
                let which =
                    Some(name.map_or(Which::All(true), |name| Which::Target(Target { name })));
                daemon.acknowledge(AcknowledgeRequest { which, caller, if_in_view: false }).await?;
                None
            }
            Effect::MarkRead(turn_end) => {
                let which = target(turn_end.0.clone()).map(acknowledge_request::Which::Target);
                let request = AcknowledgeRequest { which, caller, if_in_view: true };
                let marked = daemon.acknowledge(request).await?.into_inner().sessions;
                marked.is_empty().then_some(Message::Unseen(turn_end))
            }
            Effect::Answer(request, answer) => {
                daemon
                    .answer_request(AnswerRequestRequest { request, answer: Some(answer) })
                    .await?;
                None
            }
            Effect::Dismiss(request) => {
                daemon.dismiss_request(DismissRequestRequest { request }).await?;
                None
            }
            Effect::Capture(session) => {
                let capture =
                    daemon.capture_pane(CapturePaneRequest { session: session.clone() }).await?;
                Some(Message::Captured(session, Some(capture.into_inner())))
            }
            Effect::Send(session, input) => {
                daemon.send_input(SendInputRequest { session, input: Some(input) }).await?;
                None
            }
            Effect::LoadAnswer(turn_end) => {
                let request = ReadAnswerRequest { target: target(turn_end.0.clone()), caller };
                Some(Message::Answer(
                    turn_end,
                    daemon.read_answer(request).await?.into_inner().answer,
                ))
            }
            Effect::Reply(session, text) => {
                let patience = beacon_proto::time::span(REPLY_PATIENCE);
                let request = SendPromptRequest {
                    target: target(session.clone()),
                    caller,
                    text,
                    command: false,
                    wants_reply: false,
                    patience,
                };
                let receipt = daemon.send_prompt(request).await?.into_inner().receipt;
                receipt.filter(|receipt| receipt.queued).map(|_| Message::ReplyQueued(session))
            }
            Effect::MarkUnread(session) => {
                daemon.mark_unread(MarkUnreadRequest { target: target(session), caller }).await?;
                None
            }
            Effect::Snooze(session, length) => {
                let duration = length.and_then(beacon_proto::time::span);
                daemon
                    .snooze_session(SnoozeSessionRequest {
                        target: target(session),
                        caller,
                        duration,
                    })
                    .await?;
                None
            }
            Effect::LoadDiff(session) => {
                let diff = daemon
                    .get_diff(GetDiffRequest { target: target(session), caller })
                    .await?
                    .into_inner();
                Some(Message::Patch(
                    diff.patch + if diff.cut { "\nThe rest is too long to show.\n" } else { "" },
                ))
            }
            Effect::LoadHistory => {
                let all =
                    daemon.list_sessions(ListSessionsRequest { include_history: true }).await?;
                Some(Message::History(all.into_inner().sessions))
            }
            Effect::LoadToday => {
                let stats = daemon.get_stats(GetStatsRequest::today()).await?;
                Some(Message::Today(stats.into_inner().total))
            }
            Effect::LoadConversations => {
                let all = daemon.list_conversations(ListConversationsRequest::default()).await?;
                Some(Message::Conversations(all.into_inner().conversations))
            }
            Effect::Search(typed) => {
                let words = typed.split_whitespace().map(str::to_owned).collect();
                let request = ListConversationsRequest { words, ..Default::default() };
                Some(Message::Found(
                    typed,
                    daemon.list_conversations(request).await?.into_inner().conversations,
                ))
            }
            Effect::Restore => {
                let restored =
                    beacon_proto::restore::run(&mut daemon, self.caller.clone(), false).await?;
                Some(Message::Restored(summary(&restored.into_inner().agents)))
            }
            Effect::Launch { agent, directory } => {
                daemon
                    .launch_agent(LaunchAgentRequest {
                        agent_home: moved_home(&agent),
                        agent,
                        directory,
                        caller,
                        search_path,
                        environment: client::environment(),
                        ..LaunchAgentRequest::default()
                    })
                    .await?;
                self.leave_if_popup().or(Some(Message::Opened))
            }
            Effect::Resume(target) => {
                let environment = client::environment();
                let request =
                    ResumeConversationRequest { target, caller, search_path, environment };
                daemon.resume_conversation(request).await?;
                self.leave_if_popup().or(Some(Message::Opened))
            }
            Effect::Page(_) | Effect::Quit => None,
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
        sessions.filter(|it| it.cut_off.is_some_and(|it| it.mid_turn)).map(Session::shown_label);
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

/// Where this process's environment moves an agent's configuration folder to.
fn moved_home(agent: &str) -> Option<String> {
    Some(beacon_agents::profile(agent)?.moved_home()?.to_string_lossy().into_owned())
}
