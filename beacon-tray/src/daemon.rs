//! The connection: follows `Watch` across restarts, and makes the calls that clicks ask for.

use std::time::Duration;

use beacon_client::Calls;
use beacon_client::follow::{FollowEvent, Follower, Loss, Starter};
use beacon_proto::client::{self, ConnectError};
use beacon_proto::time;
use beacon_proto::v1::*;
use beacon_system::{Paths, desktop, start, text};
use tonic::{Code, Status};

use crate::programs;

/// Long enough for a jump that waits on a permission dialog.
const CALL_DEADLINE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    Jump(String),
    /// Takes only a whole id, where a target could also be a prefix or a project.
    JumpExactly(String),
    Acknowledge(String),
    AcknowledgeAll,
    /// Everything, for this long or until it is taken back.
    Mute(Option<Duration>),
    Unmute,
    Change(Settings),
    MarkLogged {
        turn: String,
        undo: bool,
    },
    /// Opens a session in the window's reader, and gets its last answer.
    Read(String),
    Reply {
        session: String,
        text: String,
    },
    Answer {
        request: String,
        answer: Answer,
    },
    LoadHistory,
    LoadToday,
    CheckHealth,
    StartDaemon,
}

/// What `Watch` or a call has brought back.
#[derive(Debug)]
pub enum DaemonMessage {
    Watched(Box<WatchResponse>),
    /// With the reason.
    Offline(String),
    Done,
    /// It worked, but not all of it.
    Note(String),
    Failed(String),
    /// A session, and its last answer.
    Read(String, Option<String>),
    History(Vec<Session>),
    Today(Stats),
    Health(Vec<Finding>),
}

/// Starts the daemon only at first. After that the menu and the window offer to.
pub async fn follow(paths: Paths, send: impl Fn(DaemonMessage)) {
    start_if_allowed(&paths).await;
    let mut follower = Follower::new(paths, Starter::Caller);
    loop {
        send(match follower.next().await {
            FollowEvent::Response(response) => DaemonMessage::Watched(response),
            FollowEvent::Lost(loss) | FollowEvent::StillLost(loss) => {
                DaemonMessage::Offline(explain_loss(&loss))
            }
        });
    }
}

fn explain_loss(loss: &Loss) -> String {
    match loss {
        Loss::StreamEnded => sentence(&ConnectError::NotRunning.to_string()),
        Loss::NotConnected(error) => sentence(&error.to_string()),
        Loss::WatchFailed(status) => explain(status),
    }
}

/// A failure shows when the daemon is next called.
pub async fn start_if_allowed(paths: &Paths) {
    if start::is_allowed(paths) && client::connect(paths).await.is_err() {
        let _ = programs::start_daemon(paths).await;
    }
}

pub async fn perform(paths: &Paths, call: Call) -> DaemonMessage {
    let answer = tokio::time::timeout(CALL_DEADLINE, ask(paths, call)).await;
    let answer = answer.unwrap_or(Err(Status::unavailable(ConnectError::Silent.to_string())));
    answer.unwrap_or_else(|status| DaemonMessage::Failed(explain(&status)))
}

async fn ask(paths: &Paths, call: Call) -> tonic::Result<DaemonMessage> {
    if call == Call::StartDaemon {
        programs::start_daemon(paths).await.map_err(|e| Status::unavailable(e.to_string()))?;
    }
    let daemon = client::connect(paths).await.map_err(|e| Status::unavailable(e.to_string()))?;
    let caller =
        Caller { desktop: true, desktop_variables: desktop::own_variables(), ..Caller::default() };
    let calls = &mut Calls { daemon, caller };
    if let Call::JumpExactly(id) = &call {
        let request = GetSessionRequest { target: Some(Target { name: id.clone() }), caller: None };
        let found = calls.daemon.get_session(request).await?.into_inner().session;
        if found.is_none_or(|session| session.id != *id) {
            return Err(Status::not_found(format!("no session has the id {id}")));
        }
    }
    match call {
        Call::Jump(name) | Call::JumpExactly(name) => {
            let note = calls.jump(name).await?;
            return Ok(
                note.map_or(DaemonMessage::Done, |note| DaemonMessage::Note(sentence(&note)))
            );
        }
        Call::Acknowledge(name) => calls.acknowledge(Some(name)).await?,
        Call::AcknowledgeAll => calls.acknowledge(None).await?,
        Call::Mute(length) => {
            let duration = length.and_then(time::span);
            calls
                .daemon
                .set_mute(SetMuteRequest { muted: true, duration, ..Default::default() })
                .await?;
        }
        Call::Unmute => drop(calls.daemon.set_mute(SetMuteRequest::default()).await?),
        Call::Change(settings) => {
            calls
                .daemon
                .update_settings(UpdateSettingsRequest { settings: Some(settings) })
                .await?;
        }
        Call::MarkLogged { turn, undo } => {
            calls
                .daemon
                .mark_logged(MarkLoggedRequest { turns: vec![turn], filter: None, undo })
                .await?;
        }
        Call::Read(name) => return Ok(DaemonMessage::Read(name.clone(), calls.read(name).await?)),
        Call::Reply { session, text } => calls.reply(session, text).await.map(drop)?,
        Call::Answer { request, answer } => calls.answer(request, answer).await?,
        Call::LoadHistory => return Ok(DaemonMessage::History(calls.history().await?)),
        Call::LoadToday => return Ok(DaemonMessage::Today(calls.today().await?)),
        Call::CheckHealth => {
            let health = calls.daemon.check_health(CheckHealthRequest {}).await?;
            return Ok(DaemonMessage::Health(health.into_inner().findings));
        }
        Call::StartDaemon => {}
    }
    Ok(DaemonMessage::Done)
}

/// What went wrong and what to do about it, in a line.
pub fn explain(status: &Status) -> String {
    sentence(&match client::hint(status) {
        Some(hint) => format!("{}; {hint}", status.message()),
        None if status.code() == Code::Unimplemented => {
            "the running daemon is too old for this; run `beacon daemon restart`".to_owned()
        }
        None => status.message().to_owned(),
    })
}

/// The daemon words things to follow `error:`, and here they stand alone.
pub fn sentence(words: &str) -> String {
    let mut line = text::line(words);
    let is_a_name = beacon_system::places::NAMES.iter().any(|name| words.starts_with(name));
    if let Some(first) = line.get_mut(..1).filter(|_| !is_a_name) {
        first.make_ascii_uppercase();
    }
    line
}
