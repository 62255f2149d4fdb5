//! `beacon report`

use beacon_proto::time;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Declaration, Event, Fact, Signal, State};
use beacon_system::places::{self, own_environment};
use beacon_system::{process, text};

use super::tmux;
use crate::args::{ReportArgs, Reported};
use crate::context::Context;
use crate::error::Result;
use crate::folder;

pub async fn run(context: &Context, args: ReportArgs) -> Result {
    let mut event = event(&args.agent, args.pane);
    let route = event.origin.as_ref().and_then(|origin| origin.route.as_ref());
    // A tool may well report its end after its pane has closed.
    if let Some((pane, route)) = args.pane.zip(route)
        && !matches!(args.state, Reported::Ended)
    {
        tmux::require_pane(route, pane).await?;
    }
    let pane = args.pane.map(|pane| format!("%{pane}")).or(places::pane_named_by(&own_environment));
    let by_place = pane.zip(route).map_or(event.cwd().to_owned(), |(pane, route)| {
        format!("{pane} of {}", route.server.map_or(0, |server| server.pid))
    });
    event.session_id = args.session.unwrap_or(text::truncated(&by_place));
    let (message, title) = match args.state {
        Reported::Attention | Reported::Failed => (args.message, args.title),
        _ => (None, args.title.or(args.message)),
    };
    let json = serde_json::json!({"agent": event.agent, "session_id": event.session_id});
    send(
        context,
        event,
        [declare(args.state, message)]
            .into_iter()
            .chain(title.map(|title| Kind::Title(text::truncated(&title)))),
    )
    .await;
    if context.json {
        crate::output::json(&json);
    }
    Ok(())
}

/// An event from this place, with no session or facts yet.
pub fn event(agent: &str, pane: Option<u32>) -> Event {
    let mut origin = beacon_hook::capture(agent, pane);
    let mut ancestors = process::lineage(std::process::id()).take_while(|info| {
        origin
            .route
            .as_ref()
            .and_then(|route| route.server)
            .is_none_or(|server| server.pid != info.pid)
    });
    // It must not take the pane of an agent that runs it as a tool.
    if pane.is_none()
        && ancestors.any(|info| {
            beacon_agents::recognise_process(&info).is_some_and(|found| found.agent != agent)
        })
    {
        origin.route = None;
    }
    let cwd = folder::current().map(|cwd| cwd.to_string_lossy().into_owned());
    Event { agent: agent.to_owned(), cwd, origin: Some(origin), ..Event::default() }
}

pub fn declare(state: Reported, message: Option<String>) -> Kind {
    let state = match state {
        Reported::Working => State::Working,
        Reported::Attention => State::Attention,
        Reported::Ready => State::Ready,
        Reported::Failed => State::Failed,
        Reported::Ended => return Kind::Signal(Signal::Exited.into()),
    };
    Kind::Declaration(Declaration { state: state.into(), message })
}

/// As a hook does: it is quick, and with no daemon the event waits in the spool.
pub async fn send(context: &Context, event: Event, facts: impl IntoIterator<Item = Kind>) {
    let facts = facts.into_iter().map(|kind| Fact { kind: Some(kind) }).collect();
    let time = Some(time::timestamp(time::now_ms()));
    let event = Event { id: beacon_hook::event_id(), time, facts, ..event };
    let paths = context.paths.clone();
    let _ = tokio::task::spawn_blocking(move || beacon_hook::deliver(&paths, event, false)).await;
}
