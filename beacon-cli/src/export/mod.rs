//! Where time entries can be sent. A new destination is one more [`Exporter`].

mod csv;
mod file;
mod json;
mod receipts;

use std::collections::HashMap;
use std::io;

use beacon_proto::billing::{Ledger, Rounding};
use beacon_proto::time;
use beacon_proto::v1::TimeEntry;
use beacon_system::ranges;

pub use self::csv::Csv;
pub use self::file::OutputFile;
pub use self::json::Json;
pub use self::receipts::{Draft, Receipt};

pub trait Exporter {
    fn add(&mut self, row: Row) -> io::Result<()>;
    /// It is called only if every entry has been added.
    fn finish(&mut self) -> io::Result<()>;
}

/// The fields of both file formats, in order. They are only ever added to, at the end.
const COLUMNS: [&str; 19] = [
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
    "billable_seconds",
];

pub type Row = [serde_json::Value; COLUMNS.len()];

/// Makes rows of whole seconds that add up to what `stats` gives, for any project and period.
#[derive(Default)]
pub struct Rows {
    ledger: Ledger,
    /// By project: of its working, waiting and billable time.
    roundings: HashMap<String, [Rounding; 3]>,
}

impl Rows {
    /// Entries come in the order that they began.
    pub fn next(&mut self, entry: &TimeEntry) -> Row {
        let project = entry.project_label.as_str();
        let [working, waited, billable] = self.roundings.entry(project.to_owned()).or_default();
        let working = working.seconds(ranges::length(&entry.at_work()));
        let waited =
            waited.seconds(time::duration(entry.waited).unwrap_or_default().as_millis() as u64);
        let billable = billable.seconds(ranges::length(&self.ledger.add(project, entry)));
        [
            entry.id.as_str().into(),
            project.into(),
            entry.description.as_str().into(),
            entry.start_time.map(time::iso).into(),
            entry.end_time.map(time::iso).into(),
            working.saturating_add(waited).into(),
            entry.agent.as_str().into(),
            waited.into(),
            entry.outcome().word().into(),
            entry.logged.into(),
            entry.host.as_deref().into(),
            entry.session.as_str().into(),
            entry.branch.as_deref().into(),
            entry.folder.as_deref().into(),
            working.into(),
            entry.usage.map(|usage| usage.input_tokens).into(),
            entry.usage.map(|usage| usage.output_tokens).into(),
            entry.usage.and_then(|usage| usage.cost_usd()).into(),
            billable.into(),
        ]
    }
}
