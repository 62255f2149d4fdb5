//! `beacon sessions` and `beacon resume`

use beacon_proto::v1::{Conversation, ListConversationsRequest, ResumeConversationRequest};
use beacon_proto::{client, time};
use beacon_system::{duration, text};
use serde_json::json;

use crate::context::Context;
use crate::error::Result;
use crate::output::{self, paint, say, styles};

/// An agent's ids may begin with the time, so it takes this much to tell two of one minute apart.
const SHORT_ID: usize = 13;

pub async fn list(context: &Context, limit: u32) -> Result {
    let listed = context
        .call(async |daemon| daemon.list_conversations(ListConversationsRequest { limit }).await)
        .await?;
    let mut all = listed.conversations;
    if context.json {
        let entry = |past: &Conversation| {
            json!({
                "agent": past.agent, "session_id": past.session_id, "project": past.project, "cwd": past.cwd,
                "title": past.title, "updated_at": past.update_time.map(time::iso), "live": past.live,
            })
        };
        output::json(&json!({"conversations": all.iter().map(entry).collect::<Vec<_>>()}));
        return Ok(());
    }
    let projects: Vec<_> = all.iter().map(|past| past.project.clone()).collect();
    all.sort_by_cached_key(|past| projects.iter().position(|project| *project == past.project));
    for project in all.chunk_by(|a, b| a.project == b.project) {
        say(paint(styles::STRONG, &text::line(&project[0].project)));
        for past in project {
            let age = past
                .update_time
                .map(|at| duration::brief(time::elapsed(at, time::now_ms())))
                .unwrap_or_default();
            let id = text::line(past.session_id.get(..SHORT_ID).unwrap_or(&past.session_id));
            let when = if past.live { "open" } else { &age };
            say(format!(
                "  {id}  {:<8}  {when:>8}  {}",
                past.agent,
                text::fit(past.title(), output::columns().saturating_sub(37))
            ));
        }
    }
    say(if all.is_empty() {
        "No conversations were found."
    } else {
        "\nReopen one with `beacon resume ID`."
    });
    Ok(())
}

pub async fn resume(context: &Context, target: String) -> Result {
    let request = ResumeConversationRequest {
        target,
        caller: Some(client::caller()),
        search_path: client::search_path(),
    };
    let resumed =
        context.call_at_length(async |daemon| daemon.resume_conversation(request).await).await?;
    let line = format!(
        "{} in pane {}.",
        if resumed.was_live { "It is open already," } else { "Resumed" },
        resumed.pane
    );
    context.print_result(json!({"pane": resumed.pane, "was_live": resumed.was_live}), line);
    Ok(())
}
