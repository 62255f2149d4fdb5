//! Events sent straight to the API, for tests that need many.

use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Declaration, Event, Fact, ReportEventRequest, State};

use super::Bed;

/// The tool `tool` gives the state of one of its sessions.
pub fn declaration(key: &str, state: State) -> Event {
    let kind = Kind::Declaration(Declaration { state: state.into(), message: None });
    Event {
        id: beacon_hook::event_id(),
        agent: "tool".to_owned(),
        session_id: key.to_owned(),
        facts: vec![Fact { kind: Some(kind) }],
        ..Event::default()
    }
}

impl Bed {
    /// One after the other, over one connection.
    pub fn send(&self, events: impl IntoIterator<Item = Event>) -> Vec<Result<(), tonic::Status>> {
        self.rpc(async |mut daemon| {
            let mut results = Vec::new();
            for event in events {
                let request = ReportEventRequest { event: Some(event), can_hold: false };
                results.push(daemon.report_event(request).await.map(drop));
            }
            results
        })
    }
}
