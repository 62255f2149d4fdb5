//! The files beside a conversation's log: its name, and the lock of the process that has it open.

use std::path::{Path, PathBuf};

use beacon_core::{Fact, TitleRank};
use beacon_system::text;
use yaml_rust2::YamlLoader;

use crate::kit::dialog::squeezed;
use crate::kit::folder::{entries, read_small};

pub const NOTE: &str = "workspace.yaml";
const MAX_NOTE_BYTES: u64 = 1 << 20;

pub fn name(folder: &Path) -> Option<Fact> {
    let text = String::from_utf8(read_small(&folder.join(NOTE), MAX_NOTE_BYTES)?).ok()?;
    let note = YamlLoader::load_from_str(&text).ok()?.pop()?;
    let is_persons = note["user_named"].as_bool().unwrap_or_default();
    let rank = if is_persons { TitleRank::Person } else { TitleRank::Agent };
    Some(Fact::Titled(rank, text::truncated(note["name"].as_str()?)))
}

/// Whether a pane would have this title if it showed the conversation. A long name is cut in it.
pub(crate) fn has_title(folder: &Path, title: &str) -> bool {
    let shown = title.rsplit_once(" - GitHub Copilot").map(|(name, _)| name);
    match (name(folder), shown) {
        (Some(Fact::Titled(_, name)), Some(shown)) => {
            let (name, shown) = (squeezed(&name), squeezed(shown));
            let start = shown.trim_end_matches(['…', '.']);
            name == shown || start != shown && name.starts_with(start)
        }
        (name, shown) => name.is_none() && shown.is_none(),
    }
}

/// The pid in the name of each process's own log, and that log.
pub(crate) fn process_logs(home: &Path) -> impl Iterator<Item = (u32, PathBuf)> {
    entries(&home.join("logs")).into_iter().filter_map(|path| {
        let name = path.file_name()?.to_str()?.strip_prefix("process-")?.strip_suffix(".log")?;
        Some((name.rsplit_once('-')?.1.parse().ok()?, path))
    })
}

pub fn mentions(process_log: &Path, key: &str) -> bool {
    let bytes = read_small(process_log, MAX_NOTE_BYTES).unwrap_or_default();
    memchr::memmem::find(&bytes, key.as_bytes()).is_some()
}

/// A process that is killed leaves its lock behind.
pub(crate) fn lock_holders(folder: &Path) -> impl Iterator<Item = u32> {
    entries(folder).into_iter().filter_map(|path| {
        let name = path.file_name()?.to_str()?;
        name.strip_prefix("inuse.")?.strip_suffix(".lock")?.parse().ok()
    })
}
