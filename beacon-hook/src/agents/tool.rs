//! What a tool call would do, in a form that a person can judge.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use beacon_proto::payload::{self, Raw, Text};
use beacon_proto::v1::{Ask, Call, Format, RequestKind};
use serde::Deserialize;
use similar::TextDiff;

/// Past this, a diff is still right but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(10);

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

pub fn ask(name: &Text, raw: &Raw, cwd: &Text) -> Ask {
    let (tool, input) = (name.word(), raw.read::<Input>());
    let permission = |subject: Option<&str>, format, body: &str| {
        let summary = subject
            .map_or(tool.to_owned(), |subject| format!("{tool}: {}", payload::short(subject)));
        payload::ask(RequestKind::Permission, name.get(), &summary, format, body)
    };
    let file = input.file_path.get().map(|file| within(cwd.word(), file));
    let edit = |scope: &str, old: &str, new: &str| {
        permission(
            file,
            Format::Diff,
            &format!(" {}{scope}\n{}", file.unwrap_or_default(), diff(old, new)),
        )
    };
    match (tool, input.command.get()) {
        ("AskUserQuestion" | "request_user_input" | "request_user_input_async", _) => {
            payload::questions(tool, raw.json())
        }
        ("ExitPlanMode", _) => payload::plan(Some(tool), input.plan.word()),
        ("apply_patch", Some(patch)) => {
            let file = patch
                .lines()
                .find_map(|line| Some(line.strip_prefix("*** ")?.split_once("File: ")?.1));
            permission(file.map(|file| within(cwd.word(), file)), Format::Diff, patch)
        }
        ("Bash", Some(command)) => permission(Some(command), Format::Command, command),
        ("Edit", _) => {
            let scope = if input.replace_all { " (every occurrence)" } else { "" };
            edit(scope, input.old_string.word(), input.new_string.word())
        }
        ("Write", _) => edit("", "", input.content.word()),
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

/// A file in the agent's folder is named from there.
fn within<'a>(cwd: &str, file: &'a str) -> &'a str {
    let rest = Path::new(file).strip_prefix(cwd).ok().and_then(Path::to_str);
    rest.filter(|rest| !rest.is_empty()).unwrap_or(file)
}

fn diff(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new);
    diff.iter_all_changes().map(|line| format!("{}{}\n", line.tag(), line.value())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_edit_marks_only_the_lines_that_change_and_shortens_only_a_path_inside_the_folder() {
        for (file, shown) in [("/p/api/src/a.rs", "src/a.rs"), ("/p/api2/a.rs", "/p/api2/a.rs")] {
            let input =
                json!({"file_path": file, "old_string": "{\n1\n}", "new_string": "{\n2\n}"});
            let (name, input, cwd): (Text, Raw, Text) =
                serde_json::from_str(&json!(["Edit", input, "/p/api"]).to_string()).unwrap();
            let ask = ask(&name, &input, &cwd);
            assert_eq!(ask.summary.unwrap(), format!("Edit: {shown}"));
            assert_eq!(ask.body.unwrap().text.trim_end(), format!(" {shown}\n {{\n-1\n+2\n }}"));
        }
    }
}
