//! What Pi's files tell of tokens and cost.

use std::path::Path;

use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use super::{Pi, prompts};
use crate::kit::log::moment;
use crate::kit::meter::{Count, Entry, Format, LogMeter, sum};
use crate::kit::search::search_log;
use crate::seam::{History, Meter, ModelCall, PastLog, Search};

impl History for Pi {
    fn meter(&self, log: &Path, key: &str) -> Box<dyn Meter> {
        LogMeter::<Usage>::boxed(log, key)
    }

    fn search(&self, log: &PastLog, search: &mut Search) {
        search_log(&log.path, search, |line| Some(prompts::message(line)?.1), labels);
    }
}

fn labels(line: &[u8]) -> Option<Vec<Text>> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Labels {
        name: Text,
    }
    let line: Labels = serde_json::from_slice(line).ok()?;
    Some(vec![line.name])
}

#[derive(Default)]
struct Usage;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    id: Text,
    timestamp: Text,
    message: Message,
    /// Of a request that makes no message, such as one that compacts or sums up a branch.
    usage: Option<Tokens>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: Text,
    model: Text,
    usage: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tokens {
    input: Count,
    cache_read: Count,
    cache_write: Count,
    output: Count,
    cost: Lenient<Cost>,
}

#[derive(Deserialize)]
struct Cost {
    total: f64,
}

impl Format for Usage {
    const MARKERS: &'static [&'static str] = &[r#""usage""#];

    fn parse(&mut self, line: &[u8]) -> Option<Vec<Entry>> {
        let Line { id, timestamp, message, usage: own } = serde_json::from_slice(line).ok()?;
        let Message { role, model, usage } = message;
        let usage = own.unwrap_or(usage);
        let call = ModelCall {
            at: moment(&timestamp)?,
            model: model.truncated(),
            input_tokens: sum([&usage.input, &usage.cache_read, &usage.cache_write]),
            output_tokens: sum([&usage.output]),
            cost_usd: usage.cost.0.map(|cost| cost.total),
        };
        // A tool that runs a model of its own reports that with its result.
        let entry = if role.or_empty() == "assistant" { Entry::Call } else { Entry::SubagentCall };
        Some(vec![entry(id.truncated().or(timestamp.truncated())?, call)])
    }
}
