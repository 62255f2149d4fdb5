//! What Gemini CLI's logs tell of tokens.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use beacon_system::json::Text;
use serde::Deserialize;

use super::{Gemini, prompts};
use crate::kit::folder::entries;
use crate::kit::log::moment;
use crate::kit::meter::{Count, Entry, Format, LogMeter, sum};
use crate::kit::search::search_log;
use crate::seam::{History, Meter, ModelCall, PastLog, Search};

impl History for Gemini {
    fn meter(&self, log: &Path, key: &str) -> Box<dyn Meter> {
        LogMeter::<Usage>::boxed(log, key)
    }

    fn search(&self, log: &PastLog, search: &mut Search) {
        search_log(&log.path, search, |line| Some(prompts::message(line)?.1), labels);
    }
}

fn labels(line: &[u8]) -> Option<Vec<Text>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Summary {
        summary: Text,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Labels {
        #[serde(rename = "$set")]
        set: Summary,
    }
    let line: Labels = serde_json::from_slice(line).ok()?;
    Some(vec![line.set.summary])
}

#[derive(Default)]
struct Usage;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    id: Text,
    timestamp: Text,
    model: Text,
    tokens: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: Count,
    tool: Count,
    output: Count,
    thoughts: Count,
}

impl Format for Usage {
    const MARKERS: &'static [&'static str] = &[r#""tokens""#];

    fn parse(&mut self, line: &[u8]) -> Option<Vec<Entry>> {
        let Line { id, timestamp, model, tokens } = serde_json::from_slice(line).ok()?;
        let call = ModelCall {
            at: moment(&timestamp)?,
            model: model.truncated(),
            input_tokens: sum([&tokens.input, &tokens.tool]),
            output_tokens: sum([&tokens.output, &tokens.thoughts]),
            cost_usd: None,
        };
        Some(vec![Entry::Call(id.truncated()?, call)])
    }

    fn subagent_logs(log: &Path, key: &str, _named: &BTreeSet<String>) -> Vec<PathBuf> {
        entries(&log.with_file_name(key))
    }
}
