//! Copilot CLI's files: one status file for all its processes, and a folder for each conversation.
//!
//! No hook runs before the first prompt, so the status file is what tells of a new conversation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_core::{Activity, Agent, Fact, Moment, Observation, Origin, Source};
use beacon_proto::v1::Finding;
use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use super::events::Events;
use super::{Copilot, NAME, workspace};
use crate::kit::folder::{entries, is_dir, is_file, read_small};
use crate::kit::log::{self, Log};
use crate::kit::strays::sole;
use crate::seam::{Files, FollowedSession, MAX_HOMES, PastLog, ReadContext, Reader};

const STATUS: &str = "open-sessions-state.json";
const CONVERSATIONS: &str = "session-state";
const LOG: &str = "events.jsonl";
const MAX_STATUS_BYTES: u64 = 4 << 20;
/// A process's start is known only to about this.
const LAUNCH_PRECISION: Duration = Duration::from_secs(2);

impl Files for Copilot {
    fn reader(&self, _started: Moment) -> Box<dyn Reader> {
        Box::new(CopilotReader::default())
    }

    fn past_logs(&self, home: &Path) -> Vec<PastLog> {
        let log = |folder: PathBuf| {
            let key = folder.file_name()?.to_str().filter(|key| log::is_id(key))?.to_owned();
            let path = Some(folder.join(LOG)).filter(|path| is_file(path))?;
            Some(PastLog { key, path, updated_at: None })
        };
        entries(&home.join(CONVERSATIONS)).into_iter().filter_map(log).collect()
    }

    fn skim(&self, log: &PastLog, context: &ReadContext) -> Vec<Observation> {
        let mut seen = Log::new(log.path.clone(), Events::new(&log.key)).skim(context);
        seen.extend(name(&log.key, &log.path, context.now));
        seen
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    refreshed_at: Text,
    working: Lenient<bool>,
}

/// The folders of the conversations that the status file lists in the same home as this one.
pub(crate) fn open_beside(folder: &Path) -> Vec<PathBuf> {
    let status = folder.ancestors().nth(2).map(|home| home.join(STATUS));
    let bytes = status.and_then(|path| read_small(&path, MAX_STATUS_BYTES)).unwrap_or_default();
    let listed: BTreeMap<String, Entry> = serde_json::from_slice(&bytes).unwrap_or_default();
    listed.keys().filter(|key| log::is_id(key)).map(|key| folder.with_file_name(key)).collect()
}

/// A conversation that a running process has open.
struct Open {
    home: PathBuf,
    origin: Origin,
    is_working: bool,
    /// When that last changed.
    since: Moment,
    reported: Option<Activity>,
}

#[derive(Default)]
struct CopilotReader {
    homes: BTreeSet<PathBuf>,
    open: BTreeMap<String, Open>,
    /// The entries that killed processes left behind, with when each was written.
    stale: BTreeMap<PathBuf, BTreeMap<String, Moment>>,
    followed: BTreeMap<String, FollowedSession>,
    logs: BTreeMap<String, Log<Events>>,
}

impl CopilotReader {
    fn read_status(&mut self, home: &Path, context: &mut ReadContext) {
        let bytes = read_small(&home.join(STATUS), MAX_STATUS_BYTES).unwrap_or_default();
        // A partial read is followed by another event.
        let Ok(listed) = serde_json::from_slice::<BTreeMap<String, Entry>>(&bytes) else { return };
        self.open.retain(|key, open| open.home != home || listed.contains_key(key));
        let were_stale = self.stale.remove(home).unwrap_or_default();
        let stamped = |(key, entry): (String, Entry)| {
            (log::stamp(&entry.refreshed_at, context), key, entry.working.0.unwrap_or_default())
        };
        // Of the conversations that one process has open, the latest is the one on its screen.
        for (at, key, is_working) in BTreeSet::from_iter(listed.into_iter().map(stamped)) {
            let is_stale = were_stale.get(&key) == Some(&at) || !log::is_id(&key);
            if is_stale || !self.is_open(&key, context) && !self.try_open(home, &key, at, context) {
                self.stale.entry(home.to_owned()).or_default().insert(key, at);
            } else if let Some(open) = self.open.get_mut(&key)
                && (open.is_working != is_working || open.reported.is_none())
            {
                open.is_working = is_working;
                open.since = at;
                self.read(&key, context);
            }
        }
    }

    fn is_open(&self, key: &str, context: &ReadContext) -> bool {
        let process = self.open.get(key).and_then(|open| open.origin.process);
        process.is_some_and(|it| {
            context.processes.has_run_since(it.id.pid, it.launched_at + LAUNCH_PRECISION)
        })
    }

    fn try_open(&mut self, home: &Path, key: &str, at: Moment, context: &mut ReadContext) -> bool {
        self.open.remove(key);
        let folder = home.join(CONVERSATIONS).join(key);
        let may_hold = |pid| {
            let origin =
                sole(context.processes.writers(&Agent::named(NAME), pid, home).into_iter())?;
            let process = origin.process.filter(|it| it.launched_at <= at + LAUNCH_PRECISION)?;
            Some((origin, process))
        };
        // A resumed conversation has no lock until its first prompt.
        let resumer =
            || {
                let logs = workspace::process_logs(home);
                sole(logs.filter_map(|(pid, log)| {
                    may_hold(pid).filter(|_| workspace::mentions(&log, key))
                }))
            };
        let holder = workspace::lock_holders(&folder).find_map(may_hold).or_else(resumer);
        let Some((origin, process)) = holder else { return false };
        // The first is dated by the launch, so that it comes first when the past is put in order.
        let is_first = self.open.values().all(|open| open.origin.process != Some(process));
        let opened = seen(key, if is_first { process.launched_at } else { at }, Fact::Opened);
        let path = folder.join(LOG);
        context.found.push(Observation {
            origin: Some(origin.clone()),
            log: Some(path.clone()),
            ..opened
        });
        self.start_log(key, path, context);
        let open =
            Open { home: home.to_owned(), origin, is_working: false, since: at, reported: None };
        self.open.insert(key.to_owned(), open);
        true
    }

    fn start_log(&mut self, key: &str, path: PathBuf, context: &mut ReadContext) {
        context.found.extend(name(key, &path, context.now));
        self.logs.entry(key.to_owned()).or_insert_with(|| Log::new(path, Events::new(key)));
    }

    /// The log says why, so it goes before the status that says whether.
    fn read(&mut self, key: &str, context: &mut ReadContext) {
        let Some(log) = self.logs.get_mut(key) else { return };
        log.known_since = self.followed.get(key).and_then(|session| session.known_since);
        log.read(context);
        let Some(open) = self.open.get_mut(key) else { return };
        let (activity, at) = if open.is_working {
            log.format.activity(open.since, context.now)
        } else {
            log.format.rested();
            (Activity::Resting, open.since)
        };
        if open.reported.replace(activity) != Some(activity) {
            let origin = Some(open.origin.clone());
            context.found.push(Observation { origin, ..seen(key, at, Fact::Activity(activity)) });
        }
    }
}

fn seen(key: &str, at: Moment, fact: Fact) -> Observation {
    Observation::new(at, Source::StatusFile, Agent::named(NAME), key, fact)
}

fn name(key: &str, log: &Path, now: Moment) -> Option<Observation> {
    Some(Observation { source: Source::Index, ..seen(key, now, workspace::name(log.parent()?)?) })
}

impl Reader for CopilotReader {
    fn add_home(&mut self, home: &Path, context: &mut ReadContext) {
        if self.homes.len() < MAX_HOMES && self.homes.insert(home.to_owned()) {
            self.read_status(home, context);
        }
    }

    fn follow(&mut self, session: &FollowedSession, context: &mut ReadContext) {
        let key = &session.key;
        if !session.is_live {
            // Its last lines may say how its turn ended.
            self.read(key, context);
            self.followed.remove(key);
            return;
        }
        self.followed.insert(key.clone(), session.clone());
        if let Some(home) = session.log.as_ref().and_then(|log| log.ancestors().nth(3)) {
            self.add_home(home, context);
        }
        if !self.logs.contains_key(key) && log::is_id(key) {
            let mut folders = self.homes.iter().map(|home| home.join(CONVERSATIONS).join(key));
            let searched = folders.find(|folder| is_dir(folder)).map(|folder| folder.join(LOG));
            let Some(path) = session.log.clone().or(searched) else { return };
            self.start_log(key, path, context);
        }
        self.read(key, context);
    }

    fn changed(&mut self, path: &Path, context: &mut ReadContext) {
        let Some(folder) = path.parent() else { return };
        if path.ends_with(STATUS) && self.homes.contains(folder) {
            return self.read_status(folder, context);
        }
        let key = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        if path.ends_with(LOG) {
            self.read(key, context);
        } else if path.ends_with(workspace::NOTE) && self.logs.contains_key(key) {
            context.found.extend(name(key, path, context.now));
        }
    }

    fn poll(&mut self, context: &mut ReadContext) {
        let in_turn = self.followed.values().filter(|session| session.is_in_turn);
        for session in Vec::from_iter(in_turn.cloned()) {
            self.follow(&session, context);
        }
    }

    fn rescan(&mut self, context: &mut ReadContext) {
        for home in &self.homes.clone() {
            self.read_status(home, context);
        }
        self.logs.retain(|key, _| self.followed.contains_key(key) || self.open.contains_key(key));
        for key in Vec::from_iter(self.logs.keys().cloned()) {
            self.read(&key, context);
        }
    }

    fn homes(&self) -> Vec<PathBuf> {
        self.homes.iter().cloned().collect()
    }

    fn needs_polling(&self) -> bool {
        self.followed.values().any(|session| session.is_in_turn)
    }

    fn watched_folders(&self) -> Vec<PathBuf> {
        let folders = self.logs.values().filter_map(|log| log.path().parent());
        folders.map(Path::to_owned).chain(self.homes()).collect()
    }

    fn findings(&self) -> Vec<Finding> {
        log::findings(NAME, "log", "failures and the text of requests", self.logs.values())
    }
}
