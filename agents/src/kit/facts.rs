//! Turns the parts of an event that also appear in logs into the core's types.

use beacon_core::{Ask, Body, Fact, Failure, Format, Prompter, RequestKind, TitleRank, ToolUse};
use beacon_proto::v1;
use beacon_system::text;

pub fn prompt(prompt: v1::Prompt) -> Fact {
    let by = match prompt.by() {
        v1::Prompter::Unspecified | v1::Prompter::Person => Prompter::Person,
        v1::Prompter::Machine => Prompter::Machine,
        v1::Prompter::Task => Prompter::Task(prompt.task_id),
    };
    Fact::Prompted { by, text: prompt.text }
}

pub fn ask(ask: v1::Ask) -> Ask {
    let kind = match ask.kind() {
        v1::RequestKind::Unspecified | v1::RequestKind::Permission => RequestKind::Permission,
        v1::RequestKind::Question => RequestKind::Question,
        v1::RequestKind::Plan => RequestKind::Plan,
    };
    let body = ask.body.map(|body| {
        let format = match body.format() {
            v1::Format::Unspecified | v1::Format::Text => Format::Text,
            v1::Format::Command => Format::Command,
            v1::Format::Diff => Format::Diff,
        };
        Body::new(format, &body.terms, &body.text, !body.cut)
    });
    let option = |v1::QuestionOption { label, description }| beacon_core::QuestionOption {
        label,
        description,
    };
    let question = |v1::Question { text, multiple, options, header }| beacon_core::Question {
        text,
        header,
        multiple,
        options: options.into_iter().map(option).collect(),
    };
    let questions = ask.questions.into_iter().map(question).collect();
    Ask { kind, tool: ask.tool, summary: ask.summary, body, held_hook_id: None, questions }
}

/// What is still worth reporting of a fact from the past.
pub fn lasting(fact: Fact) -> Option<Fact> {
    match fact {
        Fact::Opened | Fact::Titled(..) => Some(fact),
        Fact::Prompted { by: Prompter::Person, text } => {
            Some(Fact::Titled(TitleRank::FirstPrompt, text?))
        }
        _ => None,
    }
}

pub fn failed(wire: v1::Failure) -> Fact {
    Fact::Failed(failure(&wire.reason, wire.message.as_deref()))
}

/// The reason is stored and shown in banners, so anything but a short code counts as a message.
pub fn failure(reason: &str, message: Option<&str>) -> Failure {
    let is_code = (1..=64).contains(&reason.len())
        && reason.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let message = message.or(Some(reason).filter(|reason| !is_code && !reason.is_empty()));
    let reason =
        if is_code && !matches!(reason, "unknown" | "other") { reason } else { "provider_error" };
    // An agent may pass the provider's whole answer on.
    let inner = message.and_then(|message| {
        serde_json::from_str::<serde_json::Value>(&message[message.find('{')?..]).ok()
    });
    let message = inner.as_ref().and_then(|answer| answer["error"]["message"].as_str()).or(message);
    Failure { reason: reason.to_owned(), message: message.map(text::truncated) }
}

pub fn tool_use(wire: v1::ToolUse) -> Fact {
    let argument = wire.argument.map(|argument| text::fit(&argument, 200));
    let tool = ToolUse { tool: text::fit(&wire.tool, 64), argument };
    Fact::Uses(Some(tool).filter(|it| !it.tool.is_empty()))
}
