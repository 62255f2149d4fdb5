//! What Copilot CLI's log tells of tokens.

use std::path::Path;

use beacon_core::Fact;
use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use super::{Copilot, prompts, workspace};
use crate::kit::log::moment;
use crate::kit::meter::{Count, Entry, Format, LogMeter, sum};
use crate::kit::search::search_log;
use crate::seam::{History, Meter, ModelCall, PastLog, Search};

impl History for Copilot {
    fn meter(&self, log: &Path, key: &str) -> Box<dyn Meter> {
        LogMeter::<Usage>::boxed(log, key)
    }

    fn search(&self, log: &PastLog, search: &mut Search) {
        if let Some(Fact::Titled(_, name)) = log.path.parent().and_then(workspace::name) {
            search.see(&name);
        }
        search_log(&log.path, search, |line| Some(prompts::message(line)?.1), labels);
    }
}

fn labels(line: &[u8]) -> Option<Vec<Text>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Context {
        branch: Text,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Start {
        context: Context,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Labels {
        data: Start,
    }
    let line: Labels = serde_json::from_slice(line).ok()?;
    Some(vec![line.data.context.branch])
}

#[derive(Default)]
struct Usage;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    id: Text,
    timestamp: Text,
    agent_id: Text,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    usage: Lenient<Tokens>,
    tool_telemetry: Lenient<Telemetry>,
}

/// Its `cost` counts premium requests, and not dollars.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tokens {
    model: Text,
    input_tokens: Count,
    output_tokens: Count,
}

#[derive(Deserialize)]
struct Telemetry {
    metrics: Metrics,
}

#[derive(Deserialize)]
struct Metrics {
    context_token_limit: f64,
}

impl Format for Usage {
    const MARKERS: &'static [&'static str] = &["session.usage_record", "context_token_limit"];

    fn parse(&mut self, line: &[u8]) -> Option<Vec<Entry>> {
        let line: Line = serde_json::from_slice(line).ok()?;
        let is_own = line.agent_id.get().is_none();
        if line.r#type.or_empty() != "session.usage_record" {
            let size = line.data.tool_telemetry.0.filter(|_| is_own)?.metrics.context_token_limit;
            return Some(vec![Entry::ContextSize(size as u64)]);
        }
        let tokens = line.data.usage.0?;
        let call = ModelCall {
            at: moment(&line.timestamp)?,
            model: tokens.model.truncated(),
            input_tokens: sum([&tokens.input_tokens]),
            output_tokens: sum([&tokens.output_tokens]),
            cost_usd: None,
        };
        let entry = if is_own { Entry::Call } else { Entry::SubagentCall };
        Some(vec![entry(line.id.truncated().or(line.timestamp.truncated())?, call)])
    }
}
