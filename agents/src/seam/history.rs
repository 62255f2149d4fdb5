//! What an agent's files tell of its past: what it used, and what was said.

use std::collections::HashMap;
use std::path::Path;

use beacon_core::{Moment, Quota};

use super::files::PastLog;
use super::profile::BuiltIn;
use super::search::Search;

pub trait History: BuiltIn {
    fn meter(&self, log: &Path, key: &str) -> Box<dyn Meter>;

    /// Shows the search each prompt and answer that may hold one of its words.
    fn search(&self, log: &PastLog, search: &mut Search);
}

/// Follows what one conversation and its subagents ask of their models.
pub trait Meter: Send {
    /// Adds what has been written since the last call.
    fn read(&mut self, metered: &mut Metered);
}

/// One request to a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelCall {
    pub at: Moment,
    pub model: Option<String>,
    /// Cached or not.
    pub input_tokens: u64,
    /// Reasoning is included.
    pub output_tokens: u64,
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Default)]
pub struct Metered {
    /// Calls before this are not kept.
    pub since: Moment,
    /// By id, since a log may repeat one.
    pub calls: HashMap<String, ModelCall>,
    /// The latest that was not a subagent's.
    pub latest: Option<ModelCall>,
    pub context_size: Option<u64>,
    pub quotas: Vec<Quota>,
}

impl Metered {
    pub fn add(&mut self, id: String, call: ModelCall, is_subagents: bool) {
        // That of an error, or of an answer that is still on its way.
        if call.input_tokens == 0 && call.output_tokens == 0 {
            return;
        }
        if !is_subagents && self.latest.as_ref().is_none_or(|latest| latest.at <= call.at) {
            self.latest = Some(call.clone());
        }
        if call.at >= self.since {
            let at = self.calls.get(&id).map_or(call.at, |known| known.at);
            self.calls.insert(id, ModelCall { at, ..call });
        }
    }

    pub fn forget_before(&mut self, since: Moment) {
        self.since = self.since.max(since);
        self.calls.retain(|_, call| call.at >= since);
    }
}
