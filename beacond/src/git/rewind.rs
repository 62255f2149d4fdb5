//! What a worktree held a moment ago. A snapshot never holds an agent up, so it may come too late.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use beacon_core::Moment;

use super::command::{Oid, join_names, name_as_text, split_names};
use super::error::Result;
use super::shadow::Shadow;
use super::submodules;
use crate::base::blocking;

/// The kernel dates a file by a clock that is behind by up to this much.
const CLOCK_STEP_MS: i64 = 4;

impl Shadow {
    /// The tree `now`, with each file that has been written since `at` as it was in `earlier`.
    pub async fn rewind(&self, folder: &Path, now: &str, earlier: &str, at: Moment) -> Result<Oid> {
        if now == earlier {
            return Ok(now.to_owned());
        }
        let changes = self.git().bytes(&["diff-tree", "-r", "-z", earlier, now], &[]).await?;
        let fields = Vec::from_iter(split_names(&changes).map(<[u8]>::to_vec));
        let (count, top) = (fields.len() / 2, folder.to_owned());
        let has_submodule = fields.iter().step_by(2).any(|change| change.starts_with(b":160000"));
        let edited = if has_submodule { submodules::edited(folder).await? } else { Vec::new() };
        let find = move || {
            let is_late = |it: &&[Vec<u8>]| {
                let within = edited.iter().filter(|own| own.name.as_bytes() == it[1]);
                was_written(&top.join(OsStr::from_bytes(&it[1])), at)
                    || within.flat_map(|own| &own.files).any(|file| was_written(file, at))
            };
            let late = fields.chunks_exact(2).filter(is_late);
            Ok(Vec::from_iter(late.filter_map(|it| earlier_entry(&name_as_text(&it[0]), &it[1]))))
        };
        let late = blocking::patiently(folder, find).await?;
        if late.is_empty() || late.len() == count {
            return Ok(if late.is_empty() { now } else { earlier }.to_owned());
        }
        let git = self.git().variable("GIT_INDEX_FILE", self.path("rewound"));
        git.run(&["read-tree", now]).await?;
        git.feed(&["update-index", "--replace", "-z", "--index-info"], &join_names(late)).await?;
        git.run(&["write-tree", "--missing-ok"]).await
    }
}

/// For a file that has gone, the folder that held it tells.
fn was_written(file: &Path, since: Moment) -> bool {
    let nearest = file.ancestors().find_map(|path| path.symlink_metadata().ok());
    nearest.is_some_and(|it| {
        it.ctime() * 1000 + it.ctime_nsec() / 1_000_000 + CLOCK_STEP_MS >= since.0
    })
}

/// The line that puts it back in an index, from git's `:MODE MODE ID ID STATUS`.
fn earlier_entry(change: &str, name: &[u8]) -> Option<Vec<u8>> {
    let [mode, _, id, ..] = Vec::from_iter(change.strip_prefix(':')?.split(' '))[..] else {
        return None;
    };
    Some([format!("{mode} {id}\t").as_bytes(), name].concat())
}
