//! The popup's connection: follows `Watch`, reconnects, and carries out effects.

use std::time::Duration;

use beacon_proto::Paths;
use beacon_proto::client::{self, Client};
use beacon_proto::v1::*;
use tokio::sync::{mpsc, watch};

use crate::model::{Effect, Message};

const RECONNECT: Duration = Duration::from_millis(500);
const DEADLINE: Duration = Duration::from_secs(10);

type Messages = mpsc::UnboundedSender<Message>;

pub struct Daemon {
    link: Link,
    /// Keys must arrive in the order that they were typed.
    typed: mpsc::UnboundedSender<Effect>,
}

#[derive(Clone)]
struct Link {
    client: watch::Receiver<Option<Client>>,
    caller: Caller,
    messages: Messages,
}

impl Daemon {
    pub fn start(paths: &Paths, caller: Caller, messages: Messages) -> Daemon {
        let (connected, client) = watch::channel(None);
        tokio::spawn(follow(paths.clone(), connected, messages.clone()));
        let (link, (typed, mut keys)) =
            (Link { client, caller, messages }, mpsc::unbounded_channel());
        let typist = link.clone();
        tokio::spawn(async move {
            while let Some(effect) = keys.recv().await {
                typist.clone().perform(effect).await;
            }
        });
        Daemon { link, typed }
    }

    pub fn perform(&self, effect: Effect) {
        match effect {
            Effect::Send(..) => drop(self.typed.send(effect)),
            effect => drop(tokio::spawn(self.link.clone().perform(effect))),
        }
    }
}

async fn follow(paths: Paths, connected: watch::Sender<Option<Client>>, messages: Messages) {
    loop {
        let why = match client::connect_or_start(&paths).await {
            Ok(mut client) => {
                connected.send_replace(Some(client.clone()));
                if let Ok(mut stream) = client.watch(WatchRequest::default()).await {
                    while let Ok(Some(response)) = stream.get_mut().message().await {
                        let _ = messages.send(Message::Watched(Box::new(response)));
                    }
                }
                "the daemon has gone".to_owned()
            }
            Err(error) => error.to_string(),
        };
        connected.send_replace(None);
        let _ = messages.send(Message::Offline(why));
        tokio::time::sleep(RECONNECT).await;
    }
}

impl Link {
    async fn perform(self, effect: Effect) {
        let client = self.client.borrow().clone();
        let call = async {
            self.call(
                client.ok_or(tonic::Status::unavailable("the daemon is not running"))?,
                effect.clone(),
            )
            .await
        };
        let result = tokio::time::timeout(DEADLINE, call).await;
        let message = match (
            result.unwrap_or(Err(tonic::Status::unavailable("the daemon does not answer"))),
            effect,
        ) {
            (Ok(message), _) => message,
            (Err(_), Effect::Capture(id)) => Some(Message::Captured(id, None)),
            (Err(_), Effect::LoadToday) => None,
            (Err(status), _) => Some(Message::Failed(status.message().to_owned())),
        };
        message.map(|message| self.messages.send(message));
    }

    async fn call(&self, mut daemon: Client, effect: Effect) -> tonic::Result<Option<Message>> {
        let (caller, search_path) = (Some(self.caller.clone()), client::search_path());
        Ok(match effect {
            Effect::Jump(name) => {
                daemon
                    .jump(JumpRequest {
                        destination: Some(jump_request::Destination::Target(Target { name })),
                        caller,
                    })
                    .await?;
                self.left()
            }
            Effect::Acknowledge(name) => {
                use acknowledge_request::Which;
                let which =
                    Some(name.map_or(Which::All(true), |name| Which::Target(Target { name })));
                daemon.acknowledge(AcknowledgeRequest { which, caller }).await.map(|_| None)?
            }
            Effect::Answer(request, answer) => daemon
                .answer_request(AnswerRequestRequest { request, answer: Some(answer) })
                .await
                .map(|_| None)?,
            Effect::Dismiss(request) => {
                daemon.dismiss_request(DismissRequestRequest { request }).await.map(|_| None)?
            }
            Effect::Capture(session) => {
                let capture =
                    daemon.capture_pane(CapturePaneRequest { session: session.clone() }).await?;
                Some(Message::Captured(session, Some(capture.into_inner())))
            }
            Effect::Send(session, input) => daemon
                .send_input(SendInputRequest { session, input: Some(input) })
                .await
                .map(|_| None)?,
            Effect::LoadHistory => Some(Message::History(
                daemon
                    .list_sessions(ListSessionsRequest { include_history: true })
                    .await?
                    .into_inner()
                    .sessions,
            )),
            Effect::LoadToday => Some(Message::Today(
                daemon.get_stats(GetStatsRequest::today()).await?.into_inner().total,
            )),
            Effect::LoadConversations => Some(Message::Conversations(
                daemon
                    .list_conversations(ListConversationsRequest::default())
                    .await?
                    .into_inner()
                    .conversations,
            )),
            Effect::Launch { agent, directory } => {
                daemon
                    .launch_agent(LaunchAgentRequest {
                        agent_home: client::agent_home(&agent),
                        agent,
                        directory,
                        arguments: Vec::new(),
                        caller,
                        search_path,
                    })
                    .await?;
                self.left().or(Some(Message::Opened))
            }
            Effect::Resume(target) => {
                daemon
                    .resume_conversation(ResumeConversationRequest { target, caller, search_path })
                    .await?;
                self.left().or(Some(Message::Opened))
            }
            Effect::Quit => None,
        })
    }

    /// A popup would cover where the person has gone. In a terminal of its own, it stays.
    fn left(&self) -> Option<Message> {
        self.caller.tmux_client.is_some().then_some(Message::Leave)
    }
}
