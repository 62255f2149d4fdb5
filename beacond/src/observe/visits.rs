//! An outcome that the person has watched for a few seconds in its pane is read.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use beacon_core::{Input, Moment, Pane, SessionId, Tracker};
use beacon_system::process;
use tokio::time::{Instant, sleep};

use crate::base::now;
use crate::observe::FocusJudge;
use crate::places::{Caller, Client, Layout};
use crate::terminals::{self, Focus};

/// Nothing tells when a client moves, so this is how often they are looked at while any is attached.
const POLL: Duration = Duration::from_secs(3);

/// After this long with no key, the person may have left the desk.
const MAX_IDLE: Duration = Duration::from_secs(60);
const RECENT_INPUT: Duration = Duration::from_secs(20);

impl FocusJudge {
    pub async fn follow_visits(self: Arc<Self>) {
        let mut watched_since = BTreeMap::new();
        loop {
            let unread = self.engine.read(unread_in_panes).await.unwrap_or_default();
            let in_terminals = self.engine.read(unread_in_terminals).await.unwrap_or_default();
            if unread.is_empty() && in_terminals.is_empty() {
                watched_since.clear();
                self.visits_due.notified().await;
                continue;
            }
            let layouts = if unread.is_empty() {
                BTreeMap::new()
            } else {
                BTreeMap::from_iter(self.places.layouts().await)
            };
            let mut watched = BTreeMap::new();
            for (id, pane, at) in unread {
                let Some(layout) = layouts.get(&pane.server) else { continue };
                if self.is_visited(&pane, layout, at).await {
                    let since = watched_since.remove(&(id.clone(), at));
                    watched.insert((id, at), since.unwrap_or_else(Instant::now));
                }
            }
            for (id, device, at) in in_terminals.iter().cloned() {
                // Asking the desktop costs a process, so it waits for a sign that the person has come.
                let is_in_use = terminals::tty::last_input(&device)
                    .is_some_and(|input| now().since(input) < RECENT_INPUT);
                if is_in_use && self.judge_without_pane(&id).await.watched {
                    let since = watched_since.remove(&(id.clone(), at));
                    watched.insert((id, at), since.unwrap_or_else(Instant::now));
                }
            }
            let read = watched.iter().filter(|(_, since)| since.elapsed() >= POLL);
            let read = Vec::from_iter(read.map(|((id, _), _)| Input::Acknowledged(id.clone())));
            if !read.is_empty() {
                self.engine.send(read).await;
            }
            watched_since = watched;
            sleep(POLL).await;
            if in_terminals.is_empty() && layouts.values().all(|layout| layout.clients.is_empty()) {
                self.visits_due.notified().await;
            }
        }
    }

    /// Whether a person could see the caller's pane or popup. One outside any pane judges for itself.
    pub async fn is_in_view(&self, caller: &Caller) -> bool {
        if caller.socket.is_none() {
            return true;
        }
        let Ok(server) = self.places.server_of(caller).await else { return false };
        let Ok(layout) = self.places.layout(&server).await else { return false };
        let shows_it = |client: &&Client| match (&caller.client, caller.pane) {
            (Some(name), _) => client.name == *name,
            (None, Some(pane)) => layout.shows(client, pane),
            (None, None) => false,
        };
        for client in layout.clients.iter().filter(shows_it).filter(|client| client.focused) {
            if is_recently_used(client) && may_have_keyboard(client).await {
                return true;
            }
        }
        false
    }

    /// A key pressed since the outcome shows that the person is there, where focus cannot be proved.
    async fn is_visited(&self, pane: &Pane, layout: &Layout, outcome_at: Moment) -> bool {
        // Asking a terminal may cost a process, and whoever has left the desk has read nothing.
        if !layout.clients.iter().any(|client| client.pane == pane.id && is_recently_used(client)) {
            return false;
        }
        let is_in_use = |client: &&Client| {
            client.pane == pane.id && client.focused && last_use(client) > outcome_at
        };
        for client in layout.clients.iter().filter(is_in_use) {
            if may_have_keyboard(client).await {
                return true;
            }
        }
        self.judge(pane, layout).await.watched
    }
}

/// tmux counts no key of a client that draws the panes itself, so its terminal's device must tell.
fn last_use(client: &Client) -> Moment {
    let own = process::info(client.pid).filter(|_| !client.has_terminal());
    let device = own.and_then(|own| process::terminal_path(&own));
    device.and_then(|device| terminals::tty::last_input(&device)).unwrap_or(client.used_at())
}

fn is_recently_used(client: &Client) -> bool {
    now().since(last_use(client)) < MAX_IDLE
}

/// A client that draws the panes itself may be any program, so that one needs proof.
async fn may_have_keyboard(client: &Client) -> bool {
    match terminals::focus(&client.process()).await {
        Focus::Here(_) => true,
        Focus::Unknown(_) => client.has_terminal(),
        Focus::Elsewhere(_) => false,
    }
}

fn unread_in_terminals(tracker: &Tracker) -> Vec<(SessionId, String, Moment)> {
    let resting = tracker.live_sessions().filter(|it| it.requests.is_empty() && !it.is_snoozed());
    resting
        .filter_map(|it| Some((it.id.clone(), it.plain_terminal()?.device.clone(), it.unread?.at)))
        .collect()
}

fn unread_in_panes(tracker: &Tracker) -> Vec<(SessionId, Pane, Moment)> {
    let resting = tracker.live_sessions().filter(|it| it.requests.is_empty() && !it.is_snoozed());
    resting.filter_map(|it| Some((it.id.clone(), it.pane()?.clone(), it.unread?.at))).collect()
}
