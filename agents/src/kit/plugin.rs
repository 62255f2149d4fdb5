//! The JavaScript with which an agent that runs no commands hands its events to the hook.

use serde_json::json;

use super::hook_line;
use crate::seam::Registration;

/// `own` is the agent's part. It has `EVENTS`, `send`, `quietly`, `hook.onAnswer` and
/// `hook.variables` to use.
pub fn text(agent: &str, registrations: &[&Registration], own: &str) -> String {
    let events = Vec::from_iter(registrations.iter().map(|registration| registration.event));
    let shared = include_str!("plugin.js")
        .replace("$COMMAND", &json!(hook_line::exec_if_present(agent)).to_string())
        .replace("$EVENTS", &json!(events).to_string());
    shared + own
}
