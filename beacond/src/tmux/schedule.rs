//! When the panes are listed.

use std::sync::Arc;
use std::time::Duration;

use beacon_core::{Server, Tracker};
use beacon_system::duration;
use futures_util::future::join_all;
use tokio::time::Instant;

use super::{Found, Listed, Tmux, layout};
use crate::{agents, lock, now};

const CHECK: Duration = Duration::from_secs(30);
/// The least time between the checks that events bring forward.
const SPACING: Duration = Duration::from_millis(150);
/// A listing this recent is good enough for a frontend.
const FRESH: Duration = Duration::from_millis(250);
/// How long a reader waits for a listing. A hung server must not hold up the inbox.
const PATIENCE: Duration = Duration::from_millis(750);
/// This long after the last change, the rules have drawn all that they can from an unchanged title.
const CALM: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Schedule {
    began: Option<Instant>,
    /// The latest check that has finished began then.
    finished: Option<Instant>,
    /// How long after the last check the next is wanted, if sooner than usual.
    gap: Option<Duration>,
    titles: Option<Duration>,
    awaited: bool,
    /// When a session or a title last changed.
    stirred: Option<Instant>,
    /// When the titles alone were last read.
    glanced: Option<Instant>,
}

impl Schedule {
    /// When to look next, and whether the titles alone will do.
    fn next(&self) -> (Instant, bool) {
        let Some(began) = self.began else { return (Instant::now(), false) };
        let listing = began + self.gap.unwrap_or(CHECK);
        match self.titles.map(|every| (began.max(self.glanced.unwrap_or(began)) + every, every)) {
            Some((due, every)) if due < listing => {
                (due, every > SPACING && self.stirred.is_some_and(|stirred| began > stirred + CALM))
            }
            _ => (listing, false),
        }
    }
}

impl Tmux {
    /// Works out when to look next, after a batch that may have changed sessions.
    pub fn plan(&self, tracker: &Tracker, changed: bool) {
        let mut schedule = lock(&self.schedule);
        let before = (schedule.gap, schedule.titles);
        let awaited = tracker.awaits_listing();
        if changed {
            schedule.stirred = Some(Instant::now());
        }
        if !std::mem::replace(&mut schedule.awaited, awaited) && awaited {
            schedule.gap = Some(Duration::ZERO);
        } else if awaited || changed {
            schedule.gap.get_or_insert(SPACING);
        }
        schedule.titles = tracker.title_interval(now());
        if before != (schedule.gap, schedule.titles) {
            self.rescheduled.notify_one();
        }
    }

    pub fn hasten(&self) {
        lock(&self.schedule).gap = Some(Duration::ZERO);
        self.rescheduled.notify_one();
    }

    pub async fn follow(self: Arc<Self>) {
        loop {
            let (due, titles_will_do) = lock(&self.schedule).next();
            if tokio::time::timeout_at(due, self.rescheduled.notified()).await.is_ok() {
                continue;
            }
            let tmux = self.clone();
            if titles_will_do {
                lock(&self.schedule).glanced = Some(Instant::now());
                tokio::spawn(async move { tmux.glance().await });
            } else {
                self.begin();
                tokio::spawn(async move { tmux.check_all().await });
            }
        }
    }

    /// Waits, but not for long, until the panes are known as they are about now.
    pub async fn freshen(self: &Arc<Self>) {
        let stale = {
            let schedule = lock(&self.schedule);
            schedule.awaited || schedule.finished.is_none_or(|began| began.elapsed() > FRESH)
        };
        if stale {
            self.refresh_briefly().await;
        }
    }

    /// As [`Tmux::refresh`], but a hung server is not waited for.
    pub async fn refresh_briefly(self: &Arc<Self>) {
        let tmux = self.clone();
        let listing = tokio::spawn(async move { tmux.refresh().await });
        let _ = tokio::time::timeout(duration::patience(PATIENCE), listing).await;
    }

    /// Lists every server now.
    pub async fn refresh(&self) {
        self.begin();
        self.check_all().await;
    }

    fn begin(&self) {
        let mut schedule = lock(&self.schedule);
        (schedule.began, schedule.gap) = (Some(Instant::now()), None);
    }

    async fn check_all(&self) {
        let asked_at = Instant::now();
        self.check(asked_at).await;
        let mut schedule = lock(&self.schedule);
        schedule.finished = schedule.finished.max(Some(asked_at));
    }

    pub(super) fn stir(&self) {
        lock(&self.schedule).stirred = Some(Instant::now());
    }

    /// Reads the titles alone, at a fraction of a listing's cost, and asks for one if any is news.
    async fn glance(&self) {
        let servers = lock(&self.servers).clone();
        let looks = servers.iter().map(|(server, listed)| has_new_title(server, listed));
        if join_all(looks).await.contains(&true) {
            self.hasten();
        }
    }
}

async fn has_new_title(server: &Server, listed: &tokio::sync::Mutex<Listed>) -> bool {
    // A listing that is under way will tell.
    let Ok(listed) = listed.try_lock() else { return false };
    if listed.occupants.values().all(|found| found.occupant.caption.is_none()) {
        return false;
    }
    let titles = layout::titles(server).await.unwrap_or_default();
    listed.occupants.iter().any(|(pane, Found { occupant, .. })| {
        titles.get(pane).and_then(|title| agents::parse_title(&occupant.agent, title))
            != occupant.caption
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_alone_will_do_only_once_a_listing_has_seen_a_calm() {
        let (start, ms) = (Instant::now(), Duration::from_millis);
        let next = |began, gap: Option<u64>, titles: Option<u64>| {
            let schedule = Schedule {
                began: Some(start + ms(began)),
                gap: gap.map(ms),
                titles: titles.map(ms),
                stirred: Some(start),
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
