//! When the panes are listed.

use std::sync::Arc;
use std::time::Duration;

use beacon_core::{Server, Tracker};
use beacon_system::duration;
use futures_util::future::join_all;
use tokio::time::Instant;

use super::{LastListing, Panes};
use crate::base::{lock, now};
use crate::places::Place;

const LISTING_INTERVAL: Duration = Duration::from_secs(30);
/// A declared agent has no hook to tell of its start.
const DECLARED_LISTING_INTERVAL: Duration = Duration::from_secs(3);
/// The least time between the listings that events bring forward.
const MIN_LISTING_GAP: Duration = Duration::from_millis(150);
/// A listing this recent is good enough for a frontend.
const MAX_LISTING_AGE: Duration = Duration::from_millis(250);
/// How long a reader waits for a listing. A hung server must not hold up the inbox.
const LISTING_WAIT: Duration = Duration::from_millis(750);
/// This long after the last change, the rules have drawn all that they can from an unchanged title.
const QUIET_PERIOD: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Schedule {
    began: Option<Instant>,
    /// The latest listing that has finished began then.
    finished: Option<Instant>,
    /// How long after the last listing the next is wanted, if sooner than usual.
    gap: Option<Duration>,
    titles: Option<Duration>,
    awaited: bool,
    expects_declared: bool,
    /// When a session or a title last changed.
    changed_at: Option<Instant>,
    /// When the titles alone were last read.
    titles_read_at: Option<Instant>,
}

impl Schedule {
    fn is_calm(&self) -> bool {
        self.gap.is_none() && self.titles.is_none() && !self.awaited && !self.expects_declared
    }

    /// When to look next, and whether the titles alone will do.
    fn next(&self) -> (Instant, bool) {
        let Some(began) = self.began else { return (Instant::now(), false) };
        let usual =
            if self.expects_declared { DECLARED_LISTING_INTERVAL } else { LISTING_INTERVAL };
        let listing = began + self.gap.unwrap_or(usual);
        match self
            .titles
            .map(|every| (began.max(self.titles_read_at.unwrap_or(began)) + every, every))
        {
            Some((due, every)) if due < listing => (
                due,
                every > MIN_LISTING_GAP
                    && self.changed_at.is_some_and(|changed_at| began > changed_at + QUIET_PERIOD),
            ),
            _ => (listing, false),
        }
    }
}

impl Panes {
    /// Works out when to look next, after a batch that may have changed sessions.
    pub fn reschedule(&self, tracker: &Tracker, changed: bool) {
        let mut schedule = lock(&self.memory.schedule);
        let before = (schedule.gap, schedule.titles);
        let awaited = tracker.awaits_listing();
        if changed {
            schedule.changed_at = Some(Instant::now());
        }
        if !std::mem::replace(&mut schedule.awaited, awaited) && awaited {
            schedule.gap = Some(Duration::ZERO);
        } else if awaited || changed {
            schedule.gap.get_or_insert(MIN_LISTING_GAP);
        }
        schedule.titles = tracker.title_interval(now());
        if before != (schedule.gap, schedule.titles) {
            self.memory.rescheduled.notify_one();
        }
    }

    pub fn list_soon(&self) {
        lock(&self.memory.schedule).gap = Some(Duration::ZERO);
        self.memory.rescheduled.notify_one();
    }

    /// As [`Panes::list_soon`], and no reader makes do with an earlier listing.
    pub(super) fn mark_stale(&self) {
        lock(&self.memory.schedule).finished = None;
        self.list_soon();
    }

    pub async fn follow(self: Arc<Self>) {
        loop {
            let (due, titles_will_do) = lock(&self.memory.schedule).next();
            if tokio::time::timeout_at(due, self.memory.rescheduled.notified()).await.is_ok() {
                continue;
            }
            let panes = self.clone();
            if titles_will_do {
                lock(&self.memory.schedule).titles_read_at = Some(Instant::now());
                tokio::spawn(async move { panes.poll_titles().await });
            } else {
                let is_routine = lock(&self.memory.schedule).is_calm();
                self.begin_listing();
                tokio::spawn(async move { panes.list_and_record(is_routine).await });
            }
        }
    }

    /// Waits, but not for long, until the panes are known as they are about now.
    pub async fn list_if_stale(self: &Arc<Self>) {
        let stale = {
            let schedule = lock(&self.memory.schedule);
            schedule.awaited
                || schedule.finished.is_none_or(|began| began.elapsed() > MAX_LISTING_AGE)
        };
        if stale {
            self.list_now_briefly().await;
        }
    }

    /// As [`Panes::list_now`], but a hung server is not waited for.
    pub async fn list_now_briefly(self: &Arc<Self>) {
        let panes = self.clone();
        let listing = tokio::spawn(async move { panes.list_now().await });
        let _ = tokio::time::timeout(duration::patience(LISTING_WAIT), listing).await;
    }

    /// Lists every server now.
    pub async fn list_now(&self) {
        self.begin_listing();
        self.list_and_record(false).await;
    }

    fn begin_listing(&self) {
        let mut schedule = lock(&self.memory.schedule);
        schedule.began = Some(Instant::now());
        schedule.gap = None;
        schedule.expects_declared = !self.config.borrow().custom_agents.is_empty();
    }

    async fn list_and_record(&self, is_routine: bool) {
        let asked_at = Instant::now();
        self.list_all(asked_at, is_routine).await;
        let mut schedule = lock(&self.memory.schedule);
        schedule.finished = schedule.finished.max(Some(asked_at).filter(|_| !is_routine));
    }

    pub(super) fn note_change(&self) {
        lock(&self.memory.schedule).changed_at = Some(Instant::now());
    }

    /// Reads the titles alone, at a fraction of a listing's cost, and asks for one if any is news.
    async fn poll_titles(&self) {
        let servers = lock(&self.memory.listings).clone();
        let looks = servers
            .iter()
            .map(|(server, listed)| has_new_title(self.places.place_of(server), server, listed));
        if join_all(looks).await.contains(&true) {
            self.list_soon();
        }
    }
}

async fn has_new_title(
    place: &dyn Place,
    server: &Server,
    listed: &tokio::sync::Mutex<LastListing>,
) -> bool {
    // A listing that is under way will tell.
    let Ok(listed) = listed.try_lock() else { return false };
    if listed.occupants.values().all(|found| found.occupant.title.is_none()) {
        return false;
    }
    let titles = place.titles(server).await.unwrap_or_default();
    listed.occupants.iter().any(|(pane, found)| {
        titles.get(pane).and_then(|title| found.parse(title)) != found.occupant.title
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_alone_will_do_only_once_a_listing_has_seen_a_calm() {
        let start = Instant::now();
        let ms = Duration::from_millis;
        let next = |began, gap: Option<u64>, titles: Option<u64>| {
            let schedule = Schedule {
                began: Some(start + ms(began)),
                gap: gap.map(ms),
                titles: titles.map(ms),
                changed_at: Some(start),
                ..Schedule::default()
            };
            let (due, titles_will_do) = schedule.next();
            ((due - start).as_millis(), titles_will_do)
        };
        assert_eq!(next(1000, None, Some(500)), (1500, false));
        assert_eq!(next(6000, None, Some(500)), (6500, true));
        assert_eq!(next(6000, None, Some(100)), (6100, false));
        assert_eq!(next(6000, Some(0), Some(500)), (6000, false));
        assert_eq!(next(6000, None, None), (36_000, false));
    }
}
