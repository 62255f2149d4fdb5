//! The two ends of a jump to another host, which meet through a passing title.
//!
//! The far end titles its clients' terminals with a mark that the near end chose. Wherever that
//! title shows here is proved to hold that client, through any jump host, NAT or shared connection.

use std::time::Duration;

use beacon_core::{Pane, PaneId, SessionId};
use beacon_proto::v1::Caller;

use super::jump::{asker, is_key_press};
use super::{Refusal, Tmux, command, layout};
use crate::terminals::{self, Host, Raised, tty};

/// Long enough to cross a slow link and be looked for.
const MARKED: Duration = Duration::from_millis(2500);

impl Tmux {
    /// Gives the names of the clients that were marked.
    pub async fn mark_clients(&self, id: &SessionId, mark: &str) -> Result<Vec<String>, Refusal> {
        let pane = self.pane_of(id).await?;
        let layout = layout::read(&pane.server).await?;
        let clients = self.ranked(&layout, &pane);
        for (number, client) in clients.iter().enumerate() {
            if tty::mark(&client.tty, &format!("{mark}-{number}")).is_ok() {
                let device = client.tty.clone();
                tokio::spawn(async move {
                    tokio::time::sleep(MARKED).await;
                    tty::unmark(&device, "tmux")
                });
            }
        }
        Ok(clients.into_iter().map(|client| client.name.clone()).collect())
    }

    /// The pane or window here that shows a mark, and the number of the far client that it holds.
    pub async fn find_mark(&self, mark: &str) -> Option<(usize, Option<Pane>)> {
        let number = |title: &str| {
            title
                .split_once(mark)?
                .1
                .strip_prefix('-')?
                .split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse::<usize>()
                .ok()
        };
        let layouts = self.layouts().await;
        let panes = layouts.iter().flat_map(|(server, layout)| {
            layout.panes.iter().filter_map(|row| {
                Some((number(&row.title)?, Some(Pane { server: server.clone(), id: row.id })))
            })
        });
        if let Some(found) = panes.min() {
            return Some(found);
        }
        let title =
            terminals::raise_titled(&Host::of_daemon(), |title| number(title).is_some()).await?;
        Some((number(&title)?, None))
    }

    pub async fn bring_forward(&self, pane: &Pane, caller: &Caller) -> Result<Raised, Refusal> {
        let shown = self.show(pane, caller).await?;
        Ok(if is_key_press(caller, &shown) { Raised::default() } else { self.raise(&shown).await })
    }

    /// Runs a program in a new window of the caller's session, or of the one that was used last.
    /// Returns false if no client is attached to show it.
    pub async fn open_window(
        &self,
        name: &str,
        words: &[String],
        caller: &Caller,
    ) -> Result<bool, Refusal> {
        let layouts = self.layouts().await;
        let own = layouts
            .iter()
            .filter(|(server, _)| caller.tmux_socket.as_deref() == server.socket.to_str());
        let asking = own.filter_map(|(server, layout)| Some((server, asker(layout, caller)?)));
        let others =
            layouts.iter().filter_map(|(server, layout)| Some((server, layout.clients.first()?)));
        let Some((server, client)) = asking.chain(others).next() else { return Ok(false) };
        let (session, name) =
            (format!("{}:", client.session_id), beacon_system::places::tmux::escape_format(name));
        let mut open =
            vec!["new-window", "-d", "-P", "-F", "#{pane_id}", "-t", &session, "-n", &name];
        open.extend(words.iter().map(String::as_str));
        Ok(PaneId::parse(command::run(server, &[&open]).await?.trim()).is_some())
    }
}
