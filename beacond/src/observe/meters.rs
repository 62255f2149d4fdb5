//! Keeps each session's gauges current, and gives each finished turn its tokens.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_agents::seam::{Meter, Metered, ModelCall};
use beacon_agents::{FILES, HISTORIES, find};
use beacon_core::{
    Gauges, Input, LogUse, Moment, Session, SessionId, State, Tracker, TurnId, TurnKind,
};
use beacon_proto::v1::Usage;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::base::{blocking, lock, now};
use crate::engine::Handle;
use crate::observe::sources::Sources;
use crate::store::{TurnQuery, TurnReader, TurnRecord};

const WHILE_WORKING: Duration = Duration::from_secs(10);
/// A log's last lines may come after the turn's end has been heard of.
const AFTER_A_TURN: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_secs(1), Duration::from_secs(5)];
/// How many of a session's turns may have passed since the last read, as while no daemon ran.
const MAX_TURNS: u32 = 100;

pub struct Meters {
    engine: Handle,
    sources: Sources,
    database: PathBuf,
    schedule: Mutex<Schedule>,
    rescheduled: Notify,
}

#[derive(Default)]
struct Schedule {
    seen: HashMap<SessionId, Progress>,
    due: BTreeSet<(Instant, SessionId)>,
}

/// What makes a read worth while when it changes.
#[derive(PartialEq)]
struct Progress {
    turn: Option<TurnId>,
    state: State,
    log: Option<PathBuf>,
}

struct Reading {
    log: PathBuf,
    meter: Box<dyn Meter>,
    metered: Metered,
}

impl Meters {
    pub fn new(engine: Handle, sources: Sources, database: PathBuf) -> Meters {
        Meters { engine, sources, database, schedule: Mutex::default(), rescheduled: Notify::new() }
    }

    pub fn sessions_changed(&self, tracker: &Tracker, ids: &[SessionId]) {
        let mut schedule = lock(&self.schedule);
        for id in ids {
            let Some(session) = tracker.get(id).filter(|session| is_metered(session)) else {
                if schedule.seen.remove(id).is_some() {
                    schedule.due.insert((Instant::now(), id.clone()));
                }
                continue;
            };
            let turn = session.turn.as_ref().map(|turn| turn.id.clone());
            let progress = Progress { turn, state: session.state(), log: session.log.clone() };
            if schedule.seen.get(id) == Some(&progress) {
                continue;
            }
            schedule.seen.insert(id.clone(), progress);
            let waits =
                if session.open_turn().is_some() { &AFTER_A_TURN[1..2] } else { &AFTER_A_TURN };
            schedule.due.extend(waits.iter().map(|wait| (Instant::now() + *wait, id.clone())));
            self.rescheduled.notify_one();
        }
    }

    pub async fn follow(self: Arc<Self>) {
        let meters = self.clone();
        let seed = move |tracker: &Tracker| {
            let ids = Vec::from_iter(tracker.live_sessions().map(|session| session.id.clone()));
            meters.sessions_changed(tracker, &ids);
        };
        let _ = self.engine.read(seed).await;
        let mut readings = HashMap::new();
        loop {
            let next = lock(&self.schedule).due.first().map(|(at, _)| *at);
            match next {
                Some(at) => drop(timeout_at(at, self.rescheduled.notified()).await),
                None => self.rescheduled.notified().await,
            }
            let now = Instant::now();
            let due = BTreeSet::from_iter(
                lock(&self.schedule)
                    .due
                    .extract_if(..(now, SessionId(String::new())), |_| true)
                    .map(|(_, id)| id),
            );
            for id in due {
                let reading = self.visit(&id, readings.remove(&id)).await;
                readings.extend(reading.map(|reading| (id, reading)));
            }
        }
    }

    /// Gives what is to be kept for the next visit.
    async fn visit(&self, id: &SessionId, last: Option<Reading>) -> Option<Reading> {
        let own = id.clone();
        let session = self.engine.read(move |tracker| tracker.get(&own).cloned()).await.ok()??;
        let reading = self.read(&session, last).await;
        let mut schedule = lock(&self.schedule);
        let is_due = schedule.due.iter().any(|(_, other)| other == id);
        if !is_due
            && reading.is_some()
            && matches!(session.state(), State::Working | State::Background)
        {
            schedule.due.insert((Instant::now() + WHILE_WORKING, id.clone()));
        }
        reading.filter(|_| session.is_live() || is_due)
    }

    async fn read(&self, session: &Session, last: Option<Reading>) -> Option<Reading> {
        let log = match session.log.clone().or(last.as_ref().map(|last| last.log.clone())) {
            Some(log) => log,
            None => self.find_log(session).await?,
        };
        blocking::look(&log, |log| log.metadata()).await.ok()?;
        let mut reading = match last.filter(|last| last.log == log) {
            Some(last) => last,
            None => self.begin(session, log.clone()).await?,
        };
        let read = move || {
            reading.meter.read(&mut reading.metered);
            Ok(reading)
        };
        let mut reading = blocking::patiently(&log, read).await.ok()?;
        let metered = &mut reading.metered;
        let latest = metered.latest.as_ref();
        let gauges = Gauges {
            model: latest.and_then(|call| call.model.clone()),
            context_used: latest.map(|call| call.input_tokens.saturating_add(call.output_tokens)),
            context_size: metered.context_size,
            quotas: metered.quotas.clone(),
        };
        if gauges != session.details.gauges {
            self.engine.send(vec![Input::Gauged(session.id.clone(), gauges)]).await;
        }
        let is_of_earlier_turn =
            |call: &ModelCall| session.open_turn().is_none_or(|turn| call.at < turn.started_at);
        if metered.calls.values().any(is_of_earlier_turn) {
            self.record(session, metered).await;
        }
        Some(reading)
    }

    /// It starts at the latest turn, or before the unbroken row of turns that lack their tokens.
    async fn begin(&self, session: &Session, log: PathBuf) -> Option<Reading> {
        let turns = self.turns(session).await?;
        let lacking = turns.iter().skip(1).take_while(|record| record.usage.is_none());
        let since = lacking.last().or(turns.first()).map_or_else(now, |it| it.turn.started_at);
        let meter = find(HISTORIES, session.agent.name())?.meter(&log, session.key.as_ref()?);
        Some(Reading { log, meter, metered: Metered { since, ..Metered::default() } })
    }

    /// A call belongs to the latest turn that began before it.
    async fn record(&self, session: &Session, metered: &mut Metered) {
        let Some(turns) = self.turns(session).await else { return };
        // Another session may have taken the conversation up since.
        let mut until = session.ended_at.map_or(Moment(i64::MAX), |at| at + AFTER_A_TURN[1]);
        let mut changed = Vec::new();
        for TurnRecord { turn, usage: stored, .. } in &turns {
            let calls =
                metered.calls.values().filter(|call| (turn.started_at..until).contains(&call.at));
            let usage = calls
                .map(usage_of)
                .reduce(Usage::plus)
                .filter(|usage| Some(usage) != stored.as_ref());
            let is_whole = !turn.is_open() && turn.started_at >= metered.since;
            changed.extend(usage.filter(|_| is_whole).map(|usage| (turn.id.clone(), usage)));
            until = turn.started_at;
        }
        if !changed.is_empty() {
            self.engine.record_usage(changed).await;
        }
        if let Some(finished) = turns.iter().find(|record| !record.turn.is_open()) {
            metered.forget_before(finished.turn.started_at);
        }
    }

    /// Newest first. Housekeeping is in no report, so its tokens go to the turn before it.
    async fn turns(&self, session: &Session) -> Option<Vec<TurnRecord>> {
        let query =
            TurnQuery { session: Some(session.id.0.clone()), before: None, limit: MAX_TURNS };
        let mut turns = TurnReader::open(&self.database).await.ok()?.turns(&query).await.ok()?;
        turns.retain(|record| record.turn.kind != TurnKind::Housekeeping);
        Some(turns)
    }

    /// Only an agent whose log is not followed may have one that nothing has named.
    async fn find_log(&self, session: &Session) -> Option<PathBuf> {
        let files = find(FILES, session.agent.name())
            .filter(|it| it.profile().traits.log == LogUse::TitlesOnly)?;
        let key = session.key.clone().filter(|_| session.turn.is_some())?;
        let homes = Vec::from_iter(self.sources.homes().await?.of(files.profile().name).cloned());
        let first = homes.first()?.clone();
        let search = move || {
            Ok(homes.iter().flat_map(|home| files.past_logs(home)).find(|log| log.key == key))
        };
        Some(blocking::patiently(&first, search).await.ok()??.path)
    }
}

fn is_metered(session: &Session) -> bool {
    session.key.is_some()
        && !session.is_demo()
        && beacon_agents::profile(session.agent.name()).is_some()
}

/// An agent that knows no price for its model reports a cost of zero.
fn usage_of(call: &ModelCall) -> Usage {
    Usage {
        input_tokens: call.input_tokens,
        output_tokens: call.output_tokens,
        cost_micro_usd: call
            .cost_usd
            .filter(|cost| *cost > 0.0)
            .map(|cost| (cost * 1e6).round() as u64),
    }
}
