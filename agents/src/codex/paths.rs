//! Where a thread's rollouts are, and what their names say.
//!
//! A thread begins in `rollout-TIME-THREAD.jsonl`. Each rewind leaves that file as it is, and goes
//! on in a new one, `rollout-TIME-THREAD_FILE.jsonl`. Both ids begin with their time of birth.

use std::path::{Path, PathBuf};

use crate::kit::folder::{entries, is_dir};

const ID_BYTES: usize = 36;

/// `sessions`, then its two newest years, months and days. A year of older ones costs nothing.
pub(crate) fn newest_folders(home: &Path) -> Vec<Vec<PathBuf>> {
    let below = |parents: &Vec<PathBuf>| {
        let mut folders: Vec<_> =
            parents.iter().flat_map(|parent| entries(parent)).filter(|path| is_dir(path)).collect();
        Some(folders.split_off(folders.len().saturating_sub(2)))
    };
    std::iter::successors(Some(vec![home.join("sessions")]), below).take(4).collect()
}

pub(crate) fn thread_of(path: &Path) -> Option<&str> {
    last_id(stem(path)?.split('_').next()?)
}

/// Whether a rewind made this file.
pub(crate) fn is_rewound(path: &Path) -> bool {
    file_id(path) != thread_of(path)
}

/// Whether the thread went on in `path` after it had left `other`.
pub fn follows(path: &Path, other: &Path) -> bool {
    thread_of(path) == thread_of(other) && file_id(path) > file_id(other)
}

/// The thread's latest file, among those of its day of birth and of the newest days.
pub fn locate(home: &Path, thread: &str) -> Option<PathBuf> {
    let born = i64::from_str_radix(&thread.get(..13)?.replace('-', ""), 16).ok();
    // The folders go by local time.
    let days = [0, -1, 1]
        .into_iter()
        .filter_map(|days| jiff::Timestamp::from_millisecond(born? + days * 86_400_000).ok());
    let folders = days.map(|day| home.join("sessions").join(day.strftime("%Y/%m/%d").to_string()));
    let folders = folders.chain(newest_folders(home).pop().unwrap_or_default());
    let files = folders.flat_map(|folder| entries(&folder));
    files.filter(|path| thread_of(path) == Some(thread)).max_by(|a, b| file_id(a).cmp(&file_id(b)))
}

fn file_id(path: &Path) -> Option<&str> {
    last_id(stem(path)?)
}

fn stem(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_prefix("rollout-")?.strip_suffix(".jsonl")
}

fn last_id(text: &str) -> Option<&str> {
    text.get(text.len().checked_sub(ID_BYTES)?..)
}
