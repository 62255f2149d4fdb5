//! The folders that an install makes, so that an uninstall can remove them, and no others.

use std::io;
use std::path::{Path, PathBuf};

use beacon_system::files;

use super::plan::Plan;
use super::record::Record;
use crate::error::Result;
use crate::folder;

/// `update-desktop-database` leaves this behind, even where there is nothing left to index.
const LINK_INDEX: &str = "mimeinfo.cache";

impl Plan<'_> {
    pub(super) fn record_new_folders(&mut self) {
        let mut written = Vec::from_iter(self.written().cloned());
        if !written.is_empty() {
            // The daemon makes the folder of its settings when it starts.
            written.push(self.paths.config.clone());
        }
        for path in written {
            self.record.folders.extend(folder::read(&path, missing_above).unwrap_or_default());
        }
    }

    /// Removes those that are empty. With `homes`, only those at or above one of them.
    pub fn remove_folders(&self, homes: Option<&[PathBuf]>) -> Result {
        let before = Record::load(self.paths);
        let mut record = before.clone();
        let is_meant = |made: &&PathBuf| {
            homes.is_none_or(|homes| homes.iter().any(|home| home.starts_with(made)))
        };
        // In this order, a folder comes after all that is in it.
        for made in before.folders.iter().rev().filter(is_meant) {
            if folder::write(made, remove_if_empty).is_ok() {
                record.folders.remove(made);
            }
        }
        if record == before { Ok(()) } else { record.save(self.paths) }
    }
}

fn missing_above(file: &Path) -> Vec<PathBuf> {
    let target = files::link_target(file);
    let is_missing = |folder: &&Path| folder.symlink_metadata().is_err();
    target.ancestors().skip(1).take_while(is_missing).map(Path::to_owned).collect()
}

fn remove_if_empty(folder: &Path) -> io::Result<()> {
    if folder.exists() { files::remove_if_empty(folder, &[LINK_INDEX]) } else { Ok(()) }
}
