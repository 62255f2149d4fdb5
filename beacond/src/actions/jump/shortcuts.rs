//! Jumps that name no session: to the newest unread one, to the next in line, and back.

use beacon_core::{Pane, SessionId};
use beacon_proto::v1::{JumpResponse, Session};
use beacon_proto::{Reason, time};

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::base::lock;
use crate::places::{Caller, Refusal};

const MAX_TITLE_SEARCHES: usize = 8;

impl Actions {
    pub async fn jump_to_newest(&self, caller: &Caller) -> Result<JumpResponse> {
        let sessions = self.list(false).await?;
        self.jump_to(newest_unread(&sessions).ok_or_else(|| nothing("nothing is unread"))?, caller)
            .await
    }

    pub async fn jump_to_next(&self, caller: &Caller) -> Result<JumpResponse> {
        let sessions = self.list(false).await?;
        if let Some(next) = next_in_line(&sessions, self.pane_in_view(caller).await.as_ref()) {
            return self.jump_to(next, caller).await;
        }
        // Only looking tells whether a window's title leads to one that has no place.
        let unplaced = sessions.iter().filter(|it| it.unread && it.host.is_none());
        for session in unplaced.rev().take(MAX_TITLE_SEARCHES) {
            if let Some(jumped) = self.jump_by_title(&SessionId(session.id.clone())).await {
                return Ok(jumped);
            }
        }
        Err(nothing(match newest_unread(&sessions) {
            Some(_) => "what waits for you has no pane to go to",
            None => "nothing waits for you",
        }))
    }

    /// Returns the client to where it was before its last jump, or the last place that is left.
    pub async fn jump_back(&self, caller: &Caller) -> Result<JumpResponse> {
        let server = self.places.server_of(caller).await?;
        let layout = self.places.layout(&server).await?;
        let client =
            caller.own_client(&layout).or(layout.clients.first()).ok_or(Refusal::NoEarlierJump)?;
        let was = lock(&self.memory.jumps).get_mut(&client.pid).and_then(|history| {
            std::iter::from_fn(|| history.pop())
                .find(|was| layout.panes.iter().any(|row| row.id == was.pane))
        });
        let was = was.ok_or(Refusal::NoEarlierJump)?;
        self.switch(&Pane { server, id: was.pane }, &layout, client, &was.workspace_id).await?;
        Ok(JumpResponse { session: None, client: client.name.clone(), ..Default::default() })
    }

    /// The pane that the caller is looking at.
    async fn pane_in_view(&self, caller: &Caller) -> Option<Pane> {
        let server = self.places.server_of(caller).await.ok()?;
        let id = caller.own_client(&self.places.layout(&server).await.ok()?)?.pane;
        Some(Pane { server, id })
    }
}

fn nothing(message: &str) -> ApiError {
    ApiError::new(Reason::NothingUnread, message, "list sessions with `beacon status`")
}

/// The session whose unread request or outcome is the newest, preferring one with a pane.
fn newest_unread(sessions: &[Session]) -> Option<&Session> {
    sessions.iter().filter(|session| session.unread).max_by_key(|session| {
        let asked = session
            .requests
            .iter()
            .filter(|request| !request.seen)
            .filter_map(|request| request.ask_time);
        (session.place.is_some(), asked.chain(session.unread_time).map(time::ms).max())
    })
}

/// The oldest request, else the oldest unread outcome. From one of those, the one after it.
fn next_in_line<'a>(sessions: &'a [Session], here: Option<&Pane>) -> Option<&'a Session> {
    let position = |session: &Session| {
        let asked = session
            .requests
            .iter()
            .find(|request| !request.dismissed)
            .and_then(|request| request.ask_time);
        asked.map(|at| (0, time::ms(at))).or(session.unread_time.map(|at| (1, time::ms(at))))
    };
    let is_here = |session: &&Session| {
        let pane = session.pane.as_ref().filter(|_| session.host.is_none());
        pane.zip(here).is_some_and(|(pane, here)| {
            pane.server_pid == here.server.process.pid && pane.id == here.id.to_string()
        })
    };
    let mut line: Vec<_> = sessions
        .iter()
        .filter(|session| session.place.is_some() && position(session).is_some())
        .collect();
    line.sort_by_key(|session| position(session));
    line.iter().position(is_here).and_then(|here| line.get(here + 1)).or(line.first()).copied()
}
