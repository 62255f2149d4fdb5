//! Claude Code's files: a status file for each process, and a transcript for each conversation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use beacon_core::{Fact, Moment, Observation, Origin};
use beacon_proto::v1::Finding;
use beacon_system::text::count;

use super::status::Status;
use super::transcript::Transcript;
use super::{Claude, NAME};
use crate::kit::folder::{descendants, entries, is_dir, is_file, is_missing, read_small};
use crate::kit::log::{self, Log};
use crate::seam::{Files, FollowedSession, MAX_HOMES, PastLog, ReadContext, Reader};

const MAX_STATUS_BYTES: u64 = 1 << 20;

impl Files for Claude {
    fn reader(&self, _started: Moment) -> Box<dyn Reader> {
        Box::new(ClaudeReader::default())
    }

    fn past_logs(&self, home: &Path) -> Vec<PastLog> {
        let log = |path: PathBuf| {
            Some(PastLog { key: session_of(&path)?.to_owned(), path, updated_at: None })
        };
        descendants(home.join("projects"), 2).into_iter().filter_map(log).collect()
    }

    fn skim(&self, log: &PastLog, context: &ReadContext) -> Vec<Observation> {
        Log::new(log.path.clone(), Transcript { key: log.key.clone() }).skim(context)
    }
}

fn session_of(path: &Path) -> Option<&str> {
    let is_id = |key: &&str| {
        !key.starts_with('-') && key.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
    };
    path.file_name()?.to_str()?.strip_suffix(".jsonl").filter(is_id)
}

#[derive(Default)]
struct ClaudeReader {
    homes: BTreeSet<PathBuf>,
    statuses: BTreeMap<PathBuf, (Status, Origin)>,
    broken_statuses: BTreeSet<PathBuf>,
    /// By session id.
    followed: BTreeMap<String, FollowedSession>,
    transcripts: BTreeMap<String, Log<Transcript>>,
}

impl ClaudeReader {
    fn read_status(&mut self, path: &Path, context: &mut ReadContext) {
        // The `.key` file beside it is a secret, and is never opened.
        if path.extension().is_none_or(|extension| extension != "json") {
            return;
        }
        let Some(bytes) = read_small(path, MAX_STATUS_BYTES) else {
            self.broken_statuses.remove(path);
            if let Some((last, _)) = self.statuses.remove(path) {
                self.read_transcript(last.session_id.or_empty(), context);
            }
            return;
        };
        // It is rewritten in place, so a partial read is normal, and another event follows it.
        let Ok(status) = serde_json::from_slice::<Status>(&bytes) else {
            self.broken_statuses.insert(path.to_owned());
            return;
        };
        self.broken_statuses.remove(path);
        let last = self.statuses.remove(path);
        let home = path.ancestors().nth(2).unwrap_or(path);
        let Some(origin) = status.origin(home, context) else { return };
        let last =
            last.filter(|(_, last)| last.process.map(|p| p.id) == origin.process.map(|p| p.id));
        let mut found = status.observations(last.as_ref().map(|(last, _)| last), &origin, context);
        // The transcript says why, so it goes before the status that says whether.
        let opening = found.iter().take_while(|seen| seen.fact == Fact::Opened).count();
        context.found.extend(found.drain(..opening));
        if status.is_conversation() {
            self.read_transcript(status.session_id.or_empty(), context);
        }
        context.found.append(&mut found);
        self.statuses.insert(path.to_owned(), (status, origin));
    }

    fn read_statuses(&mut self, home: &Path, context: &mut ReadContext) {
        for path in &entries(&home.join("sessions")) {
            self.read_status(path, context);
        }
    }

    fn read_transcript(&mut self, key: &str, context: &mut ReadContext) {
        let session = self.followed.get(key);
        if self.transcripts.get(key).is_none_or(|log| !log.exists()) {
            let name = format!("{key}.jsonl");
            let projects = self.homes.iter().flat_map(|home| entries(&home.join("projects")));
            let searched =
                || projects.map(|project| project.join(&name)).find(|path| is_file(path));
            let Some(path) = session.and_then(|session| session.log.clone()).or_else(searched)
            else {
                return;
            };
            self.transcripts
                .insert(key.to_owned(), Log::new(path, Transcript { key: key.to_owned() }));
        }
        if let Some(log) = self.transcripts.get_mut(key) {
            log.known_since = session.and_then(|session| session.known_since);
            log.read(context);
        }
    }
}

impl Reader for ClaudeReader {
    fn add_home(&mut self, home: &Path, context: &mut ReadContext) {
        if self.homes.len() < MAX_HOMES && self.homes.insert(home.to_owned()) {
            self.read_statuses(home, context);
        }
    }

    fn follow(&mut self, session: &FollowedSession, context: &mut ReadContext) {
        let key = &session.key;
        if !session.is_live {
            // Its last lines may say how its turn ended.
            if let Some(mut log) = self.transcripts.remove(key) {
                log.read(context);
            }
            self.followed.remove(key);
            return;
        }
        self.followed.insert(key.clone(), session.clone());
        if self
            .transcripts
            .get(key)
            .zip(session.log.as_ref())
            .is_some_and(|(log, path)| log.path() != path)
        {
            self.transcripts.remove(key);
        }
        let projects = session.log.as_ref().and_then(|log| log.parent()?.parent());
        if let Some(home) =
            projects.filter(|projects| projects.ends_with("projects")).and_then(Path::parent)
        {
            self.add_home(home, context);
        }
        self.read_transcript(key, context);
    }

    fn changed(&mut self, path: &Path, context: &mut ReadContext) {
        let home =
            path.parent().filter(|folder| folder.ends_with("sessions")).and_then(Path::parent);
        if home.is_some_and(|home| self.homes.contains(home)) {
            self.read_status(path, context);
        } else if let Some(key) = path.file_stem().and_then(|stem| stem.to_str())
            && self.followed.contains_key(key)
        {
            self.read_transcript(key, context);
        }
    }

    fn poll(&mut self, context: &mut ReadContext) {
        let in_turn = self.followed.values().filter(|session| session.is_in_turn);
        for key in in_turn.map(|session| session.key.clone()).collect::<Vec<_>>() {
            self.read_transcript(&key, context);
        }
    }

    fn rescan(&mut self, context: &mut ReadContext) {
        self.broken_statuses.retain(|path| !is_missing(path));
        self.statuses.retain(|path, _| !is_missing(path));
        for home in &self.homes.clone() {
            self.read_statuses(home, context);
        }
        self.transcripts.values_mut().for_each(|log| log.read(context));
        let has_status = |key: &str| {
            self.statuses.values().any(|(status, _)| status.session_id.or_empty() == key)
        };
        self.transcripts.retain(|key, _| self.followed.contains_key(key) || has_status(key));
    }

    fn homes(&self) -> Vec<PathBuf> {
        self.homes.iter().cloned().collect()
    }

    fn needs_polling(&self) -> bool {
        self.followed.values().any(|session| session.is_in_turn)
    }

    fn watched_folders(&self) -> Vec<PathBuf> {
        let projects =
            self.transcripts.values().filter_map(|log| log.path().parent()).map(Path::to_owned);
        let statuses = self.homes.iter().map(|home| {
            Some(home.join("sessions")).filter(|dir| is_dir(dir)).unwrap_or(home.clone())
        });
        statuses.chain(projects).collect()
    }

    fn findings(&self) -> Vec<Finding> {
        let understood = self.statuses.values().filter(|(status, _)| status.is_understood());
        let understood: BTreeSet<_> =
            understood.map(|(status, _)| status.session_id.or_empty()).collect();
        let prompted = self.followed.values().filter(|session| session.known_since.is_some());
        let without = prompted.filter(|session| !understood.contains(session.key.as_str())).count();
        let loses = "blocked prompts, and turns that no hook tells of";
        let mut findings = log::findings(NAME, "transcript", loses, self.transcripts.values());
        let statuses = [
            (
                without,
                format!(
                    "no status file that Beacon can read was found for {}, so an answered dialog shows late",
                    count(without, "session")
                ),
            ),
            (
                self.broken_statuses.len(),
                format!("{} did not parse", count(self.broken_statuses.len(), "status file")),
            ),
        ];
        for (_, message) in statuses.into_iter().filter(|(number, _)| *number > 0) {
            findings.push(
                Finding::notice(NAME, message)
                    .with_fix("update Claude Code, or Beacon if Claude Code is the newer"),
            );
        }
        findings
    }
}
