//! The connection: follows `Watch` across restarts, and makes the calls that clicks ask for.

use std::time::Duration;

use beacon_proto::client::{self, ConnectError};
use beacon_proto::v1::acknowledge_request::Which;
use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::*;
use beacon_proto::{Paths, start, text, time};
use tonic::{Code, Status};

use crate::programs;

const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(2);
/// Long enough for a jump that waits on a permission dialog.
const DEADLINE: Duration = Duration::from_secs(30);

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
    LoadHistory,
    LoadToday,
    CheckHealth,
    StartDaemon,
}

#[derive(Debug)]
pub enum News {
    Watched(Box<WatchResponse>),
    /// With the reason.
    Offline(String),
    Done,
    /// It worked, but not all of it.
    Note(String),
    Failed(String),
    History(Vec<Session>),
    Today(Stats),
    Health(Vec<Finding>),
}

/// Starts the daemon only once, so that one which cannot start is not tried for ever.
pub async fn follow(paths: Paths, tell: impl Fn(News)) {
    start_if_allowed(&paths).await;
    let (mut retry, mut told) = (FIRST_RETRY, None);
    loop {
        let why = match client::connect(&paths).await {
            Ok(mut daemon) => match daemon.watch(WatchRequest::default()).await {
                Ok(mut stream) => {
                    while let Ok(Some(response)) = stream.get_mut().message().await {
                        (retry, told) = (FIRST_RETRY, None);
                        tell(News::Watched(Box::new(response)));
                    }
                    ConnectError::NotRunning.to_string()
                }
                Err(status) => explain(&status),
            },
            Err(error) => error.to_string(),
        };
        if told.as_ref() != Some(&why) {
            tell(News::Offline(sentence(&why)));
            told = Some(why);
        }
        tokio::time::sleep(retry).await;
        retry = SLOWEST_RETRY.min(retry * 2);
    }
}

/// A failure shows when the daemon is next called.
pub async fn start_if_allowed(paths: &Paths) {
    if start::is_allowed(paths) && client::connect(paths).await.is_err() {
        let _ = programs::start_daemon(paths).await;
    }
}

pub async fn perform(paths: &Paths, call: Call) -> News {
    let answer = tokio::time::timeout(DEADLINE, ask(paths, call)).await;
    let answer = answer.unwrap_or(Err(Status::unavailable(ConnectError::Silent.to_string())));
    answer.unwrap_or_else(|status| News::Failed(explain(&status)))
}

async fn ask(paths: &Paths, call: Call) -> tonic::Result<News> {
    if call == Call::StartDaemon {
        programs::start_daemon(paths).await.map_err(|e| Status::unavailable(e.to_string()))?;
    }
    let mut daemon =
        client::connect(paths).await.map_err(|e| Status::unavailable(e.to_string()))?;
    let caller = Some(Caller { desktop: true, ..Caller::default() });
    if let Call::JumpExactly(id) = &call {
        let request = GetSessionRequest { target: Some(Target { name: id.clone() }), caller: None };
        let found = daemon.get_session(request).await?.into_inner().session;
        if found.is_none_or(|session| session.id != *id) {
            return Err(Status::not_found(format!("no session has the id {id}")));
        }
    }
    match call {
        Call::Jump(name) | Call::JumpExactly(name) => {
            let destination = Some(Destination::Target(Target { name }));
            let note = daemon.jump(JumpRequest { destination, caller }).await?.into_inner().note;
            return Ok(note.map_or(News::Done, |note| News::Note(sentence(&note))));
        }
        Call::Acknowledge(name) => {
            let which = Some(Which::Target(Target { name }));
            daemon.acknowledge(AcknowledgeRequest { which, caller }).await?;
        }
        Call::AcknowledgeAll => {
            daemon
                .acknowledge(AcknowledgeRequest { which: Some(Which::All(true)), caller })
                .await?;
        }
        Call::Mute(duration) => {
            let duration = duration.and_then(time::span);
            daemon.set_mute(SetMuteRequest { target: None, caller, muted: true, duration }).await?;
        }
        Call::Unmute => drop(daemon.set_mute(SetMuteRequest::default()).await?),
        Call::Change(settings) => {
            daemon.update_settings(UpdateSettingsRequest { settings: Some(settings) }).await?;
        }
        Call::MarkLogged { turn, undo } => {
            daemon.mark_logged(MarkLoggedRequest { turns: vec![turn], filter: None, undo }).await?;
        }
        Call::LoadHistory => {
            let all = daemon.list_sessions(ListSessionsRequest { include_history: true }).await?;
            return Ok(News::History(all.into_inner().sessions));
        }
        Call::LoadToday => {
            let stats = daemon.get_stats(GetStatsRequest::today()).await?;
            return Ok(News::Today(stats.into_inner().total.unwrap_or_default()));
        }
        Call::CheckHealth => {
            let health = daemon.check_health(CheckHealthRequest {}).await?;
            return Ok(News::Health(health.into_inner().findings));
        }
        Call::StartDaemon => {}
    }
    Ok(News::Done)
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
    if let Some(first) = line.get_mut(..1).filter(|_| !words.starts_with("tmux")) {
        first.make_ascii_uppercase();
    }
    line
}
