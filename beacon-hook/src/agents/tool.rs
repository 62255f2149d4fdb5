//! What a tool call would do, in a form that a person can judge.

use std::hash::{DefaultHasher, Hash, Hasher};

use beacon_proto::payload::{self, Raw, Text};
use beacon_proto::v1::{Ask, Call, Format, RequestKind};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    command: Text,
    #[serde(alias = "notebook_path", alias = "path")]
    file_path: Text,
    #[serde(alias = "query", alias = "pattern")]
    url: Text,
    content: Text,
    old_string: Text,
    new_string: Text,
    replace_all: bool,
    plan: Text,
}

pub fn call(name: &Text, input: &Raw, id: &Text) -> Call {
    let mut hasher = DefaultHasher::new();
    // Codex adds a description to the input of a command when it asks about it.
    let command = input.read::<Input>().command;
    (name.word(), command.get().unwrap_or(input.json())).hash(&mut hasher);
    Call { id: id.short(), fingerprint: Some(hasher.finish()) }
}

pub fn ask(name: &Text, raw: &Raw) -> Ask {
    let (tool, input) = (name.word(), raw.read::<Input>());
    let permission = |subject: Option<&str>, format, body: &str| {
        let summary = subject
            .map_or(tool.to_owned(), |subject| format!("{tool}: {}", payload::short(subject)));
        payload::ask(RequestKind::Permission, name.get(), &summary, format, body)
    };
    let marked = |mark: char, text: &Text| {
        text.word().lines().map(|line| format!("{mark}{line}\n")).collect::<String>()
    };
    let file = input.file_path.get();
    match (tool, input.command.get()) {
        ("AskUserQuestion" | "request_user_input" | "request_user_input_async", _) => {
            payload::questions(tool, raw.json())
        }
        ("ExitPlanMode", _) => payload::plan(Some(tool), input.plan.word()),
        ("apply_patch", Some(patch)) => {
            let file = patch
                .lines()
                .find_map(|line| Some(line.strip_prefix("*** ")?.split_once("File: ")?.1));
            permission(file, Format::Diff, patch)
        }
        ("Bash", Some(command)) => permission(Some(command), Format::Command, command),
        ("Edit", _) => {
            let scope = if input.replace_all { " (every occurrence)" } else { "" };
            let (old, new) = (marked('-', &input.old_string), marked('+', &input.new_string));
            permission(
                file,
                Format::Diff,
                &format!(" {}{scope}\n{old}{new}", input.file_path.word()),
            )
        }
        ("Write", _) => permission(
            file,
            Format::Diff,
            &format!(" {}\n{}", input.file_path.word(), marked('+', &input.content)),
        ),
        (_, command) => {
            let pretty = Some(raw.json())
                .filter(|json| json.len() < payload::MAX_BODY_BYTES)
                .and_then(|json| serde_json::from_str::<serde_json::Value>(json).ok())
                .map(|value| format!("{value:#}"));
            permission(
                command.or(file).or(input.url.get()),
                Format::Text,
                pretty.as_deref().unwrap_or(raw.json()),
            )
        }
    }
}
