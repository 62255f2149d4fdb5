//! `beacon worktrees`

use std::collections::BTreeMap;
use std::time::Duration;

use beacon_client::work::{CheckWords, PullRequestWords, WorkWords};
use beacon_proto::v1::{ListSessionsRequest, ListWorktreesRequest, Session, WorkState, Worktree};
use beacon_proto::{client, json, time};
use beacon_system::{duration, text};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, paint, say, styles};

/// Counts that are older than this are said to be.
const FRESH: Duration = Duration::from_secs(10);

pub async fn run(context: &Context) -> Result {
    let (worktrees, warnings) = list(context).await?;
    if context.json {
        let worktrees = Vec::from_iter(worktrees.iter().map(json::Worktree::from));
        output::json(&serde_json::json!({"worktrees": worktrees, "warnings": warnings}));
    } else if worktrees.is_empty() {
        say("No worktrees. `beacon launch AGENT --worktree BRANCH` makes one.");
    } else {
        let sessions =
            context.call(async |it| it.list_sessions(ListSessionsRequest::default()).await);
        table(&worktrees, &sessions.await?.sessions).iter().for_each(say);
        footer(&worktrees).iter().for_each(|line| say(paint(styles::FAINT, line)));
    }
    warnings.iter().filter(|_| !context.json).for_each(|warning| output::warn(warning));
    if warnings.is_empty() { Ok(()) } else { Err(Error::silent(1)) }
}

/// With the hosts and repositories that could not be read.
pub async fn list(context: &Context) -> Result<(Vec<Worktree>, Vec<String>)> {
    let request = ListWorktreesRequest { shell: Some(client::shell()), this_host: false };
    let listed =
        context.call_at_length(async |daemon| daemon.list_worktrees(request).await).await?;
    Ok((listed.worktrees, listed.warnings))
}

fn table(worktrees: &[Worktree], sessions: &[Session]) -> Vec<String> {
    let group = |worktree: &Worktree| worktree.work.as_ref().and_then(|work| work.group.clone());
    let name = |it: &Worktree| {
        format!("{}{}", if group(it).is_some() { "│ " } else { "" }, text::line(it.name()))
    };
    let state =
        |it: &Worktree| it.work.as_ref().map_or("unreadable".to_owned(), |work| work.state_word());
    let widest = |cell: &dyn Fn(&Worktree) -> String| {
        worktrees.iter().map(|it| text::width(&cell(it))).max()
    };
    let (name_width, state_width) = (widest(&name).unwrap_or(0), widest(&state).unwrap_or(0));
    let mut lines = Vec::new();
    for project in worktrees.chunk_by(|a, b| (&a.host, &a.project) == (&b.host, &b.project)) {
        let host = project[0].host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
        lines.extend(lines.first().map(|_| String::new()));
        lines.push(paint(styles::STRONG, &text::line(&format!("{}{host}", project[0].project))));
        for siblings in project.chunk_by(|a, b| group(a) == group(b)) {
            let heading = group(&siblings[0]).map(|group| format!("  ┌ {}", text::line(&group)));
            lines.extend(heading.map(|heading| paint(styles::FAINT, &heading)));
            for worktree in siblings {
                let style = match worktree.work.as_ref().map(|work| work.state()) {
                    Some(WorkState::Merged) => styles::GOOD,
                    Some(WorkState::Open) => styles::FAINT,
                    Some(WorkState::SettingUp) => styles::BUSY,
                    _ => styles::FAULT,
                };
                let state = paint(style, &text::pad(&state(worktree), state_width));
                let name = text::pad(&name(worktree), name_width);
                lines
                    .push(format!("  {name}  {state}  {}", text::line(&about(worktree, sessions))));
            }
        }
    }
    lines
}

fn about(worktree: &Worktree, sessions: &[Session]) -> String {
    let work = worktree.work.as_ref();
    let own = sessions.iter().filter(|session| worktree.sessions.contains(&session.id));
    let agents = own.map(|it| format!("{} {}", beacon_agents::label(&it.agent), it.state().word()));
    let ports = BTreeMap::from_iter(&worktree.ports)
        .into_iter()
        .map(|(name, port)| format!("{name}={port}"));
    let parts = [
        worktree.missing.then(|| "folder deleted".to_owned()),
        worktree.branch.is_none().then(|| "no branch".to_owned()),
        work.and_then(|work| work.counts()),
        worktree.check.map(|check| check.brief()),
        work.and_then(|work| work.pull_request.as_ref()).map(|request| request.brief()),
    ];
    Vec::from_iter(parts.into_iter().flatten().chain(agents).chain(ports)).join(" · ")
}

fn footer(worktrees: &[Worktree]) -> Vec<String> {
    let merged = worktrees.iter().filter(|it| is_merged(it)).count();
    let sweep = format!("`beacon finish --merged` removes the {merged} merged.");
    let ages = worktrees.iter().filter_map(|it| Some(time::elapsed(it.read_time?, time::now_ms())));
    let age = ages.max().filter(|age| *age > FRESH).map(duration::brief);
    let age = age.map(|age| {
        format!("Uncommitted files were counted up to {age} ago, and are being counted again.")
    });
    let lines = Vec::from_iter((merged > 0).then_some(sweep).into_iter().chain(age));
    lines.first().map(|_| String::new()).into_iter().chain(lines).collect()
}

pub fn is_merged(worktree: &Worktree) -> bool {
    worktree.work.as_ref().is_some_and(|work| work.state() == WorkState::Merged)
}
