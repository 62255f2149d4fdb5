//! CSV in UTF-8, in which no cell can run as a formula.

use std::io::{self, Write};

use beacon_system::text;
use serde_json::Value;

use super::{COLUMNS, Exporter, Row};

/// Some spreadsheets also take the full-width signs.
const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub struct Csv<W: Write>(csv::Writer<W>);

impl<W: Write> Csv<W> {
    pub fn new(output: W) -> io::Result<Csv<W>> {
        let mut writer = csv::Writer::from_writer(output);
        writer.write_record(COLUMNS)?;
        Ok(Csv(writer))
    }
}

impl<W: Write> Exporter for Csv<W> {
    fn add(&mut self, row: Row) -> io::Result<()> {
        let cell = |value| match value {
            Value::String(cell) => inert(&cell),
            Value::Null => String::new(),
            other => other.to_string(),
        };
        self.0.write_record(row.map(cell)).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    }

    fn finish(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn inert(cell: &str) -> String {
    let runs = cell.starts_with(['\t', '\r', '\n']) || cell.trim_start().starts_with(FORMULA);
    format!(
        "{}{}",
        if runs { "'" } else { "" },
        text::printable(&cell.replace("\r\n", "\n").replace('\r', "\n"))
    )
}
