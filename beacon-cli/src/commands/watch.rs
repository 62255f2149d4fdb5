//! `beacon watch`

use beacon_proto::v1::Session;
use beacon_proto::v1::watch_response::Update;
use beacon_proto::{Mirror, json, text};
use rustix::event::{PollFd, PollFlags, poll};
use serde_json::json;

use super::status::Summary;
use crate::args::SessionFilter;
use crate::context::Context;
use crate::error::Result;
use crate::follow::Follower;
use crate::output::{self, paint, say, state_style};

pub async fn run(context: &Context, filter: &SessionFilter) -> Result {
    let (mut mirror, mut summary) = (Mirror::default(), None);
    let mut follower = match Follower::start(context).await {
        // A bar runs this once, and may start before the daemon.
        Err(_) if filter.summary => {
            summary.insert(Summary::stopped()).print(context);
            Follower::unconnected(context)
        }
        started => started?,
    };
    std::thread::spawn(exit_with_reader);
    loop {
        let response = follower.next().await;
        let update = response.as_ref().and_then(|response| response.update.clone());
        let id = match &update {
            Some(Update::Session(session)) => session.id.as_str(),
            Some(Update::Removed(id)) => id,
            _ => "",
        };
        let shown =
            |mirror: &Mirror| mirror.get(id).filter(|session| filter.matches(session)).cloned();
        let (before, is_lost) = (shown(&mirror), response.is_none());
        response.into_iter().for_each(|response| mirror.apply(response));
        let all = || mirror.sessions().into_iter().filter(|session| filter.matches(session));
        if filter.summary {
            let now = if is_lost { Summary::stopped() } else { Summary::of(all()) };
            if summary.as_ref() != Some(&now) {
                summary.insert(now).print(context);
            }
        } else if is_lost {
            context.tell(
                json!({"type": "disconnected"}),
                "The daemon has gone. Waiting for it to come back.",
            );
        } else if matches!(update, Some(Update::Snapshot(_))) {
            match context.json {
                true => output::json(
                    &json!({"type": "snapshot", "sessions": all().map(json::Session::from).collect::<Vec<_>>()}),
                ),
                false => say(all()
                    .map(line)
                    .reduce(|lines, line| format!("{lines}\n{line}"))
                    .unwrap_or("No sessions yet.".to_owned())),
            }
        } else {
            match (before, shown(&mirror)) {
                (_, Some(now)) if context.json => {
                    output::json(&json!({"type": "session", "session": json::Session::from(&now)}))
                }
                (before, Some(now)) if before.as_ref().map(line) != Some(line(&now)) => {
                    say(line(&now))
                }
                (Some(gone), None) => context.tell(
                    json!({"type": "removed", "id": id}),
                    format!("{id}  removed  {}", text::line(&gone.project)),
                ),
                _ => {}
            }
        }
    }
}

fn line(session: &Session) -> String {
    let state = session.shown_state();
    let cells = [
        Some(session.id.clone()),
        Some(paint(state_style(state), &state.word())),
        Some(text::line(&session.project)),
        Some(session.agent_label()),
        session.route(),
        session.unread.then(|| "unread".to_owned()),
        session.need(),
    ];
    cells.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

/// Ends at once when the pipe closes, and not only at the next change.
fn exit_with_reader() {
    let stdout = std::io::stdout();
    let mut pipe = [PollFd::new(&stdout, PollFlags::HUP)];
    if poll(&mut pipe, None).is_ok()
        && pipe[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    {
        std::process::exit(0);
    }
}
