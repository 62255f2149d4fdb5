//! Which turns each of the last exports held, so that `mark-logged` marks those and no others.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use beacon_proto::time;
use beacon_proto::v1::TimeFilter;
use beacon_system::{Paths, files};
use serde::{Deserialize, Serialize};

use crate::args::TimeArgs;
use crate::error::{Error, Result};

const KEPT: usize = 50;

#[derive(Deserialize, Serialize)]
pub struct Receipt {
    request: Request,
    pub turns: BTreeSet<String>,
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
    pub fn new(args: &TimeArgs) -> Result<Receipt> {
        Ok(Receipt { request: Request::of(args)?, turns: BTreeSet::new() })
    }

    /// That of the last export with this filter.
    pub fn find(paths: &Paths, args: &TimeArgs) -> Result<Option<Receipt>> {
        let wanted = Request::of(args)?;
        for path in newest_first(paths) {
            let bytes = std::fs::read(&path).map_err(|error| Error::file(&path, error))?;
            let receipt: Receipt =
                serde_json::from_slice(&bytes).map_err(|error| Error::file(&path, error))?;
            if receipt.request.repeats(&wanted) {
                return Ok(Some(receipt));
            }
        }
        Ok(None)
    }

    /// This filter, for the period that the export had.
    pub fn period_in(&self, filter: TimeFilter) -> TimeFilter {
        let [since_time, until_time] = self.request.period_ms.map(|at| at.map(time::timestamp));
        TimeFilter { since_time, until_time, ..filter }
    }

    /// It takes the place of the last one with this filter.
    pub fn keep(&self, paths: &Paths) -> io::Result<()> {
        let Request { typed_period, names, .. } = &self.request;
        let name = beacon_system::digest::of(&[&serde_json::to_string(&(typed_period, names))?]);
        files::create_private_dir(&folder(paths))?;
        files::replace(&folder(paths).join(name + ".json"), &serde_json::to_vec(self)?)?;
        newest_first(paths).iter().skip(KEPT).try_for_each(|old| files::remove_optional(old))
    }
}

fn folder(paths: &Paths) -> PathBuf {
    paths.state.join("exports")
}

fn newest_first(paths: &Paths) -> Vec<PathBuf> {
    let all = folder(paths).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut all =
        Vec::from_iter(all.filter(|path| path.extension().is_some_and(|it| it == "json")));
    all.sort_by_cached_key(|path| {
        std::cmp::Reverse(path.metadata().and_then(|it| it.modified()).ok())
    });
    all
}
