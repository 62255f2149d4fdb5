//! Takes in what a guest reports, as untrusted input about its own session.

use std::collections::HashMap;
use std::path::{Component, Path};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Event, Origin};
use beacon_system::process;

use super::{Intake, Invalid};
use crate::base::{blocking, lock};
use crate::engine::Received;
use crate::observe::guests;

/// How many events one guest may send in how long.
const MAX_RATE: (usize, Duration) = (1000, Duration::from_secs(10));
/// Enough of a conversation's id to know its log by.
const KEY_START_CHARS: usize = 8;

/// How many events each guest has sent since when, by its pid.
#[derive(Default)]
pub struct Rates(Mutex<HashMap<u32, (usize, Instant)>>);

impl Rates {
    fn admit(&self, pid: u32) -> bool {
        let mut rates = lock(&self.0);
        rates.retain(|_, (_, since)| since.elapsed() < MAX_RATE.1);
        let (count, _) = rates.entry(pid).or_insert((0, Instant::now()));
        *count += 1;
        *count <= MAX_RATE.0
    }
}

impl Intake {
    /// For an event that has come over the socket from a sandbox.
    pub async fn receive_from_peer(&self, event: Event, peer: u32) -> Result<Received, Invalid> {
        // A hook that has given up waiting has used the spool.
        process::info(peer).ok_or(Invalid::NotItsOwn)?;
        let origin = guests::origin_of_peer(beacon_agents::named(&event.agent).name(), peer);
        self.receive_from_guest(event, origin).await
    }

    /// `origin` is the guest's as the daemon sees it, or `None` if the event is not its own.
    pub(super) async fn receive_from_guest(
        &self,
        mut event: Event,
        origin: Option<Origin>,
    ) -> Result<Received, Invalid> {
        let is_declaration = |kind: &Option<Kind>| matches!(kind, Some(Kind::Declaration(_)));
        let is_built_in =
            beacon_agents::profile(beacon_agents::named(&event.agent).name()).is_some();
        let is_posing = is_built_in && event.facts.iter().any(|fact| is_declaration(&fact.kind));
        let own = origin.filter(|_| !is_posing).and_then(|origin| Some((origin.process?, origin)));
        let (process, origin) = own.ok_or_else(|| self.refuse(Invalid::NotItsOwn))?;
        if !self.rates.admit(process.pid) {
            return Err(self.refuse(Invalid::TooMany));
        }
        let told = event.origin.take().unwrap_or_default();
        event.origin = Some(Origin { quiet: told.quiet, headless: told.headless, ..origin });
        // Its folder decides who is billed.
        let cwd = process::cwd(process.pid).unwrap_or_default();
        if !event
            .cwd
            .as_ref()
            .is_some_and(|told| is_plain(told) && Path::new(told).starts_with(&cwd))
        {
            event.cwd = cwd.to_str().filter(|cwd| !cwd.is_empty()).map(str::to_owned);
        }
        if !is_own_log(event.log_path.as_deref().unwrap_or_default(), &event.session_id).await {
            event.log_path = None;
        }
        let launched_ms = process::launched_ms(process.stamp);
        event.time.take_if(|time| beacon_proto::time::ms(*time) < launched_ms);
        let mut received = self.receive(event).await?;
        for origin in received.observations.iter_mut().filter_map(|it| it.origin.as_mut()) {
            origin.is_guest = true;
        }
        Ok(received)
    }
}

fn is_plain(path: &str) -> bool {
    Path::new(path).components().all(|part| part != Component::ParentDir)
}

/// A path inside a container means nothing here. The readers then search by the conversation's id.
async fn is_own_log(log: &str, key: &str) -> bool {
    let is_named = log.contains(&key[..key.floor_char_boundary(KEY_START_CHARS)]) && is_plain(log);
    let Some(folder) = Path::new(log).parent().filter(|_| is_named) else { return false };
    blocking::look(folder, |folder| folder.metadata()).await.is_ok()
}
