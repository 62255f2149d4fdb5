//! Past conversations, from the agents' own files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use beacon_agents::kit::folder::modified;
use beacon_agents::seam::{Files, FollowedSession, PastLog, Processes, Profile, ReadContext};
use beacon_agents::{FILES, Homes};
use beacon_core::{Fact, Folder, Moment, Observation, Prompter, Source, TitleRank, Titles};

use crate::folders::Folders;

#[derive(Debug)]
pub struct Past {
    pub agent: &'static Profile,
    pub key: String,
    /// The agent's configuration folder that holds it.
    pub home: PathBuf,
    pub folder: Folder,
    pub title: Option<String>,
    pub updated_at: Moment,
}

/// A conversation whose logs have not been opened yet.
struct Candidate<'a> {
    files: &'static dyn Files,
    home: &'a PathBuf,
    key: String,
    /// Oldest first. There are several if it has moved to a new file.
    logs: Vec<PastLog>,
    updated_at: Moment,
}

/// The newest `limit` conversations whose id starts with `prefix`. Only their logs are opened.
pub fn list(
    homes: &Homes,
    prefix: &str,
    limit: usize,
    folders: &Folders,
    processes: &dyn Processes,
) -> Vec<Past> {
    let mut candidates = Vec::new();
    let mut names = BTreeMap::new();
    for &files in FILES {
        for home in homes.of(files.profile().name) {
            names.extend(files.past_names(home));
            candidates.extend(candidates_in(files, home, prefix));
        }
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.updated_at));
    // Two homes may hold one conversation, as a link or as a copy.
    let mut listed = BTreeSet::new();
    candidates.retain(|candidate| listed.insert(candidate.key.clone()));

    let folder_of = &|cwd: &str| folders.get(cwd);
    let context =
        ReadContext { now: crate::now(), folder_of, processes, found: Vec::new(), hand_over: None };
    let read = |Candidate { files, home, key, logs, updated_at }| {
        let mut own = Vec::from_iter(logs.iter().flat_map(|log| files.skim(log, &context)));
        own.retain(|seen| seen.key == key);
        let mut titles = titles(&own)?;
        titles.agent = names.get(&key).cloned().or(titles.agent);
        Some(Past {
            agent: files.profile(),
            key,
            home: home.clone(),
            folder: own.into_iter().find_map(|seen| seen.folder)?,
            title: titles.best().map(str::to_owned),
            updated_at,
        })
    };
    candidates.into_iter().filter_map(read).take(limit).collect()
}

fn candidates_in<'a>(
    files: &'static dyn Files,
    home: &'a PathBuf,
    prefix: &str,
) -> impl Iterator<Item = Candidate<'a>> + use<'a> {
    let prefix = prefix.to_lowercase();
    let logs =
        files.past_logs(home).into_iter().filter(|log| log.key.to_lowercase().starts_with(&prefix));
    let mut logs = Vec::from_iter(
        logs.map(|log| (log.updated_at.unwrap_or_else(|| modified(&log.path)), log)),
    );
    logs.sort_by_key(|(updated_at, _)| *updated_at);
    let mut by_key = BTreeMap::new();
    for (updated_at, log) in logs {
        let key = log.key.clone();
        let new = Candidate { files, home, key: key.clone(), logs: Vec::new(), updated_at };
        let candidate = by_key.entry(key).or_insert(new);
        candidate.updated_at = updated_at;
        candidate.logs.push(log);
    }
    by_key.into_values()
}

/// The titles of sessions that have ended. Their logs are not followed, and titles are not stored.
pub fn titles_of(
    sessions: &[FollowedSession],
    homes: &Homes,
    folders: &Folders,
    processes: &dyn Processes,
) -> Vec<Observation> {
    let folder_of = &|cwd: &str| folders.get(cwd);
    let context =
        ReadContext { now: crate::now(), folder_of, processes, found: Vec::new(), hand_over: None };
    let mut found = Vec::new();
    for &files in FILES {
        let agent = files.profile().name;
        let own = Vec::from_iter(sessions.iter().filter(|session| session.agent.name() == agent));
        let homes = homes.of(agent).filter(|_| !own.is_empty());
        let names: BTreeMap<_, _> = homes.flat_map(|home| files.past_names(home)).collect();
        for session in own {
            let Some(path) = session.log.clone() else { continue };
            let mut seen =
                files.skim(&PastLog { key: session.key.clone(), path, updated_at: None }, &context);
            seen.retain(|seen| seen.key == session.key);
            let Some(titles) = titles(&seen) else { continue };
            for (rank, title) in [
                (TitleRank::Person, titles.person),
                (TitleRank::Agent, names.get(&session.key).cloned().or(titles.agent)),
                (TitleRank::FirstPrompt, titles.first_prompt),
            ] {
                let titled = |title| {
                    Observation::new(
                        context.now,
                        Source::Index,
                        session.agent.clone(),
                        &session.key,
                        Fact::Titled(rank, title),
                    )
                };
                found.extend(title.map(titled));
            }
        }
    }
    found
}

/// `None` if nobody ever prompted it.
fn titles(observations: &[Observation]) -> Option<Titles> {
    let mut titles = Titles::default();
    let mut prompted = false;
    for seen in observations {
        match &seen.fact {
            Fact::Titled(rank, title) => titles.set(*rank, title),
            Fact::Prompted { by: Prompter::Person, text } => {
                prompted = true;
                titles.set(TitleRank::FirstPrompt, text.as_deref().unwrap_or_default());
            }
            _ => {}
        }
    }
    prompted.then_some(titles)
}
