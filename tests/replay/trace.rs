//! A recording of a real agent, as it is stored in `tests/fixtures/traces`.

use std::collections::BTreeMap;
use std::path::Path;

use beacon_core::{Agent, PaneId, State};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::player::Loss;

pub struct Trace {
    pub name: String,
    pub agent: Agent,
    pub text: String,
    pub expected: Expected,
}

/// One entry of `expected.toml`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    pub alerts: Vec<String>,
    /// The sources that the agent ran without.
    #[serde(default)]
    pub blind: Vec<String>,
    pub exception: Option<Exception>,
    /// In place of that, where there are several.
    #[serde(default)]
    pub exceptions: Vec<Exception>,
}

/// A stretch whose label is wrong.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    pub from_ms: i64,
    pub until_ms: i64,
    pub truth: String,
    #[expect(dead_code, reason = "it is for readers of the file, and may not be left out")]
    reason: String,
}

#[derive(Deserialize)]
pub struct Line {
    pub at_ms: i64,
    truth: String,
    pane: Option<String>,
    pub user: Option<String>,
    pub title: Option<String>,
    pub hook: Option<Box<RawValue>>,
    pub notify: Option<Box<RawValue>>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The arguments of the process whose hook it is, if that is a teammate.
    #[serde(default)]
    pub arguments: Vec<String>,
    pub env_pane: Option<String>,
    pub host: Option<String>,
    pub file: Option<String>,
    pub status: Option<Value>,
    pub transcript: Option<Box<RawValue>>,
    pub rollout: Option<Box<RawValue>>,
    pub thread: Option<String>,
    pub session_index: Option<Box<RawValue>>,
    /// The name of a hook's event, or what a plugin was told.
    #[serde(default)]
    pub event: Value,
    #[serde(default)]
    pub ctx: Value,
    #[serde(default)]
    pub tui: Value,
    #[serde(alias = "session_file")]
    pub log: Option<Box<RawValue>>,
    /// The process of the plugin that the line is from.
    #[serde(rename = "pid")]
    pub plugin_pid: Option<u32>,
    pub screen: Option<String>,
}

impl Line {
    pub fn pane(&self) -> PaneId {
        self.pane.as_deref().and_then(PaneId::parse).unwrap_or(PaneId(0))
    }

    pub fn truth(&self) -> State {
        State::from_word(&self.truth).unwrap()
    }

    /// The Claude Code process that the line is about.
    pub fn pid(&self) -> Option<u32> {
        let from_file = self.file.as_ref().and_then(|file| file.strip_suffix(".json"));
        from_file.or(self.env.get("CLAUDE_PID").map(String::as_str))?.parse().ok()
    }

    fn rename_fields(&mut self, loss: Option<Loss>) {
        let renamed = |json: &str| {
            let names = ["type", "status", "working", "hook_event_name", "sessionID"];
            names.iter().fold(json.to_owned(), |json, name| {
                json.replace(&format!("\"{name}\":"), &format!("\"{name}_v2\":"))
            })
        };
        let (raw, parsed) = match loss {
            Some(Loss::RenamedHooks) => {
                (vec![&mut self.hook, &mut self.notify], Some(&mut self.event))
            }
            Some(Loss::RenamedFiles) => {
                (vec![&mut self.transcript, &mut self.rollout, &mut self.log], self.status.as_mut())
            }
            _ => return,
        };
        for json in raw.into_iter().flatten() {
            *json = RawValue::from_string(renamed(json.get())).unwrap();
        }
        if let Some(value) = parsed {
            *value = serde_json::from_str(&renamed(&value.to_string())).unwrap();
        }
    }

    /// The wall-clock time that the agent wrote into the line.
    fn wall_ms(&self) -> Option<i64> {
        let logged = self
            .transcript
            .as_ref()
            .or(self.rollout.as_ref())
            .or(self.log.as_ref())
            .and_then(|raw| field(raw, "timestamp"));
        let logged = logged.map(|stamp| stamp.parse::<jiff::Timestamp>().unwrap().as_millisecond());
        let times = &self.event["properties"]["info"]["time"];
        let stamps = [&times["completed"], &times["created"], &self.event["timestamp"]];
        let entries = self.status.iter().filter_map(Value::as_object).flatten();
        let refreshed =
            entries.filter_map(|(_, entry)| entry["refreshedAt"].as_str()?.parse().ok());
        logged
            .or(self.status.as_ref().and_then(|status| status["statusUpdatedAt"].as_i64()))
            .or(stamps.into_iter().find_map(Value::as_i64))
            .or(refreshed.map(jiff::Timestamp::as_millisecond).max())
    }
}

pub fn field(json: &RawValue, name: &str) -> Option<String> {
    serde_json::from_str::<Value>(json.get()).unwrap()[name].as_str().map(str::to_owned)
}

impl Trace {
    /// The lines, moved into `home`, and the wall-clock time at which the recording began.
    pub fn lines(&self, home: &Path, loss: Option<Loss>) -> (Vec<Line>, i64) {
        let text = self.text.replace("/home/user", home.to_str().unwrap());
        let mut lines: Vec<Line> =
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        // No line can have been seen before it was written.
        let start =
            lines.iter().filter_map(|line| Some(line.wall_ms()? - line.at_ms)).max().unwrap();
        lines.iter_mut().for_each(|line| line.rename_fields(loss));
        (lines, start)
    }
}

/// Those of the first two agents, whose sources can be taken away one by one.
pub fn all() -> Vec<Trace> {
    [Agent::named("claude"), Agent::named("codex")]
        .iter()
        .flat_map(|agent| in_folder(agent, agent.name()))
        .collect()
}

pub fn in_folder(agent: &Agent, folder_name: &str) -> Vec<Trace> {
    let folder = crate::bed::root("tests/fixtures/traces").join(folder_name);
    let expected = std::fs::read_to_string(folder.join("expected.toml")).unwrap();
    let expected: BTreeMap<String, Expected> = toml_edit::de::from_str(&expected).unwrap();
    assert_eq!(folder.read_dir().unwrap().count(), expected.len() + 1, "every trace has an entry");
    let trace = |(name, expected)| Trace {
        text: std::fs::read_to_string(folder.join(format!("{name}.jsonl"))).unwrap(),
        name: format!("{folder_name}/{name}"),
        agent: agent.clone(),
        expected,
    };
    expected.into_iter().map(trace).collect()
}
