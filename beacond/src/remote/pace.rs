//! How soon a login may follow another. Servers ban an address that fails, or connects, too often,
//! and the ban falls on the user's own `ssh` too.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep_until};

use crate::base::lock;

/// Between a login that failed and the next at that server. sshd's penalty for one lasts 5 seconds.
const AFTER_FAILED_LOGIN: Duration = Duration::from_secs(15);

/// How far an attempt got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// No server heard of it.
    Unheard,
    /// It ended before a login, and does not say why.
    Dropped,
    /// The key was refused, or the host's.
    Refused,
    /// It logged in, and found no Beacon that it can use.
    Unusable,
    /// It logged in, and the daemon there was missing or was lost.
    LoggedIn,
}

impl Progress {
    /// The first pause and the longest. They double in between.
    fn pauses(self) -> (Duration, Duration) {
        let (first, last) = match self {
            Progress::Unheard => (1, 30),
            Progress::LoggedIn => (4, 60),
            Progress::Dropped | Progress::Unusable => (20, 300),
            // fail2ban allows four in ten minutes.
            Progress::Refused => (60, 900),
        };
        (Duration::from_secs(first), Duration::from_secs(last))
    }
}

/// One host's failures in a row.
#[derive(Default)]
pub struct Backoff {
    unheard: u32,
    heard: u32,
}

impl Backoff {
    pub fn pause_after(&mut self, progress: Progress) -> Duration {
        // A long time offline must not slow the first attempts that a server hears.
        let failures =
            if progress == Progress::Unheard { &mut self.unheard } else { &mut self.heard };
        let (first, last) = progress.pauses();
        let pause = first.saturating_mul(2_u32.saturating_pow(*failures)).min(last);
        *failures = failures.saturating_add(1);
        pause
    }
}

/// Lets the hosts behind one server log in one at a time.
pub struct Servers {
    /// When each may next be tried.
    free_at: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<Instant>>>>,
    /// Outlasts the daemon, so that a run of restarts is no run of failed logins.
    last_failure: PathBuf,
}

pub struct Turn {
    free_at: OwnedMutexGuard<Instant>,
    last_failure: PathBuf,
}

impl Servers {
    pub fn new(last_failure: PathBuf) -> Servers {
        Servers { free_at: Mutex::default(), last_failure }
    }

    pub async fn turn_at(&self, server: &str) -> Turn {
        let last_failure = self.last_failure.clone();
        let file = last_failure.clone();
        let name = server.to_owned();
        let age = spawn_blocking(move || {
            fs::read_to_string(&file).ok().filter(|failed| *failed == name)?;
            fs::metadata(file).ok()?.modified().ok()?.elapsed().ok()
        });
        let left = age.await.ok().flatten().map(|age| AFTER_FAILED_LOGIN.saturating_sub(age));
        let recorded = Instant::now() + left.unwrap_or_default();
        let free_at = self.queue_of(server).lock_owned().await;
        sleep_until(recorded.max(*free_at)).await;
        Turn { free_at, last_failure }
    }

    fn queue_of(&self, server: &str) -> Arc<tokio::sync::Mutex<Instant>> {
        let mut servers = lock(&self.free_at);
        let now = Instant::now();
        servers.retain(|_, free_at| {
            Arc::strong_count(free_at) > 1 || free_at.try_lock().is_ok_and(|at| *at > now)
        });
        servers.entry(server.to_owned()).or_insert_with(|| Arc::new(now.into())).clone()
    }
}

impl Turn {
    pub async fn failed_to_log_in(mut self, server: String) {
        *self.free_at = Instant::now() + AFTER_FAILED_LOGIN;
        let _ = spawn_blocking(move || fs::write(self.last_failure, server)).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempts_within(seconds: u64, progress: Progress) -> usize {
        let mut backoff = Backoff::default();
        let times =
            std::iter::successors(Some(0), |at| Some(at + backoff.pause_after(progress).as_secs()));
        times.take_while(|at| *at <= seconds).count()
    }

    #[test]
    fn no_failure_that_a_server_hears_comes_often_enough_for_a_ban() {
        assert_eq!(attempts_within(600, Progress::Refused), 4);
        assert_eq!(attempts_within(30, Progress::LoggedIn), 4);
        assert_eq!(attempts_within(30, Progress::Dropped), 2);
        assert_eq!(attempts_within(30, Progress::Unusable), 2);
        assert_eq!(attempts_within(86_400, Progress::Unheard), 2884);
    }
}
