//! Where Pi keeps its conversations: `sessions/--<working folder>--/<time>_<id>.jsonl`.

use std::path::{Path, PathBuf};

use beacon_core::{Moment, Observation};
use beacon_system::json::Text;
use serde::Deserialize;

use super::session::Session;
use super::{NAME, Pi};
use crate::kit::conversations::{Conversations, Layout};
use crate::kit::folder::descendants;
use crate::kit::log::{self, Log};
use crate::seam::{Files, PastLog, ReadContext, Reader};

impl Files for Pi {
    fn reader(&self, _started: Moment) -> Box<dyn Reader> {
        Box::new(Conversations::<Session>::default())
    }

    fn past_logs(&self, home: &Path) -> Vec<PastLog> {
        let log = |path: PathBuf| {
            Some(PastLog { key: key_of(&path)?.to_owned(), path, updated_at: None })
        };
        descendants(home.join("sessions"), 2).into_iter().filter_map(log).collect()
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

    fn folder_for(home: &Path, cwd: &str) -> Option<PathBuf> {
        let name = cwd.trim_start_matches('/').replace(['/', '\\', ':'], "-");
        Some(home.join("sessions").join(format!("--{name}--")))
    }

    fn identify(log: &Path) -> Option<(String, Moment)> {
        #[derive(Deserialize)]
        struct Header {
            timestamp: Text,
        }
        let began_at = log::moment(&log::header::<Header>(log)?.timestamp)?;
        Some((key_of(log)?.to_owned(), began_at))
    }

    /// The extension names the file, if there is one.
    fn find(_home: &Path, _key: &str) -> Option<PathBuf> {
        None
    }
}

fn key_of(log: &Path) -> Option<&str> {
    let (_, key) = log.file_name()?.to_str()?.strip_suffix(".jsonl")?.split_once('_')?;
    log::is_id(key).then_some(key)
}
