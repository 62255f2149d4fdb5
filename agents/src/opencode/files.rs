//! Follows OpenCode's database for what no plugin tells: `opencode run`, a terminal that was
//! started before the plugin was installed, and past conversations.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_core::{Agent, Fact, Moment, Observation, ParsedTitle, Source, TitleRank};
use beacon_proto::v1::Finding;
use beacon_system::path_from_env;

use super::database::{self, Conversation};
use super::{NAME, OpenCode, events};
use crate::kit::folder::{is_file, metadata};
use crate::kit::log::is_id;
use crate::kit::strays::{self, Held, sole};
use crate::seam::{Files, FollowedSession, MAX_HOMES, PastLog, ReadContext, Reader, Stray};

const DATABASE: &str = "opencode.db";
const WAL: &str = "opencode.db-wal";
/// A row may be stamped this long before it is committed.
const COMMIT_TIME: Duration = Duration::from_secs(2);

impl Files for OpenCode {
    fn reader(&self, started: Moment) -> Box<dyn Reader> {
        Box::new(OpenCodeReader { looked_at: started, ..OpenCodeReader::default() })
    }

    fn past_logs(&self, home: &Path) -> Vec<PastLog> {
        let mut logs = Vec::new();
        for path in databases(home).filter(|path| is_file(path)) {
            let all = database::read(&path, |it| it.written_since(Moment::default()));
            let all = all.into_iter().flatten().map(|it| it.candidate).filter(|it| is_id(&it.key));
            logs.extend(all.map(|it| PastLog {
                key: it.key,
                path: path.clone(),
                updated_at: Some(it.written_at),
            }));
        }
        logs
    }

    fn skim(&self, log: &PastLog, context: &ReadContext) -> Vec<Observation> {
        let read = database::read(&log.path, |it| {
            Ok((it.conversation(&log.key)?, it.first_prompt(&log.key)?))
        });
        let Some((Some(conversation), Some(prompt))) = read else { return Vec::new() };
        let folder = Some((context.folder_of)(&conversation.candidate.cwd));
        let facts = [prompt].into_iter().chain(titled(&conversation));
        facts
            .map(|fact| Observation { folder: folder.clone(), ..seen(&log.key, &log.path, fact) })
            .collect()
    }
}

/// Where it may be. Its data is not kept beside its settings.
fn databases(home: &Path) -> impl Iterator<Item = PathBuf> {
    let beside = home.ancestors().nth(2).filter(|_| home.ends_with(OpenCode::PROFILE.home_folder));
    let user = beside.map(Path::to_owned).or_else(std::env::home_dir);
    let folders = [user.map(|user| user.join(".local/share")), path_from_env("XDG_DATA_HOME")];
    BTreeSet::from_iter(folders.into_iter().flatten().map(|data| data.join(NAME).join(DATABASE)))
        .into_iter()
}

fn titled(Conversation { candidate, title }: &Conversation) -> Option<(Moment, Fact)> {
    Some((candidate.began_at, Fact::Titled(TitleRank::Agent, events::name(title)?.to_owned())))
}

fn seen(key: &str, database: &Path, (at, fact): (Moment, Fact)) -> Observation {
    let log = Some(database.to_owned());
    Observation { log, ..Observation::new(at, Source::Log, Agent::named(NAME), key, fact) }
}

#[derive(Default)]
struct OpenCodeReader {
    homes: BTreeSet<PathBuf>,
    /// Each database, with the state of its write-ahead log at the last change that counted.
    databases: BTreeMap<PathBuf, Option<(u64, std::time::SystemTime)>>,
    held: Held,
    /// The conversations of strays, each with what has been reported of it.
    unhooked: BTreeMap<String, Vec<(Moment, Fact)>>,
    /// When each conversation that no session holds was last written.
    unheld: BTreeMap<String, Moment>,
    /// The names of those sessions are to be read.
    unnamed: BTreeSet<String>,
    has_changed: bool,
    looked_at: Moment,
    wants_listing: bool,
    is_unreadable: bool,
}

impl OpenCodeReader {
    fn existing(&self) -> Vec<PathBuf> {
        self.databases.keys().filter(|path| is_file(path)).cloned().collect()
    }

    fn written_since(&mut self, since: Moment) -> Vec<Conversation> {
        let read = |path: PathBuf| database::read(&path, |it| it.written_since(since));
        let all = Vec::from_iter(self.existing().into_iter().map(read));
        self.is_unreadable = all.iter().any(Option::is_none);
        all.into_iter().flatten().flatten().collect()
    }

    fn read_sessions(&mut self, context: &mut ReadContext) {
        let keys = BTreeSet::from_iter(
            self.unhooked.keys().cloned().chain(std::mem::take(&mut self.unnamed)),
        );
        for path in self.existing().iter().filter(|_| !keys.is_empty()) {
            database::read(path, |database| {
                for key in &keys {
                    let Some(conversation) = database.conversation(key)? else { continue };
                    let mut facts = Vec::from_iter(titled(&conversation));
                    if let Some(reported) = self.unhooked.get_mut(key) {
                        facts.extend(database.last_turn(key, context.now)?);
                        let before = std::mem::replace(reported, facts.clone());
                        facts.retain(|fact| !before.contains(fact));
                    }
                    context.found.extend(facts.into_iter().map(|fact| seen(key, path, fact)));
                }
                Ok(())
            });
        }
    }

    fn notice_unheld(&mut self, now: Moment) {
        let since = std::mem::replace(&mut self.looked_at, now) - COMMIT_TIME;
        let written = self.written_since(since).into_iter().map(|it| it.candidate);
        let unheld = written.filter(|it| !self.held.has(it)).map(|it| (it.key, it.written_at));
        let unheld = BTreeMap::from_iter(unheld);
        self.wants_listing |= unheld.iter().any(|(key, at)| self.unheld.get(key) != Some(at));
        self.unheld = unheld;
    }
}

/// The one conversation in a terminal's folder that its title names.
fn named_by<'a>(stray: &Stray, conversations: &'a [Conversation]) -> Option<&'a Conversation> {
    let name = Some(stray.title.strip_prefix("OC | ")?.replace('…', "..."));
    let title = ParsedTitle { activity: beacon_core::Activity::Resting, key_prefix: None, name };
    sole(conversations.iter().filter(|it| it.candidate.cwd == stray.cwd && title.names(&it.title)))
}

impl Reader for OpenCodeReader {
    fn add_home(&mut self, home: &Path, _context: &mut ReadContext) {
        if self.homes.len() < MAX_HOMES && self.homes.insert(home.to_owned()) {
            self.databases.extend(databases(home).map(|path| (path, None)));
        }
    }

    fn follow(&mut self, session: &FollowedSession, context: &mut ReadContext) {
        if session.is_live && !self.held.live.contains_key(&session.key) {
            self.unnamed.insert(session.key.clone());
        }
        self.held.follow(session, context.now);
        if !session.is_live && self.unhooked.contains_key(&session.key) {
            self.read_sessions(context);
            self.unhooked.remove(&session.key);
        }
    }

    /// It is written many times a second, so it is read at the next poll.
    fn changed(&mut self, path: &Path, _context: &mut ReadContext) {
        if let Some(last) =
            self.databases.get_mut(&path.with_file_name(DATABASE)).filter(|_| path.ends_with(WAL))
        {
            // Reading it makes an empty log, which is no change.
            let state = metadata(path).ok().and_then(|log| Some((log.len(), log.modified().ok()?)));
            let state = state.filter(|(length, _)| *length > 0);
            self.has_changed |= std::mem::replace(last, state) != state;
        }
    }

    fn poll(&mut self, context: &mut ReadContext) {
        if self.needs_polling() {
            self.read_sessions(context);
        }
        if std::mem::take(&mut self.has_changed) {
            self.notice_unheld(context.now);
        }
    }

    fn rescan(&mut self, context: &mut ReadContext) {
        self.read_sessions(context);
    }

    fn adopt(&mut self, strays: &[&Stray], context: &mut ReadContext) {
        let keys = BTreeSet::from_iter(strays.iter().filter_map(|stray| stray.key.clone()));
        // One whose process has just gone keeps its place until its session ends.
        self.unhooked.retain(|key, _| keys.contains(key) || self.held.is_in_turn(key));
        for key in keys {
            self.unhooked.entry(key).or_default();
        }
        let (runs, terminals): (Vec<&Stray>, Vec<_>) =
            strays.iter().partition(|stray| stray.is_headless);
        let runs = Vec::from_iter(runs.into_iter().filter(|run| run.key.is_none()));
        let terminals =
            Vec::from_iter(terminals.into_iter().filter(|it| it.title.starts_with("OC | ")));
        let Some(since) = runs.iter().chain(&terminals).map(|it| it.process.launched_at).min()
        else {
            return;
        };
        let conversations = self.written_since(since - COMMIT_TIME);
        let candidates = Vec::from_iter(conversations.iter().map(|it| it.candidate.clone()));
        let named =
            terminals.iter().filter_map(|it| Some((*it, &named_by(it, &conversations)?.candidate)));
        let mut pairs =
            Vec::from_iter(named.filter(|(_, it)| !self.held.live.contains_key(&it.key)));
        pairs.extend(self.held.pair(&runs, &candidates, context.now));
        for (stray, candidate) in pairs {
            if strays::open(stray, &candidate.key, context) {
                self.unhooked.insert(candidate.key.clone(), Vec::new());
                self.read_sessions(context);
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
        self.has_changed
            || !self.unnamed.is_empty()
            || self.unhooked.keys().any(|key| self.held.is_in_turn(key))
    }

    fn watched_folders(&self) -> Vec<PathBuf> {
        self.databases.keys().filter_map(|path| path.parent()).map(Path::to_owned).collect()
    }

    fn findings(&self) -> Vec<Finding> {
        let message =
            "its database cannot be read, so Beacon misses `opencode run` and past conversations";
        let finding = Finding::notice(NAME, message)
            .with_fix("update Beacon if the agent has changed its files");
        Vec::from_iter(self.is_unreadable.then_some(finding))
    }
}
