//! `beacon clockify push`
//!
//! What Clockify already holds is read first and left out, which makes any push safe to repeat.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::time::Duration;

use beacon_proto::time;
use beacon_proto::v1::{
    ExportTimeRequest, GetSettingsRequest, MarkLoggedRequest, TimeEntry, TimeFilter,
};
use beacon_system::{duration, text};
use serde_json::json;

use crate::clockify::api::{Api, Project, iso};
use crate::clockify::{key, plan};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::say;

#[derive(Default)]
struct Sent {
    entries: Vec<serde_json::Value>,
    seconds: u64,
    turns: usize,
}

pub async fn push(context: &Context, dry_run: bool, filter: TimeFilter) -> Result {
    let settings = context
        .call(async |daemon| daemon.get_settings(GetSettingsRequest {}).await)
        .await?
        .clockify;
    let settings = settings.ok_or_else(|| Error::from(tonic::Status::unimplemented("")))?;
    let _lock = lock(context)?;
    let unlogged = turns(context, TimeFilter { unlogged: true, ..filter.clone() }, false).await?;
    let work = unlogged.iter().flat_map(plan::work);
    let mut sent = Sent::default();
    let mut errors = Vec::new();
    if let Some(whole) = work.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)) {
        let api = Api::connect(&settings, &key::read()?).await?;
        let projects = api.projects().await?;
        let existing = api.entries(whole.clone()).await?;
        let [since_time, until_time] =
            [whole.start, whole.end].map(|at| Some(time::timestamp(at * 1000)));
        let around =
            TimeFilter { since_time, until_time, hosts: filter.hosts, ..TimeFilter::default() };
        let mut logged = turns(context, around, true).await?;
        logged.retain(|turn| turn.logged);
        let mut groups = BTreeMap::<&str, (&Project, Vec<&TimeEntry>)>::new();
        for (label, turns) in by_label(&unlogged) {
            match plan::project_of(label, &settings, &projects) {
                Ok(project) => {
                    groups.entry(&project.id).or_insert((project, Vec::new())).1.extend(turns)
                }
                Err(error) => errors.push(error),
            }
        }
        let mut billed = existing;
        for (label, turns) in by_label(&logged) {
            let Ok(project) = plan::project_of(label, &settings, &projects) else { continue };
            billed
                .extend(turns.into_iter().flat_map(plan::work).map(|it| (project.id.clone(), it)));
        }
        for (project, turns) in groups.into_values() {
            let billed =
                billed.iter().filter(|(id, _)| *id == project.id).map(|(_, it)| it.clone());
            let stretches = plan::stretches(&turns, billed.collect());
            if let Err(error) =
                send(context, (!dry_run).then_some(&api), project, stretches, &mut sent).await
            {
                errors.push(error);
                break;
            }
        }
    }
    let entries = match sent.entries.len() {
        1 => "1 entry".to_owned(),
        number => format!("{number} entries"),
    };
    let (length, turns) =
        (duration::hours(Duration::from_secs(sent.seconds)), text::count(sent.turns, "turn"));
    let line = match dry_run {
        _ if unlogged.is_empty() => "No finished turn is unlogged.".to_owned(),
        true => format!("Would send {entries} ({length}), and mark {turns} as logged."),
        false => format!("Sent {entries} ({length}), and marked {turns} as logged."),
    };
    context.print_result(
        json!({"dry_run": dry_run, "entries": sent.entries, "turns": sent.turns}),
        line,
    );
    Error::all(errors)
}

/// With no API, it is a dry run.
async fn send(
    context: &Context,
    api: Option<&Api>,
    project: &Project,
    stretches: Vec<plan::Stretch<'_>>,
    sent: &mut Sent,
) -> Result {
    for plan::Stretch { missing, description, completes } in stretches {
        for seconds in missing {
            if let Some(api) = api {
                api.create(project, &seconds, &description).await?;
            }
            sent.add(context, project, seconds, &description);
        }
        if api.is_some() && !completes.is_empty() {
            let turns = completes.iter().map(|turn| turn.id.clone()).collect();
            let request = MarkLoggedRequest { turns, ..MarkLoggedRequest::default() };
            context.call_at_length(async |daemon| daemon.mark_logged(request).await).await?;
        }
        sent.turns += completes.len();
    }
    Ok(())
}

impl Sent {
    fn add(
        &mut self,
        context: &Context,
        project: &Project,
        seconds: Range<i64>,
        description: &str,
    ) {
        let length = seconds.end.abs_diff(seconds.start);
        if !context.json {
            let start = time::local(time::timestamp(seconds.start * 1000));
            say(format!(
                "{start:>16}  {:>8}  {}  {description}",
                duration::brief(Duration::from_secs(length)),
                text::line(&project.name)
            ));
        }
        self.seconds += length;
        self.entries.push(json!({"project": project.name, "start": iso(seconds.start), "end": iso(seconds.end), "description": description}));
    }
}

/// Two pushes at once would each find the other's entries missing.
fn lock(context: &Context) -> Result<File> {
    let path = context.paths.state.join("clockify.lock");
    let file = File::create(&path).map_err(|error| Error::file(&path, error))?;
    file.try_lock().map_err(|_| Error::new("another push is running", "wait for it to end"))?;
    Ok(file)
}

async fn turns(context: &Context, filter: TimeFilter, overlapping: bool) -> Result<Vec<TimeEntry>> {
    let request = ExportTimeRequest { filter: Some(filter), overlapping };
    let read = async |daemon: &mut beacon_proto::client::Client| {
        let mut pages = daemon.export_time(request).await?.into_inner();
        let mut all = Vec::new();
        while let Some(page) = pages.message().await? {
            all.extend(page.entries);
        }
        Ok(tonic::Response::new(all))
    };
    context.call_at_length(read).await
}

fn by_label(turns: &[TimeEntry]) -> BTreeMap<&str, Vec<&TimeEntry>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for turn in turns {
        groups.entry(turn.shown_project()).or_default().push(turn);
    }
    groups
}
