//! Has the database surveyed outside the loop, and deletes what has expired a little at a time.

use std::collections::BTreeMap;
use std::time::Duration;

use beacon_core::{Agent, Moment};
use beacon_privacy::Previews;
use beacon_proto::v1::Finding;
use beacon_system::duration;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::Engine;
use super::handle::Reply;
use crate::base::now;
use crate::store::{Cutoffs, EVENT_MEMORY, Error, Expired, Survey};

const CHECK_EVERY: Duration = Duration::from_hours(24);
/// Keeps the reading of every page away from start-up.
const FIRST_CHECK: Duration = Duration::from_mins(5);
const STORE_CLOCK_EVERY: Duration = Duration::from_hours(1);
/// A machine that was off for a holiday is no news.
const NOTABLE_LEAD: Duration = Duration::from_hours(30 * 24);
const STOP_GRACE: Duration = Duration::from_secs(1);

type Asker = Reply<BTreeMap<Agent, Moment>>;

pub(super) struct Upkeep {
    running: Option<JoinHandle<Result<Expired, Error>>>,
    /// The settings or the files have changed since the running survey began.
    is_outdated: bool,
    is_due: bool,
    must_erase: bool,
    check_at: Instant,
    store_clock_at: Instant,
    /// They wait for the next survey, and for the one that runs.
    asking: Vec<Asker>,
    served: Vec<Asker>,
}

impl Upkeep {
    pub fn new() -> Upkeep {
        Upkeep {
            running: None,
            is_outdated: false,
            is_due: true,
            must_erase: true,
            check_at: Instant::now() + FIRST_CHECK,
            store_clock_at: Instant::now() + STORE_CLOCK_EVERY,
            asking: Vec::new(),
            served: Vec::new(),
        }
    }

    /// It is answered once every page has been checked.
    pub fn ask(&mut self, asker: Asker) {
        self.asking.push(asker);
    }

    pub fn files_changed(&mut self) {
        self.is_due = true;
        self.is_outdated = true;
        self.must_erase = true;
    }

    pub fn settings_changed(&mut self) {
        self.is_outdated = true;
    }

    /// Never returns while no survey runs.
    pub async fn surveyed(&mut self) -> Result<Expired, Error> {
        let Some(running) = &mut self.running else { return std::future::pending().await };
        let result = running.await;
        self.running = None;
        result.unwrap_or_else(|_| Err(std::io::Error::other("its survey panicked").into()))
    }

    /// SQLite tidies its files away only if the writer is the last to close them.
    pub async fn stop(&mut self) {
        if let Some(running) = self.running.take() {
            let _ = tokio::time::timeout(STOP_GRACE, running).await;
        }
    }
}

impl Engine {
    /// Moves the trusted clock on, and calls for a survey.
    pub(super) fn begin_sweep(&mut self) {
        self.upkeep.is_due = true;
        self.trusted_clock.advance(self.clocks.take_passed(), now());
        if self.upkeep.store_clock_at <= Instant::now() {
            self.upkeep.store_clock_at = Instant::now() + STORE_CLOCK_EVERY;
            self.uncommitted.clock = Some(self.trusted_clock);
        }
        let lead = now().since(self.trusted_clock.now(now()));
        if lead > NOTABLE_LEAD {
            let message = format!(
                "the clock is {} ahead of the time that Beacon has counted, and deletes no time \
                 record until it has held for a week",
                duration::brief(lead)
            );
            self.health.set("clock", Finding::notice("storage", message));
        } else {
            self.health.clear("clock");
        }
    }

    pub(super) fn start_survey_if_due(&mut self) {
        if self.upkeep.running.is_some() || !self.upkeep.is_due {
            return;
        }
        let cutoffs = self.cutoffs();
        let upkeep = &mut self.upkeep;
        upkeep.served.append(&mut upkeep.asking);
        let checks = !upkeep.served.is_empty() || upkeep.check_at <= Instant::now();
        if checks {
            upkeep.check_at = Instant::now() + CHECK_EVERY;
        }
        let survey = Survey {
            path: self.store.path().to_owned(),
            health: self.health.clone(),
            cutoffs,
            checks,
            erases: (checks || upkeep.must_erase) && self.config.previews() == Previews::Off,
            continues: false,
        };
        upkeep.is_due = false;
        upkeep.is_outdated = false;
        upkeep.must_erase = false;
        upkeep.running = Some(tokio::spawn(survey.run()));
    }

    pub(super) async fn finish_survey(&mut self, found: Result<Expired, Error>) {
        let was_open = self.store.is_open();
        let rest = match found {
            _ if self.upkeep.is_outdated => return self.upkeep.is_due = true,
            Ok(expired) => self.store.delete(&expired).await.map(|()| expired.rest),
            Err(error) => Err(error),
        };
        self.health.clear("storage upkeep");
        match rest {
            Ok(Some(rest)) => return self.upkeep.running = Some(tokio::spawn(rest.run())),
            Ok(None) => {}
            // A store that is not open has said why.
            Err(_) if !was_open => {}
            Err(error) if error.is_damage() => {
                self.store.mark_damaged();
                // The survey after the salvage reports it.
                return self.upkeep.is_due = true;
            }
            // The next commit makes a new one.
            Err(_) if !self.store.path().exists() => self.uncommitted.new_boot = true,
            Err(error) => {
                let message = format!("cannot check or prune the database: {error}");
                let fix = "free some space, and close programs that hold it open";
                self.health.set("storage upkeep", Finding::fault("storage", message, fix));
            }
        }
        self.store.clear_leftovers().await;
        for asker in self.upkeep.served.drain(..) {
            let _ = asker.send(self.heard.clone());
        }
    }

    fn cutoffs(&self) -> Cutoffs {
        let aged = self.clocks.aged(now());
        let retention = &self.config.retention;
        // The settings in force may keep less than the file was meant to.
        let is_sure = !self.health.faults().iter().any(|fault| fault.part == "settings");
        Cutoffs {
            events: aged - EVENT_MEMORY,
            alerts: aged - retention.history,
            turns: retention
                .time
                .filter(|_| is_sure)
                .map(|age| self.trusted_clock.now(now()) - age),
        }
    }
}
