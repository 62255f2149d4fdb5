//! The latest alerts that went to the screen, kept in a file. A kill before the database has
//! recorded one repeats it, and this is how the repeat is known, and finds its twin.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use beacon_system::duration;
use serde::{Deserialize, Serialize};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;

const MAX_ALERTS: usize = 1000;
/// A slow disk holds a banner up for no longer.
const DISK_DEADLINE: Duration = Duration::from_millis(250);

/// How a notification server knows a banner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handle {
    /// One run of one server. Another gives the same ids to other programs' banners.
    pub server: String,
    pub id: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    alert: String,
    /// Its banner's key.
    pub banner: Option<String>,
    pub handle: Option<Handle>,
}

pub struct Shown {
    path: PathBuf,
    entries: VecDeque<Entry>,
    /// A write that has passed its deadline. No other starts until it ends.
    late: Option<JoinHandle<io::Result<()>>>,
}

impl Shown {
    pub async fn load(path: PathBuf) -> Shown {
        let file = path.clone();
        let read = spawn_blocking(move || serde_json::from_slice(&fs::read(file).ok()?).ok());
        let entries = timeout(duration::patience(DISK_DEADLINE), read).await;
        let entries = entries.ok().and_then(|read| read.ok()?);
        Shown { path, entries: entries.unwrap_or_default(), late: None }
    }

    pub fn find(&self, alert: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.alert == alert)
    }

    /// To be called before they are shown.
    pub async fn add(&mut self, alerts: impl Iterator<Item = &str>, banner: Option<&str>) {
        let handle = self.on(banner).next_back().and_then(|entry| entry.handle.clone());
        self.entries.extend(alerts.map(|alert| Entry {
            alert: alert.to_owned(),
            banner: banner.map(str::to_owned),
            handle: handle.clone(),
        }));
        self.entries.drain(..self.entries.len().saturating_sub(MAX_ALERTS));
        self.save().await;
    }

    pub async fn set_handle(&mut self, banner: &str, handle: Option<Handle>) {
        let outdated = self.on(Some(banner)).filter(|entry| entry.handle != handle);
        if outdated.map(|entry| entry.handle.clone_from(&handle)).count() > 0 {
            self.save().await;
        }
    }

    fn on(&mut self, banner: Option<&str>) -> impl DoubleEndedIterator<Item = &mut Entry> {
        self.entries.iter_mut().filter(move |entry| entry.banner.as_deref() == banner)
    }

    async fn save(&mut self) {
        if self.late.as_ref().is_some_and(|write| !write.is_finished()) {
            return;
        }
        let path = self.path.clone();
        let entries = self.entries.clone();
        let mut writing = spawn_blocking(move || write(&path, &entries));
        let is_late = timeout(duration::patience(DISK_DEADLINE), &mut writing).await.is_err();
        self.late = is_late.then_some(writing);
    }
}

/// It has only to outlast a kill, so it does not wait for the disk.
fn write(path: &Path, entries: &VecDeque<Entry>) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    fs::write(&draft, serde_json::to_vec(entries)?)?;
    fs::rename(draft, path)
}
