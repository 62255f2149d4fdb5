//! A session's checks, as the JSON that its row holds. A check's output is never stored.

use beacon_core::{Check, CheckState, Checks, HeldAnswer, TurnId};
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::Error;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    held_turn: Option<String>,
    is_retry: bool,
    /// Absent while it runs, since a run ends with the daemon.
    state: Option<String>,
    tries: u32,
    tree: String,
    is_stale: bool,
    retries: u32,
    is_retry_sent: bool,
}

pub fn encode(checks: &Checks) -> Option<String> {
    let Checks { held, last, retries, is_retry_sent } =
        Some(checks).filter(|it| **it != Checks::default())?;
    let last = last.as_ref().filter(|last| last.state != CheckState::Running);
    let stored = Stored {
        held_turn: held.as_ref().map(|held| held.turn.0.clone()),
        is_retry: held.as_ref().is_some_and(|held| held.is_retry),
        state: last.map(|last| last.state.word().to_owned()),
        tries: last.map_or(0, |last| last.tries),
        tree: last.map(|last| last.tree.clone()).unwrap_or_default(),
        is_stale: last.is_some_and(|last| last.is_stale),
        retries: *retries,
        is_retry_sent: *is_retry_sent,
    };
    serde_json::to_string(&stored).ok()
}

/// With its session's id.
pub fn decode(row: &SqliteRow) -> Result<(String, Checks), Error> {
    let stored = serde_json::from_str(row.try_get("checks")?).unwrap_or_default();
    let Stored { held_turn, is_retry, state, tries, tree, is_stale, retries, is_retry_sent } =
        stored;
    let state = state.as_deref().and_then(CheckState::from_word);
    let checks = Checks {
        held: held_turn.map(|turn| HeldAnswer { turn: TurnId(turn), is_retry }),
        last: state.map(|state| Check { state, tries, tree, is_stale }),
        retries,
        is_retry_sent,
    };
    Ok((row.try_get("id")?, checks))
}
