//! One server's panes and clients, from one run of tmux.

use std::collections::BTreeMap;

use beacon_agents::seam::Advice;
use beacon_core::{PaneId, PaneNames, Server};
use beacon_system::process;

use super::command::{self, Error, Rows};
use super::{badges, escapes, status};
use crate::places::layout::{Client, Indicators, Layout, PaneRow};

/// The value of `@beacon_init` where tmux can tell a click on the segment.
pub const CLICKABLE: &str = "clickable";
const TITLES_OFF: Advice = Advice {
    cause: "tmux's `allow-set-title` is off, so the agent's title does not reach its pane",
    fix: "put `set -g allow-set-title on` in tmux.conf",
};

/// Names a pane by session, window and pane, in this session if it is there. A bare pane id
/// could pull a client into another session of its group.
pub fn target(layout: &Layout, pane: PaneId, session_id: &str) -> Option<String> {
    let rows = || layout.panes.iter().filter(|row| row.id == pane);
    let row = rows().find(|row| row.workspace_id == session_id).or(rows().next())?;
    Some(format!("{}:{}.{pane}", row.workspace_id, row.window_id))
}

pub async fn read(server: &Server) -> Result<Layout, Error> {
    // A sidebar is listed with no id, and so is left out.
    let panes = Rows::new([
        "?@beacon_sidebar,,#{pane_id}",
        "pane_pid",
        "pane_tty",
        "session_id",
        "window_id",
        "session_name",
        "window_name",
        "window_index",
        "pane_index",
        "window_activity",
        "window_zoomed_flag",
        "automatic-rename",
        "pane_title",
        "host",
        "allow-set-title",
        "version",
    ]);
    let clients = Rows::new([
        "client_name",
        "client_pid",
        "session_id",
        "pane_id",
        "client_activity",
        "client_flags",
        "client_tty",
        "client_termname",
        "client_termtype",
        "focus-events",
    ]);
    let options = Rows::new([
        "pane_id",
        "window_id",
        "@beacon_status",
        "@beacon_counts",
        "@beacon_pane_state",
        "@beacon_window_state",
        "@beacon_badge",
        "@beacon_init",
        "@beacon_saved_border",
        "pane-border-format",
        "pane-border-status",
        status::SAVED,
        status::IS_SHOWN,
    ]);
    let commands: [&[&str]; 3] = [
        &["list-panes", "-a", "-F", &options.format],
        &["list-panes", "-a", "-F", &panes.format],
        &["list-clients", "-F", &clients.format],
    ];
    let output = match command::run(server, &commands).await {
        // A server that has been told to stay up with no sessions.
        Err(Error::Failed(_, error)) if error.detail() == "no current target" => {
            return Ok(Layout::default());
        }
        other => other?,
    };
    let pane = |fields: [&str; 16]| {
        let [id, root, tty, session_id, window_id, session, window, rest @ ..] = fields;
        let [window_index, pane_index, activity, is_zoomed, is_automatic, title @ ..] = rest;
        let [_, _, allows_titles, _] = title;
        Some(PaneRow {
            id: PaneId::parse(id)?,
            root: root.parse().unwrap_or_default(),
            tty: tty.to_owned(),
            workspace_id: session_id.to_owned(),
            window_id: window_id.to_owned(),
            names: PaneNames { session: session.to_owned(), window: window.to_owned() },
            window_index: window_index.parse().unwrap_or_default(),
            pane_index: pane_index.parse().unwrap_or_default(),
            output_second: activity.parse().unwrap_or_default(),
            is_zoomed: is_zoomed == "1",
            has_automatic_name: is_automatic != "0",
            title: own_title(title),
            title_lock: (allows_titles == "0").then_some(TITLES_OFF),
        })
    };
    let client =
        |[name, pid, session_id, pane, activity, flags, tty, term, kind, events]: [&str; 10]| {
            let pid = pid.parse().ok()?;
            // tmux counts a suspended client as attached, and switches it without complaint.
            let suspended = flags.contains("suspended")
                || process::info(pid).is_some_and(|info| info.is_stopped);
            let pane = PaneId::parse(pane)?;
            let activity = activity.parse().ok()?;
            let client = Client {
                name: name.to_owned(),
                pid,
                workspace_id: session_id.to_owned(),
                pane,
                // In control mode, its terminal carries tmux's protocol.
                tty: if flags.contains("control-mode") { String::new() } else { tty.to_owned() },
                terminal: format!("{term} {kind}").to_lowercase(),
                focused: flags.contains("focused"),
                focus_events: events == "1",
                activity,
            };
            (!suspended).then_some(client)
        };
    let indicators = |fields: [&str; 13]| {
        let [pane, window, status, counts, pane_state, window_state, badge, rest @ ..] = fields;
        let [init, saved, border @ ..] = rest;
        let [format, position, saved_length, shows_status] = border;
        let [window_id, status, pane_state, window_state, badge] =
            [window, status, pane_state, window_state, badge].map(str::to_owned);
        let pane = PaneId::parse(pane).filter(|_| !init.is_empty() || !saved.is_empty())?;
        Some(Indicators {
            pane,
            window_id,
            status,
            counts: counts.to_owned(),
            pane_state,
            window_state,
            badge,
            clickable: init == CLICKABLE,
            has_lost_status: !saved_length.is_empty() && shows_status == "0",
            has_lost_badge: !saved.is_empty() && !badges::are_shown(format, position),
        })
    };
    let indicators = options.read(&output).into_iter().filter_map(indicators).collect();
    let mut clients: Vec<_> = clients.read(&output).into_iter().filter_map(client).collect();
    clients.sort_by_key(|client| std::cmp::Reverse(client.activity));
    Ok(Layout {
        panes: panes.read(&output).into_iter().filter_map(pane).collect(),
        clients,
        indicators,
    })
}

pub async fn titles(server: &Server) -> Result<BTreeMap<PaneId, String>, Error> {
    let rows = Rows::new(["pane_id", "pane_title", "host", "allow-set-title", "version"]);
    let output = command::run(server, &[&["list-panes", "-a", "-F", &rows.format]]).await?;
    let title = |[id, title @ ..]: [&str; 5]| Some((PaneId::parse(id)?, own_title(title)));
    Ok(rows.read(&output).into_iter().filter_map(title).collect())
}

/// The host's name is what tmux shows until a program sets a title.
pub fn own_title([title, host, allows_titles, version]: [&str; 4]) -> String {
    if title == host || allows_titles == "0" {
        String::new()
    } else {
        escapes::title(title, version)
    }
}
