//! Looks at a user's files from the runtime, which must never wait on one itself.

use std::io;
use std::path::Path;

use beacon_system::touch::{self, LOOK_DEADLINE};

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
    for folder in std::env::split_paths(search_path) {
        let program = program.to_owned();
        let search =
            look(&folder, move |folder| Ok(which::which_in(program, Some(folder), "/").is_ok()));
        if search.await.unwrap_or(false) {
            return true;
        }
    }
    false
}
