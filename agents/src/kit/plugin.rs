//! The JavaScript with which an agent that runs no commands hands its events to the hook.

use serde_json::json;

use super::hook_line;
use crate::seam::Registration;

/// `own` is the agent's part. It has what `plugin.js` declares to use.
pub fn text(agent: &str, registrations: &[&Registration], own: &str) -> String {
    let events = Vec::from_iter(registrations.iter().map(|registration| registration.event));
    let shared = with_command(include_str!("plugin.js"), agent);
    shared.replace(r#"["@EVENTS@"]"#, &json!(events).to_string()) + own
}

/// Fills in the shell command that runs the hook for this agent, with any further arguments.
pub fn with_command(code: &str, agent: &str) -> String {
    let command = hook_line::exec_if_present(&format!(r#"{agent} "$@""#));
    code.replace(r#""@COMMAND@""#, &json!(command).to_string())
}
