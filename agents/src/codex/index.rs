//! `session_index.jsonl`: the name of each thread. The last line for a thread wins.

use std::collections::BTreeMap;
use std::path::Path;

use beacon_system::json::Text;
use serde::Deserialize;

use crate::kit::tail::Tail;

/// About ten thousand names. An older thread is still followed once it has a turn.
const REACH_BYTES: u64 = 2 << 20;

#[derive(Debug)]
pub struct Index {
    tail: Tail,
    pub names: BTreeMap<String, String>,
    pub broken: u64,
}

#[derive(Deserialize)]
struct Line {
    id: String,
    thread_name: Text,
}

impl Index {
    pub fn new(home: &Path) -> Index {
        Index {
            tail: Tail::new(home.join("session_index.jsonl")),
            names: BTreeMap::new(),
            broken: 0,
        }
    }

    pub fn path(&self) -> &Path {
        &self.tail.path
    }

    /// Returns the threads whose names are new.
    pub fn read(&mut self) -> Vec<String> {
        let mut renamed = Vec::new();
        let Some(opened) = self.tail.open() else { return renamed };
        if opened.is_fresh {
            self.tail.skip_to(opened.length.saturating_sub(REACH_BYTES));
        }
        let read = self.tail.read(&opened, opened.length, |line| {
            match serde_json::from_slice::<Line>(line) {
                Ok(Line { id, thread_name }) => {
                    self.names.insert(id.clone(), thread_name.truncated().unwrap_or_default());
                    renamed.push(id);
                }
                Err(_) => self.broken += 1,
            }
        });
        self.broken += u64::from(read.is_err());
        renamed
    }
}
