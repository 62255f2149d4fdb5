//! Waits for Beacon's own files to change.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

/// Catches what a watch misses, as after its folder has been replaced.
const RECHECK: Duration = Duration::from_secs(30);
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
    notify: Arc<Notify>,
    _watcher: Option<RecommendedWatcher>,
}

impl Changes {
    /// Watches these files, which need not exist.
    pub fn of(files: &[PathBuf]) -> Changes {
        let notify = Arc::new(Notify::new());
        let names: Vec<_> =
            files.iter().map(|file| file.file_name().map(ToOwned::to_owned)).collect();
        let wake = notify.clone();
        let watcher = watcher(SAVES, move |path| {
            if path.file_name().is_none_or(|name| names.contains(&Some(name.to_owned()))) {
                wake.notify_one();
            }
        });
        let watcher = watcher.and_then(|mut watcher| {
            let mut folders = files.iter().filter_map(|file| file.parent());
            folders.try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
            Ok(watcher)
        });
        let watcher = watcher.inspect_err(|error| {
            let file = files.first().map(|file| file.display().to_string());
            tracing::warn!(%error, file, "cannot watch");
        });
        Changes { notify, _watcher: watcher.ok() }
    }

    /// Returns when a file may have changed.
    pub async fn next(&self) {
        let _ = tokio::time::timeout(RECHECK, self.notify.notified()).await;
    }
}

pub async fn deleted(path: &Path) {
    let changes = Changes::of(&[path.to_owned()]);
    while path.exists() {
        changes.next().await;
    }
}
