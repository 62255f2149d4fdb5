//! How a session's agent was started, as the JSON that its row holds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use beacon_agents::seam::Flags;
use beacon_core::{Flag, Footer, Moment, Omission, Start};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Stored {
    launched_at: i64,
    /// Each is its name, and then its values.
    flags: Vec<Vec<String>>,
    home: Option<String>,
    variables: BTreeMap<String, String>,
    has_confined_server: bool,
    /// Each is its kind, and then its subject.
    omissions: Vec<(String, String)>,
    mode: Option<String>,
    model: Option<String>,
}

pub fn encode(start: &Start) -> Option<String> {
    let Start { launched_at, flags, home, variables, has_confined_server, omissions, footer } =
        start.clone();
    let stored = Stored {
        launched_at: launched_at.0,
        flags: flags.into_iter().map(|flag| [vec![flag.name], flag.values].concat()).collect(),
        home: home.map(|home| home.to_string_lossy().into_owned()),
        variables,
        has_confined_server,
        omissions: omissions.into_iter().map(encode_omission).collect(),
        mode: footer.mode,
        model: footer.model,
    };
    serde_json::to_string(&stored).ok()
}

/// What cannot be read counts as left out.
pub fn decode(json: &str) -> Start {
    let Ok(stored) = serde_json::from_str::<Stored>(json) else {
        return Start { omissions: vec![Omission::Arguments], ..Start::default() };
    };
    let flag = |words: Vec<String>| {
        let (name, values) = words.split_first()?;
        Some(Flag { name: name.clone(), values: values.to_vec() })
    };
    Start {
        launched_at: Moment(stored.launched_at),
        flags: stored.flags.into_iter().filter_map(flag).collect(),
        home: stored.home.map(Into::into),
        variables: stored.variables,
        has_confined_server: stored.has_confined_server,
        omissions: stored.omissions.into_iter().map(decode_omission).collect(),
        footer: Footer { mode: stored.mode, model: stored.model },
    }
}

/// Release 0.2.0 kept some flags in the restore point, and a secret could be among them.
pub fn from_restore_point(agent: &str, json: &str) -> Option<Start> {
    #[derive(Deserialize)]
    struct Point {
        flags: Vec<String>,
        home: Option<PathBuf>,
    }
    let Point { flags, home } = serde_json::from_str(json).ok()?;
    let table = beacon_agents::find(beacon_agents::STARTS, agent).map(|agent| agent.flags());
    let (Flags(flags), mut omissions) =
        Flags::parse(table.unwrap_or_default(), &flags, "/".as_ref());
    omissions.push(Omission::Unrecorded);
    Some(Start { flags, home, omissions, ..Start::default() })
}

fn encode_omission(omission: Omission) -> (String, String) {
    let (kind, subject) = match omission {
        Omission::Flag(name) => ("flag", name),
        Omission::Value(name) => ("value", name),
        Omission::Arguments => ("arguments", String::new()),
        Omission::Environment => ("environment", String::new()),
        Omission::Wrapper(name) => ("wrapper", name),
        Omission::Sandbox => ("sandbox", String::new()),
        Omission::Unrecorded => ("unrecorded", String::new()),
        Omission::Variable(name) => ("variable", name),
        Omission::Path(path) => ("path", path),
        Omission::Mode(mode) => ("mode", mode),
    };
    (kind.to_owned(), subject)
}

fn decode_omission((kind, subject): (String, String)) -> Omission {
    match kind.as_str() {
        "flag" => Omission::Flag(subject),
        "value" => Omission::Value(subject),
        "environment" => Omission::Environment,
        "wrapper" => Omission::Wrapper(subject),
        "sandbox" => Omission::Sandbox,
        "unrecorded" => Omission::Unrecorded,
        "variable" => Omission::Variable(subject),
        "path" => Omission::Path(subject),
        "mode" => Omission::Mode(subject),
        _ => Omission::Arguments,
    }
}
