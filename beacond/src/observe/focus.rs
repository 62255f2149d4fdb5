//! The attached clients as places where a person may be: who is looking at what, and their terminals.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};

use beacon_core::{Moment, Pane, SessionId};
use beacon_proto::v1::Finding;
use beacon_system::process;
use futures_util::future::join_all;
use tokio::sync::Notify;

use crate::base::{lock, now};
use crate::engine::Handle;
use crate::observe::whereabouts;
use crate::places::{Client, Layout, Places};
use crate::terminals::{self, ClientProcess, Focus};

pub struct Verdict {
    pub watched: bool,
    pub reason: String,
}

pub struct FocusJudge {
    pub(super) engine: Handle,
    pub(super) places: Arc<Places>,
    /// The clients that have been seen without the focus, and so whose terminals do report it.
    reports_focus: Mutex<HashSet<u32>>,
    pub(super) visits_due: Notify,
}

impl FocusJudge {
    pub fn new(engine: Handle, places: Arc<Places>) -> FocusJudge {
        FocusJudge { engine, places, reports_focus: Mutex::default(), visits_due: Notify::new() }
    }

    pub fn sessions_changed(&self) {
        self.visits_due.notify_one();
    }

    pub(super) async fn judge_without_pane(&self, id: &SessionId) -> Verdict {
        let focus = match (
            whereabouts::plain_terminal(&self.engine, id).await,
            whereabouts::sought(&self.engine, id).await,
        ) {
            (Some(terminal), _) => terminals::focus(&terminal).await,
            (None, Some(sought))
                if terminals::is_titled_in_front(
                    &self
                        .with_known_terminals(ClientProcess::of_desktop(sought.server).await)
                        .await,
                    |title| sought.is_named_by(title),
                )
                .await =>
            {
                Focus::Here("the window that its title names has the focus".to_owned())
            }
            _ => Focus::Elsewhere("it has no pane on this machine".to_owned()),
        };
        match focus {
            Focus::Here(reason) => Verdict { watched: true, reason },
            Focus::Elsewhere(reason) => Verdict { watched: false, reason },
            Focus::Unknown(why) => Verdict {
                watched: false,
                reason: format!("nothing proves that it has the focus: {why}"),
            },
        }
    }

    /// For each session, whether there is proof that the person is looking at its pane.
    pub async fn watched(&self, sessions: &[SessionId]) -> Vec<Verdict> {
        let mut layouts = BTreeMap::new();
        let mut verdicts = Vec::new();
        for id in sessions {
            let verdict = match whereabouts::pane_of(&self.engine, id).await {
                Ok(pane) => {
                    if !layouts.contains_key(&pane.server) {
                        layouts.insert(
                            pane.server.clone(),
                            self.places.layout(&pane.server).await.unwrap_or_default(),
                        );
                    }
                    self.judge(&pane, &layouts[&pane.server]).await
                }
                Err(_) => self.judge_without_pane(id).await,
            };
            verdicts.push(verdict);
        }
        verdicts
    }

    pub(super) async fn judge(&self, pane: &Pane, layout: &Layout) -> Verdict {
        self.note(layout);
        let mut reason = "no live client has it as its active pane".to_owned();
        for client in layout.clients.iter().filter(|client| client.pane == pane.id) {
            let reports = client.focus_events && lock(&self.reports_focus).contains(&client.pid);
            let focus = match client.focused {
                true => terminals::focus(&client.process()).await,
                false => {
                    Focus::Elsewhere("its terminal reports that it has lost the focus".to_owned())
                }
            };
            let (watched, why) = match focus {
                Focus::Here(why) => (true, format!("and {why}")),
                Focus::Unknown(_) if reports => {
                    (true, "and its terminal reports that it has the focus".to_owned())
                }
                Focus::Elsewhere(why) => (false, format!("but {why}")),
                Focus::Unknown(why) => {
                    (false, format!("but nothing proves that it has the focus: {why}"))
                }
            };
            reason = format!("{} shows it, {why}", client.name);
            if watched {
                return Verdict { watched, reason };
            }
        }
        Verdict { watched: false, reason }
    }

    pub(super) fn note(&self, layout: &Layout) {
        if !layout.clients.is_empty() {
            self.visits_due.notify_one();
        }
        lock(&self.reports_focus).retain(|client| process::info(*client).is_some());
        lock(&self.reports_focus).extend(
            layout.clients.iter().filter(|client| !client.focused).map(|client| client.pid),
        );
    }

    pub async fn with_known_terminals(&self, desktop: ClientProcess) -> Vec<ClientProcess> {
        [vec![desktop], self.known_terminals().await].concat()
    }

    pub async fn terminal_findings(&self) -> Vec<Finding> {
        join_all(self.known_terminals().await.iter().map(terminals::probe)).await
    }

    async fn known_terminals(&self) -> Vec<ClientProcess> {
        let mut clients = whereabouts::plain_terminals(&self.engine).await;
        clients.extend(
            self.places.outermost_clients().await.iter().map(|(_, client)| client.process()),
        );
        clients
    }

    /// When the person last used a known terminal or a desktop, and whether a desktop has told.
    pub async fn last_input(&self) -> (Option<Moment>, bool) {
        let layouts = self.places.layouts().await;
        let attached = layouts.iter().flat_map(|(_, layout)| &layout.clients);
        let plain = whereabouts::plain_terminals(&self.engine).await;
        let in_panes = attached.clone().map(Client::used_at);
        let in_terminals =
            plain.iter().filter_map(|terminal| terminals::tty::last_input(&terminal.tty));
        let latest = in_panes.chain(in_terminals).max();
        let mut desktops = attached.map(Client::process).chain(plain);
        let desktop = match desktops.find(ClientProcess::has_desktop) {
            Some(client) => client,
            None => ClientProcess::of_daemon().await,
        };
        let idle = terminals::idle::of_desktop(&desktop).await;
        (latest.max(idle.map(|idle| now() - idle)), idle.is_some())
    }
}
