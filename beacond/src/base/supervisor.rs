//! Makes every panic and every stuck folder a fault in `doctor`, and starts a fallen part again.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use beacon_proto::v1::Finding;
use beacon_system::touch::{self, LOOK_DEADLINE};
use futures_util::FutureExt;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};

use crate::base::health::Health;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const MAX_NAMED_FOLDERS: usize = 3;
/// For a failure that comes with no sign.
const LONGEST_REST: Duration = Duration::from_secs(60);
const REPORT_IT: &str = "report this with `beacon daemon logs`; `beacon daemon restart` clears it";

static WORK_BEGAN: Notify = Notify::const_new();

/// The pause before a part starts again, which grows while it keeps failing.
pub struct Backoff {
    pause: Duration,
    started: Instant,
}

impl Backoff {
    pub fn new() -> Backoff {
        Backoff { pause: FIRST_PAUSE, started: Instant::now() }
    }

    pub async fn pause(&mut self) {
        if self.started.elapsed() > LONGEST_PAUSE {
            self.pause = FIRST_PAUSE;
        }
        sleep(self.pause).await;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        self.started = Instant::now();
    }
}

/// Runs a part until it returns, and again after each panic. `what` names it for people.
pub fn keep_running<P: Clone + Send + 'static, F: Future<Output = ()> + Send + 'static>(
    what: &'static str,
    health: &Health,
    parts: P,
    start: fn(P) -> F,
) -> tokio::task::JoinHandle<()> {
    let mut restarts = Restarts::new(what, health);
    tokio::spawn(async move { while restarts.fell(start(parts.clone())).await {} })
}

/// For a part whose queue must outlast each of its runs.
pub struct Restarts {
    what: &'static str,
    health: Health,
    backoff: Backoff,
}

impl Restarts {
    pub fn new(what: &'static str, health: &Health) -> Restarts {
        Restarts { what, health: health.clone(), backoff: Backoff::new() }
    }

    /// Runs the part once. After a panic it reports that, pauses, and returns true.
    pub async fn fell(&mut self, run: impl Future<Output = ()>) -> bool {
        let has_fallen = AssertUnwindSafe(run).catch_unwind().await.is_err();
        if has_fallen {
            report_restart(self.what, "failed", &self.health);
            self.backoff.pause().await;
        }
        has_fallen
    }
}

pub fn report_restart(what: &str, how: &str, health: &Health) {
    let message = format!("the part that {what} {how}, and was started again");
    health.set(what, Finding::fault("daemon", message, REPORT_IT));
}

/// Covers every thread and task, also those that do one thing and end.
pub fn report_panics(health: Health) {
    // The thread that panics may hold any lock, so it only leaves word.
    let (panicked, mut panics) = watch::channel(String::new());
    let log_it = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        log_it(panic);
        panicked.send_replace(panic.location().map(ToString::to_string).unwrap_or_default());
    }));
    tokio::spawn(async move {
        while panics.changed().await.is_ok() {
            let message = format!("it met a bug of its own, at {}", *panics.borrow_and_update());
            health.set("panic", Finding::fault("daemon", message, REPORT_IT));
        }
    });
}

/// Something has begun that could stick.
pub fn wake_reviews() {
    WORK_BEGAN.notify_waiters();
}

/// Waits out a look's deadline, from now or else from when there is something to review.
pub async fn next_review(is_busy: impl FnOnce() -> bool) {
    let began = WORK_BEGAN.notified();
    if !touch::is_any_open() && !is_busy() {
        let _ = timeout(LONGEST_REST, began).await;
    }
    sleep(*LOOK_DEADLINE).await;
}

pub async fn report_stuck_folders(health: Health) {
    touch::ON_BEGIN.get_or_init(|| wake_reviews);
    let mut is_faulty = false;
    loop {
        next_review(|| is_faulty).await;
        touch::review();
        let fault = stuck_folders();
        is_faulty = fault.is_some();
        match fault {
            Some(fault) => health.set("folders", fault),
            None => health.clear("folders"),
        }
    }
}

fn stuck_folders() -> Option<Finding> {
    let mut paths: Vec<_> = touch::stuck().into_iter().map(|(_, path)| path).collect();
    let is_at_limit = !touch::may_start_a_thread();
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    let named = paths.iter().take(MAX_NAMED_FOLDERS).map(|path| path.display().to_string());
    let mut message =
        format!("no answer comes from {}", named.reduce(|all, next| format!("{all}, {next}"))?);
    if paths.len() > MAX_NAMED_FOLDERS {
        message += &format!(" and {} more", paths.len() - MAX_NAMED_FOLDERS);
    }
    message += match is_at_limit {
        true => ", which is so many that no new folder is looked at",
        false => ", so agents there may show the wrong project or state",
    };
    let fix = match cfg!(target_os = "macos") {
        true => {
            "if macOS asks whether beacond may read that folder, allow it; else mount it again or unmount it"
        }
        false => "mount it again or unmount it; Beacon then catches up by itself",
    };
    Some(Finding::fault("folders", message, fix))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[tokio::test]
    async fn a_part_that_panics_is_a_fault_and_starts_again_until_it_returns() {
        let health = Health::default();
        report_panics(health.clone());
        let starts = Arc::new(AtomicU32::new(0));
        let part = |starts: Arc<AtomicU32>| async move {
            assert!(starts.fetch_add(1, Ordering::Relaxed) >= 2, "the user's text");
        };
        keep_running("counts", &health, starts.clone(), part).await.unwrap();

        assert_eq!(starts.load(Ordering::Relaxed), 3);
        let faults = Vec::from_iter(health.faults().into_iter().map(|fault| fault.message));
        assert_eq!(faults[0], "the part that counts failed, and was started again");
        assert!(faults[1].starts_with(concat!("it met a bug of its own, at ", file!())));
        assert!(!faults.concat().contains("user's text"));
    }
}
