//! Time records from every host, in the order that they began, a page at a time.

mod projects;
mod stats;

use std::collections::VecDeque;
use std::path::Path;

use beacon_core::{Moment, TurnId};
use beacon_proto::time;
use beacon_proto::v1::{ExportTimeRequest, ExportTimeResponse, Interval, TimeEntry, TimeFilter};
use tonic::{Status, Streaming};

use projects::Names;
pub use projects::Projects;
pub use stats::Tally;

use crate::config::Remote;
use crate::convert::view;
use crate::engine;
use crate::folders::Folders;
use crate::remote::{self, Remotes};
use crate::store::{self, TurnReader, TurnRecord};

/// What a filter's hosts come to.
pub struct Hosts {
    pub local: bool,
    pub remote: Vec<String>,
}

impl Hosts {
    pub fn of(filter: &TimeFilter, remotes: &Remotes) -> Hosts {
        let names = |word: &str| filter.hosts.iter().any(|host| host.eq_ignore_ascii_case(word));
        let mut remote: Vec<_> =
            filter.hosts.iter().filter(|host| !Remote::is_reserved(host)).cloned().collect();
        remote.extend(
            remotes.mirrors.hosts().into_iter().map(|host| host.name).filter(|_| names("all")),
        );
        remote.sort();
        remote.dedup();
        Hosts { local: filter.hosts.is_empty() || names("local") || names("all"), remote }
    }
}

pub struct Entries(Vec<(Source, VecDeque<TimeEntry>)>);

enum Source {
    Local(Box<Local>, engine::Handle),
    Remote(String, Box<Streaming<ExportTimeResponse>>),
}

impl Entries {
    /// It fails if a host cannot be reached, so that no total is short in silence.
    pub async fn open(
        request: ExportTimeRequest,
        database: &Path,
        engine: &engine::Handle,
        remotes: &Remotes,
        folders: &Folders,
    ) -> Result<Entries, Status> {
        let filter = request.filter.unwrap_or_default();
        let hosts = Hosts::of(&filter, remotes);
        let mut sources = Vec::new();
        for host in hosts.remote {
            let request = ExportTimeRequest {
                filter: Some(TimeFilter { hosts: Vec::new(), ..filter.clone() }),
                ..request
            };
            let stream =
                remotes.call(&host, async |daemon| daemon.export_time(request).await).await?;
            sources.push(Source::Remote(host, Box::new(stream)));
        }
        if hosts.local {
            let local = Local::open(database, filter, request.overlapping, folders).await;
            let local = local.map_err(|error| engine.query_failed(error))?;
            sources.push(Source::Local(Box::new(local), engine.clone()));
        }
        Ok(Entries(sources.into_iter().map(|source| (source, VecDeque::new())).collect()))
    }

    /// Empty at the end.
    pub async fn page(&mut self) -> Result<Vec<TimeEntry>, Status> {
        for index in (0..self.0.len()).rev() {
            while self.0[index].1.is_empty() {
                match self.0[index].0.page().await? {
                    Some(page) => self.0[index].1.extend(page),
                    None => {
                        self.0.remove(index);
                        break;
                    }
                }
            }
        }
        let mut page = Vec::new();
        // An empty queue sorts first, and ends the page: its source may have the next entry.
        while let Some(entry) = self
            .0
            .iter_mut()
            .map(|(_, queue)| queue)
            .min_by_key(|queue| queue.front().map(|entry| entry.start_time.map(time::ms)))
            .and_then(VecDeque::pop_front)
        {
            page.push(entry);
        }
        Ok(page)
    }
}

impl Source {
    async fn page(&mut self) -> Result<Option<Vec<TimeEntry>>, Status> {
        match self {
            Source::Local(local, engine) => {
                Ok(local.page().await.map_err(|error| engine.query_failed(error))?)
            }
            Source::Remote(host, stream) => {
                let page = remote::within(host, stream.message()).await?;
                Ok(page.map(|page| {
                    page.entries
                        .into_iter()
                        .filter_map(|entry| remote::adopt_entry(entry, host))
                        .collect()
                }))
            }
        }
    }
}

struct Local {
    reader: TurnReader,
    projects: Projects,
    filter: TimeFilter,
    since: Moment,
    until: Moment,
    after: (Moment, TurnId),
}

impl Local {
    async fn open(
        database: &Path,
        filter: TimeFilter,
        overlapping: bool,
        folders: &Folders,
    ) -> Result<Local, store::Error> {
        let mut reader = TurnReader::open(database).await?;
        let since = Moment(filter.since_time.map_or(i64::MIN, time::ms));
        let until = Moment(filter.until_time.map_or(i64::MAX, time::ms));
        let first = if overlapping { reader.earliest_start(since).await? } else { since };
        let projects = Projects::new(reader.folders().await?, folders);
        Ok(Local { reader, projects, filter, since, until, after: (first, TurnId(String::new())) })
    }

    async fn page(&mut self) -> Result<Option<Vec<TimeEntry>>, store::Error> {
        let records = self.reader.page(&self.after, self.until).await?;
        let Some((last, _)) = records.last() else { return Ok(None) };
        self.after = (last.turn.started_at, last.turn.id.clone());
        let among = |names: &[String], name: &str| {
            names.is_empty() || names.iter().any(|one| one.to_lowercase() == name.to_lowercase())
        };
        let mut entries = Vec::new();
        for (record, title) in records {
            let turn = &record.turn;
            let end = record.turn.end().map(|end| end.at).unwrap_or_default();
            let in_time = turn.started_at >= self.since || end > self.since;
            let names = self.projects.of(&record.project, record.folder.as_deref());
            let is_of_project = [&record.project, &names.project, &names.label]
                .iter()
                .any(|name| among(&self.filter.projects, name));
            if in_time
                && is_of_project
                && among(&self.filter.agents, &record.agent)
                && !(self.filter.unlogged && turn.logged)
            {
                let sleeps = if turn.asleep.is_zero() {
                    Vec::new()
                } else {
                    self.reader.sleeps(turn.started_at, end).await?
                };
                entries.push(entry(record, names, title, &sleeps));
            }
        }
        Ok(Some(entries))
    }
}

fn entry(
    record: TurnRecord,
    names: Names,
    title: Option<String>,
    sleeps: &[(i64, i64)],
) -> TimeEntry {
    let turn = view::turn(&record.turn);
    let agent = beacon_agents::label(&record.agent);
    let interval = |&(from, to): &(i64, i64)| Interval {
        start_time: Some(time::timestamp(from)),
        end_time: Some(time::timestamp(to)),
    };
    let start = record.turn.started_at;
    let wait =
        |wait: &std::ops::Range<_>| interval(&((start + wait.start).0, (start + wait.end).0));
    let on_branch =
        record.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
    TimeEntry {
        id: turn.id,
        project: names.project,
        project_label: names.label,
        description: title.unwrap_or_else(|| format!("{agent} turn{on_branch}")),
        waits: record.turn.waits.iter().map(wait).collect(),
        branch: record.branch,
        folder: record.folder,
        usage: record.usage,
        agent: record.agent,
        host: None,
        session: record.session,
        start_time: turn.start_time,
        end_time: turn.end_time,
        duration: turn.duration,
        waited: turn.waited,
        outcome: turn.outcome,
        logged: turn.logged,
        sleeps: sleeps.iter().map(interval).collect(),
    }
}
