//! What Copilot CLI asks of the person, as its log tells it.

use beacon_proto::asks;
use beacon_proto::v1::{Ask, Format, Question, QuestionOption, RequestKind};
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;
use serde_json::Value;

use crate::kit::tool_call::ToolCall;

pub fn permission(request: &Raw, cwd: &Text) -> Ask {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Request {
        kind: Text,
        intention: Text,
        full_command_text: Text,
        file_name: Text,
        diff: Text,
        request_sandbox_bypass: Lenient<bool>,
    }
    let fields: Request = request.read();
    let tool = ToolCall::new(&fields.kind, request, cwd);
    let ask = match (fields.full_command_text.get(), fields.file_name.get().zip(fields.diff.get()))
    {
        (Some(command), _) => tool.ask_to_run(command),
        (None, Some((file, diff))) => tool.ask_to_apply(file, diff),
        (None, None) => return tool.ask_to_use(),
    };
    let reason = fields.intention.get().map(|intention| format!("Reason: {intention}"));
    let bypass = fields.request_sandbox_bypass.0.unwrap_or_default();
    asks::with_terms(
        ask,
        bypass.then(|| "Runs outside the sandbox".to_owned()).into_iter().chain(reason),
    )
}

/// `None` for a tool that has no dialog of its own.
pub(crate) fn of_tool(name: &str, arguments: &Raw) -> Option<Ask> {
    let is_plan = match name {
        "exit_plan_mode" => true,
        "ask_user" => false,
        _ => return None,
    };
    let arguments: Value = arguments.read();
    let text = |field: &str| arguments[field].as_str();
    if is_plan {
        return Some(asks::plan(Some(name), text("summary").unwrap_or_default()));
    }
    let question = text("message").or(text("question")).unwrap_or_default();
    let fields = arguments["requestedSchema"]["properties"].as_object().into_iter().flatten();
    let lists = fields.map(|(_, field)| &field["enum"]).chain([&arguments["choices"]]);
    let mut lists = lists.filter_map(Value::as_array).peekable();
    let option =
        |label: &str| QuestionOption { label: label.to_owned(), description: String::new() };
    let asked = |options: &Vec<Value>| Question {
        text: question.to_owned(),
        options: options.iter().filter_map(Value::as_str).map(option).collect(),
        ..Question::default()
    };
    if lists.peek().is_none() {
        return Some(asks::ask(
            RequestKind::Question,
            Some(name),
            question,
            Format::Text,
            question,
        ));
    }
    let mut ask = asks::with_questions(name, lists.map(asked).collect());
    // A form of several fields is filled in in the pane.
    if arguments["requestedSchema"]["properties"].as_object().is_some_and(|all| all.len() > 1) {
        ask.questions.clear();
    }
    Some(ask)
}
