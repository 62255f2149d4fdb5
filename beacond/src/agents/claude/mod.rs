//! Claude Code's files: a status file for each process, and a transcript for each conversation.

mod status;
mod transcript;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use beacon_core::Origin;
use beacon_proto::text::count;
use beacon_proto::v1::Finding;

use super::log::{self, Log};
use super::{Interest, Pass, Reader, entries};
use status::Status;
pub use transcript::Transcript;

const MAX_STATUS_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Files {
    homes: BTreeSet<PathBuf>,
    statuses: BTreeMap<PathBuf, (Status, Origin)>,
    broken_statuses: BTreeSet<PathBuf>,
    /// By session id.
    interests: BTreeMap<String, Interest>,
    transcripts: BTreeMap<String, Log<Transcript>>,
}

impl Files {
    fn read_status(&mut self, path: &Path, pass: &mut Pass) {
        // The `.key` file beside it is a secret, and is never opened.
        if path.extension().is_none_or(|extension| extension != "json") {
            return;
        }
        let fits =
            path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_STATUS_BYTES);
        let Some(bytes) = fits.then(|| std::fs::read(path).ok()).flatten() else {
            self.broken_statuses.remove(path);
            let last = self.statuses.remove(path);
            return last
                .iter()
                .for_each(|(last, _)| self.read_transcript(last.session_id.word(), pass));
        };
        // It is rewritten in place, so a partial read is normal, and another event follows it.
        let Ok(status) = serde_json::from_slice::<Status>(&bytes) else {
            self.broken_statuses.insert(path.to_owned());
            return;
        };
        self.broken_statuses.remove(path);
        let last = self.statuses.remove(path);
        let Some(origin) = status.origin(pass) else { return };
        let last =
            last.filter(|(_, last)| last.process.map(|p| p.id) == origin.process.map(|p| p.id));
        let mut found = status.observations(last.as_ref().map(|(last, _)| last), &origin, pass);
        // The transcript says why, so it goes before the status that says whether.
        let opening = found.iter().take_while(|seen| seen.origin.is_some()).count();
        pass.found.extend(found.drain(..opening));
        if status.is_conversation() {
            self.read_transcript(status.session_id.word(), pass);
        }
        pass.found.append(&mut found);
        self.statuses.insert(path.to_owned(), (status, origin));
    }

    fn read_statuses(&mut self, home: &Path, pass: &mut Pass) {
        entries(&home.join("sessions")).iter().for_each(|path| self.read_status(path, pass));
    }

    fn read_transcript(&mut self, key: &str, pass: &mut Pass) {
        let interest = self.interests.get(key);
        if self.transcripts.get(key).is_none_or(|log| !log.exists()) {
            let name = format!("{key}.jsonl");
            let projects = self.homes.iter().flat_map(|home| entries(&home.join("projects")));
            let searched =
                || projects.map(|project| project.join(&name)).find(|path| path.is_file());
            let Some(path) = interest.and_then(|interest| interest.log.clone()).or_else(searched)
            else {
                return;
            };
            self.transcripts
                .insert(key.to_owned(), Log::new(path, Transcript { key: key.to_owned() }));
        }
        if let Some(log) = self.transcripts.get_mut(key) {
            log.known_since = interest.and_then(|interest| interest.known_since);
            log.read(pass);
        }
    }
}

impl Reader for Files {
    fn add_home(&mut self, home: &Path, pass: &mut Pass) {
        if self.homes.insert(home.to_owned()) {
            self.read_statuses(home, pass);
        }
    }

    fn follow(&mut self, interest: &Interest, pass: &mut Pass) {
        let key = &interest.key;
        if !interest.is_live {
            // Its last lines may say how its turn ended.
            self.transcripts.remove(key).iter_mut().for_each(|log| log.read(pass));
            return drop(self.interests.remove(key));
        }
        self.interests.insert(key.clone(), interest.clone());
        if self
            .transcripts
            .get(key)
            .zip(interest.log.as_ref())
            .is_some_and(|(log, path)| log.path() != path)
        {
            self.transcripts.remove(key);
        }
        let projects = interest.log.as_ref().and_then(|log| log.parent()?.parent());
        if let Some(home) =
            projects.filter(|projects| projects.ends_with("projects")).and_then(Path::parent)
        {
            self.add_home(home, pass);
        }
        self.read_transcript(key, pass);
    }

    fn changed(&mut self, path: &Path, pass: &mut Pass) {
        let home =
            path.parent().filter(|folder| folder.ends_with("sessions")).and_then(Path::parent);
        if home.is_some_and(|home| self.homes.contains(home)) {
            self.read_status(path, pass);
        } else if let Some(key) = path.file_stem().and_then(|stem| stem.to_str())
            && self.interests.contains_key(key)
        {
            self.read_transcript(key, pass);
        }
    }

    fn poll(&mut self, pass: &mut Pass) {
        let in_turn = self.interests.values().filter(|interest| interest.is_in_turn);
        for key in in_turn.map(|interest| interest.key.clone()).collect::<Vec<_>>() {
            self.read_transcript(&key, pass);
        }
    }

    fn rescan(&mut self, pass: &mut Pass) {
        self.statuses.retain(|path, _| path.exists());
        self.homes.clone().iter().for_each(|home| self.read_statuses(home, pass));
        self.transcripts.values_mut().for_each(|log| log.read(pass));
        let has_status =
            |key: &str| self.statuses.values().any(|(status, _)| status.session_id.word() == key);
        self.transcripts.retain(|key, _| self.interests.contains_key(key) || has_status(key));
    }

    fn homes(&self) -> Vec<PathBuf> {
        self.homes.iter().cloned().collect()
    }

    fn needs_polling(&self) -> bool {
        self.interests.values().any(|interest| interest.is_in_turn)
    }

    fn watched_folders(&self) -> Vec<PathBuf> {
        let projects =
            self.transcripts.values().filter_map(|log| log.path().parent()).map(Path::to_owned);
        let statuses = self.homes.iter().map(|home| {
            Some(home.join("sessions")).filter(|dir| dir.is_dir()).unwrap_or(home.clone())
        });
        statuses.chain(projects).collect()
    }

    fn findings(&self) -> Vec<Finding> {
        let understood = self.statuses.values().filter(|(status, _)| status.is_understood());
        let understood: BTreeSet<_> =
            understood.map(|(status, _)| status.session_id.word()).collect();
        let prompted = self.interests.values().filter(|interest| interest.known_since.is_some());
        let without =
            prompted.filter(|interest| !understood.contains(interest.key.as_str())).count();
        let loses = "blocked prompts, and turns that no hook tells of";
        let mut findings = log::findings("claude", "transcript", loses, self.transcripts.values());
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
                Finding::notice("claude", message)
                    .with_fix("update Claude Code, or Beacon if Claude Code is the newer"),
            );
        }
        findings
    }
}
