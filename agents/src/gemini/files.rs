//! Where Gemini CLI keeps its logs: `tmp/<project>/chats/session-<minute>-<start of the id>.jsonl`.

use std::path::{Path, PathBuf};

use beacon_core::{Moment, Observation};
use beacon_system::json::Text;
use serde::Deserialize;

use super::chat::Chat;
use super::{Gemini, NAME};
use crate::kit::conversations::{Conversations, Layout};
use crate::kit::folder::{entries, read_small};
use crate::kit::log::{self, Log};
use crate::seam::{Files, PastLog, ReadContext, Reader, Stray};

const MAX_NOTE_BYTES: u64 = 4 << 20;

impl Files for Gemini {
    fn reader(&self, _started: Moment) -> Box<dyn Reader> {
        Box::new(Conversations::<Chat>::default())
    }

    fn past_logs(&self, home: &Path) -> Vec<PastLog> {
        let log =
            |path: PathBuf| Some(PastLog { key: Chat::identify(&path)?.0, path, updated_at: None });
        logs(home).filter_map(log).collect()
    }

    fn skim(&self, log: &PastLog, context: &ReadContext) -> Vec<Observation> {
        let root = log.path.ancestors().nth(2).map(|project| project.join(".project_root"));
        let cwd = root.and_then(|root| String::from_utf8(read_small(&root, MAX_NOTE_BYTES)?).ok());
        let folder = cwd.map(|cwd| (context.folder_of)(cwd.trim_end_matches('\n')));
        let seen = Log::new(log.path.clone(), Chat::new(&log.key)).skim(context);
        seen.into_iter().map(|seen| Observation { folder: folder.clone(), ..seen }).collect()
    }
}

impl Layout for Chat {
    const AGENT: &'static str = NAME;
    const LOSES: &'static str = "failures and background commands";
    const UNHOOKED: &'static str = "Gemini runs no hooks in a folder that is not trusted: run \
        `/permissions trust` there. If it was started before `beacon install`, restart it";

    fn of(key: &str) -> Chat {
        Chat::new(key)
    }

    fn folder_for(home: &Path, stray: &Stray) -> Option<PathBuf> {
        let bytes = read_small(&home.join("projects.json"), MAX_NOTE_BYTES)?;
        let names: serde_json::Value = serde_json::from_slice(&bytes).ok()?;
        Some(home.join("tmp").join(names["projects"][&stray.cwd].as_str()?).join("chats"))
    }

    fn identify(log: &Path) -> Option<(String, Moment)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Header {
            session_id: String,
            start_time: Text,
        }
        let header: Header = log::header(log)?;
        let began_at = log::moment(&header.start_time)?;
        log::is_id(&header.session_id).then_some((header.session_id, began_at))
    }

    /// A resume makes a later log for a moment, so the first is the one.
    fn find(home: &Path, key: &str) -> Option<PathBuf> {
        let ending = format!("-{}.jsonl", key.get(..8)?);
        logs(home).find(|path| path.to_string_lossy().ends_with(&ending))
    }
}

fn logs(home: &Path) -> impl Iterator<Item = PathBuf> {
    let all =
        entries(&home.join("tmp")).into_iter().flat_map(|project| entries(&project.join("chats")));
    all.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
}
