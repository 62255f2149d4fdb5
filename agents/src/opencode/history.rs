//! What OpenCode's database tells of tokens and cost.

use std::path::{Path, PathBuf};

use beacon_core::Moment;
use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use super::{OpenCode, database};
use crate::kit::meter::{Count, sum};
use crate::seam::Metered;
use crate::seam::{History, Meter, ModelCall, PastLog, Search};

impl History for OpenCode {
    fn meter(&self, log: &Path, key: &str) -> Box<dyn Meter> {
        Box::new(Usage { database: log.to_owned(), key: key.to_owned() })
    }

    fn search(&self, log: &PastLog, search: &mut Search) {
        database::read(&log.path, |it| {
            it.conversation(&log.key)?.iter().for_each(|it| search.see(&it.title));
            it.texts(&log.key, |text| {
                search.see(text);
                !search.is_over()
            })
        });
    }
}

struct Usage {
    database: PathBuf,
    key: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    #[serde(rename = "modelID")]
    model: Text,
    time: Times,
    tokens: Tokens,
    cost: Lenient<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: Count,
    output: Count,
    reasoning: Count,
    cache: Cache,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: Count,
    write: Count,
}

#[derive(Default, Deserialize)]
struct Times {
    completed: Option<i64>,
}

impl Meter for Usage {
    fn read(&mut self, metered: &mut Metered) {
        let rows = database::read(&self.database, |it| it.messages_since(&self.key, metered.since));
        for row in rows.unwrap_or_default() {
            if let Some(call) = call(&row.data) {
                metered.add(row.id, call, row.is_subagents);
            }
        }
    }
}

/// A message may be made before its turn is heard of, so it counts when it is complete.
fn call(data: &str) -> Option<ModelCall> {
    let Message { time, model, tokens, cost } = serde_json::from_str(data).ok()?;
    Some(ModelCall {
        at: Moment(time.completed?),
        model: model.truncated(),
        input_tokens: sum([&tokens.input, &tokens.cache.read, &tokens.cache.write]),
        output_tokens: sum([&tokens.output, &tokens.reasoning]),
        cost_usd: cost.0,
    })
}
