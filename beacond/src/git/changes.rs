//! The difference between two trees, as counts and as a patch.

use beacon_proto::v1::ChangedFile;

use super::command::name_as_text;
use super::error::{Error, Result};
use super::shadow::Shadow;
use super::submodules;
use crate::base::child;

const MAX_PATCH_BYTES: usize = 3 << 20;

impl Shadow {
    pub async fn changed_files(&self, from: &str, to: &str) -> Result<Vec<ChangedFile>> {
        let output =
            self.git().bytes(&["diff-tree", "-r", "-M", "--numstat", "-z", from, to], &[]).await?;
        let mut fields = output.split(|byte| *byte == 0).map(name_as_text);
        let next_file = || {
            let line = fields.next()?;
            let [added, removed, path] = Vec::from_iter(line.splitn(3, '\t'))[..] else {
                return None;
            };
            // The two names of a rename follow as fields of their own.
            let old_path = path.is_empty().then(|| fields.next()).flatten();
            Some(ChangedFile {
                path: if path.is_empty() { fields.next()? } else { path.to_owned() },
                old_path,
                added: added.parse().unwrap_or_default(),
                removed: removed.parse().unwrap_or_default(),
                opaque: added == "-",
            })
        };
        Ok(std::iter::from_fn(next_file).collect())
    }

    /// The patch, and whether it was cut.
    pub async fn patch(&self, from: &str, to: &str) -> Result<(String, bool)> {
        let output =
            match self.git().bytes(&["diff-tree", "-r", "-M", "--patch", from, to], &[]).await {
                Err(Error::Failed(_, child::Error::Failed(cut)))
                    if cut.stdout.len() as u64 == child::MAX_OUTPUT_BYTES =>
                {
                    cut.stdout
                }
                other => other?,
            };
        let mut patch = submodules::name_stand_ins(&String::from_utf8_lossy(&output));
        let is_cut = patch.len() > MAX_PATCH_BYTES;
        patch.truncate(patch.floor_char_boundary(MAX_PATCH_BYTES));
        Ok((patch, is_cut))
    }
}
