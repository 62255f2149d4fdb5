//! What `beacon selftest` says and writes, to pass for this agent.

use std::path::Path;

use serde_json::json;

use super::NAME;
use crate::kit::hook_line;

/// The variable by which a hook knows the agent's pid.
pub const PID_VARIABLE: &str = "CLAUDE_PID";

/// The very line that the installer writes.
pub fn hook_command() -> String {
    hook_line::portable(NAME)
}

/// The start of a turn, or its end.
pub fn payload(key: &str, turn: u32, is_end: bool, cwd: &Path, log: &Path) -> String {
    let event = if is_end { "Stop" } else { "UserPromptSubmit" };
    json!({"hook_event_name": event, "session_id": key, "prompt_id": turn.to_string(), "cwd": cwd.to_string_lossy(), "transcript_path": log.to_string_lossy()}).to_string()
}

/// A line of its log that gives it this title.
pub fn title_line(title: &str) -> String {
    format!("{}\n", json!({"type": "custom-title", "customTitle": title}))
}
