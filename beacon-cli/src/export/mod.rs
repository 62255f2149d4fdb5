//! Where time entries can be sent. A new destination is one more [`Exporter`].

mod csv;
mod file;
mod json;

use std::io;

use beacon_proto::time;
use beacon_proto::v1::TimeEntry;

pub use self::csv::Csv;
pub use self::file::OutputFile;
pub use self::json::Json;

pub trait Exporter {
    fn add(&mut self, entry: &TimeEntry) -> io::Result<()>;
    /// It is called only if every entry has been added.
    fn finish(&mut self) -> io::Result<()>;
}

/// The fields of both file formats, in order. They are only ever added to, at the end.
const COLUMNS: [&str; 18] = [
    "id",
    "project",
    "description",
    "started_at",
    "ended_at",
    "duration_seconds",
    "source",
    "waited_seconds",
    "outcome",
    "logged",
    "host",
    "session",
    "branch",
    "folder",
    "working_seconds",
    "input_tokens",
    "output_tokens",
    "cost_usd",
];

fn cells(entry: &TimeEntry) -> [serde_json::Value; 18] {
    let seconds = |span| time::duration(span).unwrap_or_default().as_secs_f64().round() as u64;
    [
        entry.id.as_str().into(),
        entry.project.as_str().into(),
        entry.description.as_str().into(),
        entry.start_time.map(time::iso).into(),
        entry.end_time.map(time::iso).into(),
        seconds(entry.duration).into(),
        entry.agent.as_str().into(),
        seconds(entry.waited).into(),
        entry.outcome().word().into(),
        entry.logged.into(),
        entry.host.as_deref().into(),
        entry.session.as_str().into(),
        entry.branch.as_deref().into(),
        entry.folder.as_deref().into(),
        seconds(entry.duration).saturating_sub(seconds(entry.waited)).into(),
        entry.usage.map(|usage| usage.input_tokens).into(),
        entry.usage.map(|usage| usage.output_tokens).into(),
        entry.usage.and_then(|usage| usage.cost_usd()).into(),
    ]
}
