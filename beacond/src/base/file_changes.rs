//! Waits for Beacon's own files to change.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use crate::base::{blocking, lock};

/// Catches what a watch misses.
const RECHECK: Duration = Duration::from_secs(30);
/// Stands in for a watch that could not be made, and tries it again.
const UNWATCHED_RECHECK: Duration = Duration::from_secs(2);
/// Where the system tells when a writer has closed a file, the database's writes need wake nobody.
const SAVES: EventKindMask = match cfg!(target_os = "linux") {
    true => EventKindMask::CORE
        .difference(EventKindMask::MODIFY_DATA)
        .union(EventKindMask::ACCESS_CLOSE),
    false => EventKindMask::CORE,
};

/// A watcher that reports each changed path, and an empty one if events were lost.
pub fn watcher(
    kinds: EventKindMask,
    mut changed: impl FnMut(PathBuf) + Send + 'static,
) -> notify::Result<RecommendedWatcher> {
    let report = move |event: notify::Result<notify::Event>| match event {
        Ok(event) if !event.need_rescan() => event.paths.into_iter().for_each(&mut changed),
        _ => changed(PathBuf::new()),
    };
    RecommendedWatcher::new(report, Config::default().with_event_kinds(kinds))
}

pub struct Changes {
    files: Vec<PathBuf>,
    changed: Arc<Notify>,
    /// A folder on the way to a file has come or gone, so the watch may be on the wrong one.
    is_outdated: Arc<AtomicBool>,
    watcher: Mutex<Option<RecommendedWatcher>>,
}

impl Changes {
    /// For these files. Neither they nor their folders need exist.
    pub fn of(files: &[PathBuf]) -> Changes {
        Changes {
            files: files.to_vec(),
            changed: Arc::default(),
            is_outdated: Arc::new(true.into()),
            watcher: Mutex::default(),
        }
    }

    /// Returns when a file may have changed, which the first call cannot rule out.
    pub async fn next(&self) {
        let is_watching = lock(&self.watcher).is_some();
        if !self.is_outdated.load(Ordering::Relaxed) {
            let wait = if is_watching { RECHECK } else { UNWATCHED_RECHECK };
            let _ = tokio::time::timeout(wait, self.changed.notified()).await;
        }
        if self.is_outdated.swap(false, Ordering::Relaxed) || !is_watching {
            let watching = self.watch().await;
            if let Some(error) = watching.as_ref().err().filter(|_| is_watching) {
                tracing::warn!(%error, "cannot watch a folder any more");
            }
            *lock(&self.watcher) = watching.ok();
        }
    }

    async fn watch(&self) -> io::Result<RecommendedWatcher> {
        let mut watcher = watcher(SAVES, self.listener()).map_err(io::Error::other)?;
        for folder in BTreeSet::from_iter(self.files.iter().filter_map(|file| file.parent())) {
            let watch = move |folder: &Path| {
                let nearest = folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(folder);
                watcher.watch(nearest, RecursiveMode::NonRecursive).map_err(io::Error::other)?;
                Ok((watcher, nearest != folder && folder.is_dir()))
            };
            let was_made_meanwhile;
            (watcher, was_made_meanwhile) = blocking::look(folder, watch).await?;
            self.is_outdated.fetch_or(was_made_meanwhile, Ordering::Relaxed);
        }
        Ok(watcher)
    }

    /// It goes by names alone, because macOS reports a path with its links resolved.
    fn listener(&self) -> impl FnMut(PathBuf) + Send + use<> {
        let files = self.files.clone();
        let changed = self.changed.clone();
        let is_outdated = self.is_outdated.clone();
        move |path| {
            let has_that_name = |other: &Path| other.file_name() == path.file_name();
            let mut folders = files.iter().flat_map(|file| file.ancestors().skip(1));
            let is_a_folder = path.file_name().is_none() || folders.any(has_that_name);
            is_outdated.fetch_or(is_a_folder, Ordering::Relaxed);
            if is_a_folder || files.iter().any(|file| has_that_name(file)) {
                changed.notify_one();
            }
        }
    }
}

pub async fn deleted(path: &Path) {
    let changes = Changes::of(&[path.to_owned()]);
    while blocking::look(path, Path::try_exists).await.unwrap_or(true) {
        changes.next().await;
    }
}
