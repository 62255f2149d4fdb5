//! Alerts that follow from the inbox and not from an event: remote needs, reminders and escalations.
//!
//! Each step is recorded for as long as its need stands, so no restart or lost link repeats one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use beacon_core::{Alert, AlertId, AlertKind, Moment, RequestId, SessionId};
use beacon_proto::v1::{Outcome, Session, State};
use beacon_proto::{Mirror, time};

use super::{Alerts, Parts, Receipt};
use crate::config::Config;
use crate::engine::Reach;
use crate::{now, remote};

/// Bounds the wait, since timers stand still while the machine sleeps.
const RECHECK: Duration = Duration::from_secs(30);
const MUTED_RECHECK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    First,
    Reminder,
    Escalation,
}

impl Stage {
    pub fn word(self) -> &'static str {
        match self {
            Stage::First => "first",
            Stage::Reminder => "reminder",
            Stage::Escalation => "escalation",
        }
    }

    pub fn from_word(word: &str) -> Option<Stage> {
        [Stage::First, Stage::Reminder, Stage::Escalation]
            .into_iter()
            .find(|stage| stage.word() == word)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    /// The kind of alert, and the id of its request or turn.
    pub need: String,
    pub stage: Stage,
}

struct Need<'a> {
    key: String,
    kind: AlertKind,
    request: Option<&'a str>,
    since: Moment,
}

pub async fn run(mut parts: Parts, alerts: Alerts, told: Vec<(Step, Moment)>) {
    let mut told: BTreeMap<_, _> = told.into_iter().collect();
    loop {
        let config = parts.config.borrow_and_update().clone();
        let escalates =
            config.escalation.remind_after.or(config.escalation.command_after).is_some();
        if !escalates && config.remotes.is_empty() {
            if parts.config.changed().await.is_err() {
                return;
            }
            continue;
        }
        let Ok(Ok(mut stream)) = parts.inbox.engine.watch(Reach::Everywhere).await else {
            tokio::time::sleep(RECHECK).await;
            continue;
        };
        let mut inbox = Mirror::default();
        inbox.apply(stream.snapshot);
        loop {
            let wait = review(&inbox, &config, &parts, &alerts, &mut told).await;
            tokio::select! {
            change = stream.changes.recv() => {
            let Ok(change) = change else { break };
            inbox.apply((*change).clone());
            // With changes left unread, a need could seem to stand that is over.
            while let Ok(change) = stream.changes.try_recv().inspect_err(|error| if matches!(error, tokio::sync::broadcast::error::TryRecvError::Lagged(_)) { parts.config.mark_changed() }) {
            inbox.apply((*change).clone());
            }
            if parts.config.has_changed().unwrap_or(true) { break; }
            }
            _ = parts.config.changed() => break,
            () = tokio::time::sleep(wait) => {}
            }
        }
    }
}

/// Takes the steps that are due, forgets the needs that are over, and says when to look again.
async fn review(
    inbox: &Mirror,
    config: &Config,
    parts: &Parts,
    alerts: &Alerts,
    told: &mut BTreeMap<Step, Moment>,
) -> Duration {
    let (now, kinds, mut wait) = (now(), config.policy().alerts, RECHECK);
    let (mut standing, mut records) = (BTreeSet::new(), Vec::new());
    for session in inbox.unordered().filter(|session| !session.demo) {
        for need in needs(session) {
            let step = |stage| Step { need: need.key.clone(), stage };
            let send = |stage| {
                let request = need.request.map(|id| RequestId(id.to_owned()));
                let alert = Alert {
                    id: AlertId(String::new()),
                    session: SessionId(session.id.clone()),
                    kind: need.kind,
                    request,
                    at: now,
                };
                alerts.queue(alert, session.clone(), Receipt::Step(step(stage)));
            };
            let is_on = kinds.contains(&need.kind);
            // Another host's clock may be wrong, so its needs are timed from when they were first seen.
            let since = if session.host.is_none() {
                need.since
            } else {
                *told.entry(step(Stage::First)).or_insert_with(|| {
                    if is_on {
                        send(Stage::First)
                    } else {
                        records.push((step(Stage::First), Some(now)))
                    }
                    now
                })
            };
            let later = [
                (Stage::Reminder, config.escalation.remind_after),
                (Stage::Escalation, config.escalation.command_after),
            ];
            for (stage, after) in later
                .into_iter()
                .filter(|_| is_on && matches!(need.kind, AlertKind::Attention | AlertKind::Failed))
            {
                match after.map(|after| since + after).filter(|_| !told.contains_key(&step(stage)))
                {
                    None => {}
                    Some(due) if due > now => wait = wait.min(due.since(now)),
                    Some(_) if parts.mutes.cover(session) => wait = wait.min(MUTED_RECHECK),
                    Some(_) => {
                        told.insert(step(stage), now);
                        send(stage);
                    }
                }
            }
            standing.insert(need.key);
        }
    }
    // What a lost host showed may well still be true.
    let lost = parts.inbox.remotes.mirrors.unsettled(inbox);
    let is_over = |step: &Step| {
        !standing.contains(&step.need)
            && remote::split(&step.need).is_none_or(|(_, host)| !lost.contains(host))
    };
    records.extend(told.extract_if(.., |step, _| is_over(step)).map(|(step, _)| (step, None)));
    for (step, at) in records {
        parts.inbox.engine.told(step, at).await;
    }
    wait
}

/// What about a session is news, or still waits to be dealt with.
fn needs(session: &Session) -> Vec<Need<'_>> {
    let need = |kind: AlertKind, id: &str, request, since: Option<_>| Need {
        key: format!("{}:{id}", kind.word()),
        kind,
        request,
        since: Moment(since.map_or(0, time::ms)),
    };
    let unseen = session.requests.iter().filter(|request| !request.seen);
    let mut needs: Vec<_> = unseen
        .map(|request| {
            need(AlertKind::Attention, &request.id, Some(request.id.as_str()), request.ask_time)
        })
        .collect();
    if let Some(turn) = session.turn.as_ref().filter(|_| session.unreachable_time.is_none()) {
        let kinds = [
            (AlertKind::Start, turn.end_time.is_none()),
            (
                AlertKind::Background,
                turn.end_time.is_none() && session.state() == State::Background,
            ),
            (AlertKind::Ready, session.unread_outcome() == Outcome::Ready),
            (AlertKind::Failed, session.unread_outcome() == Outcome::Failed),
        ];
        // An outcome stays unread through a later turn that no person started, so it goes by its own time.
        let outcome = format!("{}.{}", session.unread_time.map_or(0, time::ms), session.id);
        needs.extend(kinds.into_iter().filter(|(_, stands)| *stands).map(|(kind, _)| match kind {
            AlertKind::Ready | AlertKind::Failed => need(kind, &outcome, None, session.unread_time),
            _ => need(kind, &turn.id, None, turn.start_time),
        }));
    }
    needs
}
