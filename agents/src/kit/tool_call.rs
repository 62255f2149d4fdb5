//! What a tool call would do, in a form that a person can judge.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::path::Path;
use std::time::Duration;

use beacon_proto::asks;
use beacon_proto::v1::{Ask, Call, Format, RequestKind, ToolUse};
use beacon_system::json::{Raw, Text};
use beacon_system::text;
use serde::Deserialize;
use similar::TextDiff;

/// Past this, a diff is still right but no longer the shortest.
const DIFF_DEADLINE: Duration = Duration::from_millis(10);

/// The fields that most tools share.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Input {
    pub command: Text,
    #[serde(alias = "notebook_path", alias = "path", alias = "filePath")]
    file_path: Text,
    #[serde(alias = "query", alias = "pattern")]
    url: Text,
}

/// A tool call, as a hook tells of it.
pub struct ToolCall<'a> {
    name: &'a Text,
    raw: &'a Raw,
    cwd: &'a Text,
    pub input: Input,
}

impl<'a> ToolCall<'a> {
    pub fn new(name: &'a Text, raw: &'a Raw, cwd: &'a Text) -> Self {
        ToolCall { name, raw, cwd, input: raw.read() }
    }

    pub fn name(&self) -> &str {
        self.name.or_empty()
    }

    pub fn identity(&self, id: &Text) -> Call {
        // An agent may add a description to the input of a command when it asks about it.
        let subject = self.input.command.get().unwrap_or(self.raw.json());
        Call { id: id.truncated(), fingerprint: Some(fingerprint(self.name(), subject)) }
    }

    pub(crate) fn in_use(&self) -> ToolUse {
        let argument = self.input.command.get().or(self.file()).or(self.input.url.get());
        ToolUse { tool: text::truncated(self.name()), argument: argument.map(text::truncated) }
    }

    pub(crate) fn ask_questions(&self) -> Ask {
        asks::questions(self.name(), self.raw.json())
    }

    pub(crate) fn ask_to_run(&self, command: &str) -> Ask {
        self.permission(Some(command), Format::Command, command)
    }

    /// `scope` follows the file's name.
    pub(crate) fn ask_to_edit(&self, scope: &str, old: &str, new: &str) -> Ask {
        let file = self.file();
        let body = format!(" {}{scope}\n{}", file.unwrap_or_default(), diff(old, new));
        self.permission(file, Format::Diff, &body)
    }

    pub(crate) fn ask_to_patch(&self, file: Option<&str>, patch: &str) -> Ask {
        self.permission(file.map(|file| within(self.cwd.or_empty(), file)), Format::Diff, patch)
    }

    /// For an agent that gives the change as a unified diff.
    pub(crate) fn ask_to_apply(&self, file: &str, diff: &str) -> Ask {
        let hunks = diff.find("\n@@").map_or(diff, |start| &diff[start + 1..]);
        let body = format!(" {}\n{hunks}", within(self.cwd.or_empty(), file));
        self.ask_to_patch(Some(file), &body)
    }

    /// For a tool that is not known, whose whole input is shown.
    pub(crate) fn ask_to_use(&self) -> Ask {
        let json = self.raw.json();
        let pretty = Some(json)
            .filter(|json| json.len() < asks::MAX_BODY_BYTES)
            .and_then(|json| serde_json::from_str::<serde_json::Value>(json).ok())
            .map(|value| format!("{value:#}"));
        let subject = self.input.command.get().or(self.file()).or(self.input.url.get());
        self.permission(subject, Format::Text, pretty.as_deref().unwrap_or(json))
    }

    /// A term for each field of the input that is set and not among `shown`, so that a field which
    /// the agent gains is never approved unseen. `word` may put one in plain words.
    pub(crate) fn other_fields(
        &self,
        shown: &[&str],
        word: impl Fn(&str, &str) -> Option<String>,
    ) -> Vec<String> {
        let fields: BTreeMap<String, Raw> = self.raw.read();
        let is_set = |value: &Raw| !matches!(value.json(), "" | "false" | "\"\"");
        let others =
            fields.iter().filter(|(name, value)| !shown.contains(&name.as_str()) && is_set(value));
        let term = |(name, value): (&String, &Raw)| {
            let text: Text = value.read();
            let value = text.get().unwrap_or(value.json());
            word(name, value).unwrap_or_else(|| format!("{name}: {value}"))
        };
        others.map(term).collect()
    }

    pub fn folder(&self) -> Option<&str> {
        self.cwd.get()
    }

    fn file(&self) -> Option<&str> {
        self.input.file_path.get().map(|file| within(self.cwd.or_empty(), file))
    }

    fn permission(&self, subject: Option<&str>, format: Format, body: &str) -> Ask {
        let tool = self.name();
        let summary = subject
            .map_or(tool.to_owned(), |subject| format!("{tool}: {}", text::truncated(subject)));
        asks::ask(RequestKind::Permission, self.name.get(), &summary, format, body)
    }
}

/// It is stored, so it must be the same in every release, which the standard hasher is not.
pub fn fingerprint(tool: &str, subject: &str) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(tool.as_bytes());
    hasher.write(&[0]);
    hasher.write(subject.as_bytes());
    hasher.finish()
}

/// A file in the agent's folder is named from there.
fn within<'a>(cwd: &str, file: &'a str) -> &'a str {
    let rest = Path::new(file).strip_prefix(cwd).ok().and_then(Path::to_str);
    rest.filter(|rest| !rest.is_empty()).unwrap_or(file)
}

fn diff(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
    let diff = TextDiff::configure().timeout(DIFF_DEADLINE).diff_slices(&old, &new);
    diff.iter_all_changes().map(|line| format!("{}{}\n", line.tag(), line.value())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_fingerprint_is_fnv_1a_of_the_name_and_the_command() {
        let (name, input, none): (Text, Raw, Text) =
            serde_json::from_str(r#"["Bash", {"command": "ls", "description": "x"}, null]"#)
                .unwrap();
        assert_eq!(
            ToolCall::new(&name, &input, &none).identity(&none).fingerprint,
            Some(0x62a134a480f536e0)
        );
    }

    #[test]
    fn an_edit_marks_only_the_lines_that_change_and_shortens_only_a_path_inside_the_folder() {
        for (file, shown) in [("/p/api/src/a.rs", "src/a.rs"), ("/p/api2/a.rs", "/p/api2/a.rs")] {
            let input = json!({"file_path": file});
            let (name, input, cwd): (Text, Raw, Text) =
                serde_json::from_str(&json!(["Edit", input, "/p/api"]).to_string()).unwrap();
            let ask = ToolCall::new(&name, &input, &cwd).ask_to_edit("", "{\n1\n}", "{\n2\n}");
            assert_eq!(ask.summary.unwrap(), format!("Edit: {shown}"));
            assert_eq!(ask.body.unwrap().text.trim_end(), format!(" {shown}\n {{\n-1\n+2\n }}"));
        }
    }
}
