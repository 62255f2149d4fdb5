//! A JSON array, with one entry to a line.

use std::io::{self, BufWriter, Write};

use super::{COLUMNS, Exporter, Row};
use crate::output;

pub struct Json<W: Write> {
    output: BufWriter<W>,
    has_begun: bool,
}

impl<W: Write> Json<W> {
    pub fn new(output: W) -> Json<W> {
        Json { output: BufWriter::new(output), has_begun: false }
    }
}

impl<W: Write> Exporter for Json<W> {
    fn add(&mut self, row: Row) -> io::Result<()> {
        let record: serde_json::Value = COLUMNS.into_iter().zip(row).collect();
        let before = if std::mem::replace(&mut self.has_begun, true) { "," } else { "[" };
        write!(self.output, "{before}\n{}", output::to_json(&record))
    }

    fn finish(&mut self) -> io::Result<()> {
        writeln!(self.output, "{}]", if self.has_begun { "\n" } else { "[" })?;
        self.output.flush()
    }
}
