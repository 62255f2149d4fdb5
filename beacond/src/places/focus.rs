//! The attached clients as places where a person may be: who is looking at what, and their terminals.

use std::collections::BTreeMap;

use beacon_core::{Moment, Pane, Server, SessionId};
use beacon_proto::v1::Finding;
use futures_util::future::join_all;

use super::Places;
use super::layout::{Client, Layout};
use crate::lock;
use crate::terminals::{self, ClientProcess, Focus};

pub struct Verdict {
    pub watched: bool,
    pub reason: String,
}

impl Places {
    /// For each session, whether there is proof that the person is looking at its pane.
    pub async fn watched(&self, sessions: &[SessionId]) -> Vec<Verdict> {
        let mut layouts = BTreeMap::new();
        let mut verdicts = Vec::new();
        for id in sessions {
            let verdict = match self.pane_of(id).await {
                Ok(pane) => {
                    if !layouts.contains_key(&pane.server) {
                        layouts.insert(
                            pane.server.clone(),
                            self.layout(&pane.server).await.unwrap_or_default(),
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
        self.note_focus(layout);
        let mut reason = "no live client has it as its active pane".to_owned();
        let shows_it = |client: &&Client| client.pane == pane.id && client.has_terminal();
        for client in layout.clients.iter().filter(shows_it) {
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

    pub(super) fn note_focus(&self, layout: &Layout) {
        if !layout.clients.is_empty() {
            self.visits_due.notify_one();
        }
        lock(&self.reports_focus).extend(
            layout.clients.iter().filter(|client| !client.focused).map(|client| client.pid),
        );
    }

    /// The live clients with a terminal, less those that run in a pane of another known server.
    pub async fn outermost_clients(&self) -> Vec<(Server, Client)> {
        let layouts = self.layouts().await.into_iter();
        let all = layouts.flat_map(|(server, layout)| {
            layout.clients.into_iter().map(move |client| (server.clone(), client))
        });
        all.filter(|(_, client)| client.has_terminal() && self.outer_server(client).is_none())
            .collect()
    }

    pub async fn terminal_findings(&self) -> Vec<Finding> {
        let mut clients = self.plain_terminals().await;
        clients.extend(self.outermost_clients().await.iter().map(|(_, client)| client.process()));
        join_all(clients.iter().map(terminals::probe)).await
    }

    /// When the person last used a known terminal or a desktop, and whether a desktop has told.
    pub async fn last_input(&self) -> (Option<Moment>, bool) {
        let layouts = self.layouts().await;
        let attached = layouts.iter().flat_map(|(_, layout)| &layout.clients);
        let plain = self.plain_terminals().await;
        let in_panes = attached.clone().map(|client| Moment(client.activity as i64 * 1000));
        let in_terminals =
            plain.iter().filter_map(|terminal| terminals::tty::last_input(&terminal.tty));
        let latest = in_panes.chain(in_terminals).max();
        let mut desktops = attached.map(Client::process).chain(plain);
        let desktop = match desktops.find(ClientProcess::has_desktop) {
            Some(client) => client,
            None => ClientProcess::of_daemon().await,
        };
        let idle = terminals::idle::of_desktop(&desktop).await;
        (latest.max(idle.map(|idle| crate::now() - idle)), idle.is_some())
    }

    /// Shows a client a line of text for a few seconds.
    pub async fn show_message(
        &self,
        server: &Server,
        client: &Client,
        line: &str,
    ) -> Result<(), String> {
        let shown = self.place_of(server).show_message(server, client, line).await;
        shown.map_err(|refusal| refusal.to_string())
    }
}
