//! Pushes state into tmux options, so that drawing them starts no process.
//!
//! Each listing says what the options hold now, and only the differences are set.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use beacon_core::{Pane, Server, Tracker};
use tokio::process::Command;

use super::layout::Published;
use super::segment::{self, MARKS};
use super::{Tmux, command};
use crate::{lock, view};

/// Well within what tmux takes in one call.
const COMMANDS_A_CALL: usize = 24;
/// As a format for `list-panes`, it gives the commands that clear each pane and its window.
pub const CLEAR: &str = "set -pqu -t #{pane_id} @beacon_status ; set -pqu -t #{pane_id} @beacon_pane_state ; \
    set -pqu -t #{pane_id} @beacon_badge ; set -wqu -t #{pane_id} @beacon_window_state";
/// Waits for its input to close, which happens however the daemon ends.
const GUARD: &str = r#"trap '' TERM INT HUP; read _
"$0" -N -S "$1" list-panes -a -F "$2" | "$0" -N -S "$1" source-file - \; set -g @beacon_status "$3""#;

impl Tmux {
    pub(super) async fn publish(&self, server: &Server, published: &[Published]) {
        let Some(first) = published.first() else { return };
        let panes: Vec<_> =
            published.iter().map(|row| Pane { server: server.clone(), id: row.pane }).collect();
        let read = self.engine.read(move |tracker: &Tracker| {
            let listed: Vec<_> = tracker
                .sessions()
                .filter(|session| session.is_listed())
                .map(view::session)
                .collect();
            (
                listed,
                panes
                    .iter()
                    .map(|pane| Some(tracker.shown_in(pane)?.id.0.clone()))
                    .collect::<Vec<_>>(),
            )
        });
        let Ok((mut sessions, shown)) = read.await else { return };
        sessions.extend(
            self.mirrors
                .sessions()
                .into_iter()
                .map(|session| self.mirrors.as_its_owner_allows(session)),
        );
        if !self.config.borrow().previews {
            sessions = sessions.into_iter().map(|session| session.without_private_text()).collect();
        }
        let status = |here| {
            let text = segment::status(&sessions, here, self.health.faults().len());
            if first.clickable { format!("#[range=user|beacon]{text}#[norange]") } else { text }
        };
        let (everywhere, oldest) =
            (status(None), segment::oldest(&sessions, None).map(|session| &session.id));
        let marks: BTreeMap<_, _> = sessions
            .iter()
            .filter_map(|session| Some((&session.id, segment::mark(session)?)))
            .collect();
        let mark = |id: &Option<String>| marks.get(id.as_ref()?).copied();
        let mut windows = BTreeMap::new();
        for (row, mark) in
            published.iter().zip(&shown).filter_map(|(row, id)| Some((row, mark(id)?)))
        {
            windows
                .entry(&row.window_id)
                .and_modify(|most: &mut usize| *most = mark.min(*most))
                .or_insert(mark);
        }

        let word = |mark: Option<usize>| mark.map(|mark| MARKS[mark].0.word()).unwrap_or_default();
        let mut commands = Vec::new();
        for (row, id) in published.iter().zip(&shown) {
            let mut set = |scope: &str, name: &str, differs: bool, value: &str| {
                let words = [
                    "set",
                    scope,
                    "-t",
                    &row.pane.to_string(),
                    if value.is_empty() { "-qu" } else { "-q" },
                    name,
                    value,
                ]
                .map(str::to_owned);
                commands.extend(differs.then(|| {
                    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>()
                }));
            };
            // A pane's own option hides the global one, so the segment follows the person's moves.
            let own =
                oldest.filter(|oldest| id.as_ref() == Some(oldest)).map(|here| status(Some(here)));
            set(
                "-p",
                "@beacon_status",
                row.status != *own.as_ref().unwrap_or(&everywhere),
                own.as_deref().unwrap_or_default(),
            );
            let (state, badge, window) = (
                word(mark(id)),
                mark(id).map(segment::badge).unwrap_or_default(),
                word(windows.get(&row.window_id).copied()),
            );
            set("-p", "@beacon_pane_state", row.pane_state != state, &state);
            set("-p", "@beacon_badge", row.badge != badge, &badge);
            set("-w", "@beacon_window_state", row.window_state != window, &window);
        }
        self.guard(server);
        if !commands.is_empty() {
            commands
                .insert(0, ["set", "-g", "@beacon_status", &everywhere].map(str::to_owned).into());
        }
        for batch in commands.chunks(COMMANDS_A_CALL) {
            let batch: Vec<Vec<_>> =
                batch.iter().map(|words| words.iter().map(String::as_str).collect()).collect();
            if let Err(error) =
                command::run(server, &batch.iter().map(Vec::as_slice).collect::<Vec<_>>()).await
            {
                return tracing::debug!(%error, "cannot publish");
            }
        }
    }

    fn guard(&self, server: &Server) {
        let mut guards = lock(&self.guards);
        if !guards.contains_key(server) {
            let mut shell = Command::new("/bin/sh");
            shell
                .args(["-c", GUARD])
                .arg(command::program(server))
                .arg(&server.socket)
                .args([CLEAR, segment::STOPPED]);
            shell
                .env_remove("TMUX")
                .process_group(0)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            guards.extend(shell.spawn().map(|guard| (server.clone(), guard)));
        }
    }

    /// Has every guard clear its server now, and waits briefly for them.
    pub async fn withdraw_options(&self) {
        let mut guards = std::mem::take(&mut *lock(&self.guards));
        let cleared = futures_util::future::join_all(guards.values_mut().map(|guard| guard.wait()));
        let _ = tokio::time::timeout(Duration::from_secs(1), cleared).await;
    }
}
