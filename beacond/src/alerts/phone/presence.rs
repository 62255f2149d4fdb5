//! Whether the person is away. It is asked only while something waits to be pushed.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use beacon_core::Moment;
use beacon_system::files;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use crate::base::{blocking, lock, now};
use crate::observe::FocusJudge;

/// Input this soon after `beacon away` is that of leaving, and not of coming back.
const TIME_TO_LEAVE: Duration = Duration::from_secs(5);

pub struct Presence {
    file: PathBuf,
    known: Mutex<Known>,
    pub declared: Notify,
}

/// In milliseconds since the epoch. A client that detaches takes its last input with it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Known {
    last_input: i64,
    left_at: Option<i64>,
}

impl Presence {
    pub fn load(file: PathBuf) -> Presence {
        let stored =
            std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let known = stored.unwrap_or(Known { last_input: now().0, left_at: None });
        Presence { file, known: Mutex::new(known), declared: Notify::new() }
    }

    pub async fn declare(&self, is_away: bool) {
        self.update(|known| {
            *known = Known { last_input: now().0, left_at: is_away.then_some(now().0) }
        })
        .await;
        self.declared.notify_one();
    }

    /// From when they count as away, if no more input comes.
    pub async fn away_from(&self, focus: &FocusJudge, away_after: Duration) -> Moment {
        let (input, _) = focus.last_input().await;
        let known = self
            .update(|known| {
                // The clock may have been set back.
                known.last_input = known.last_input.max(input.map_or(0, |at| at.0)).min(now().0);
                known
                    .left_at
                    .take_if(|at| Moment(known.last_input).since(Moment(*at)) > TIME_TO_LEAVE);
            })
            .await;
        known.left_at.map_or(Moment(known.last_input) + away_after, |at| Moment(at).min(now()))
    }

    async fn update(&self, change: impl FnOnce(&mut Known)) -> Known {
        let (before, after) = {
            let mut known = lock(&self.known);
            let before = *known;
            change(&mut known);
            (before, *known)
        };
        // An idle time gives the same input with a little jitter.
        if before.left_at != after.left_at
            || before.last_input.abs_diff(after.last_input) > 1000
            || !self.file.exists()
        {
            let file = self.file.clone();
            let _ = blocking::patiently(&self.file, move || {
                files::replace(&file, &serde_json::to_vec(&after)?)
            })
            .await;
        }
        after
    }
}
