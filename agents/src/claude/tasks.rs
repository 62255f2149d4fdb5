//! Claude Code's kinds of background task, and what each holds back.

use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Task, TaskKind};
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;

use super::team;

/// An entry of a stop's `background_tasks`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Listed {
    id: Text,
    r#type: Text,
    status: Text,
}

impl Listed {
    pub fn running(&self) -> Option<Task> {
        let kind = match self.r#type.or_empty() {
            "shell" => TaskKind::Shell,
            "teammate" => TaskKind::Teammate,
            "monitor" => TaskKind::Watch,
            "MCP task" | "cloud session" | "remote_agent" => TaskKind::Job,
            // Its own housekeeping, which reports to nobody.
            "dream" | "auto-mode scan" | "post_turn_memory" => return None,
            // A subagent, a workflow or a new kind: it holds for as long as the agent is busy.
            _ => TaskKind::Subagent,
        };
        let over = matches!(self.status.or_empty(), "completed" | "failed" | "killed" | "stopped");
        (!over).then(|| Task { id: self.id.truncated().unwrap_or_default(), kind: kind.into() })
    }
}

/// The fields of a tool's result that tell of a task.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Response {
    status: Text,
    name: Text,
    task_id: Text,
    persistent: Lenient<bool>,
}

/// What a finished call has set to work, where a stop's list would not tell.
pub(crate) fn started_by(tool: &str, input: &Raw, response: &Response) -> Option<Kind> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Message {
        to: Text,
    }
    match tool {
        "Monitor" if response.persistent.0 != Some(true) => {
            let id = response.task_id.truncated()?;
            Some(Kind::TaskStarted(Task { id, kind: TaskKind::Watch.into() }))
        }
        "SendMessage" => Some(Kind::TeammateWoken(input.read::<Message>().to.truncated()?)),
        _ if response.status.or_empty() == "teammate_spawned" => {
            Some(team::at_work(response.name.truncated()?))
        }
        _ => None,
    }
}
