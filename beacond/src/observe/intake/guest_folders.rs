//! Empties the guests' folders. They are polled, since a mount from another system passes no events.

use std::sync::Arc;
use std::time::Duration;

use beacon_proto::guest;
use beacon_proto::v1::{Finding, Hosting, Origin};
use futures_util::future::join_all;

use super::Intake;
use crate::base::blocking;
use crate::engine::Handle;
use crate::observe::guests::{self, Guest};

const POLL: Duration = Duration::from_millis(250);
/// From one folder at each poll, which keeps a backlog within a guest's rate.
const MAX_TAKEN: usize = 20;
const SUBJECT: &str = "guests";

#[derive(Clone)]
pub struct GuestFolders {
    pub intake: Arc<Intake>,
    pub engine: Handle,
}

impl GuestFolders {
    pub async fn follow(self) {
        let mut listed = self.intake.panes.guests.subscribe();
        let mut followed = Vec::new();
        listed.mark_changed();
        loop {
            if followed.is_empty() || listed.has_changed().unwrap_or(false) {
                let _ = listed.changed().await;
                // One that has just gone may have left its last words.
                self.take_all(&followed).await;
                followed = self.with_origins(listed.borrow_and_update().clone());
            }
            self.take_all(&followed).await;
            tokio::time::sleep(POLL).await;
        }
    }

    /// Of two guests with one folder, either could speak for the other, so neither is heard.
    fn with_origins(&self, mut all: Vec<Guest>) -> Vec<(Guest, Origin)> {
        all.retain(|guest| guest.folder.is_some());
        let is_alone =
            |it: &&Guest| all.iter().filter(|other| other.folder == it.folder).count() == 1;
        let (alone, sharing): (Vec<_>, Vec<_>) = all.iter().partition(is_alone);
        match sharing.first().and_then(|guest| guest.folder.as_ref()) {
            Some(folder) => {
                let message = format!("several agents have {}, so none is heard", folder.display());
                let fix = format!("give each its own folder in {}", guest::VARIABLE);
                self.intake.health.set(SUBJECT, Finding::fault(SUBJECT, message, &fix));
            }
            None => self.intake.health.clear(SUBJECT),
        }
        let with_origin =
            |it: &Guest| (it.clone(), guests::origin_of(it.agent.name(), it.process.id.pid));
        alone.into_iter().map(with_origin).collect()
    }

    async fn take_all(&self, followed: &[(Guest, Origin)]) {
        join_all(followed.iter().map(|(guest, origin)| self.take(guest, origin))).await;
    }

    async fn take(&self, guest: &Guest, origin: &Origin) {
        let Some(folder) = &guest.folder else { return };
        let taken = blocking::look(folder, |folder| guest::take(folder, MAX_TAKEN)).await;
        let mut received = Vec::new();
        for event in taken.unwrap_or_default() {
            let Some(event) = event else {
                self.intake.health.count(SUBJECT, "files that held no event", 1);
                continue;
            };
            // It would take the pane from the agent that has run it.
            if event.origin.as_ref().is_some_and(|told| told.hosting() == Hosting::Nested) {
                continue;
            }
            let is_own = beacon_agents::named(&event.agent) == guest.agent;
            received.extend(
                self.intake.receive_from_guest(event, is_own.then(|| origin.clone())).await,
            );
        }
        if !received.is_empty() {
            let _ = self.engine.report(received).await;
        }
    }
}
