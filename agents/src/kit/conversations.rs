//! The reader of an agent that keeps one log for each conversation, and no note of its processes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use beacon_core::{Fact, Moment, ProcessId};
use beacon_proto::v1::Finding;
use beacon_system::text::count;

use super::folder::{entries, is_dir, modified};
use super::log::{self, Format, Log};
use super::strays::{self, Candidate, Held};
use crate::seam::{FollowedSession, MAX_HOMES, ReadContext, Reader, Stray};

/// How one agent lays its logs out.
pub trait Layout: Format + Send + 'static {
    const AGENT: &'static str;
    /// What Beacon misses without a log.
    const LOSES: &'static str;
    /// Why an agent may run no hooks, and what to do.
    const UNHOOKED: &'static str;

    fn of(key: &str) -> Self;

    /// The folder of the logs of a stray's conversations.
    fn folder_for(home: &Path, stray: &Stray) -> Option<PathBuf>;

    /// The id of the conversation that a log holds, and when it began.
    fn identify(log: &Path) -> Option<(String, Moment)>;

    /// The log of a conversation, where no hook has named it.
    fn find(home: &Path, key: &str) -> Option<PathBuf>;
}

pub struct Conversations<L> {
    homes: BTreeSet<PathBuf>,
    held: Held,
    logs: BTreeMap<String, Log<L>>,
    /// Where strays would write.
    stray_folders: BTreeSet<PathBuf>,
    /// What each log there was found to be, as of when it was written. `None` has had no prompt.
    examined: BTreeMap<PathBuf, (Moment, Option<Candidate>)>,
    /// The strays that have been given a conversation, with their working folders.
    adopted: BTreeMap<ProcessId, String>,
    wants_listing: bool,
}

impl<L> Default for Conversations<L> {
    fn default() -> Self {
        Conversations {
            homes: BTreeSet::new(),
            held: Held::default(),
            logs: BTreeMap::new(),
            stray_folders: BTreeSet::new(),
            examined: BTreeMap::new(),
            adopted: BTreeMap::new(),
            wants_listing: false,
        }
    }
}

impl<L: Layout> Conversations<L> {
    fn read(&mut self, key: &str, context: &mut ReadContext) {
        let Some(log) = self.logs.get_mut(key) else { return };
        log.known_since = self.held.live.get(key).and_then(|session| session.known_since);
        log.read(context);
        let changes = log.format.review(context);
        context.found.extend(changes);
    }

    fn read_where(&mut self, is_due: impl Fn(&Self, &str) -> bool, context: &mut ReadContext) {
        for key in Vec::from_iter(self.logs.keys().filter(|key| is_due(self, key)).cloned()) {
            self.read(&key, context);
        }
    }

    /// The logs in a stray's folder that have been written since it was launched.
    fn examine(&mut self, folder: &Path, stray: &Stray, context: &ReadContext) {
        let is_read = |path: &PathBuf| self.logs.values().any(|log| log.path() == path);
        for path in Vec::from_iter(entries(folder).into_iter().filter(|path| !is_read(path))) {
            let written_at = modified(&path).min(context.now);
            if written_at < stray.process.launched_at {
                continue;
            }
            match self.examined.get_mut(&path) {
                Some((_, Some(known))) => known.written_at = written_at,
                Some((at, None)) if *at == written_at => {}
                _ => {
                    let candidate = candidate::<L>(&path, &stray.cwd, written_at, context);
                    self.examined.insert(path, (written_at, candidate));
                }
            }
        }
    }
}

fn candidate<L: Layout>(
    path: &Path,
    cwd: &str,
    written_at: Moment,
    context: &ReadContext,
) -> Option<Candidate> {
    let (key, began_at) = L::identify(path)?;
    let seen = Log::new(path.to_owned(), L::of(&key)).skim(context);
    let is_prompted = seen.iter().any(|seen| matches!(seen.fact, Fact::Prompted { .. }));
    is_prompted.then(|| Candidate { key, cwd: cwd.to_owned(), began_at, written_at })
}

impl<L: Layout> Reader for Conversations<L> {
    fn add_home(&mut self, home: &Path, _context: &mut ReadContext) {
        if self.homes.len() < MAX_HOMES {
            self.homes.insert(home.to_owned());
        }
    }

    fn follow(&mut self, session: &FollowedSession, context: &mut ReadContext) {
        let key = &session.key;
        // A log may be made only with the first answer.
        let is_news = self.held.live.get(key) != Some(session);
        self.held.follow(session, context.now);
        if !session.is_live {
            // Its last lines may say how its turn ended.
            self.read(key, context);
            self.logs.remove(key);
            return;
        }
        let known = self.logs.get(key).map(|log| log.path().clone());
        let searched = || self.homes.iter().filter(|_| is_news).find_map(|home| L::find(home, key));
        let path = session.log.clone().or(known.clone()).or_else(searched);
        if let Some(path) = path.filter(|path| known.as_ref() != Some(path)) {
            self.logs.insert(key.clone(), Log::new(path, L::of(key)));
        }
        self.read(key, context);
    }

    fn changed(&mut self, path: &Path, context: &mut ReadContext) {
        match self.logs.iter().find(|(_, log)| log.path() == path) {
            Some((key, _)) => self.read(&key.clone(), context),
            None => {
                let is_strays =
                    |folder: &PathBuf| folder == path || Some(&**folder) == path.parent();
                self.wants_listing |= self.stray_folders.iter().any(is_strays);
            }
        }
    }

    fn poll(&mut self, context: &mut ReadContext) {
        self.read_where(|reader, key| reader.held.is_in_turn(key), context);
    }

    fn rescan(&mut self, context: &mut ReadContext) {
        self.read_where(|_, _| true, context);
        self.logs.retain(|key, _| self.held.live.contains_key(key));
    }

    fn adopt(&mut self, strays: &[&Stray], context: &mut ReadContext) {
        self.stray_folders.clear();
        for stray in strays {
            let folders = self.homes.iter().filter_map(|home| L::folder_for(home, stray));
            for folder in Vec::from_iter(folders) {
                self.examine(&folder, stray, context);
                self.stray_folders.insert(folder);
            }
        }
        let is_of_a_stray =
            |path: &Path| path.parent().is_some_and(|it| self.stray_folders.contains(it));
        self.examined.retain(|path, _| is_of_a_stray(path));
        self.adopted.retain(|process, _| strays.iter().any(|stray| stray.process.id == *process));
        let found = self.examined.iter().filter_map(|(path, (_, it))| Some((path, it.as_ref()?)));
        let (paths, candidates): (Vec<_>, Vec<_>) =
            found.map(|(path, it)| (path.clone(), it.clone())).unzip();
        for (stray, Candidate { key, .. }) in self.held.pair(strays, &candidates, context.now) {
            if let Some(index) = candidates.iter().position(|candidate| candidate.key == *key)
                && strays::open(stray, key, context)
            {
                self.adopted.insert(stray.process.id, stray.cwd.clone());
                self.logs.insert(key.clone(), Log::new(paths[index].clone(), L::of(key)));
                self.read(key, context);
            }
        }
    }

    fn wants_listing(&mut self) -> bool {
        std::mem::take(&mut self.wants_listing)
    }

    fn homes(&self) -> Vec<PathBuf> {
        self.homes.iter().cloned().collect()
    }

    fn needs_polling(&self) -> bool {
        self.held.live.values().any(|session| session.is_in_turn)
    }

    fn watched_folders(&self) -> Vec<PathBuf> {
        let of_logs = self.logs.values().filter_map(|log| log.path().parent());
        // The first conversation in a working folder makes its folder.
        let of_strays = self.stray_folders.iter();
        let of_strays =
            of_strays.filter_map(|folder| folder.ancestors().take(2).find(|it| is_dir(it)));
        of_logs.chain(of_strays).map(Path::to_owned).collect()
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings = log::findings(L::AGENT, "log", L::LOSES, self.logs.values());
        if let Some(cwd) = self.adopted.values().next() {
            let agents = count(self.adopted.len(), "session");
            let message = format!(
                "no hook runs in {agents}, such as one in {cwd}, so requests have no text or are missed"
            );
            findings.push(Finding::notice(L::AGENT, message).with_fix(L::UNHOOKED));
        }
        findings
    }
}
