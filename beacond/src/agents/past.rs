//! Past conversations, from the agents' own files.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use beacon_core::{Agent, Fact, Folder, Moment, Observation, Prompter, TitleRank, Titles};
use beacon_proto::AgentHomes;

use super::log::Log;
use super::{Pass, claude, codex, entries, modified};
use crate::folders::Folders;

#[derive(Debug)]
pub struct Past {
    pub agent: Agent,
    pub key: String,
    /// The agent's configuration folder that holds it.
    pub home: PathBuf,
    pub folder: Folder,
    pub title: Option<String>,
    pub updated_at: Moment,
}

/// The newest `limit` conversations whose id starts with `prefix`. Only their logs are opened.
pub fn list(homes: &AgentHomes, prefix: &str, limit: usize, folders: &Folders) -> Vec<Past> {
    let below = |folder: PathBuf, depth| {
        (0..depth)
            .fold(vec![folder], |paths, _| paths.iter().flat_map(|path| entries(path)).collect())
    };
    let mut logs = Vec::new();
    for (agent, homes, folder, depth) in
        [(Agent::Claude, &homes.claude, "projects", 2), (Agent::Codex, &homes.codex, "sessions", 4)]
    {
        for (home, path) in homes.iter().flat_map(|home| {
            below(home.join(folder), depth).into_iter().map(move |path| (home, path))
        }) {
            let key =
                if agent == Agent::Claude { session_of(&path) } else { codex::thread_of(&path) };
            if let Some(key) = key.filter(|key| key.starts_with(prefix)).map(str::to_owned) {
                logs.push((Reverse(modified(&path)), agent.clone(), key, home, path));
            }
        }
    }
    logs.sort();
    logs.dedup_by(|a, b| a.2 == b.2);
    let mut indexes: Vec<_> = homes.codex.iter().map(|home| codex::Index::new(home)).collect();
    indexes.iter_mut().for_each(|index| drop(index.read()));

    let pass =
        Pass { now: crate::now(), folders, processes: &crate::sources::System, found: Vec::new() };
    let read =
        |(Reverse(updated_at), agent, key, home, path): (_, Agent, String, &PathBuf, PathBuf)| {
            let found = match agent {
                Agent::Claude => {
                    Log::new(path, claude::Transcript { key: key.clone() }).skim(&pass)
                }
                _ => Log::new(path, codex::Rollout::new(&key)).skim(&pass),
            };
            let own: Vec<_> = found.into_iter().filter(|seen| seen.key == key).collect();
            let mut titles = titles(&own)?;
            titles.agent =
                indexes.iter().find_map(|index| index.names.get(&key).cloned()).or(titles.agent);
            let folder = own.into_iter().find_map(|seen| seen.folder)?;
            Some(Past {
                agent,
                key,
                home: home.clone(),
                folder,
                title: titles.best().map(str::to_owned),
                updated_at,
            })
        };
    logs.into_iter().filter_map(read).take(limit).collect()
}

/// The id goes on a command line, so it must be nothing but an id.
fn session_of(path: &Path) -> Option<&str> {
    let is_id = |key: &&str| {
        !key.starts_with('-') && key.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
    };
    path.file_name()?.to_str()?.strip_suffix(".jsonl").filter(is_id)
}

/// `None` if nobody ever prompted it.
fn titles(observations: &[Observation]) -> Option<Titles> {
    let (mut titles, mut prompted) = (Titles::default(), false);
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
