//! The attached clients as places where a person may be: who is looking at what, and their terminals.

use std::collections::BTreeMap;

use beacon_core::{Pane, Server, SessionId};
use beacon_proto::v1::Finding;
use futures_util::future::join_all;

use super::layout::{self, Client, Layout};
use super::{Tmux, command};
use crate::lock;
use crate::terminals::{self, Focus};

pub struct Verdict {
    pub watched: bool,
    pub reason: String,
}

impl Tmux {
    /// For each session, whether there is proof that the person is looking at its pane.
    pub async fn watched(&self, sessions: &[SessionId]) -> Vec<Verdict> {
        let (mut layouts, mut verdicts) = (BTreeMap::new(), Vec::new());
        for id in sessions {
            let verdict = match self.pane_of(id).await {
                Ok(pane) => {
                    if !layouts.contains_key(&pane.server) {
                        layouts.insert(
                            pane.server.clone(),
                            layout::read(&pane.server).await.unwrap_or_default(),
                        );
                    }
                    self.judge(&pane, &layouts[&pane.server]).await
                }
                Err(_) => {
                    Verdict { watched: false, reason: "it has no pane on this machine".to_owned() }
                }
            };
            verdicts.push(verdict);
        }
        verdicts
    }

    async fn judge(&self, pane: &Pane, layout: &Layout) -> Verdict {
        self.note_focus(layout);
        let mut reason = "no live client has it as its active pane".to_owned();
        for client in layout.clients.iter().filter(|client| client.pane == pane.id) {
            let reports = client.focus_events && lock(&self.reporting).contains(&client.pid);
            let focus = match client.focused {
                true => terminals::focus(&client.host()).await,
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
        lock(&self.reporting).extend(
            layout.clients.iter().filter(|client| !client.focused).map(|client| client.pid),
        );
    }

    /// The live clients, less those that run in a pane of another known server.
    pub async fn outermost_clients(&self) -> Vec<(Server, Client)> {
        let layouts = self.layouts().await.into_iter();
        let all = layouts.flat_map(|(server, layout)| {
            layout.clients.into_iter().map(move |client| (server.clone(), client))
        });
        all.filter(|(_, client)| self.outer_server(client).is_none()).collect()
    }

    pub async fn terminal_findings(&self) -> Vec<Finding> {
        let hosts: Vec<_> =
            self.outermost_clients().await.iter().map(|(_, client)| client.host()).collect();
        join_all(hosts.iter().map(terminals::probe)).await
    }

    /// Shows a line in a client's status line for a few seconds.
    pub async fn tell(&self, server: &Server, client: &Client, line: &str) -> Result<(), String> {
        let line = beacon_system::places::tmux::escape_message(line);

        let show = ["display-message", "-d", "5000"];
        let mut shown =
            command::run(server, &[&[&show[..], &["-c", &client.name, &line]].concat()]).await;
        if shown.is_err() {
            // tmux 3.2 cannot be given a client, and picks the one used last.
            shown = command::run(server, &[&[&show[..], &[&line]].concat()]).await;
        }
        shown.map(drop).map_err(|error| error.to_string())
    }
}
