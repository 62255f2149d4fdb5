//! `beacon watch`

use beacon_client::Inbox;
use beacon_client::follow::{FollowEvent, Follower, Starter};
use beacon_client::words::SessionWords;
use beacon_proto::json;
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{Session, WatchResponse};
use beacon_system::text;
use rustix::event::{PollFd, PollFlags, poll};
use serde_json::json;

use super::status::Summary;
use crate::args::SessionFilter;
use crate::context::Context;
use crate::error::Result;
use crate::output::{self, paint, say, state_style};

pub async fn run(context: &Context, filter: &SessionFilter) -> Result {
    let mut printer = Printer { context, filter, inbox: Inbox::default(), summary: None };
    let mut follower = Follower::new(context.paths.clone(), Starter::Follower);
    match follower.connect().await {
        // A bar runs this once, and may start before the daemon.
        Err(_) if filter.summary => printer.print_loss(),
        connected => connected?,
    }
    std::thread::spawn(exit_with_reader);
    loop {
        match follower.next().await {
            FollowEvent::Response(response) => printer.print_response(*response),
            FollowEvent::Lost(_) => printer.print_loss(),
            FollowEvent::StillLost(_) => {}
        }
    }
}

struct Printer<'a> {
    context: &'a Context,
    filter: &'a SessionFilter,
    inbox: Inbox,
    /// The last one that was printed.
    summary: Option<Summary>,
}

impl Printer<'_> {
    fn print_response(&mut self, response: WatchResponse) {
        if self.filter.summary {
            self.inbox.apply(response);
            return self.print_summary(Summary::of(self.matching_sessions()));
        }
        let id = match &response.update {
            Some(Update::Session(session)) => session.id.clone(),
            Some(Update::Removed(id)) => id.clone(),
            Some(Update::Snapshot(_)) => {
                self.inbox.apply(response);
                return self.print_snapshot();
            }
            _ => return self.inbox.apply(response),
        };
        let before = self.matching_session(&id).cloned();
        self.inbox.apply(response);
        self.print_change(before.as_ref(), self.matching_session(&id));
    }

    fn print_loss(&mut self) {
        if self.filter.summary {
            self.print_summary(Summary::stopped());
        } else {
            let line = "The daemon has gone. Waiting for it to come back.";
            self.context.print_result(json!({"type": "disconnected"}), line);
        }
    }

    fn print_summary(&mut self, summary: Summary) {
        if self.summary.as_ref() != Some(&summary) {
            summary.print(self.context);
            self.summary = Some(summary);
        }
    }

    fn print_snapshot(&self) {
        if self.context.json {
            let sessions: Vec<_> = self.matching_sessions().map(json::Session::from).collect();
            output::json(&json!({"type": "snapshot", "sessions": sessions}));
        } else {
            let lines: Vec<_> = self.matching_sessions().map(line).collect();
            say(if lines.is_empty() { "No sessions yet.".to_owned() } else { lines.join("\n") });
        }
    }

    fn print_change(&self, before: Option<&Session>, after: Option<&Session>) {
        match (before, after) {
            (_, Some(after)) if self.context.json => {
                output::json(&json!({"type": "session", "session": json::Session::from(after)}));
            }
            (_, Some(after)) if before.map(line) != Some(line(after)) => say(line(after)),
            (Some(gone), None) => self.context.print_result(
                json!({"type": "removed", "id": gone.id}),
                format!("{}  removed  {}", gone.id, text::line(&gone.project)),
            ),
            _ => {}
        }
    }

    fn matching_sessions(&self) -> impl Iterator<Item = &Session> {
        self.inbox.sessions().into_iter().filter(|session| self.filter.matches(session))
    }

    fn matching_session(&self, id: &str) -> Option<&Session> {
        self.inbox.get(id).filter(|session| self.filter.matches(session))
    }
}

fn line(session: &Session) -> String {
    let state = session.shown_state();
    let cells = [
        Some(session.id.clone()),
        Some(paint(state_style(state), &session.state_word())),
        Some(text::line(session.label.as_str())),
        Some(beacon_agents::label(&session.agent)),
        session.location(),
        session.unread.then(|| "unread".to_owned()),
        session.blind_mark(),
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
