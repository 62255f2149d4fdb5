//! Follows `Watch` for as long as it takes, through restarts of the daemon.

use std::time::{Duration, Instant};

use beacon_proto::client::{self, Client, ConnectError};
use beacon_proto::v1::{WatchRequest, WatchResponse};
use beacon_system::{Paths, start};
use tonic::{Status, Streaming};

const FIRST_RETRY_PAUSE: Duration = Duration::from_millis(50);
const MAX_RETRY_PAUSE: Duration = Duration::from_secs(1);
/// Longer than anything that the daemon itself waits for.
const WATCH_CALL_DEADLINE: Duration = Duration::from_secs(30);
const PING_INTERVAL: Duration = Duration::from_secs(2);

/// How many times in a row a failing daemon is started.
const MAX_STARTS: u32 = 5;
/// It doubles with each start, so that the starts outlast a brief fault.
const FIRST_START_PAUSE: Duration = Duration::from_millis(500);
/// A daemon that has been followed for this long is not one that keeps failing.
const HEALTHY_UPTIME: Duration = Duration::from_secs(10);

/// Who starts a daemon that is missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Starter {
    /// The follower does, if that is allowed, until the daemon has failed several times in a row.
    Follower,
    /// The caller has its own way, and the follower only connects.
    Caller,
}

#[derive(Debug)]
pub enum FollowEvent {
    /// The first one of each connection is a snapshot.
    Response(Box<WatchResponse>),
    /// It comes once for each time that the daemon is lost.
    Lost(Loss),
    /// The daemon is still lost, for another reason than the last one given.
    StillLost(Loss),
}

/// Why there is no daemon to follow.
#[derive(Debug, thiserror::Error)]
pub enum Loss {
    #[error("the daemon has gone")]
    StreamEnded,
    #[error(transparent)]
    NotConnected(#[from] ConnectError),
    #[error("{}", .0.message())]
    WatchFailed(#[from] Status),
}

pub struct Follower {
    paths: Paths,
    starter: Starter,
    starts: StartLimit,
    /// Why the last start failed, which says more than that the daemon is not running.
    start_failure: Option<String>,
    connection: Option<Connection>,
    retry_pause: Duration,
    /// The last reason that the caller was given, while the daemon is lost.
    reported_loss: Option<String>,
}

struct Connection {
    client: Client,
    responses: Streaming<WatchResponse>,
    opened: Instant,
}

impl Follower {
    pub fn new(paths: Paths, starter: Starter) -> Follower {
        Follower {
            paths,
            starter,
            starts: StartLimit::default(),
            start_failure: None,
            connection: None,
            retry_pause: Duration::ZERO,
            reported_loss: None,
        }
    }

    /// Makes the first attempt, for a caller that needs a daemon to begin with.
    pub async fn connect(&mut self) -> Result<(), Loss> {
        let attempt = self.attempt().await;
        self.reported_loss = attempt.as_ref().err().map(Loss::to_string);
        attempt
    }

    /// For other calls to the daemon that is being followed.
    pub fn client(&self) -> Option<Client> {
        self.connection.as_ref().map(|connection| connection.client.clone())
    }

    /// Waits for the next thing to report, and reconnects meanwhile.
    pub async fn next(&mut self) -> FollowEvent {
        loop {
            let loss = match self.next_response().await {
                Ok(response) => {
                    self.retry_pause = FIRST_RETRY_PAUSE;
                    self.reported_loss = None;
                    return FollowEvent::Response(Box::new(response));
                }
                Err(loss) => loss,
            };
            match self.reported_loss.replace(loss.to_string()) {
                None => return FollowEvent::Lost(loss),
                Some(reported) if reported != loss.to_string() => {
                    return FollowEvent::StillLost(loss);
                }
                Some(_) => {}
            }
        }
    }

    async fn next_response(&mut self) -> Result<WatchResponse, Loss> {
        loop {
            let Some(connection) = &mut self.connection else {
                self.attempt().await?;
                continue;
            };
            if let Ok(Some(response)) = connection.responses.message().await {
                return Ok(response);
            }
            self.starts.note_uptime(connection.opened.elapsed());
            self.connection = None;
            return Err(Loss::StreamEnded);
        }
    }

    /// Tries once to connect, after the pause that is due.
    async fn attempt(&mut self) -> Result<(), Loss> {
        if !self.retry_pause.is_zero() {
            tokio::time::sleep(self.retry_pause).await;
        }
        self.retry_pause = (self.retry_pause * 2).clamp(FIRST_RETRY_PAUSE, MAX_RETRY_PAUSE);
        let mut client = match client::connect(&self.paths).await {
            Err(ConnectError::NotRunning) => self.start_daemon().await?,
            connected => connected?,
        };
        self.start_failure = None;
        let responses = tokio::select! {
            answer = client.watch(WatchRequest::default()) => answer?.into_inner(),
            () = until_frozen(&self.paths) => return Err(ConnectError::Silent.into()),
            () = tokio::time::sleep(WATCH_CALL_DEADLINE) => return Err(ConnectError::Silent.into()),
        };
        self.connection = Some(Connection { client, responses, opened: Instant::now() });
        Ok(())
    }

    async fn start_daemon(&mut self) -> Result<Client, ConnectError> {
        if self.starter == Starter::Caller || !start::is_allowed(&self.paths) {
            return Err(ConnectError::NotRunning);
        }
        if !self.starts.take(Instant::now()) {
            let failure = self.start_failure.clone();
            return Err(failure.map_or(ConnectError::NotRunning, ConnectError::StartFailed));
        }
        let started = client::start_and_wait(&self.paths).await;
        if let Err(ConnectError::StartFailed(reason)) = &started {
            self.start_failure = Some(reason.clone());
        }
        started?;
        client::connect(&self.paths).await
    }
}

/// Returns once the daemon has stopped answering.
pub async fn until_frozen(paths: &Paths) {
    loop {
        tokio::time::sleep(PING_INTERVAL).await;
        if matches!(client::ping(paths).await, Err(ConnectError::Silent)) {
            return;
        }
    }
}

/// Counts the starts since the daemon was last healthy.
#[derive(Default)]
struct StartLimit {
    used: u32,
    not_before: Option<Instant>,
}

impl StartLimit {
    /// Whether the daemon may be started at this moment. If so, the start is counted.
    fn take(&mut self, now: Instant) -> bool {
        if self.used == MAX_STARTS || self.not_before.is_some_and(|due| now < due) {
            return false;
        }
        self.not_before = Some(now + FIRST_START_PAUSE * 2u32.pow(self.used));
        self.used += 1;
        true
    }

    fn note_uptime(&mut self, uptime: Duration) {
        if uptime >= HEALTHY_UPTIME {
            *self = StartLimit::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asks ten times a second for an hour, and gives the milliseconds at which it was allowed.
    fn starts_in_an_hour(limit: &mut StartLimit) -> Vec<u64> {
        let begun = Instant::now();
        let times = (0..3_600_000).step_by(100);
        times.filter(|ms| limit.take(begun + Duration::from_millis(*ms))).collect()
    }

    #[test]
    fn starts_slow_down_and_stop_until_a_daemon_has_stayed_up() {
        let mut limit = StartLimit::default();
        assert_eq!(starts_in_an_hour(&mut limit), [0, 500, 1500, 3500, 7500]);
        limit.note_uptime(HEALTHY_UPTIME / 2);
        assert!(starts_in_an_hour(&mut limit).is_empty());
        limit.note_uptime(HEALTHY_UPTIME);
        assert_eq!(starts_in_an_hour(&mut limit), [0, 500, 1500, 3500, 7500]);
    }
}
