//! Looks at a user's files from the runtime, which must never wait on one itself.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use beacon_system::touch::{self, LOOK_DEADLINE};

const PATIENT_LOOKS: u32 = 10;

/// Runs `look`, which reads `path`, on another thread. It fails with `TimedOut` if that does not
/// return in time, and the thread is then left to itself.
pub async fn look<T: Send + 'static>(
    path: &Path,
    look: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    if touch::is_stuck_at_or_above(path) || !touch::may_start_a_thread() {
        return Err(touch::no_answer(path));
    }
    let owned = path.to_owned();
    let looking = tokio::task::spawn_blocking(move || {
        // A folder that is missing is for `look` to find.
        match touch::descend(&owned) {
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(error),
            _ => touch::touch(&owned, || look(&owned)),
        }
    });
    match tokio::time::timeout(*LOOK_DEADLINE * 2, looking).await {
        Ok(returned) => returned.map_err(io::Error::other)?,
        Err(_) => Err(touch::no_answer(path)),
    }
}

/// Whether a program is on a search path. A folder there that does not answer is passed over.
pub async fn is_on_path(program: &str, search_path: &str) -> bool {
    find_program(program.as_ref(), search_path.as_ref()).await.is_ok()
}

/// Where a program is, by its path or on a search path. A folder there that does not answer is
/// passed over.
pub async fn find_program(program: &OsStr, search_path: &OsStr) -> io::Result<PathBuf> {
    let executable = |path: &Path| Ok(which::which(path).ok());
    if program.as_encoded_bytes().contains(&b'/') {
        let found = look(program.as_ref(), executable).await?;
        return found.ok_or(io::ErrorKind::NotFound.into());
    }
    for folder in std::env::split_paths(search_path).filter(|folder| folder.is_absolute()) {
        if let Ok(Some(found)) = look(&folder.join(program), executable).await {
            return Ok(found);
        }
    }
    Err(io::ErrorKind::NotFound.into())
}

/// As [`find_program`], on the daemon's own search path.
pub async fn find_own_program(program: impl AsRef<OsStr>) -> io::Result<PathBuf> {
    find_program(program.as_ref(), &std::env::var_os("PATH").unwrap_or_default()).await
}

/// For work that may rightly take longer than a look, such as a write that waits for the disk.
pub async fn patiently<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let deadline = *LOOK_DEADLINE * PATIENT_LOOKS;
    match tokio::time::timeout(deadline, tokio::task::spawn_blocking(work)).await {
        Ok(returned) => returned.map_err(io::Error::other)?,
        Err(_) => Err(touch::no_answer(path)),
    }
}

/// For work on a whole tree of files, which has no deadline and must not be left half done.
pub async fn at_length<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}
