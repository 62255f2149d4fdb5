//! The two ends of a jump to another host, which meet through a passing title.
//!
//! The far end titles its clients' terminals with a mark that the near end chose. Wherever that
//! title shows here is proved to hold that client, through any jump host, NAT or shared connection.

use std::time::Duration;

use beacon_core::{Pane, SessionId};

use crate::actions::Actions;
use crate::base::api_error::invalid;
use crate::observe::whereabouts;
use crate::places::{Caller, Refusal};
use crate::terminals::{self, ClientProcess, Raised, tty};

/// Long enough to cross a slow link and be looked for.
const MARK_LIFETIME: Duration = Duration::from_millis(2500);

impl Actions {
    /// Gives the names of the clients that were marked.
    pub async fn mark_clients(&self, id: &SessionId, mark: &str) -> Result<Vec<String>, Refusal> {
        if mark.len() > 64 || !mark.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(invalid("a mark is at most 64 letters and digits").into());
        }
        let clients = match whereabouts::plain_terminal(&self.engine, id).await {
            Some(terminal) => vec![(terminal.tty.clone(), terminal.tty)],
            None => {
                let pane = whereabouts::pane_of(&self.engine, id).await?;
                let layout = self.places.layout(&pane.server).await?;
                self.ranked(&layout, &pane)
                    .iter()
                    .map(|it| (it.name.clone(), it.tty.clone()))
                    .collect()
            }
        };
        for (number, (_, device)) in clients.iter().enumerate() {
            if tty::mark(device, &format!("{mark}-{number}")).is_ok() {
                let device = device.clone();
                tokio::spawn(async move {
                    tokio::time::sleep(MARK_LIFETIME).await;
                    tty::unmark(&device, tty::FALLBACK_TITLE)
                });
            }
        }
        Ok(clients.into_iter().map(|(name, _)| name).collect())
    }

    /// The pane or window here that shows a mark, and the number of the far client that it holds.
    pub(super) async fn find_mark(&self, mark: &str) -> Option<(usize, Option<Pane>)> {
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
        let layouts = self.places.layouts().await;
        let panes = layouts.iter().flat_map(|(server, layout)| {
            layout.panes.iter().filter_map(|row| {
                Some((number(&row.title)?, Some(Pane { server: server.clone(), id: row.id })))
            })
        });
        if let Some(found) = panes.min() {
            return Some(found);
        }
        let clients = self.focus.with_known_terminals(ClientProcess::of_daemon().await).await;
        let title = terminals::raise_titled(&clients, |title| number(title).is_some()).await?;
        Some((number(&title)?, None))
    }

    pub(super) async fn bring_forward(
        &self,
        pane: &Pane,
        caller: &Caller,
    ) -> Result<Raised, Refusal> {
        let shown = self.show(pane, caller).await?;
        Ok(if caller.is_key_press_in(&shown) {
            Raised::default()
        } else {
            self.raise(&shown).await
        })
    }
}
