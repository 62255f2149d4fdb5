//! `beacon focus-status`

use beacon_proto::client;
use beacon_proto::v1::{CheckFocusRequest, Focus, Target};
use beacon_system::text;
use serde_json::json;

use crate::context::Context;
use crate::error::Result;

pub async fn run(context: &Context, target: Option<String>) -> Result {
    let request = CheckFocusRequest {
        target: target.map(|name| Target { name }),
        caller: Some(client::caller()),
    };
    let answer = context.call(async |daemon| daemon.check_focus(request).await).await?;
    let json = |focus: &Focus| {
        json!({
            "id": focus.session,
            "project": focus.project,
            "watched": focus.watched,
            "reason": focus.reason,
        })
    };
    let line = |focus: &Focus| {
        text::line(&format!(
            "{} ({}) is {}: {}.",
            focus.project,
            focus.session,
            if focus.watched { "watched" } else { "not watched" },
            focus.reason
        ))
    };
    let rule = if answer.skip_watched {
        "A watched pane gets no banner."
    } else {
        "A watched pane gets a banner too, as skip-watched is off."
    };
    let lines: Vec<_> = answer.verdicts.iter().map(line).chain([rule.to_owned()]).collect();
    let sessions: Vec<_> = answer.verdicts.iter().map(json).collect();
    let result = json!({"skip_watched": answer.skip_watched, "sessions": sessions});
    context.print_result(result, lines.join("\n"));
    Ok(())
}
