//! A session's restore point, as the JSON that its row holds.

use beacon_core::{CutOff, Details, Moment, Pane, PaneId, ProcessId, RestorePoint, Server};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Stored {
    socket: String,
    server_pid: u32,
    server_stamp: u64,
    pane: u32,
    workspace: String,
    window_name: Option<String>,
    window_index: u32,
    pane_index: u32,
    is_only_pane: bool,
    cut_off: Option<StoredCutOff>,
}

#[derive(Serialize, Deserialize)]
struct StoredCutOff {
    at: i64,
    was_in_turn: bool,
    seen: bool,
    announces: Option<u32>,
}

pub fn encode(details: &Details) -> Option<String> {
    let RestorePoint { pane, workspace, window_name, window_index, pane_index, is_only_pane } =
        details.restore_point.clone()?;
    let cut_off = |CutOff { at, was_in_turn, seen, announces }| StoredCutOff {
        at: at.0,
        was_in_turn,
        seen,
        announces,
    };
    let stored = Stored {
        socket: pane.server.socket.to_string_lossy().into_owned(),
        server_pid: pane.server.process.pid,
        server_stamp: pane.server.process.stamp,
        pane: pane.id.0,
        workspace,
        window_name,
        window_index,
        pane_index,
        is_only_pane,
        cut_off: details.cut_off.map(cut_off),
    };
    serde_json::to_string(&stored).ok()
}

pub fn decode(json: &str) -> Option<(RestorePoint, Option<CutOff>)> {
    let stored: Stored = serde_json::from_str(json).ok()?;
    let process = ProcessId { pid: stored.server_pid, stamp: stored.server_stamp };
    let point = RestorePoint {
        pane: Pane {
            server: Server { socket: stored.socket.into(), process },
            id: PaneId(stored.pane),
        },
        workspace: stored.workspace,
        window_name: stored.window_name,
        window_index: stored.window_index,
        pane_index: stored.pane_index,
        is_only_pane: stored.is_only_pane,
    };
    let cut_off = |StoredCutOff { at, was_in_turn, seen, announces }| CutOff {
        at: Moment(at),
        was_in_turn,
        seen,
        announces,
    };
    Some((point, stored.cut_off.map(cut_off)))
}
