//! Follows OpenCode's database for what no plugin tells: `opencode run`, a terminal that was
//! started before the plugin was installed, and past conversations.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_core::{Agent, Fact, Moment, Observation, ParsedTitle, Source, TitleRank};
use beacon_proto::v1::Finding;
use beacon_system::files::writes_are_told_at_close;
use beacon_system::process;

use super::database::{self, Conversation};
use super::{NAME, OpenCode, events, paths};
use crate::kit::folder::{is_dir, is_file, metadata};
use crate::kit::log::is_id;
use crate::kit::strays::{self, Candidate, Held, sole};
use crate::seam::{Files, FollowedSession, MAX_HOMES, PastLog, ReadContext, Reader, Stray};

/// A row may be stamped this long before it is committed.
const COMMIT_TIME: Duration = Duration::from_secs(2);

impl Files for OpenCode {
    fn reader(&self, started: Moment) -> Box<dyn Reader> {
        Box::new(OpenCodeReader { looked_at: started, ..OpenCodeReader::default() })
    }

    fn past_logs(&self, home: &Path) -> Vec<PastLog> {
        let all = paths::data_folders(home).flat_map(|folder| paths::databases_in(&folder));
        all.chain(paths::own_database()).flat_map(|database| self.logs_beside(&database)).collect()
    }

    fn logs_beside(&self, log: &Path) -> Vec<PastLog> {
        let all = database::read(log, |it| it.written_since(Moment::default()));
        let all = all.into_iter().flatten().map(|it| it.candidate).filter(|it| is_id(&it.key));
        let past = |it: Candidate| PastLog {
            key: it.key,
            path: log.to_owned(),
            updated_at: Some(it.written_at),
        };
        all.map(past).collect()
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
    /// The folders that may hold databases.
    data_folders: BTreeSet<PathBuf>,
    /// Each database, with the state of its write-ahead log at the last change that counted.
    databases: BTreeMap<PathBuf, Option<(u64, std::time::SystemTime)>>,
    held: Held,
    /// The conversations of strays, each with what has been reported of it.
    unhooked: BTreeMap<String, Vec<(Moment, Fact)>>,
    /// When each conversation that no session holds was last written.
    unheld: BTreeMap<String, Moment>,
    /// The sessions whose name and last turn are to be read once, though their plugin runs.
    due: BTreeSet<String>,
    has_changed: bool,
    /// An OpenCode with no plugin is running.
    has_strays: bool,
    looked_at: Moment,
    wants_listing: bool,
    is_unreadable: bool,
}

impl OpenCodeReader {
    /// Follows a database that a variable has moved, and those of other builds beside it.
    fn add_place(&mut self, database: Option<PathBuf>) {
        if let Some(database) = database.filter(|_| self.databases.len() < MAX_HOMES) {
            self.data_folders.extend(database.parent().map(Path::to_owned));
            self.databases.entry(database).or_default();
        }
    }

    fn find_databases(&mut self) {
        for path in
            self.data_folders.iter().flat_map(|folder| paths::databases_in(folder)).take(MAX_HOMES)
        {
            self.databases.entry(path).or_default();
        }
    }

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
        let keys =
            BTreeSet::from_iter(self.unhooked.keys().cloned().chain(std::mem::take(&mut self.due)));
        for path in self.existing().iter().filter(|_| !keys.is_empty()) {
            database::read(path, |database| {
                for key in &keys {
                    let Some(conversation) = database.conversation(key)? else { continue };
                    let mut facts = Vec::from_iter(titled(&conversation));
                    if let Some(reported) = self.unhooked.get_mut(key) {
                        facts.extend(database.last_turn(key, context.now)?);
                        let before = std::mem::replace(reported, facts.clone());
                        facts.retain(|fact| !before.contains(fact));
                    } else if let Some((at, _)) = database.last_turn(key, context.now)?.pop() {
                        facts.push((at, Fact::TurnLogged));
                    }
                    context.found.extend(facts.into_iter().map(|fact| seen(key, path, fact)));
                }
                Ok(())
            });
        }
    }

    fn has_news(&self) -> bool {
        self.has_changed
            || !self.due.is_empty()
            || self.unhooked.keys().any(|key| self.held.is_in_turn(key))
    }

    /// It keeps its write-ahead log open, and macOS tells of no write to such a file.
    fn lacks_events(&self) -> bool {
        writes_are_told_at_close() && (self.has_strays || !self.unhooked.is_empty())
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
            self.data_folders.extend(paths::data_folders(home));
            self.add_place(paths::own_database());
            self.find_databases();
        }
    }

    fn follow(&mut self, session: &FollowedSession, context: &mut ReadContext) {
        let known = self.held.live.get(&session.key);
        let is_news = known.is_none_or(|known| {
            !session.is_in_turn && (known.is_in_turn || known.known_since != session.known_since)
        });
        if session.is_live && is_news {
            self.add_place(session.log.clone());
            self.find_databases();
            self.due.insert(session.key.clone());
        }
        self.held.follow(session, context.now);
        if !session.is_live && self.unhooked.contains_key(&session.key) {
            self.read_sessions(context);
            self.unhooked.remove(&session.key);
        }
    }

    /// It is written many times a second, so it is read at the next poll.
    fn changed(&mut self, path: &Path, _context: &mut ReadContext) {
        let Some(database) = path.to_str().and_then(|path| path.strip_suffix("-wal")) else {
            return;
        };
        let database = Path::new(database);
        if paths::is_database(database)
            && database.parent().is_some_and(|it| self.data_folders.contains(it))
        {
            self.databases.entry(database.to_owned()).or_default();
        }
        if let Some(last) = self.databases.get_mut(database) {
            // Reading it makes an empty log, which is no change.
            let state = metadata(path).ok().and_then(|log| Some((log.len(), log.modified().ok()?)));
            let state = state.filter(|(length, _)| *length > 0);
            self.has_changed |= std::mem::replace(last, state) != state;
        }
    }

    fn poll(&mut self, context: &mut ReadContext) {
        if self.lacks_events() {
            let logs =
                Vec::from_iter(self.databases.keys().map(|it| format!("{}-wal", it.display())));
            logs.iter().for_each(|log| self.changed(log.as_ref(), context));
        }
        if self.has_news() {
            self.read_sessions(context);
        }
        if std::mem::take(&mut self.has_changed) {
            self.notice_unheld(context.now);
        }
    }

    fn rescan(&mut self, context: &mut ReadContext) {
        self.find_databases();
        self.read_sessions(context);
    }

    fn adopt(&mut self, strays: &[&Stray], context: &mut ReadContext) {
        self.has_strays = !strays.is_empty();
        for stray in strays {
            let pid = stray.process.id.pid;
            self.add_place(paths::moved_database(&|name| process::variable(pid, name)));
        }
        let keys = BTreeSet::from_iter(strays.iter().filter_map(|stray| stray.key.clone()));
        // One whose process has just gone keeps its place until its session ends.
        self.unhooked.retain(|key, _| keys.contains(key) || self.held.is_in_turn(key));
        for key in keys {
            self.unhooked.entry(key).or_default();
        }
        let (runs, terminals): (Vec<&Stray>, Vec<_>) =
            strays.iter().partition(|stray| stray.is_headless);
        let runs = Vec::from_iter(runs.into_iter().filter(|run| run.key.is_none()));
        // With `--mini` it sets no title, so it is matched by its folder and timing, as a run is.
        let (terminals, untitled): (Vec<_>, Vec<_>) =
            terminals.into_iter().partition(|it| it.title.starts_with("OC | "));
        let is_mini =
            |it: &&Stray| process::arguments(it.process.id.pid).iter().any(|it| it == "--mini");
        let runs = [runs, untitled.into_iter().filter(is_mini).collect()].concat();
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
        self.has_news() || self.lacks_events()
    }

    fn watched_folders(&self) -> Vec<PathBuf> {
        // Its first start makes the folder.
        let nearest =
            self.data_folders.iter().filter_map(|it| it.ancestors().take(2).find(|it| is_dir(it)));
        nearest.map(Path::to_owned).collect()
    }

    fn findings(&self) -> Vec<Finding> {
        let message =
            "its database cannot be read, so Beacon misses `opencode run` and past conversations";
        let finding = Finding::notice(NAME, message)
            .with_fix("update Beacon if the agent has changed its files");
        Vec::from_iter(self.is_unreadable.then_some(finding))
    }
}
