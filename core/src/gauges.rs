//! What an agent's files say of its model, its context and its quota.

use std::time::Duration;

use crate::Moment;

/// These change with each request, so they are shown and never stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gauges {
    pub model: Option<String>,
    /// In tokens.
    pub context_used: Option<u64>,
    pub context_size: Option<u64>,
    pub quotas: Vec<Quota>,
}

/// How much of one period's allowance has been used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quota {
    pub used_percent: u32,
    pub period: Option<Duration>,
    pub resets_at: Option<Moment>,
    pub read_at: Moment,
}

/// A usage limit that has stopped the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub until: Moment,
    pub is_over: bool,
}
