//! Pushes state into tmux options, so that drawing them starts no process.
//!
//! Each listing says what the options hold now, and only the differences are set.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use beacon_core::{PaneId, Server};
use beacon_system::process;
use tokio::process::Command;

use super::segment::{self, MARKS};
use super::{Tmux, badges, command, status};
use crate::base::lock;
use crate::places::layout::Indicators;
use crate::places::place::{InboxStatus, StatusLine};

/// Well within what tmux takes in one call.
const COMMANDS_A_CALL: usize = 24;
/// As a format for `list-panes`, it gives the commands that clear each pane and its window.
pub const CLEAR: &str = "set -pqu -t #{pane_id} @beacon_status ; set -pqu -t #{pane_id} @beacon_pane_state ; \
    set -pqu -t #{pane_id} @beacon_badge ; set -wqu -t #{pane_id} @beacon_window_state";
/// Waits for its input to close, which happens however the daemon ends.
const CLEANER: &str = r#"trap '' TERM INT HUP; read _
"$0" -N -S "$1" list-panes -a -F "$2" | "$0" -N -S "$1" source-file - \; set -g @beacon_status "$3" \; set -g @beacon_counts "$3""#;

#[tonic::async_trait]
impl StatusLine for Tmux {
    async fn publish(&self, server: &Server, current: &[Indicators], inbox: &InboxStatus) {
        self.start_cleaner(server);
        if current.iter().any(|row| row.has_lost_badge)
            && let Err(error) = badges::restore(server).await
        {
            tracing::debug!(%error, "cannot restore the badges");
        }
        if !current.is_empty()
            && current.iter().all(|row| row.has_lost_status)
            && let Err(error) = status::enable(server).await
        {
            tracing::debug!(%error, "cannot restore the status line");
        }
        for batch in changes(current, inbox).chunks(COMMANDS_A_CALL) {
            let batch: Vec<Vec<_>> =
                batch.iter().map(|words| words.iter().map(String::as_str).collect()).collect();
            let batch = Vec::from_iter(batch.iter().map(Vec::as_slice));
            if let Err(error) = command::run(server, &batch).await {
                return tracing::debug!(%error, "cannot publish");
            }
        }
    }

    /// Has every cleaner clear its server now, and waits briefly for them.
    async fn withdraw(&self) {
        let mut cleaners = std::mem::take(&mut *lock(&self.cleaners));
        let cleared =
            futures_util::future::join_all(cleaners.values_mut().map(|cleaner| cleaner.wait()));
        let _ = tokio::time::timeout(Duration::from_secs(1), cleared).await;
    }
}

impl Tmux {
    fn start_cleaner(&self, server: &Server) {
        let mut cleaners = lock(&self.cleaners);
        cleaners.retain(|server, _| process::is_running(server.process.pid, server.process.stamp));
        if cleaners.contains_key(server) {
            return;
        }
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", CLEANER]).arg(command::program(server)).arg(&server.socket);
        shell.args([CLEAR, segment::STOPPED]).env_remove("TMUX").process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        if let Ok(cleaner) = shell.spawn() {
            cleaners.insert(server.clone(), cleaner);
        }
    }

    /// Ends a server's cleaner without its clearing anything.
    pub(super) fn stop_cleaner(&self, server: &Server) {
        if let Some(mut cleaner) = lock(&self.cleaners).remove(server) {
            let _ = cleaner.start_kill();
        }
    }
}

/// The commands that bring the options up to date.
fn changes(current: &[Indicators], inbox: &InboxStatus) -> Vec<Vec<String>> {
    let clickable = current.iter().any(|row| row.clickable);
    let with_range =
        |text| if clickable { format!("#[range=user|beacon]{text}#[norange]") } else { text };
    let status = |here| with_range(segment::status(&inbox.sessions, here, inbox.warnings));
    let counts = with_range(segment::counts(&inbox.sessions, inbox.warnings));
    let everywhere = status(None);
    let oldest = segment::oldest(&inbox.sessions, None).map(|session| &session.id);
    let marks: BTreeMap<_, _> = inbox
        .sessions
        .iter()
        .filter_map(|session| Some((&session.id, segment::mark(session)?)))
        .collect();
    let mark_of = |row: &Indicators| marks.get(inbox.shown.get(&row.pane)?).copied();
    let mut window_marks = BTreeMap::new();
    for (row, mark) in current.iter().filter_map(|row| Some((row, mark_of(row)?))) {
        let most_urgent = window_marks.entry(&row.window_id).or_insert(mark);
        *most_urgent = mark.min(*most_urgent);
    }

    let word = |mark: Option<usize>| mark.map(|mark| MARKS[mark].0.word()).unwrap_or_default();
    let mut commands = Vec::new();
    for row in current {
        // A pane's own option hides the global one, so the segment follows the person's moves.
        let shows_oldest = oldest.filter(|oldest| inbox.shown.get(&row.pane) == Some(oldest));
        let own = shows_oldest.map(|here| status(Some(here)));
        if row.status != *own.as_ref().unwrap_or(&everywhere) {
            commands.push(set("-p", row.pane, "@beacon_status", own.unwrap_or_default()));
        }
        let badge = mark_of(row).map(segment::badge).unwrap_or_default();
        let window_state = word(window_marks.get(&row.window_id).copied());
        for (scope, name, old, new) in [
            ("-p", "@beacon_pane_state", &row.pane_state, word(mark_of(row))),
            ("-p", "@beacon_badge", &row.badge, badge),
            ("-w", "@beacon_window_state", &row.window_state, window_state),
        ] {
            if *old != new {
                commands.push(set(scope, row.pane, name, new));
            }
        }
    }
    if !commands.is_empty() || current.iter().any(|row| row.counts != counts) {
        let global = [("@beacon_status", &everywhere), ("@beacon_counts", &counts)];
        let global =
            global.map(|(name, value)| ["set", "-g", name, value].map(str::to_owned).into());
        commands.splice(..0, global);
    }
    commands
}

/// An empty value unsets the option.
fn set(scope: &str, pane: PaneId, name: &str, value: String) -> Vec<String> {
    let flags = if value.is_empty() { "-qu" } else { "-q" };
    let mut words =
        Vec::from(["set", scope, "-t", &pane.to_string(), flags, name].map(str::to_owned));
    words.extend(Some(value).filter(|value| !value.is_empty()));
    words
}
