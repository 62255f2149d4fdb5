//! The watches on the agents' folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use beacon_system::touch::touch;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::base::file_changes;

pub struct Watches {
    /// Gets each changed path, and an empty one if events were lost.
    changed: Arc<dyn Fn(PathBuf) + Send + Sync>,
    watcher: Option<RecommendedWatcher>,
    /// Each watched folder, by its real path, which is how macOS reports it.
    in_place: BTreeMap<PathBuf, PathBuf>,
    /// Why one could not be made at the last try.
    pub failure: Option<String>,
}

impl Watches {
    pub fn new(changed: impl Fn(PathBuf) + Send + Sync + 'static) -> Watches {
        Watches {
            changed: Arc::new(changed),
            watcher: None,
            in_place: BTreeMap::new(),
            failure: None,
        }
    }

    /// Watches exactly these folders, as far as it can. Returns whether any watch is new.
    pub fn set(&mut self, folders: BTreeSet<PathBuf>) -> bool {
        let with_real_path =
            |folder: PathBuf| Some((touch(&folder, || folder.canonicalize()).ok()?, folder));
        let wanted: BTreeMap<_, _> = folders.into_iter().filter_map(with_real_path).collect();
        for (unwanted, _) in self.in_place.extract_if(.., |real, _| !wanted.contains_key(real)) {
            if let Some(watcher) = &mut self.watcher {
                let _ = watcher.unwatch(&unwanted);
            }
        }
        let before = self.in_place.len();
        self.failure = None;
        for (real, folder) in wanted {
            if !self.in_place.contains_key(&real)
                && let Err(error) = self.add(&real)
            {
                self.failure = Some(error.to_string());
                continue;
            }
            self.in_place.insert(real, folder);
        }
        self.in_place.len() > before
    }

    fn add(&mut self, real: &Path) -> std::io::Result<()> {
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            none => {
                let changed = self.changed.clone();
                let mut kinds = EventKindMask::CORE;
                if cfg!(target_os = "linux") && beacon_system::files::writes_are_told_at_close() {
                    kinds = (kinds - EventKindMask::MODIFY_DATA) | EventKindMask::ACCESS_CLOSE;
                }
                let made = file_changes::watcher(kinds, move |path| changed(path));
                none.insert(made.map_err(std::io::Error::other)?)
            }
        };
        touch(real, || {
            watcher.watch(real, RecursiveMode::NonRecursive).map_err(std::io::Error::other)
        })
    }

    /// A reported path, as the readers spell it.
    pub fn as_asked_for(&self, real: &Path) -> PathBuf {
        let folder = real.parent().and_then(|folder| self.in_place.get(folder));
        folder.zip(real.file_name()).map_or(real.to_owned(), |(folder, name)| folder.join(name))
    }

    /// A folder that is deleted takes its watch with it, even if it comes back. Returns whether
    /// this was a watched one.
    pub fn forget(&mut self, real: &Path) -> bool {
        self.in_place.remove(real).is_some()
    }

    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.in_place.values()
    }
}
