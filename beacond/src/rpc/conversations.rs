//! Listing, resuming and starting conversations.

use std::time::Duration;

use beacon_agents::Homes;
use beacon_core::{Agent, Hosting, Session, Tracker};
use beacon_proto::v1::{
    Conversation, ListConversationsRequest, ListConversationsResponse, ResumeConversationRequest,
    ResumeConversationResponse,
};
use beacon_system::text;
use tonic::{Code, Status};

use super::Service;
use crate::agents::past::{self, Past};
use crate::api_error::status;
use crate::blocking;
use crate::convert::view;
use crate::places::Launch;
use crate::sources::System;

/// Shorter than a client waits.
const LISTING_DEADLINE: Duration = Duration::from_secs(20);
const USUAL: u32 = 100;
const MOST: u32 = 2000;
const MAX_MATCHES: u32 = 12;

impl Service {
    pub(super) async fn list_conversations(
        &self,
        ListConversationsRequest { limit }: ListConversationsRequest,
    ) -> Result<ListConversationsResponse, Status> {
        let found = self.past("", if limit == 0 { USUAL } else { limit.min(MOST) }).await?;
        let listed = move |tracker: &Tracker| {
            let conversation = |past: Past| Conversation {
                live: tracker
                    .by_key(&Agent::named(past.agent.name), &past.key)
                    .is_some_and(Session::is_live),
                agent: past.agent.name.to_owned(),
                session_id: past.key,
                project: past.folder.project,
                cwd: past.folder.cwd,
                title: past.title,
                update_time: view::stamp(past.updated_at),
            };
            found.into_iter().map(conversation).collect()
        };
        Ok(ListConversationsResponse { conversations: self.engine.read(listed).await? })
    }

    pub(super) async fn resume_conversation(
        &self,
        request: ResumeConversationRequest,
    ) -> Result<ResumeConversationResponse, Status> {
        let caller = request.caller.into();
        self.places.list_if_stale().await;
        if let Some(launch) = self.declared_resume(&request.target, &request.search_path).await? {
            let pane = self.places.launch(&launch, &caller).await?.id.to_string();
            return Ok(ResumeConversationResponse { pane, was_live: false });
        }
        let past = self.one_past(request.target.trim().to_lowercase()).await?;
        let agent = Agent::named(past.agent.name);
        let key = past.key.clone();
        let live = move |tracker: &Tracker| {
            tracker
                .by_key(&agent, &key)
                .filter(|session| session.is_live() && !needs_a_viewer(session))
                .map(|session| session.id.clone())
        };
        if let Some(id) = self.engine.read(live).await? {
            let pane = self
                .inbox
                .jump(&id, &caller, "resume")
                .await?
                .session
                .and_then(|session| session.pane);
            return Ok(ResumeConversationResponse {
                pane: pane.unwrap_or_default().id,
                was_live: true,
            });
        }
        let arguments = past.agent.resume_arguments.iter().map(|word| (*word).to_owned());
        let launch = Launch {
            program: past.agent.name.to_owned(),
            folder: past.folder,
            home: Some((past.agent, past.home)),
            arguments: arguments.chain([past.key]).collect(),
            search_path: request.search_path,
            environment: Vec::new(),
            name: None,
            is_detached: false,
        };
        Ok(ResumeConversationResponse {
            pane: self.places.launch(&launch, &caller).await?.id.to_string(),
            was_live: false,
        })
    }

    /// What reopens the target, if that is an ended session of a declared agent.
    async fn declared_resume(
        &self,
        target: &str,
        search_path: &str,
    ) -> Result<Option<Launch>, Status> {
        let target = target.trim().to_owned();
        let session = self
            .engine
            .read(move |tracker| tracker.get(&tracker.resolve(&target, None, &[]).ok()?).cloned());
        let session = session.await?.filter(|session| !session.is_live());
        let config = self.config.get();
        let Some((agent, session)) = session.and_then(|it| Some((config.declared(&it.agent)?, it)))
        else {
            return Ok(None);
        };
        let Some(((program, arguments), folder)) = agent.resume.split_first().zip(session.folder)
        else {
            let message = format!("`{}` has no command that resumes it", agent.name());
            return Err(status(
                Code::FailedPrecondition,
                "NO_RESUME",
                message,
                "add `resume` to its declaration",
            ));
        };
        let key = session.key.unwrap_or_default();
        Ok(Some(Launch {
            program: program.clone(),
            folder,
            home: None,
            arguments: arguments.iter().map(|word| word.replace("{id}", &key)).collect(),
            search_path: search_path.to_owned(),
            environment: Vec::new(),
            name: None,
            is_detached: false,
        }))
    }

    async fn one_past(&self, target: String) -> Result<Past, Status> {
        let name = target.clone();
        let known = self
            .engine
            .read(move |tracker| tracker.get(&tracker.resolve(&name, None, &[]).ok()?)?.key.clone())
            .await?;
        let mut found = self.past(known.as_ref().unwrap_or(&target), MAX_MATCHES).await?;
        if found.is_empty() {
            found = self.past("", USUAL).await?;
            found.retain(|past| past.folder.project.to_lowercase() == target);
        }
        let name = text::fit(&target, 80);
        if found.len() > 1 || target.is_empty() {
            let row = |past: &Past| {
                format!(
                    "\n  {}  {}",
                    past.key,
                    text::fit(past.title.as_deref().unwrap_or_default(), 38)
                )
            };
            let rows: String = found.iter().take(MAX_MATCHES as usize).map(row).collect();
            return Err(status(
                Code::InvalidArgument,
                "TARGET_AMBIGUOUS",
                format!("`{name}` matches several conversations:{rows}"),
                "name one by its id",
            ));
        }
        found.pop().ok_or_else(|| {
            status(
                Code::NotFound,
                "TARGET_NOT_FOUND",
                format!("no conversation matches `{name}`"),
                "list them with `beacon sessions`",
            )
        })
    }

    async fn past(&self, prefix: &str, limit: u32) -> Result<Vec<Past>, Status> {
        let no_answer = || {
            status(
                Code::Unavailable,
                "FOLDER_SILENT",
                "the agents' folders do not answer",
                "`beacon doctor` says which",
            )
        };
        let mut homes = Homes::default();
        for (agent, home) in self.sources.homes().await.ok_or_else(no_answer)?.iter() {
            // One that is not there may share its data with one that is, and must not be resumed in.
            if blocking::look(home, |home| home.metadata()).await.is_ok() {
                homes.insert(agent, home.clone());
            }
        }
        let prefix = prefix.to_owned();
        let folders = self.intake.folders.clone();
        let listing = tokio::task::spawn_blocking(move || {
            past::list(&homes, &prefix, limit as usize, &folders, &System)
        });
        let listed = tokio::time::timeout(LISTING_DEADLINE, listing).await;
        listed.map_err(|_| no_answer())?.map_err(|error| Status::internal(error.to_string()))
    }
}

/// A shared server shows a conversation, open request and all, to any terminal that asks for it.
fn needs_a_viewer(session: &Session) -> bool {
    session.hosting == Hosting::Shared && session.pane().is_none()
}
