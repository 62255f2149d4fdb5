//! Past conversations, from the agents' own files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use beacon_agents::kit::folder::modified;
use beacon_agents::kit::log;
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
    /// Until it `is_dated`, this is its file's time, which is no earlier than its last line's.
    updated_at: Moment,
    is_dated: bool,
}

/// What Beacon has recorded of a conversation, and its files may not tell.
#[derive(Default)]
pub struct Recorded {
    pub agent: String,
    pub log: Option<PathBuf>,
    pub home: Option<PathBuf>,
    /// Its name and its branch.
    pub labels: Vec<String>,
}

/// Gives the newest first, and opens a log for its date only when that may be the next.
struct Newest<'a> {
    candidates: BTreeMap<(Moment, String), Candidate<'a>>,
    since: Moment,
}

impl<'a> Iterator for Newest<'a> {
    type Item = Candidate<'a>;

    fn next(&mut self) -> Option<Candidate<'a>> {
        loop {
            let (_, mut next) =
                self.candidates.pop_last().filter(|((at, _), _)| *at >= self.since)?;
            if std::mem::replace(&mut next.is_dated, true) {
                return Some(next);
            }
            let written = next.logs.iter().filter_map(|log| log::last_written(&log.path)).max();
            next.updated_at = written.unwrap_or(next.updated_at).min(next.updated_at);
            self.candidates.insert((next.updated_at, next.key.clone()), next);
        }
    }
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
    /// By each conversation's id.
    pub recorded: BTreeMap<String, Recorded>,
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
            let mut logs = files.past_logs(home);
            logs.extend(moved_logs(files, home, &logs, wanted));
            candidates.extend(candidates_in(files, home, logs, &wanted.prefix));
        }
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.updated_at));
    // Two homes may hold one conversation, as a link or as a copy.
    let mut listed = BTreeSet::new();
    candidates.retain(|it| listed.insert(it.key.clone()));
    let candidates =
        candidates.into_iter().map(|it| ((it.updated_at, it.key.clone()), it)).collect();
    let queue = Mutex::new(Newest { candidates, since: wanted.since }.enumerate());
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
            let recorded =
                wanted.recorded.get(&candidate.key).into_iter().flat_map(|it| &it.labels);
            let labels = recorded.chain(names.get(&candidate.key));
            let line =
                query.as_ref().map(|query| candidate.matching_line(query, labels, is_cancelled));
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
    fn matching_line<'a>(
        &self,
        query: &Query,
        labels: impl Iterator<Item = &'a String>,
        is_cancelled: &AtomicBool,
    ) -> Option<String> {
        let history = find(HISTORIES, self.files.profile().name)?;
        let mut search = Search::new(query, is_cancelled);
        labels.for_each(|label| search.see(label));
        for log in &self.logs {
            history.search(log, &mut search);
        }
        search.finish()
    }

    fn read(self, names: &BTreeMap<String, String>, context: &ReadContext) -> Option<Past> {
        let Candidate { files, home, key, logs, updated_at, .. } = self;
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

/// Those that a flag or a variable has put elsewhere, as far as Beacon has seen one of them run.
fn moved_logs(files: &dyn Files, home: &Path, usual: &[PastLog], wanted: &Wanted) -> Vec<PastLog> {
    let usual_home = files.profile().usual_home(&std::env::home_dir().unwrap_or_default());
    let mut known = BTreeSet::from_iter(usual.iter().map(|log| log.key.clone()));
    let mut moved = Vec::new();
    for (key, recorded) in &wanted.recorded {
        let is_here = recorded.agent == files.profile().name
            && recorded.home.as_ref().unwrap_or(&usual_home) == home;
        if let Some(log) = recorded.log.as_ref().filter(|_| is_here && !known.contains(key)) {
            moved.extend(
                files.logs_beside(log).into_iter().filter(|it| known.insert(it.key.clone())),
            );
        }
    }
    moved
}

fn candidates_in<'a>(
    files: &'static dyn Files,
    home: &'a PathBuf,
    logs: Vec<PastLog>,
    prefix: &str,
) -> impl Iterator<Item = Candidate<'a>> + use<'a> {
    let prefix = prefix.to_lowercase();
    let logs = logs.into_iter().filter(|log| log.key.to_lowercase().starts_with(&prefix));
    let mut logs = Vec::from_iter(
        logs.map(|log| (log.updated_at.unwrap_or_else(|| modified(&log.path)), log)),
    );
    logs.sort_by_key(|(updated_at, _)| *updated_at);
    let mut by_key = BTreeMap::new();
    for (updated_at, log) in logs {
        let key = log.key.clone();
        let new = Candidate {
            files,
            home,
            key: key.clone(),
            logs: Vec::new(),
            updated_at,
            is_dated: log.updated_at.is_some(),
        };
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
