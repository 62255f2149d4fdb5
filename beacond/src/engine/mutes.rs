//! What the person has silenced.

use beacon_proto::time;
use beacon_proto::v1::mute::Scope;
use beacon_proto::v1::{Mute, Session};
use tokio::sync::watch;

use crate::base::now;

pub enum MuteChange {
    Add(Mute),
    /// `Everything` takes back every mute.
    Remove(Scope),
}

/// The engine's own list.
pub struct MuteList(watch::Sender<Vec<Mute>>);

/// A view of that list for the rest of the daemon.
#[derive(Clone)]
pub struct Mutes(watch::Receiver<Vec<Mute>>);

impl MuteList {
    pub fn new(stored: Vec<Mute>) -> MuteList {
        MuteList(watch::Sender::new(stored))
    }

    pub fn view(&self) -> Mutes {
        Mutes(self.0.subscribe())
    }

    pub(super) fn current(&self) -> Vec<Mute> {
        in_force(&self.0.borrow())
    }

    pub(super) fn apply(&mut self, change: MuteChange) {
        let mut mutes = self.current();
        match change {
            MuteChange::Add(mute) => {
                mutes.retain(|other| other.scope != mute.scope);
                mutes.push(mute);
            }
            MuteChange::Remove(Scope::Everything(_)) => mutes.clear(),
            MuteChange::Remove(scope) => mutes.retain(|mute| mute.scope.as_ref() != Some(&scope)),
        }
        self.0.send_replace(mutes);
    }
}

impl Mutes {
    pub fn current(&self) -> Vec<Mute> {
        in_force(&self.0.borrow())
    }

    /// It never returns once the engine has stopped.
    pub async fn changed(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending().await
        }
    }

    pub fn cover(&self, session: &Session) -> bool {
        self.current().iter().any(|mute| mute.covers(session))
    }
}

fn in_force(mutes: &[Mute]) -> Vec<Mute> {
    let has_not_ended = |mute: &&Mute| mute.end_time.is_none_or(|end| time::ms(end) > now().0);
    mutes.iter().filter(has_not_ended).cloned().collect()
}
