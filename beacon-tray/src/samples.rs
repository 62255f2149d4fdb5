//! Sessions for unit tests.

use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{Group, Session, Snapshot, State, WatchResponse};

use crate::daemon::DaemonMessage;

/// Its id is its project.
pub fn session(project: &str, state: State) -> Session {
    let group = match state {
        State::Attention | State::Failed => Group::NeedsAttention,
        State::Ready => Group::Ready,
        State::Working | State::Background => Group::Running,
        _ => Group::Recent,
    };
    Session {
        id: project.to_owned(),
        project: project.to_owned(),
        label: project.to_owned(),
        agent: beacon_agents::sample().name.to_owned(),
        state: state.into(),
        group: group.into(),
        unread: matches!(group, Group::NeedsAttention | Group::Ready),
        ..Session::default()
    }
}

pub fn snapshot(sessions: Vec<Session>) -> WatchResponse {
    let update = Some(Update::Snapshot(Snapshot { sessions, ..Snapshot::default() }));
    WatchResponse { update, ..WatchResponse::default() }
}

pub fn watched(sessions: Vec<Session>) -> DaemonMessage {
    DaemonMessage::Watched(Box::new(snapshot(sessions)))
}
