//! One tray and one window for each Beacon home. The kernel holds the lock and names its holder,
//! so a crash leaves nothing stale.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use beacon_system::{Paths, files, lock_holder};
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, Pid, Signal, fcntl_getlk, kill_process};

use crate::Result;

const SIGNAL_DEADLINE: Duration = Duration::from_secs(3);
const OUT_OF_REACH: &str =
    "it runs in a container or on a machine that shares this home; close it there";

#[derive(Clone, Copy)]
pub enum Role {
    Tray,
    Window,
}

impl Role {
    /// The lock, which lasts while the file is open, or `None` if another process has it.
    pub fn claim(self, paths: &Paths) -> Result<Option<File>> {
        let path = self.lock(paths);
        let claim = || {
            files::create_private_dir(&paths.state)?;
            let file = File::options().create(true).append(true).open(&path)?;
            match fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
                Ok(()) => Ok(Some(file)),
                Err(Errno::AGAIN | Errno::ACCESS) => Ok(None),
                Err(error) => Err(error.into()),
            }
        };
        claim().map_err(|error: std::io::Error| format!("{}: {error}", path.display()).into())
    }

    /// Not for the holder itself: closing any handle on the file would give up its lock.
    pub fn holder(self, paths: &Paths) -> Option<Pid> {
        let pid = self.held(paths)?.pid?;
        lock_holder::is(pid.as_raw_nonzero().get() as u32, &self.lock(paths)).then_some(pid)
    }

    /// Returns once the holder, if there is one, has gone.
    pub fn stop(self, paths: &Paths) -> Result {
        let Some(pid) = self.holder(paths) else {
            return self.held(paths).map_or(Ok(()), |_| Err(OUT_OF_REACH.into()));
        };
        for signal in [Signal::TERM, Signal::KILL] {
            let _ = kill_process(pid, signal);
            let asked = Instant::now();
            while asked.elapsed() < SIGNAL_DEADLINE {
                if self.held(paths).and_then(|held| held.pid) != Some(pid) {
                    return Ok(());
                }
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        Err(format!("pid {} does not stop", pid.as_raw_nonzero()).into())
    }

    fn held(self, paths: &Paths) -> Option<Flock> {
        let file = File::open(self.lock(paths)).ok()?;
        fcntl_getlk(&file, &Flock::from(FlockType::WriteLock)).ok()?
    }

    fn lock(self, paths: &Paths) -> PathBuf {
        paths.state.join(match self {
            Role::Tray => "tray.lock",
            Role::Window => "window.lock",
        })
    }
}
