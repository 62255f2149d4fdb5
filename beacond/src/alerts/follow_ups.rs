//! Alerts that follow from the inbox and not from an event: remote needs, reminders and escalations.
//!
//! Each one is recorded for as long as its need stands, so no restart or lost link repeats one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use beacon_client::Inbox;
use beacon_core::{Alert, AlertId, AlertKind, Moment, RequestId, SessionId};
use beacon_system::digest;
use tokio::sync::{Mutex, mpsc};
use tokio::time::Instant;

use super::{Alerts, MAX_WAITING, Parts, Receipt};
use crate::alerts::inbox::InboxCopy;
use crate::base::now;
use crate::config::Config;
use crate::convert::needs::needs;
use crate::remote;
use crate::store::follow_up::{FollowUp, Stage};

/// Bounds the wait, since timers stand still while the machine sleeps.
const RECHECK: Duration = Duration::from_secs(30);
const MUTED_RECHECK: Duration = Duration::from_secs(1);
/// After each failure of an escalation, but the last.
const RETRY_PAUSES: [Duration; 4] = [
    Duration::from_secs(2),
    Duration::from_secs(10),
    Duration::from_secs(60),
    Duration::from_secs(300),
];

/// Outlasts a run of [`run`], so that the next one repeats nothing.
pub(super) type Progress = Arc<Mutex<Option<Steps>>>;

/// What has been done about the needs that stand.
pub(super) struct Steps {
    sent: BTreeMap<FollowUp, Moment>,
    retries: BTreeMap<FollowUp, Retry>,
    /// The needs that stood at the last look. `None` before the first.
    standing: Option<BTreeSet<String>>,
    report_failure: mpsc::Sender<FollowUp>,
    failures: mpsc::Receiver<FollowUp>,
}

struct Retry {
    failures: usize,
    due: Instant,
}

impl Steps {
    fn new(sent: Vec<(FollowUp, Moment)>) -> Steps {
        let (report_failure, failures) = mpsc::channel(MAX_WAITING);
        Steps {
            sent: sent.into_iter().collect(),
            retries: BTreeMap::new(),
            standing: None,
            report_failure,
            failures,
        }
    }

    fn retry_later(&mut self, follow_up: FollowUp) {
        let earlier = self.retries.get(&follow_up).map_or(0, |retry| retry.failures);
        if let Some(pause) = RETRY_PAUSES.get(earlier)
            && self.sent.remove(&follow_up).is_some()
        {
            self.retries
                .insert(follow_up, Retry { failures: earlier + 1, due: Instant::now() + *pause });
        }
    }
}

/// `sent` is what the database holds, which counts only for the first call.
pub async fn run(mut parts: Parts, alerts: Alerts, sent: Vec<(FollowUp, Moment)>) {
    let mut progress = alerts.follow_ups.lock().await;
    let steps = progress.get_or_insert_with(|| Steps::new(sent));
    loop {
        let config = parts.config.borrow_and_update().clone();
        if !has_work(&config, &parts, steps) {
            steps.standing = None;
            tokio::select! {
                changed = parts.config.changed() => if changed.is_err() { return },
                () = parts.mutes.changed() => {}
            }
            continue;
        }
        let mut inbox = InboxCopy::open(&parts.engine).await;
        while !parts.config.has_changed().unwrap_or(true) {
            let wait = review(&inbox.mirror, &config, &parts, &alerts, steps).await;
            if !has_work(&config, &parts, steps) {
                break;
            }
            tokio::select! {
                () = inbox.changed() => {}
                _ = parts.config.changed() => break,
                Some(failed) = steps.failures.recv() => steps.retry_later(failed),
                () = tokio::time::sleep(wait) => {}
            }
            inbox.catch_up().await;
        }
    }
}

fn has_work(config: &Config, parts: &Parts, steps: &Steps) -> bool {
    config.escalation.remind_after.or(config.escalation.command_after).is_some()
        || !config.remotes.is_empty()
        || !parts.mutes.current().is_empty()
        || steps.sent.keys().any(|follow_up| follow_up.stage == Stage::Muted)
}

/// Takes the follow-ups that are due, forgets the needs that are over, and says when to look again.
async fn review(
    inbox: &Inbox,
    config: &Config,
    parts: &Parts,
    alerts: &Alerts,
    steps: &mut Steps,
) -> Duration {
    let Steps { sent, retries, report_failure, standing: stood, .. } = steps;
    let now = now();
    let kinds = config.policy().alerts;
    let mut wait = RECHECK;
    let mut standing = BTreeSet::new();
    let mut records = Vec::new();
    for session in inbox.unordered().filter(|session| !session.demo) {
        for need in needs(session) {
            let follow_up = |stage| FollowUp { need: need.key.clone(), stage };
            let send = |stage: Stage| {
                let request = need.request.map(|id| RequestId(id.to_owned()));
                let alert = Alert {
                    id: AlertId(format!("a{}", digest::of(&[&need.key, stage.word()]))),
                    session: SessionId(session.id.clone()),
                    kind: need.kind,
                    request,
                    at: now,
                };
                let failures = retries.get(&follow_up(stage)).map_or(0, |retry| retry.failures);
                let may_retry = stage == Stage::Escalation && failures < RETRY_PAUSES.len();
                let receipt =
                    Receipt::FollowUp(follow_up(stage), may_retry.then(|| report_failure.clone()));
                alerts.queue(alert, session.clone(), receipt);
            };
            let is_on = kinds.contains(&need.kind);
            // Another host's clock may be wrong, so its needs are timed from when they were first seen.
            let since = if session.host.is_none() {
                need.since
            } else {
                *sent.entry(follow_up(Stage::First)).or_insert_with(|| {
                    if is_on {
                        send(Stage::First)
                    } else {
                        records.push((follow_up(Stage::First), Some(now)))
                    }
                    now
                })
            };
            let is_new = stood.as_ref().is_some_and(|stood| !stood.contains(&need.key));
            let is_urgent = is_on && matches!(need.kind, AlertKind::Attention | AlertKind::Failed);
            let held = follow_up(Stage::Muted);
            if is_urgent && (is_new || sent.contains_key(&held)) {
                if parts.mutes.cover(session) {
                    wait = wait.min(MUTED_RECHECK);
                    records.extend(
                        sent.insert(held.clone(), now).is_none().then_some((held, Some(now))),
                    );
                } else if sent.remove(&held).is_some() {
                    records.push((held, None));
                    sent.entry(follow_up(Stage::First)).or_insert(now);
                    // A reminder that is due announces it well enough.
                    if config.escalation.remind_after.is_none_or(|after| since + after > now) {
                        send(Stage::First);
                    }
                }
            }
            let later = [
                (Stage::Reminder, config.escalation.remind_after),
                (Stage::Escalation, config.escalation.command_after),
            ];
            for (stage, after) in later.into_iter().filter(|_| is_urgent) {
                let pause = retries
                    .get(&follow_up(stage))
                    .map_or(Duration::ZERO, |retry| retry.due - Instant::now());
                match after
                    .map(|after| since + after)
                    .filter(|_| !sent.contains_key(&follow_up(stage)))
                {
                    None => {}
                    Some(due) if due > now => wait = wait.min(due.since(now)),
                    Some(_) if !pause.is_zero() => wait = wait.min(pause),
                    Some(_) if parts.mutes.cover(session) => wait = wait.min(MUTED_RECHECK),
                    Some(_) => {
                        sent.insert(follow_up(stage), now);
                        send(stage);
                    }
                }
            }
            standing.insert(need.key);
        }
    }
    // What a lost host showed may well still be true.
    let lost = parts.mirrors.unsettled(inbox);
    let is_over = |follow_up: &FollowUp| {
        !standing.contains(&follow_up.need)
            && remote::split(&follow_up.need).is_none_or(|(_, host)| !lost.contains(host))
    };
    retries.retain(|follow_up, _| !is_over(follow_up));
    records.extend(
        sent.extract_if(.., |follow_up, _| is_over(follow_up))
            .map(|(follow_up, _)| (follow_up, None)),
    );
    *stood = Some(standing);
    for (follow_up, at) in records {
        parts.engine.record_follow_up(follow_up, at).await;
    }
    wait
}
