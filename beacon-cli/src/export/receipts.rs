//! Which turns each of the last exports held, so that `mark-logged` marks those and no others.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;

use beacon_proto::time;
use beacon_proto::v1::TimeFilter;
use beacon_system::{Paths, files};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::args::TimeArgs;
use crate::error::{Error, Result};

const EXTENSION: &str = "receipt";
const KEPT: usize = 50;

/// Its file has the request on its first line, and a turn's id on each of the others.
pub struct Receipt {
    request: Request,
    pub turns: BTreeSet<String>,
}

/// A receipt that is being written, so that no export holds its turns in memory.
pub struct Draft {
    name: PathBuf,
    /// A failure is told only at the end, since the export itself can go on.
    file: io::Result<BufWriter<NamedTempFile>>,
    pub turns: usize,
}

/// A filter, less `--unlogged`, which the command that marks need not repeat.
#[derive(Deserialize, Serialize)]
struct Request {
    typed_period: [Option<String>; 2],
    period_ms: [Option<i64>; 2],
    /// The projects, the agents and the hosts.
    names: [BTreeSet<String>; 3],
}

impl Request {
    fn of(args: &TimeArgs) -> Result<Request> {
        let TimeFilter { since_time, until_time, projects, agents, hosts, .. } =
            args.to_filter()?;
        let lower =
            |names: Vec<String>| names.iter().map(|name| name.trim().to_lowercase()).collect();
        Ok(Request {
            typed_period: args.typed_period(),
            period_ms: [since_time, until_time].map(|at| at.map(time::ms)),
            names: [projects, agents, hosts].map(lower),
        })
    }

    fn repeats(&self, other: &Request) -> bool {
        self.names == other.names
            && (self.typed_period == other.typed_period || self.period_ms == other.period_ms)
    }
}

impl Receipt {
    /// That of the last export with this filter.
    pub fn find(paths: &Paths, args: &TimeArgs) -> Result<Option<Receipt>> {
        let wanted = Request::of(args)?;
        for path in newest_first(paths) {
            let unreadable = |error: io::Error| Error::file(&path, error);
            let mut lines = BufReader::new(File::open(&path).map_err(unreadable)?).lines();
            let first = lines.next().transpose().map_err(unreadable)?.unwrap_or_default();
            let request: Request =
                serde_json::from_str(&first).map_err(|error| unreadable(error.into()))?;
            if request.repeats(&wanted) {
                let turns = lines.collect::<io::Result<_>>().map_err(unreadable)?;
                return Ok(Some(Receipt { request, turns }));
            }
        }
        Ok(None)
    }

    /// This filter, for the period that the export had.
    pub fn period_in(&self, filter: TimeFilter) -> TimeFilter {
        let [since_time, until_time] = self.request.period_ms.map(|at| at.map(time::timestamp));
        TimeFilter { since_time, until_time, ..filter }
    }
}

impl Draft {
    pub fn new(paths: &Paths, args: &TimeArgs) -> Result<Draft> {
        let request = Request::of(args)?;
        let filter = serde_json::json!([request.typed_period, request.names]).to_string();
        let name =
            folder(paths).join(beacon_system::digest::of(&[&filter])).with_extension(EXTENSION);
        let begin = || {
            files::create_private_dir(&folder(paths))?;
            let mut file = BufWriter::new(NamedTempFile::new_in(folder(paths))?);
            writeln!(file, "{}", serde_json::to_string(&request)?)?;
            Ok(file)
        };
        Ok(Draft { name, file: begin(), turns: 0 })
    }

    pub fn add(&mut self, turn: &str) {
        self.turns += 1;
        if let Ok(file) = &mut self.file
            && let Err(error) = writeln!(file, "{turn}")
        {
            self.file = Err(error);
        }
    }

    /// It takes the place of the last receipt with this filter.
    pub fn keep(self, paths: &Paths) -> io::Result<()> {
        let file = self.file?.into_inner()?;
        file.as_file().sync_data()?;
        file.persist(self.name)?;
        newest_first(paths).iter().skip(KEPT).try_for_each(|old| files::remove_optional(old))
    }
}

fn folder(paths: &Paths) -> PathBuf {
    paths.state.join("exports")
}

fn newest_first(paths: &Paths) -> Vec<PathBuf> {
    let all = folder(paths).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut all =
        Vec::from_iter(all.filter(|path| path.extension().is_some_and(|it| it == EXTENSION)));
    all.sort_by_cached_key(|path| {
        std::cmp::Reverse(path.metadata().and_then(|it| it.modified()).ok())
    });
    all
}
