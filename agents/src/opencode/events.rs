//! The parts of OpenCode's events that Beacon reads. Its database holds the same JSON.

use beacon_proto::asks;
use beacon_proto::v1::{Ask, Failure, Format, RequestKind};
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::kit::events;
use crate::kit::tool_call::ToolCall;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Properties {
    #[serde(rename = "sessionID")]
    pub session_id: Text,
    /// A request's own, when it is asked.
    #[serde(alias = "requestID")]
    pub id: Text,
    pub info: Info,
    pub part: Part,
    pub status: Part,
    pub error: Lenient<Error>,
    permission: Text,
    patterns: Lenient<Vec<String>>,
    metadata: Raw,
    questions: Raw,
}

/// A conversation's or a message's.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Info {
    pub id: Text,
    #[serde(rename = "parentID")]
    pub parent_id: Text,
    pub title: Text,
    pub directory: Text,
    pub role: Text,
    pub finish: Text,
    pub error: Lenient<Error>,
    pub time: Times,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Times {
    pub completed: Lenient<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Part {
    pub r#type: Text,
    #[serde(rename = "messageID")]
    pub message_id: Text,
    #[serde(alias = "prompt")]
    pub text: Text,
    pub synthetic: Lenient<bool>,
    /// Only the model's parts have one.
    pub time: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Error {
    name: Text,
    data: ErrorData,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ErrorData {
    message: Text,
    status_code: Lenient<u64>,
}

/// What a message in the person's name is.
#[derive(Clone, PartialEq)]
pub enum Cause {
    Prompt(String),
    /// The report of a background subagent.
    Report,
    /// A compaction, or a command that the person ran.
    Housekeeping,
}

impl Part {
    /// `None` for a part that says nothing of that, such as a file.
    pub fn cause(&self) -> Option<Cause> {
        let text = self.text.or_empty();
        match (self.r#type.or_empty(), self.synthetic.0.unwrap_or_default()) {
            ("text" | "subtask", false) => {
                Some(Cause::Prompt(self.text.truncated().unwrap_or_default()))
            }
            ("text", true) if text.starts_with("<task") => Some(Cause::Report),
            ("text", true) | ("compaction", _) => Some(Cause::Housekeeping),
            _ => None,
        }
    }
}

impl Info {
    /// Whether this message of the model's ends its work.
    pub(crate) fn is_answer(&self) -> bool {
        self.finish.get().is_some_and(|finish| finish != "tool-calls")
    }
}

impl Error {
    /// `None` if the person stopped it.
    pub fn failure(&self) -> Option<Failure> {
        let status = self
            .data
            .status_code
            .0
            .or((self.name.or_empty() == "ProviderAuthError").then_some(401));
        let message = self.data.message.get().or(self.name.get());
        (self.name.or_empty() != "MessageAbortedError").then(|| events::failure(status, message))
    }
}

impl Properties {
    pub(crate) fn ask_questions(&self) -> Ask {
        asks::questions("question", &format!(r#"{{"questions":{}}}"#, self.questions.json()))
    }

    pub(crate) fn ask_permission(&self, cwd: &Text) -> Ask {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Edit {
            filepath: Text,
            diff: Text,
        }
        let tool = ToolCall::new(&self.permission, &self.metadata, cwd);
        let edit: Edit = self.metadata.read();
        let patterns = self.patterns.0.as_deref().unwrap_or_default().join(", ");
        let ask =
            match (tool.name(), tool.input.command.get(), edit.filepath.get().zip(edit.diff.get()))
            {
                ("bash", Some(command), _) => tool.ask_to_run(command),
                ("edit", _, Some((file, diff))) => tool.ask_to_apply(file, diff),
                (name, ..) => {
                    let summary = format!("{name}: {patterns}");
                    asks::ask(
                        RequestKind::Permission,
                        Some(name),
                        &summary,
                        Format::Text,
                        &patterns,
                    )
                }
            };
        let shown = ask.body.as_ref().map_or(&[][..], |body| match body.format() {
            Format::Command => &["command"],
            Format::Diff => &["filepath", "diff", "files"],
            _ => &[],
        });
        let terms = tool.other_fields(shown, |_, _| None);
        asks::with_terms(ask, terms)
    }
}

/// `None` for the title that a conversation has until it is named.
pub fn name(title: &str) -> Option<&str> {
    Some(title).filter(|title| !title.is_empty() && !title.starts_with("New session - "))
}
