//! `beacon conversations` and `beacon resume`

use beacon_proto::v1::{
    Conversation, ListConversationsRequest, ListProjectsRequest, ResumeConversationRequest,
};
use beacon_proto::{client, time};
use beacon_system::{duration, text};
use serde_json::json;

use crate::args::ConversationArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, paint, say, styles};

/// An agent's ids may begin with the time, so it takes this much to tell two of one minute apart.
const SHORT_ID: usize = 13;

pub async fn list(context: &Context, args: ConversationArgs) -> Result {
    let ConversationArgs { words, since, project: projects, agent: agents, limit } = args;
    let is_search = !words.is_empty();
    let since_time = since.map(|since| time::timestamp(since.start.as_millisecond()));
    let request = ListConversationsRequest {
        limit,
        words,
        since_time,
        projects: projects.clone(),
        agents: agents.clone(),
    };
    let mut all = context
        .call_at_length(async |daemon| daemon.list_conversations(request).await)
        .await?
        .conversations;
    if all.is_empty() {
        check_names(context, &projects, &agents).await?;
    }
    if context.json {
        let entry = |past: &Conversation| {
            json!({
                "agent": past.agent, "session_id": past.session_id, "project": past.project, "cwd": past.cwd,
                "title": past.title, "updated_at": past.update_time.map(time::iso), "live": past.live,
            "label": past.label, "match": past.matching_line,
            })
        };
        output::json(&json!({"conversations": all.iter().map(entry).collect::<Vec<_>>()}));
        return Ok(());
    }
    if is_search {
        hits(&all)
    } else {
        by_project(&mut all)
    }
    say(if all.is_empty() {
        "No conversations were found."
    } else {
        "\nReopen one with `beacon resume ID`."
    });
    Ok(())
}

/// Fails if a filter names what Beacon has never met, which would pass for no conversations.
async fn check_names(context: &Context, projects: &[String], agents: &[String]) -> Result {
    let unknown = |kind: &str, name: &str| {
        Err(Error::new(
            format!("no {kind} is called `{}`", text::fit(name, 60)),
            "`beacon conversations` lists them all",
        ))
    };
    if let Some(name) =
        agents.iter().find(|name| beacon_agents::profile(&name.to_lowercase()).is_none())
    {
        return unknown("built-in agent", name);
    }
    for name in projects {
        let timed =
            context.call(async |daemon| daemon.list_projects(ListProjectsRequest {}).await).await?;
        if timed.names.iter().any(|known| known.to_lowercase() == name.to_lowercase()) {
            continue;
        }
        let request = ListConversationsRequest {
            limit: 1,
            projects: vec![name.clone()],
            ..Default::default()
        };
        let any =
            context.call_at_length(async |daemon| daemon.list_conversations(request).await).await?;
        if any.conversations.is_empty() {
            return unknown("project", name);
        }
    }
    Ok(())
}

fn hits(all: &[Conversation]) {
    for past in all {
        say(format!("{}  {}", start_of_row(past), paint(styles::STRONG, &text::line(&past.label))));
        say(format!("  {}", text::fit(past.matching_line(), output::columns().saturating_sub(2))));
    }
}

fn by_project(all: &mut [Conversation]) {
    let projects: Vec<_> = all.iter().map(|past| past.project.clone()).collect();
    all.sort_by_cached_key(|past| projects.iter().position(|project| *project == past.project));
    for project in all.chunk_by(|a, b| a.project == b.project) {
        say(paint(styles::STRONG, &text::line(&project[0].project)));
        for past in project {
            say(format!(
                "  {}  {}",
                start_of_row(past),
                text::fit(past.title(), output::columns().saturating_sub(37))
            ));
        }
    }
}

fn start_of_row(past: &Conversation) -> String {
    let age = past.update_time.map(|at| duration::brief(time::elapsed(at, time::now_ms())));
    let id = text::line(past.session_id.get(..SHORT_ID).unwrap_or(&past.session_id));
    let when = if past.live { "open".to_owned() } else { age.unwrap_or_default() };
    format!("{id}  {:<8}  {when:>8}", past.agent)
}

pub async fn resume(context: &Context, target: String) -> Result {
    let request = ResumeConversationRequest {
        target,
        caller: Some(client::caller()),
        search_path: client::search_path(),
        environment: client::environment(),
    };
    let resumed =
        context.call_at_length(async |daemon| daemon.resume_conversation(request).await).await?;
    let elsewhere = resumed
        .substitute_folder
        .as_ref()
        .map(|folder| format!(" Its worktree has gone, so it is in {}.", text::line(folder)));
    let line = format!(
        "{} in pane {}.",
        if resumed.was_live { "It is open already," } else { "Resumed" },
        resumed.pane
    );
    let result = json!({
        "pane": resumed.pane, "was_live": resumed.was_live,
        "substitute_folder": resumed.substitute_folder, "start_unknown": resumed.start_unknown,
    });
    context.print_result(result, line + &elsewhere.unwrap_or_default());
    if resumed.start_unknown {
        output::warn(
            "Beacon never saw this conversation's agent, so it has your usual settings and no flags",
        );
    }
    Ok(())
}
