//! Past conversations, from the agents' own files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use beacon_agents::kit::folder::modified;
use beacon_agents::seam::{
    Files, FollowedSession, PastLog, Processes, Profile, Query, ReadContext, Search,
};
use beacon_agents::{FILES, HISTORIES, Homes, find};
use beacon_core::{Fact, Folder, Moment, Observation, Prompter, Source, TitleRank, Titles};
use beacon_system::process;

use crate::base::{lock, now};
use crate::git::Folders;

const MAX_THREADS: usize = 4;

#[derive(Debug)]
pub struct Past {
    pub agent: &'static Profile,
    pub key: String,
    /// The agent's configuration folder that holds it.
    pub home: PathBuf,
    /// Its newest.
    pub log: Option<PathBuf>,
    pub folder: Folder,
    pub title: Option<String>,
    pub matching_line: Option<String>,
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

#[derive(Default)]
pub struct Wanted {
    /// Of its id.
    pub prefix: String,
    pub limit: usize,
    pub since: Moment,
    /// Any of these, in any letter case. Empty means all.
    pub agents: Vec<String>,
    pub projects: Vec<String>,
    pub query: Option<Query>,
}

/// The newest conversations that are wanted. Logs are opened only until there are enough.
pub fn list(
    homes: &Homes,
    wanted: &Wanted,
    folders: &Folders,
    processes: &(dyn Processes + Sync),
    is_cancelled: &AtomicBool,
) -> Vec<Past> {
    let mut candidates = Vec::new();
    let mut names = BTreeMap::new();
    for &files in FILES.iter().filter(|files| is_among(files.profile().name, &wanted.agents)) {
        for home in homes.of(files.profile().name) {
            names.extend(files.past_names(home));
            candidates.extend(candidates_in(files, home, &wanted.prefix));
        }
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.updated_at));
    // Two homes may hold one conversation, as a link or as a copy.
    let mut listed = BTreeSet::new();
    candidates.retain(|it| it.updated_at >= wanted.since && listed.insert(it.key.clone()));
    let queue = Mutex::new(candidates.into_iter().enumerate());
    let found = Mutex::new(BTreeMap::new());
    let next = || {
        let needs_more = lock(&found).len() < wanted.limit && !is_cancelled.load(Ordering::Relaxed);
        needs_more.then(|| lock(&queue).next()).flatten()
    };
    let work = || {
        process::lower_thread_priority();
        let folder_of = &|cwd: &str| folders.get(cwd);
        let context =
            ReadContext { now: now(), folder_of, processes, found: Vec::new(), hand_over: None };
        let query = wanted.query.clone();
        while let Some((index, candidate)) = next() {
            let line = query.as_ref().map(|query| candidate.matching_line(query, is_cancelled));
            if line != Some(None)
                && let Some(past) = candidate.read(&names, &context)
                && is_among(&past.folder.project, &wanted.projects)
            {
                lock(&found).insert(index, Past { matching_line: line.flatten(), ..past });
            }
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    std::mem::take(&mut *lock(&found)).into_values().take(wanted.limit).collect()
}

fn is_among(name: &str, names: &[String]) -> bool {
    names.is_empty() || names.iter().any(|one| one.to_lowercase() == name.to_lowercase())
}

impl Candidate<'_> {
    fn matching_line(&self, query: &Query, is_cancelled: &AtomicBool) -> Option<String> {
        let history = find(HISTORIES, self.files.profile().name)?;
        let mut search = Search::new(query, is_cancelled);
        for log in &self.logs {
            history.search(log, &mut search);
        }
        search.finish()
    }

    fn read(self, names: &BTreeMap<String, String>, context: &ReadContext) -> Option<Past> {
        let Candidate { files, home, key, logs, updated_at } = self;
        let mut own = Vec::from_iter(logs.iter().flat_map(|log| files.skim(log, context)));
        own.retain(|seen| seen.key == key);
        let mut titles = titles(&own)?;
        titles.agent = names.get(&key).cloned().or(titles.agent);
        Some(Past {
            agent: files.profile(),
            key,
            home: home.clone(),
            log: logs.into_iter().next_back().map(|log| log.path),
            folder: own.into_iter().find_map(|seen| seen.folder)?,
            title: titles.best().map(str::to_owned),
            matching_line: None,
            updated_at,
        })
    }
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
        ReadContext { now: now(), folder_of, processes, found: Vec::new(), hand_over: None };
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
