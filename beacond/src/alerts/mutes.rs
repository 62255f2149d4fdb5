//! What the person has silenced. The engine stores and publishes each change.

use std::sync::{Arc, Mutex};

use beacon_proto::time;
use beacon_proto::v1::mute::Scope;
use beacon_proto::v1::{Mute, Session};

use crate::{lock, now};

#[derive(Clone)]
pub struct Mutes(Arc<Mutex<Vec<Mute>>>);

impl Mutes {
    pub fn new(stored: Vec<Mute>) -> Mutes {
        Mutes(Arc::new(Mutex::new(stored)))
    }

    pub fn current(&self) -> Vec<Mute> {
        let mut mutes = lock(&self.0);
        mutes.retain(|mute| mute.end_time.is_none_or(|end| time::ms(end) > now().0));
        mutes.clone()
    }

    pub fn cover(&self, session: &Session) -> bool {
        self.current().iter().any(|mute| mute.covers(session))
    }

    pub fn add(&self, mute: Mute) {
        let mut mutes = lock(&self.0);
        mutes.retain(|other| other.scope != mute.scope);
        mutes.push(mute);
    }

    /// `Everything` takes back every mute.
    pub fn remove(&self, scope: &Scope) {
        lock(&self.0).retain(|mute| {
            !matches!(scope, Scope::Everything(_)) && mute.scope.as_ref() != Some(scope)
        });
    }
}
