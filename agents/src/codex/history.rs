//! What Codex's rollouts tell of tokens and quotas.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_core::{Moment, Quota};
use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use super::paths::locate;
use super::{Codex, prompts};
use crate::kit::log::moment;
use crate::kit::meter::{Count, Entry, Format, LogMeter, sum};
use crate::kit::search::search_log;
use crate::seam::Content;
use crate::seam::{History, Meter, ModelCall, PastLog, Search};

impl History for Codex {
    fn meter(&self, log: &Path, key: &str) -> Box<dyn Meter> {
        LogMeter::<Usage>::boxed(log, key)
    }

    fn search(&self, log: &PastLog, search: &mut Search) {
        let said = |line: &[u8]| prompts::message(line).map(|it| it.1).or_else(|| old_prompt(line));
        search_log(&log.path, search, said, labels);
    }
}

fn labels(line: &[u8]) -> Option<Vec<Text>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Git {
        branch: Text,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Meta {
        git: Git,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Labels {
        payload: Meta,
    }
    let line: Labels = serde_json::from_slice(line).ok()?;
    Some(vec![line.payload.git.branch])
}

#[derive(Default)]
struct Usage {
    /// Without these, as in an older Codex, the running totals tell the calls apart.
    has_records: bool,
    model: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    timestamp: Text,
    r#type: Text,
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: Text,
    message: Text,
    model: Text,
    response_id: Text,
    usage: Lenient<Tokens>,
    info: Lenient<Totals>,
    rate_limits: Lenient<Limits>,
    item: Lenient<Item>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: Count,
    output_tokens: Count,
    total_tokens: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Totals {
    total_token_usage: Tokens,
    last_token_usage: Tokens,
    model_context_window: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Limits {
    primary: Lenient<Window>,
    secondary: Lenient<Window>,
}

#[derive(Deserialize)]
struct Window {
    used_percent: f64,
    window_minutes: Option<u32>,
    resets_at: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    agent_thread_id: Text,
}

impl Format for Usage {
    const MARKERS: &'static [&'static str] = &[
        r#""token_usage_record""#,
        r#""token_count""#,
        r#""turn_context""#,
        r#""agent_thread_id""#,
    ];

    fn parse(&mut self, line: &[u8]) -> Option<Vec<Entry>> {
        let Line { timestamp, r#type: kind, payload } = serde_json::from_slice(line).ok()?;
        let at = moment(&timestamp)?;
        self.model = payload.model.truncated().or(self.model.take());
        let call = |tokens: &Tokens| ModelCall {
            at,
            model: self.model.clone(),
            input_tokens: sum([&tokens.input_tokens]),
            output_tokens: sum([&tokens.output_tokens]),
            cost_usd: None,
        };
        let mut entries = Vec::new();
        if kind.or_empty() == "token_usage_record" {
            self.has_records = true;
            let id = payload.response_id.truncated().unwrap_or(at.0.to_string());
            entries.push(Entry::Call(id, call(payload.usage.0.as_ref()?)));
        }
        if let Some(totals) = &payload.info.0 {
            let id = sum([&totals.total_token_usage.total_tokens]).to_string();
            entries.extend(
                (!self.has_records).then(|| Entry::Call(id, call(&totals.last_token_usage))),
            );
            entries.extend(totals.model_context_window.0.map(Entry::ContextSize));
        }
        let windows =
            payload.rate_limits.0.into_iter().flat_map(|it| [it.primary.0, it.secondary.0]);
        let quotas = Vec::from_iter(windows.flatten().map(|window| quota(&window, at)));
        entries.extend((!quotas.is_empty()).then_some(Entry::Quotas(quotas)));
        entries.extend(
            payload.item.0.and_then(|item| item.agent_thread_id.truncated()).map(Entry::Subagent),
        );
        Some(entries)
    }

    fn subagent_logs(log: &Path, _key: &str, named: &BTreeSet<String>) -> Vec<PathBuf> {
        named.iter().filter_map(|thread| locate(log.ancestors().nth(5)?, thread)).collect()
    }
}

fn quota(window: &Window, read_at: Moment) -> Quota {
    Quota {
        used_percent: window.used_percent.round() as u32,
        period: window.window_minutes.map(|minutes| Duration::from_mins(minutes.into())),
        resets_at: window.resets_at.map(|second| Moment(i64::from(second) * 1000)),
        read_at,
    }
}

/// A prompt as an older Codex logged it.
fn old_prompt(line: &[u8]) -> Option<Content> {
    let Line { payload, .. } = serde_json::from_slice(line).ok()?;
    let is_prompt = payload.r#type.or_empty() == "user_message";
    is_prompt.then(|| Content::Prompt(payload.message.get().map(str::to_owned)))
}
