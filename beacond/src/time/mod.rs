//! Time records from every host, in the order that they began, a page at a time.

mod catalogue;
mod projects;
mod stats;

use std::collections::VecDeque;
use std::path::Path;

use beacon_core::{Folder, Moment, Session, Tracker, TurnId};
use beacon_proto::time;
use beacon_proto::v1::{
    ExportTimeRequest, ExportTimeResponse, Interval, ListProjectsRequest, TimeEntry, TimeFilter,
};
use tonic::Streaming;

use crate::base::api_error::ApiError;
use crate::config::Remote;
use crate::convert::view;
use crate::engine;
use crate::git::Folders;
use crate::remote::{self, Remotes};
use crate::store::{self, Site, TurnReader, TurnRecord};
use catalogue::{Catalogue, Scope};
use projects::{Names, Projects};

pub use projects::present_name;
pub use stats::Tally;

/// What a filter's hosts come to.
struct Hosts {
    local: bool,
    remote: Vec<String>,
}

impl Hosts {
    fn of(filter: &TimeFilter, remotes: &Remotes) -> Hosts {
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

pub async fn catalogue(
    reader: &mut TurnReader,
    engine: &engine::Handle,
    folders: &Folders,
) -> Result<Catalogue, ApiError> {
    let groups = reader.groups().await.map_err(|error| engine.query_failed(error))?;
    let names = |session: &Session| (session.folder.clone(), session.agent.name().to_owned());
    let sessions: Vec<_> =
        engine.read(move |tracker: &Tracker| tracker.live_sessions().map(names).collect()).await?;
    let project = |Folder { cwd, project }| {
        let folder = folders.root_of(&cwd).map(|root| root.to_string_lossy().into_owned());
        present_name(&Site { project, folder, cwd: Some(cwd) }, folders)
    };
    let sessions =
        sessions.into_iter().filter_map(|(folder, agent)| Some((project(folder?), agent)));
    Ok(Catalogue::new(groups, sessions.collect(), folders))
}

pub struct Entries(Vec<(Source, VecDeque<TimeEntry>)>);

enum Source {
    Local(Box<Local>, engine::Handle),
    /// With the projects that it was asked for.
    Remote(String, Box<Streaming<ExportTimeResponse>>, Vec<String>),
}

impl Entries {
    /// It fails if a host cannot be reached, so that no total is short in silence.
    pub async fn open(
        request: ExportTimeRequest,
        database: &Path,
        engine: &engine::Handle,
        remotes: &Remotes,
        folders: &Folders,
    ) -> Result<Entries, ApiError> {
        let filter = request.filter.unwrap_or_default();
        let hosts = Hosts::of(&filter, remotes);
        let failed = |error| engine.query_failed(error);
        let mut reader = TurnReader::open(database).await.map_err(failed)?;
        let catalogue = catalogue(&mut reader, engine, folders).await?;
        let has_names = !filter.projects.is_empty() || !filter.agents.is_empty();
        let mut far = Vec::new();
        for host in hosts.remote {
            let list = remotes
                .call(&host, async |daemon| daemon.list_projects(ListProjectsRequest {}).await);
            let list = if has_names { list.await? } else { Default::default() };
            far.push((host.clone(), list));
        }
        let own = hosts.local.then(|| catalogue.list());
        catalogue.check(&filter, &Vec::from_iter(far.iter().map(|(_, list)| list).chain(&own)))?;
        let mut sources = Vec::new();
        for (host, list) in far {
            let Some(filter) = catalogue::known_part(&filter, &list) else { continue };
            let projects = filter.projects.clone();
            let request = ExportTimeRequest { filter: Some(filter), ..request };
            let stream =
                remotes.call(&host, async |daemon| daemon.export_time(request).await).await?;
            sources.push(Source::Remote(host, Box::new(stream), projects));
        }
        if let Some(filter) = own.and_then(|list| catalogue::known_part(&filter, &list)) {
            let scopes =
                filter.projects.iter().filter_map(|name| catalogue.scope(name).transpose());
            let scopes = scopes.collect::<Result<_, _>>()?;
            let local =
                Local::open(reader, filter, scopes, request.overlapping, catalogue.projects);
            sources.push(Source::Local(Box::new(local.await.map_err(failed)?), engine.clone()));
        }
        Ok(Entries(sources.into_iter().map(|source| (source, VecDeque::new())).collect()))
    }

    /// Empty at the end.
    pub async fn page(&mut self) -> Result<Vec<TimeEntry>, ApiError> {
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
    async fn page(&mut self) -> Result<Option<Vec<TimeEntry>>, ApiError> {
        match self {
            Source::Local(local, engine) => {
                Ok(local.page().await.map_err(|error| engine.query_failed(error))?)
            }
            Source::Remote(host, stream, projects) => {
                let page = remote::within(host, stream.message()).await?;
                Ok(page.map(|page| {
                    page.entries
                        .into_iter()
                        .filter_map(|entry| remote::adopt_entry(entry, host))
                        .filter(|entry| catalogue::is_named(entry, projects))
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
    /// What the filter's projects stand for.
    scopes: Vec<Scope>,
    since: Moment,
    until: Moment,
    after: (Moment, TurnId),
}

impl Local {
    async fn open(
        mut reader: TurnReader,
        filter: TimeFilter,
        scopes: Vec<Scope>,
        overlapping: bool,
        projects: Projects,
    ) -> Result<Local, store::Error> {
        let since = Moment(filter.since_time.map_or(i64::MIN, time::ms));
        let until = Moment(filter.until_time.map_or(i64::MAX, time::ms));
        let first = if overlapping { reader.earliest_start(since).await? } else { since };
        Ok(Local {
            reader,
            projects,
            filter,
            scopes,
            since,
            until,
            after: (first, TurnId(String::new())),
        })
    }

    async fn page(&mut self) -> Result<Option<Vec<TimeEntry>>, store::Error> {
        let records = self.reader.page(&self.after, self.until).await?;
        let Some((last, _)) = records.last() else { return Ok(None) };
        self.after = (last.turn.started_at, last.turn.id.clone());
        let mut entries = Vec::new();
        for (record, title) in records {
            let turn = &record.turn;
            let end = record.turn.end().map(|end| end.at).unwrap_or_default();
            let in_time = turn.started_at >= self.since || end > self.since;
            let names = self.projects.of(&record.site());
            let holds_it = |scope: &Scope| scope.holds(&names.label, record.branch.as_deref());
            let is_of_project = self.scopes.is_empty() || self.scopes.iter().any(holds_it);
            let agents = &self.filter.agents;
            if in_time
                && is_of_project
                && (agents.is_empty() || catalogue::is_among(&record.agent, agents))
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
