//! Touches the user's folders with a deadline, since a dead mount or a FIFO never answers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use beacon_system::duration;

use crate::error::{Error, Result};

const READ_DEADLINE: Duration = Duration::from_secs(3);
/// A write may wait for the disk, or for the reader of a pipe.
const WRITE_DEADLINE: Duration = Duration::from_secs(10);

/// None of these is tried again, so each costs one wait and one thread.
static SILENT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Runs `work`, which reads at or below `path`.
pub fn read<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> T + Send + 'static,
) -> Result<T> {
    within(READ_DEADLINE, path, work)
}

/// Runs `work`, which writes at or below `path`.
pub fn write<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> std::io::Result<T> + Send + 'static,
) -> Result<T> {
    within(WRITE_DEADLINE, path, work)?.map_err(|error| Error::file(path, error))
}

/// False for a path that does not answer.
pub fn exists(path: &Path) -> bool {
    read(path, Path::exists).unwrap_or(false)
}

/// The path with no links in it, or else as it is.
pub fn real(path: &Path) -> PathBuf {
    read(path, |path| path.canonicalize().ok()).ok().flatten().unwrap_or(path.to_owned())
}

/// `None` if it has been deleted, or does not answer.
pub fn current() -> Option<PathBuf> {
    read(".".as_ref(), |_| std::env::current_dir().ok()).ok().flatten()
}

/// Each program of this name on `PATH`, in order. A folder that does not answer is passed over.
pub fn programs(name: &str) -> impl Iterator<Item = PathBuf> {
    search_folders().into_iter().filter_map(move |folder| {
        let program = std::path::absolute(folder.join(name)).ok()?;
        read(&folder, |_| which::which(program).ok()).ok().flatten()
    })
}

/// `PATH`, less the folders that have not answered.
pub fn search_path() -> OsString {
    std::env::join_paths(search_folders()).unwrap_or_default()
}

/// An error for each path that has not answered, and that none of these messages names.
pub fn silent_besides(messages: &[&str]) -> Vec<Error> {
    let errors = silent().iter().map(|path| silence(path)).collect::<Vec<_>>().into_iter();
    errors.filter(|error| messages.iter().all(|told| !told.contains(&error.message))).collect()
}

fn search_folders() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path);
    folders.filter(|folder| !silent().contains(folder)).collect()
}

fn within<T: Send + 'static>(
    deadline: Duration,
    path: &Path,
    work: impl FnOnce(&Path) -> T + Send + 'static,
) -> Result<T> {
    if let Some(known) = silent().iter().find(|known| *known == path) {
        return Err(silence(known));
    }
    let (sender, answer) = mpsc::channel();
    let own_path = path.to_owned();
    let thread = std::thread::Builder::new().spawn(move || sender.send(work(&own_path)).is_ok())?;
    let answer = answer.recv_timeout(duration::patience(deadline));
    if answer.is_ok() {
        // The next thread reuses this one's memory only if it has ended.
        let _ = thread.join();
    }
    answer.map_err(|error| match error {
        mpsc::RecvTimeoutError::Timeout => {
            silent().push(path.to_owned());
            silence(path)
        }
        mpsc::RecvTimeoutError::Disconnected => Error::file(path, "Beacon failed on it"),
    })
}

fn silent() -> MutexGuard<'static, Vec<PathBuf>> {
    SILENT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn silence(path: &Path) -> Error {
    Error::new(
        format!("{} does not answer", path.display()),
        "look there for a mount that has stopped, a pipe in place of a file, or a consent dialog",
    )
}

/// A folder as the daemon takes it. One on another host is left as it was typed.
pub fn for_daemon(folder: &Path, host: Option<&String>) -> crate::error::Result<String> {
    let resolve = |folder: &Path| folder.canonicalize().or_else(|_| std::path::absolute(folder));
    let whole = match host {
        Some(_) => folder.to_owned(),
        None => read(folder, resolve)?.map_err(|error| Error::file(folder, error))?,
    };
    Ok(whole.to_string_lossy().into_owned())
}
