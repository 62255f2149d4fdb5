//! What Claude Code's transcripts tell of tokens.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use super::{Claude, prompts};
use crate::kit::folder::descendants;
use crate::kit::log::moment;
use crate::kit::meter::{Count, Entry, Format, LogMeter, sum};
use crate::kit::search::search_log;
use crate::seam::{History, Meter, ModelCall, PastLog, Search};

impl History for Claude {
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
        custom_title: Text,
        ai_title: Text,
        git_branch: Text,
    }
    let line: Labels = serde_json::from_slice(line).ok()?;
    Some(vec![line.custom_title, line.ai_title, line.git_branch])
}

#[derive(Default)]
struct Usage;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    timestamp: Text,
    is_sidechain: Lenient<bool>,
    message: Message,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: Text,
    model: Text,
    usage: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_read_input_tokens: Count,
    output_tokens: Count,
}

impl Format for Usage {
    const MARKERS: &'static [&'static str] = &[r#""usage""#];

    fn parse(&mut self, line: &[u8]) -> Option<Vec<Entry>> {
        let Line { timestamp, is_sidechain, message } = serde_json::from_slice(line).ok()?;
        let Message { id, model, usage } = message;
        let call = ModelCall {
            at: moment(&timestamp)?,
            model: model.truncated(),
            input_tokens: sum([
                &usage.input_tokens,
                &usage.cache_creation_input_tokens,
                &usage.cache_read_input_tokens,
            ]),
            output_tokens: sum([&usage.output_tokens]),
            cost_usd: None,
        };
        let entry = if is_sidechain.0 == Some(true) { Entry::SubagentCall } else { Entry::Call };
        Some(vec![entry(id.truncated()?, call)])
    }

    /// A workflow keeps those of its subagents two folders further down.
    fn subagent_logs(log: &Path, _key: &str, _named: &BTreeSet<String>) -> Vec<PathBuf> {
        let folder = log.with_extension("").join("subagents");
        let all = [descendants(folder.clone(), 1), descendants(folder.join("workflows"), 2)];
        all.into_iter()
            .flatten()
            .filter(|path| path.extension().is_some_and(|it| it == "jsonl"))
            .collect()
    }
}
