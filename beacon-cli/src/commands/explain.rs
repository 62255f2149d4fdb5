//! `beacon explain`

use beacon_client::words::SessionWords;
use beacon_proto::v1::{ExplainSessionRequest, JournalEntry, Session, State, Target};
use beacon_proto::{client, json, time};
use beacon_system::text;

use crate::context::Context;
use crate::error::Result;
use crate::output::{self, paint, say, state_style, styles};

pub async fn run(context: &Context, name: String) -> Result {
    let request =
        ExplainSessionRequest { target: Some(Target { name }), caller: Some(client::caller()) };
    let answer = context.call(async |daemon| daemon.explain_session(request).await).await?;
    let session = answer.session.unwrap_or_default();
    if context.json {
        let entries: Vec<_> = answer.entries.iter().map(entry_json).collect();
        let session = anonymous(session);
        output::json(&serde_json::json!({
            "version": beacon_proto::VERSION, "os": std::env::consts::OS,
            "session": json::Session::from(&session), "entries": entries, "screen": answer.screen,
        }));
        return Ok(());
    }
    let state = paint(state_style(session.state()), &session.state().word());
    let unread = if session.unread { ", unread" } else { "" };
    say(format!(
        "{}  {} in {}: {state}{unread}",
        session.id,
        beacon_agents::label(&session.agent),
        text::line(session.label.as_str())
    ));
    let binding = session.binding.as_ref().map_or("", |binding| &binding.description);
    say(match &session.pane {
        Some(pane) => {
            format!("Pane {} ({}): {binding}.\n", pane.id, session.location().unwrap_or_default())
        }
        None => format!("No pane: {binding}.\n"),
    });
    if let Some(cause) = &session.blind {
        say(format!("It is blind: {}. `beacon doctor` has the cure.\n", text::line(cause)));
    }
    if let Some(screen) = &answer.screen {
        say(format!("{}\n", text::printable(screen)));
    }
    if answer.entries.is_empty() {
        say("Nothing has been observed since the daemon started.");
    }
    for entry in &answer.entries {
        let at =
            jiff::Timestamp::from_millisecond(entry.time.map_or(0, time::ms)).unwrap_or_default();
        let clock =
            at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M:%S%.3f").to_string();
        let after = entry.state_after();
        let change = (entry.state_before != entry.state_after)
            .then(|| format!(" → {}", paint(state_style(after), &after.word())));
        let source = text::pad(&entry.source, 11);
        let what = text::line(&entry.description);
        say(format!(
            "{}  {source}  {what}{}",
            paint(styles::FAINT, &clock),
            change.unwrap_or_default()
        ));
    }
    Ok(())
}

fn entry_json(entry: &JournalEntry) -> serde_json::Value {
    let word = |state: State| (state != State::Unspecified).then(|| state.word());
    serde_json::json!({
        "at": entry.time.map(|at| at.to_string()),
        "source": entry.source,
        "description": entry.description,
        "state_before": word(entry.state_before()),
        "state_after": word(entry.state_after()),
    })
}

/// A bug report has no use for the names of the user's folders and windows.
fn anonymous(mut session: Session) -> Session {
    session.cwd = None;
    session.project = String::new();
    session.label = String::new();
    session.branch = None;
    if let Some(pane) = &mut session.pane {
        pane.socket.clear();
        pane.session.clear();
        pane.window.clear();
    }
    session
}
