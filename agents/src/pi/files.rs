//! Where Pi keeps its conversations: `sessions/--<working folder>--/<time>_<id>.jsonl`.

use std::path::{Path, PathBuf};

use beacon_core::{Moment, Observation};
use beacon_system::json::Text;
use beacon_system::places::{Environment, own_environment};
use beacon_system::process;
use serde::Deserialize;

use super::session::Session;
use super::{NAME, Pi};
use crate::kit::conversations::{Conversations, Layout};
use crate::kit::folder::{descendants, entries, read_loose_json};
use crate::kit::log::{self, Log};
use crate::seam::{Files, PastLog, ReadContext, Reader, Stray};

impl Files for Pi {
    fn reader(&self, _started: Moment) -> Box<dyn Reader> {
        Box::new(Conversations::<Session>::default())
    }

    fn past_logs(&self, home: &Path) -> Vec<PastLog> {
        let moved = moved_folder(home, &own_environment).filter(|folder| folder.is_absolute());
        let moved = moved.map(|folder| entries(&folder)).unwrap_or_default();
        descendants(home.join("sessions"), 2)
            .into_iter()
            .chain(moved)
            .filter_map(past_log)
            .collect()
    }

    fn logs_beside(&self, log: &Path) -> Vec<PastLog> {
        log.parent().map(entries).unwrap_or_default().into_iter().filter_map(past_log).collect()
    }

    fn skim(&self, log: &PastLog, context: &ReadContext) -> Vec<Observation> {
        Log::new(log.path.clone(), Session::new(&log.key)).skim(context)
    }
}

impl Layout for Session {
    const AGENT: &'static str = NAME;
    const LOSES: &'static str = "their names";
    const UNHOOKED: &'static str = "type `/reload` there, and do not start Pi with --no-extensions";

    fn of(key: &str) -> Session {
        Session::new(key)
    }

    fn folder_for(home: &Path, stray: &Stray) -> Option<PathBuf> {
        let name = stray.cwd.trim_start_matches('/').replace(['/', '\\', ':'], "-");
        let moved = moved_folder(home, &|name| process::variable(stray.process.id.pid, name));
        let usual = home.join("sessions").join(format!("--{name}--"));
        Some(moved.map_or(usual, |folder| Path::new(&stray.cwd).join(folder)))
    }

    fn identify(log: &Path) -> Option<(String, Moment)> {
        #[derive(Deserialize)]
        struct Header {
            timestamp: Text,
        }
        let began_at = log::moment(&log::header::<Header>(log)?.timestamp)?;
        Some((key_of(log)?.to_owned(), began_at))
    }

    fn find(home: &Path, key: &str) -> Option<PathBuf> {
        Some(Pi.past_logs(home).into_iter().find(|log| log.key == key)?.path)
    }
}

/// The one folder for all its conversations, if a variable or its settings name one. A relative one
/// starts from where it runs.
fn moved_folder(home: &Path, environment: Environment) -> Option<PathBuf> {
    let of_settings =
        || Some(read_loose_json(&home.join("settings.json"))["sessionDir"].as_str()?.to_owned());
    let folder = PathBuf::from(environment("PI_CODING_AGENT_SESSION_DIR").or_else(of_settings)?);
    match folder.strip_prefix("~") {
        Ok(rest) => Some(Path::new(&environment("HOME")?).join(rest)),
        Err(_) => Some(folder),
    }
}

fn past_log(path: PathBuf) -> Option<PastLog> {
    Some(PastLog { key: key_of(&path)?.to_owned(), path, updated_at: None })
}

fn key_of(log: &Path) -> Option<&str> {
    let (_, key) = log.file_name()?.to_str()?.strip_suffix(".jsonl")?.split_once('_')?;
    log::is_id(key).then_some(key)
}
