//! Codex's files: the rollouts of each thread, and an index of their names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_core::{Agent, Closure, Fact, Moment, Observation, ParsedTitle, Source, TitleRank};
use beacon_proto::v1::Finding;
use beacon_system::files::writes_are_told_at_close;
use beacon_system::text::count;

use super::index::Index;
use super::paths::{follows, is_rewound, locate, newest_folders, thread_of};
use super::rollout::Rollout;
use super::{Codex, NAME};
use crate::kit::folder::{descendants, entries, is_missing, modified};
use crate::kit::log::{self, Log};
use crate::seam::{Files, FollowedSession, MAX_HOMES, PastLog, ReadContext, Reader};

/// A log that has been quiet this long belongs to no running turn that Beacon does not know of.
const MAX_SILENCE: Duration = Duration::from_secs(600);
/// Enough threads of one name to show that it is ambiguous.
const MAX_NAMESAKES: usize = 4;

impl Files for Codex {
    fn reader(&self, started: Moment) -> Box<dyn Reader> {
        Box::new(CodexReader::new(started))
    }

    fn past_logs(&self, home: &Path) -> Vec<PastLog> {
        let log = |path: PathBuf| {
            Some(PastLog { key: thread_of(&path)?.to_owned(), path, updated_at: None })
        };
        descendants(home.join("sessions"), 4).into_iter().filter_map(log).collect()
    }

    fn skim(&self, log: &PastLog, context: &ReadContext) -> Vec<Observation> {
        open(&log.path, &log.key).skim(context)
    }

    fn past_names(&self, home: &Path) -> Vec<(String, String)> {
        let mut index = Index::new(home);
        index.read();
        index.names.into_iter().collect()
    }
}

fn open(path: &Path, thread: &str) -> Log<Rollout> {
    Log::new(path.to_owned(), Rollout::new(thread, is_rewound(path)))
}

struct CodexReader {
    /// A rollout that was written since then is news.
    scanned_at: Moment,
    indexes: BTreeMap<PathBuf, Index>,
    /// By thread id.
    rollouts: BTreeMap<String, Log<Rollout>>,
    live: BTreeSet<String>,
    /// The titles that have been looked up since the last rescan.
    looked_up: Vec<ParsedTitle>,
}

impl CodexReader {
    fn new(started: Moment) -> CodexReader {
        CodexReader {
            scanned_at: started,
            indexes: BTreeMap::new(),
            rollouts: BTreeMap::new(),
            live: BTreeSet::new(),
            looked_up: Vec::new(),
        }
    }

    /// The newest threads that a title may name, each with its home.
    fn namesakes(&self, title: &ParsedTitle) -> Vec<(PathBuf, String)> {
        let named = |(thread, name): &(&String, &String)| match &title.key_prefix {
            Some(prefix) => thread.starts_with(prefix),
            None => title.names(name),
        };
        let in_home = |(home, index): (&PathBuf, &Index)| {
            let threads = index.names.iter().rev().filter(named).take(MAX_NAMESAKES);
            threads.map(|(thread, _)| (home.clone(), thread.clone())).collect::<Vec<_>>()
        };
        self.indexes.iter().flat_map(in_home).collect()
    }

    /// Makes `path` the thread's log, unless it has one that is as late.
    fn track(&mut self, thread: &str, path: &Path, context: &mut ReadContext) {
        let Some(log) = self.rollouts.get_mut(thread) else {
            self.rollouts.insert(thread.to_owned(), open(path, thread));
            return;
        };
        if follows(path, log.path()) || log.path() != path && is_missing(log.path()) {
            log.read(context);
            let left = std::mem::replace(log, open(path, thread));
            log.known_since = left.known_since;
            log.is_in_turn = left.is_in_turn;
        }
    }

    fn read_rollout(&mut self, path: &Path, context: &mut ReadContext) -> Option<&Log<Rollout>> {
        let thread = thread_of(path)?;
        self.track(thread, path, context);
        let log = self.rollouts.get_mut(thread)?;
        let existed = log.exists();
        log.read(context);
        if !existed && log.exists() {
            self.report_name(thread, context);
        }
        self.rollouts.get(thread)
    }

    fn read_indexes(&mut self, context: &mut ReadContext) {
        let renamed: Vec<_> = self.indexes.values_mut().flat_map(Index::read).collect();
        for thread in renamed
            .iter()
            .filter(|thread| self.rollouts.contains_key(*thread) || self.live.contains(*thread))
        {
            self.report_name(thread, context);
        }
    }

    fn report_name(&self, thread: &str, context: &mut ReadContext) {
        if let Some(name) = self.indexes.values().find_map(|index| index.names.get(thread)) {
            let titled = Fact::Titled(TitleRank::Agent, name.clone());
            context.found.push(Observation::new(
                context.now,
                Source::Index,
                Agent::named(NAME),
                thread,
                titled,
            ));
        }
    }

    /// Reads the rollouts of the newest days that have been written since the last time.
    fn read_recent(&mut self, context: &mut ReadContext) {
        let since = std::mem::replace(&mut self.scanned_at, context.now - Duration::from_secs(1));
        let days: Vec<_> =
            self.indexes.keys().flat_map(|home| newest_folders(home).pop()).flatten().collect();
        for path in days.iter().flat_map(|day| entries(day)).filter(|path| modified(path) >= since)
        {
            self.read_rollout(&path, context);
        }
    }
}

impl Reader for CodexReader {
    fn add_home(&mut self, home: &Path, context: &mut ReadContext) {
        if self.indexes.len() < MAX_HOMES && !self.indexes.contains_key(home) {
            self.indexes.insert(home.to_owned(), Index::new(home));
            self.looked_up.clear();
            self.read_indexes(context);
        }
    }

    fn follow(&mut self, session: &FollowedSession, context: &mut ReadContext) {
        let thread = &session.key;
        let is_new = session.is_live && self.live.insert(thread.clone());
        if !session.is_live {
            self.live.remove(thread);
        }
        if let Some(path) = session.log.as_ref().filter(|_| session.is_live) {
            if let Some(home) = path
                .ancestors()
                .nth(4)
                .filter(|dir| dir.ends_with("sessions"))
                .and_then(Path::parent)
            {
                self.add_home(home, context);
            }
            // A stored session may have a rewound file's id for its key, and that is no thread.
            if thread_of(path).is_none_or(|owner| owner == thread) {
                self.track(thread, path, context);
            }
        }
        if let Some(log) = self.rollouts.get_mut(thread) {
            log.known_since = session.known_since;
            log.is_in_turn = session.is_in_turn;
            log.read(context);
        }
        if is_new {
            self.report_name(thread, context);
        }
    }

    fn changed(&mut self, path: &Path, context: &mut ReadContext) {
        if self.indexes.values().any(|index| index.path() == path) {
            self.read_indexes(context);
        } else if self.indexes.keys().any(|home| path.starts_with(home.join("sessions"))) {
            self.read_rollout(path, context);
        }
    }

    fn poll(&mut self, context: &mut ReadContext) {
        let now = context.now;
        let active = |log: &&mut Log<Rollout>| {
            writes_are_told_at_close()
                || log.is_in_turn
                || log.format.has_open_turn && now.since(log.read_at) < MAX_SILENCE
        };
        self.rollouts.values_mut().filter(active).for_each(|log| log.read(context));
        self.read_indexes(context);
    }

    fn rescan(&mut self, context: &mut ReadContext) {
        self.looked_up.clear();
        self.read_recent(context);
        self.rollouts.values_mut().for_each(|log| log.read(context));
        self.read_indexes(context);
        self.rollouts.retain(|thread, log| {
            self.live.contains(thread) || context.now.since(log.read_at) < MAX_SILENCE
        });
    }

    fn look_up(&mut self, titles: &[&ParsedTitle], context: &mut ReadContext) {
        if !titles.is_empty() {
            self.poll(context);
        }
        let unseen: Vec<_> =
            titles.iter().filter(|title| !self.looked_up.contains(title)).collect();
        if !unseen.is_empty() {
            self.read_recent(context);
        }
        for title in unseen {
            self.looked_up.push((*title).clone());
            for (home, thread) in self.namesakes(title) {
                let Some(path) = locate(&home, &thread).filter(|_| !self.live.contains(&thread))
                else {
                    continue;
                };
                let followed = self
                    .rollouts
                    .get(&thread)
                    .is_some_and(|log| context.now.since(log.read_at) < MAX_SILENCE);
                let quiet = context.now.since(modified(&path)) >= MAX_SILENCE;
                let open =
                    self.read_rollout(&path, context).is_some_and(|log| log.format.has_open_turn);
                // It comes back to life only if the core finds that it is the one on show.
                if !followed && (quiet || !open) {
                    let closed = Fact::Closed(Closure::Exited);
                    context.found.push(Observation::new(
                        context.now,
                        Source::Index,
                        Agent::named(NAME),
                        &thread,
                        closed,
                    ));
                }
            }
        }
    }

    fn homes(&self) -> Vec<PathBuf> {
        self.indexes.keys().cloned().collect()
    }

    /// Codex keeps its log open, so where no hook runs, nothing else may tell that a turn has begun.
    fn needs_polling(&self) -> bool {
        self.rollouts.values().any(|log| log.is_in_turn || writes_are_told_at_close())
    }

    fn watched_folders(&self) -> Vec<PathBuf> {
        let followed =
            self.rollouts.values().filter_map(|log| log.path().parent()).map(Path::to_owned);
        let homes = self.indexes.keys().cloned();
        homes
            .chain(self.indexes.keys().flat_map(|home| newest_folders(home).concat()))
            .chain(followed)
            .collect()
    }

    fn findings(&self) -> Vec<Finding> {
        let live = self.rollouts.iter().filter(|(thread, _)| self.live.contains(*thread));
        let mut findings =
            log::findings(NAME, "rollout", "failures and plans", live.clone().map(|(_, log)| log));
        let broken: u64 = self.indexes.values().map(|index| index.broken).sum();
        let finished = live.clone().any(|(_, log)| log.known_since.is_some() && !log.is_in_turn);
        if broken > 0 {
            findings.push(Finding::notice(
                NAME,
                format!("{} of session_index.jsonl did not parse", count(broken, "line")),
            ));
        } else if finished && self.indexes.values().all(|index| index.names.is_empty()) {
            let message =
                "no session_index.jsonl names its threads, so Beacon may not find their panes";
            findings.push(Finding::notice(NAME, message).with_fix(
                "add \"thread-id\" to `terminal_title` under [tui] in Codex's config.toml",
            ));
        }
        findings
    }
}
