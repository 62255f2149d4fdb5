//! Notes where each agent runs, so that it can be started there again.

use std::collections::{BTreeMap, BTreeSet};

use beacon_core::{ListedPoint, Pane, PaneId, RestorePoint, Server};

use crate::config::Config;
use crate::observe::occupant::Found;
use crate::places::PaneRow;

/// The points of the agents that can be resumed.
pub(super) fn points(
    server: &Server,
    rows: &[PaneRow],
    occupants: &BTreeMap<PaneId, Found>,
    config: &Config,
) -> Vec<ListedPoint> {
    let is_only_pane = rows.iter().all(|row| row.id == rows[0].id);
    let mut listed = BTreeSet::new();
    let point = |row: &PaneRow| {
        let found =
            occupants.get(&row.id).filter(|found| found.has_keyboard && listed.insert(row.id))?;
        let agent = &found.occupant.agent;
        let is_declared = config.declared(agent).is_some_and(|it| !it.resume.is_empty());
        (is_declared || beacon_agents::profile(agent.name()).is_some()).then_some(())?;
        let point = RestorePoint {
            pane: Pane { server: server.clone(), id: row.id },
            workspace: row.names.session.clone(),
            window_name: chosen_name(row),
            window_index: row.window_index,
            pane_index: row.pane_index,
            is_only_pane,
        };
        Some(ListedPoint {
            point,
            start: found.start.clone(),
            resumed_key: found.resumed_key.clone(),
        })
    };
    rows.iter().filter_map(point).collect()
}

/// A hook of the person's may name windows after titles, which are private text.
fn chosen_name(row: &PaneRow) -> Option<String> {
    let [name, title] = [&row.names.window, &row.title]
        .map(|text| text.trim_matches(|c: char| !c.is_alphanumeric()));
    let holds = |whole: &str, part: &str| part.contains(' ') && whole.contains(part);
    let is_of_title = holds(name, title) || holds(title, name);
    (!row.has_automatic_name && !is_of_title).then(|| row.names.window.clone())
}
