//! Keeps account of each look at a user's files, since one on a dead mount never returns.
//!
//! A look that has been overdue is *stuck*. Until it returns, every other look at that path or below
//! it fails at once, so a dead folder holds few threads however often it is asked for.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::duration;

/// How long a look may take before it is overdue.
pub static LOOK_DEADLINE: LazyLock<Duration> =
    LazyLock::new(|| duration::patience(Duration::from_secs(1)));
/// With this many stuck, no new thread is started to look at anything.
pub const MAX_STUCK: usize = 64;
const FIRST_PROBE: Duration = Duration::from_secs(5);
const WAIT_STEPS: u32 = 10;

static LOOKS: Mutex<Vec<Look>> = Mutex::new(Vec::new());
static RETURNED: Condvar = Condvar::new();
/// Called as each look begins, so that whoever calls [`review`] can sleep while there is none.
pub static ON_BEGIN: OnceLock<fn()> = OnceLock::new();

struct Look {
    thread: ThreadId,
    path: PathBuf,
    began: Instant,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Running,
    /// [`review`] has seen it overdue once.
    Overdue,
    Stuck,
    /// It still holds its thread, but its path has come to lead somewhere that answers.
    GivenUp,
}

/// Runs `look`, which reads `path`. It fails with `TimedOut` if another is stuck there or above.
/// It can itself block for ever, so it belongs on a thread that may be given up.
pub fn touch<T>(path: &Path, look: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let _entry = Entry::begin(path)?;
    look()
}

/// Looks at each folder from the root down, so that what sticks is the mount and not one file in it.
pub fn descend(path: &Path) -> io::Result<()> {
    let mut folders: Vec<_> = path.ancestors().collect();
    folders.pop();
    folders.into_iter().rev().try_for_each(|folder| touch(folder, || folder.metadata().map(drop)))
}

/// Marks looks as stuck. It takes two calls, some time apart, because a look is also overdue when
/// the whole process has been paused.
pub fn review() {
    for look in looks().iter_mut().filter(|look| look.began.elapsed() >= *LOOK_DEADLINE / 2) {
        look.stage = match look.stage {
            Stage::Running => Stage::Overdue,
            Stage::Overdue => Stage::Stuck,
            later => later,
        };
    }
    for path in BTreeSet::from_iter(stuck().into_iter().map(|(_, path)| path)) {
        if is_probe_due(&path) {
            let _ = thread::Builder::new().spawn(move || probe(&path));
        }
    }
}

/// Each probe that sticks costs a thread, so they grow rare, and leave room for real looks.
fn is_probe_due(path: &Path) -> bool {
    let looks = looks();
    let ages = Vec::from_iter(
        looks.iter().filter(|look| look.path == path).map(|look| look.began.elapsed()),
    );
    let wait =
        FIRST_PROBE.saturating_mul(4_u32.saturating_pow(ages.len().saturating_sub(1) as u32));
    held_threads(&looks) < MAX_STUCK / 2 && ages.iter().all(|age| *age >= wait)
}

/// A look can stay stuck after its mount has been detached, or its file deleted.
fn probe(path: &Path) {
    let entry = Entry::add(&mut looks(), path);
    let would_stick = path.metadata().is_ok_and(|found| !found.is_dir() && !found.is_file());
    drop(entry);
    for look in looks().iter_mut().filter(|look| look.path == path && look.stage == Stage::Stuck) {
        if !would_stick {
            look.stage = Stage::GivenUp;
        }
    }
}

/// Each stuck look's thread and path.
pub fn stuck() -> Vec<(ThreadId, PathBuf)> {
    let looks = looks();
    looks
        .iter()
        .filter(|look| look.stage == Stage::Stuck)
        .map(|look| (look.thread, look.path.clone()))
        .collect()
}

pub fn is_any_open() -> bool {
    !looks().is_empty()
}

pub fn is_given_up(thread: ThreadId) -> bool {
    looks().iter().any(|look| look.thread == thread && look.stage == Stage::GivenUp)
}

pub fn is_stuck_at_or_above(path: &Path) -> bool {
    looks().iter().any(|look| look.stage == Stage::Stuck && path.starts_with(&look.path))
}

pub fn may_start_a_thread() -> bool {
    held_threads(&looks()) < MAX_STUCK
}

fn held_threads(looks: &[Look]) -> usize {
    looks.iter().filter(|look| look.stage >= Stage::Stuck).count()
}

pub fn no_answer(path: &Path) -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("{} does not answer", path.display()))
}

fn looks() -> MutexGuard<'static, Vec<Look>> {
    LOOKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes its thread's latest look off the list, however that ends.
struct Entry(ThreadId);

impl Entry {
    fn begin(path: &Path) -> io::Result<Entry> {
        let thread = thread::current().id();
        let is_ahead = |look: &Look| {
            look.thread != thread && look.stage != Stage::GivenUp && path.starts_with(&look.path)
        };
        let mut looks = looks();
        // The wait is counted in steps, since a pause of the whole process is no time waited.
        let mut steps = 0;
        while let Some(ahead) = looks.iter_mut().find(|look| is_ahead(look)) {
            if ahead.stage == Stage::Stuck
                || steps >= WAIT_STEPS && ahead.began.elapsed() >= *LOOK_DEADLINE
            {
                ahead.stage = Stage::Stuck;
                return Err(no_answer(&ahead.path));
            }
            let woken = RETURNED.wait_timeout(looks, *LOOK_DEADLINE / WAIT_STEPS);
            looks = woken.unwrap_or_else(PoisonError::into_inner).0;
            steps += 1;
        }
        Ok(Entry::add(&mut looks, path))
    }

    fn add(looks: &mut Vec<Look>, path: &Path) -> Entry {
        let thread = thread::current().id();
        looks.push(Look {
            thread,
            path: path.to_owned(),
            began: Instant::now(),
            stage: Stage::Running,
        });
        ON_BEGIN.get().inspect(|tell| tell());
        Entry(thread)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut looks = looks();
        if let Some(index) = looks.iter().rposition(|look| look.thread == self.0) {
            looks.remove(index);
        }
        RETURNED.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_stuck_look_shuts_its_own_folder_until_it_returns() {
        let (entered, has_entered) = mpsc::channel();
        let (release, released) = mpsc::channel::<()>();
        let blocked = thread::spawn(move || {
            touch(Path::new("/dead/mount"), || {
                entered.send(()).unwrap();
                Ok(released.recv().is_ok())
            })
        });
        has_entered.recv().unwrap();
        let look =
            |path: &str| touch(Path::new(path), || Ok(())).map_err(|error| error.to_string());
        assert_eq!(look("/dead/mount/app/src"), Err("/dead/mount does not answer".to_owned()));
        assert_eq!(stuck(), [(blocked.thread().id(), PathBuf::from("/dead/mount"))]);
        assert_eq!([look("/dead"), look("/dead/mountain")], [Ok(()), Ok(())]);

        release.send(()).unwrap();
        assert!(blocked.join().unwrap().unwrap());
        assert_eq!(look("/dead/mount/app/src"), Ok(()));
        assert!(stuck().is_empty());
    }
}
