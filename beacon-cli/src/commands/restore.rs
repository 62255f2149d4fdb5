//! `beacon restore`

use beacon_client::restore;
use beacon_proto::client;
use beacon_proto::v1::RestoredAgent;
use beacon_system::text;
use serde_json::json;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, paint, say, styles};

pub async fn run(context: &Context, dry_run: bool) -> Result {
    let caller = client::caller();
    let is_inside = caller.tmux_socket.is_some();
    let agents = context
        .call_at_length(async |daemon| restore::run(daemon, caller, dry_run).await)
        .await?
        .agents;
    let failed = agents.iter().filter(|agent| agent.error.is_some()).count();
    let opened = text::count(agents.len() - failed, "agent");
    if context.json {
        output::json(
            &json!({"dry_run": dry_run, "agents": Vec::from_iter(agents.iter().map(to_json))}),
        );
    } else if agents.is_empty() {
        say("No agent is cut off. `beacon conversations` lists past conversations.");
    } else {
        agents.iter().for_each(|agent| say(line(agent, dry_run)));
        say(match dry_run {
            true => format!("\n`beacon restore` would reopen {opened}."),
            false => format!("\nReopened {opened}, and sent no prompt."),
        });
        if let Some(socket) =
            agents.iter().find_map(|agent| agent.socket.as_ref()).filter(|_| !is_inside)
        {
            say(format!("Attach with: {}", beacon_system::places::attach_line(socket.as_ref())));
        }
    }
    // A dry run that names what is missing has said all that a restore would do.
    let is_foreseen = |agent: &&RestoredAgent| dry_run && !agent.missing.is_empty();
    match failed - agents.iter().filter(is_foreseen).count() {
        0 => Ok(()),
        _ => Err(Error::new(
            format!("{} cannot be reopened", text::count(failed, "agent")),
            match !dry_run && agents.iter().any(|agent| !agent.missing.is_empty()) {
                true => "add what is missing to the command in its pane, and press Enter",
                false => "deal with the cause, and run `beacon restore` again",
            },
        )),
    }
}

fn to_json(agent: &RestoredAgent) -> serde_json::Value {
    let session = agent.session.clone().unwrap_or_default();
    json!({
    "id": session.id, "label": session.label.as_str(), "agent": session.agent, "session_id": session.session_id,
    "mid_turn": session.cut_off.is_some_and(|it| it.mid_turn), "workspace": agent.workspace, "cwd": agent.directory, "command": agent.command, "pane": agent.pane, "error": agent.error,
    "missing": agent.missing,
    })
}

fn line(agent: &RestoredAgent, dry_run: bool) -> String {
    let session = agent.session.clone().unwrap_or_default();
    let command = shlex::try_join(agent.command.iter().map(String::as_str)).unwrap_or_default();
    let place = match dry_run {
        true => text::line(&format!("`{command}` in {}", agent.directory)),
        false => text::line(&format!("{} {}", agent.workspace, agent.pane())),
    };
    let outcome = match agent.error.as_ref().map(|error| paint(styles::BAD, &text::line(error))) {
        Some(error) if agent.missing.is_empty() => error,
        Some(error) => format!("{place}: {error}"),
        None => place,
    };
    let has_moved = agent.error.is_none() && session.cwd() != agent.directory;
    let notes = [
        session.cut_off.is_some_and(|it| it.mid_turn).then_some("was in mid-turn"),
        has_moved.then_some("its worktree has gone, so it is in the main checkout"),
    ];
    let notes = String::from_iter(notes.into_iter().flatten().map(|note| format!(" · {note}")));
    format!(
        "{}  {}  {outcome}{}",
        paint(styles::STRONG, &text::pad(session.label.as_str(), 24)),
        text::pad(&beacon_agents::label(&session.agent), 8),
        paint(styles::NOTICE, &notes)
    )
}
