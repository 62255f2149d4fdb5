//! What a shell offers for a TARGET.

use std::time::Duration;

use beacon_proto::client;
use beacon_proto::v1::{ListSessionsRequest, Session};
use beacon_system::{Paths, text};
use clap_complete::{ArgValueCandidates, CompletionCandidate};

const PATIENCE: Duration = Duration::from_secs(1);

pub fn targets() -> ArgValueCandidates {
    ArgValueCandidates::new(|| {
        let mut candidates = Vec::new();
        for session in sessions().unwrap_or_default() {
            let about = text::line(&format!(
                "{} {} in {}",
                session.agent,
                session.state().word(),
                session.label
            ));
            // Not every shell quotes what it completes.
            let is_plain = session.label.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
            let names = [session.id].into_iter().chain(is_plain.then_some(session.label));
            candidates.extend(
                names.map(|name| CompletionCandidate::new(name).help(Some(about.clone().into()))),
            );
        }
        candidates
    })
}

/// A key press never starts the daemon.
fn sessions() -> Option<Vec<Session>> {
    let list = async {
        let mut daemon = client::connect(&Paths::from_env().ok()?).await.ok()?;
        Some(daemon.list_sessions(ListSessionsRequest::default()).await.ok()?.into_inner().sessions)
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    runtime.block_on(async { tokio::time::timeout(PATIENCE, list).await.ok()? })
}
