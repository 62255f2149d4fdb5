//! Listing and searching past conversations.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use beacon_agents::Homes;
use beacon_agents::seam::{MAX_WORD_CHARS, MAX_WORDS, Query};
use beacon_core::{Agent, Moment, Session, Tracker};
use beacon_proto::v1::{Conversation, ListConversationsRequest, ListConversationsResponse};
use beacon_proto::{Reason, time};
use beacon_system::text;

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result, invalid};
use crate::base::blocking;
use crate::convert::view;
use crate::git::Folders;
use crate::observe::past::{self, Past, Recorded, Wanted};
use crate::observe::sources::System;

/// Shorter than a client waits.
const LISTING_DEADLINE: Duration = Duration::from_secs(20);
/// For a listing that may have to open every log.
const SEARCH_DEADLINE: Duration = Duration::from_secs(300);
const USUAL: u32 = 100;
const MOST: u32 = 2000;
const MAX_MATCHES: usize = 12;
const SHORTEST_ID: usize = 8;

impl Actions {
    pub async fn list_conversations(
        &self,
        request: ListConversationsRequest,
    ) -> Result<ListConversationsResponse> {
        let ListConversationsRequest { limit, words, since_time, projects, agents } = request;
        let limit = if limit == 0 { USUAL } else { limit.min(MOST) } as usize;
        let since = Moment(since_time.map_or(0, time::ms));
        let wanted =
            Wanted { limit, since, agents, projects, query: query(&words)?, ..Wanted::default() };
        let found = self.past(wanted).await?;
        let folders = self.folders.clone();
        let listed = move |tracker: &Tracker| {
            let conversation = |past: Past| {
                let session = tracker.by_key(&Agent::named(past.agent.name), &past.key);
                Conversation {
                    live: session.is_some_and(Session::is_live),
                    label: session.map_or_else(|| label(&past, &folders), Session::label),
                    agent: past.agent.name.to_owned(),
                    session_id: past.key,
                    project: past.folder.project,
                    cwd: past.folder.cwd,
                    title: past.title,
                    matching_line: past.matching_line,
                    update_time: view::stamp(past.updated_at),
                }
            };
            found.into_iter().map(conversation).collect()
        };
        Ok(ListConversationsResponse { conversations: self.engine.read(listed).await? })
    }

    /// The one conversation that has this id, or else this project, or else these words. A short
    /// start of an id may be a word too.
    pub(super) async fn one_past(&self, target: &str) -> Result<Past> {
        let any = || Wanted { limit: MAX_MATCHES, ..Wanted::default() };
        let mut found = self.past(Wanted { prefix: target.to_owned(), ..any() }).await?;
        if found.is_empty() || target.len() < SHORTEST_ID {
            let mut others =
                self.past(Wanted { projects: vec![target.to_owned()], ..any() }).await?;
            if others.is_empty() {
                let words = Vec::from_iter(target.split_whitespace().map(str::to_owned));
                others = self.past(Wanted { query: query(&words)?, ..any() }).await?;
            }
            others.retain(|other| found.iter().all(|past| past.key != other.key));
            found.extend(others);
        }
        let name = text::fit(target, 80);
        if found.len() > 1 || target.is_empty() {
            let row = |past: &Past| {
                let about = past.matching_line.as_ref().or(past.title.as_ref());
                format!("\n  {}  {}", past.key, text::fit(about.map_or("", String::as_str), 38))
            };
            let rows: String = found.iter().map(row).collect();
            return Err(ApiError::new(
                Reason::TargetAmbiguous,
                format!("`{name}` matches several conversations:{rows}"),
                "name one by its id",
            ));
        }
        found.pop().ok_or_else(|| {
            ApiError::new(
                Reason::TargetNotFound,
                format!("no conversation matches `{name}`"),
                "list them with `beacon conversations`",
            )
        })
    }

    async fn past(&self, mut wanted: Wanted) -> Result<Vec<Past>> {
        let all = |tracker: &Tracker| tracker.sessions().filter_map(recorded).collect();
        wanted.recorded = self.engine.read(all).await?;
        let no_answer = || {
            ApiError::new(
                Reason::FolderSilent,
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
        let is_search = wanted.query.is_some() || !wanted.projects.is_empty();
        let folders = self.folders.clone();
        let cancellation = Cancellation::default();
        let is_cancelled = cancellation.0.clone();
        let listing = tokio::task::spawn_blocking(move || {
            past::list(&homes, &wanted, &folders, &System, &is_cancelled)
        });
        let deadline = if is_search { SEARCH_DEADLINE } else { LISTING_DEADLINE };
        let listed = tokio::time::timeout(deadline, listing).await;
        Ok(listed.map_err(|_| no_answer())??)
    }
}

fn recorded(session: &Session) -> Option<(String, Recorded)> {
    let details = &session.details;
    let recorded = Recorded {
        agent: session.agent.name().to_owned(),
        log: session.log.clone(),
        home: details.start.as_ref().and_then(|start| start.home.clone()),
        labels: details.identity.name.iter().chain(&details.checkout.branch).cloned().collect(),
    };
    Some((session.key.clone()?, recorded))
}

/// Stops a search whose caller has hung up.
#[derive(Default)]
struct Cancellation(Arc<AtomicBool>);

impl Drop for Cancellation {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn query(words: &[String]) -> Result<Option<Query>> {
    let too_long = || {
        invalid(format!("a search takes up to {MAX_WORDS} words of {MAX_WORD_CHARS} characters"))
    };
    Ok(Some(Query::new(words).ok_or_else(too_long)?).filter(|query| !query.is_empty()))
}

/// Its branch is no longer known, so a worktree's folder stands for that.
fn label(past: &Past, folders: &Folders) -> String {
    let cwd = Path::new(&past.folder.cwd);
    let is_worktree = folders.root_of(&past.folder.cwd).is_some_and(|root| !cwd.starts_with(root));
    match cwd.file_name().filter(|_| is_worktree) {
        Some(name) => format!("{}/{}", past.folder.project, name.display()),
        None => past.folder.project.clone(),
    }
}
