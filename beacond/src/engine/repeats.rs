//! The ids of recent events. A hook that gave up waiting spools one that may have arrived.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};

use beacon_core::Moment;

use crate::store::EVENT_MEMORY;

const CAPACITY: usize = 50_000;

#[derive(Default)]
pub struct Repeats {
    hasher: RandomState,
    seen: HashSet<u64>,
    order: VecDeque<(Moment, u64)>,
}

impl Repeats {
    /// Whether this is the first time. An event with no id is always new.
    pub fn is_new(&mut self, id: &str, now: Moment) -> bool {
        let hash = self.hasher.hash_one(id);
        if id.is_empty() || self.seen.contains(&hash) {
            return id.is_empty();
        }
        while let Some(&(at, old)) = self.order.front() {
            if self.order.len() < CAPACITY && now.since(at) < EVENT_MEMORY {
                break;
            }
            self.order.pop_front();
            self.seen.remove(&old);
        }
        self.order.push_back((now, hash));
        self.seen.insert(hash)
    }
}
