//! Pieces of the agents' JSON that appear both in hook payloads and in their logs.

use std::fmt;

use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::v1::{Ask, Body, Format, Prompt, Prompter, RequestKind};

pub const MAX_BODY_BYTES: usize = 256 << 10;
const MAX_LINE_BYTES: usize = 600;

/// A field that counts as absent if its shape has changed, so that the rest is still read.
#[derive(Debug)]
pub struct Lenient<T>(pub Option<T>);

impl<T> Default for Lenient<T> {
    fn default() -> Self {
        Lenient(None)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Ok(Lenient(serde_json::from_str(raw.get()).ok()))
    }
}

/// A lenient string. JavaScript leaves half an emoji behind when it cuts one, and that is no error.
pub type Text = Lenient<Lossy>;

#[derive(Debug)]
pub struct Lossy(String);

impl<'de> Deserialize<'de> for Lossy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl Visitor<'_> for Bytes {
            type Value = Lossy;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Lossy, E> {
                Ok(Lossy(String::from_utf8_lossy(bytes).into_owned()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

impl Text {
    /// `None` if it is absent or empty.
    pub fn get(&self) -> Option<&str> {
        self.0.as_ref().map(|text| text.0.as_str()).filter(|text| !text.is_empty())
    }

    /// For matching on: absent is empty.
    pub fn word(&self) -> &str {
        self.get().unwrap_or_default()
    }

    /// Cut to a length that suits an id, a name or a summary.
    pub fn short(&self) -> Option<String> {
        self.get().map(short)
    }
}

/// A value kept as it came, to be read once its shape is known.
#[derive(Debug, Default, Deserialize)]
pub struct Raw(Option<Box<RawValue>>);

impl Raw {
    pub fn json(&self) -> &str {
        self.0.as_ref().map_or("", |raw| raw.get())
    }

    pub fn read<T: DeserializeOwned + Default>(&self) -> T {
        serde_json::from_str(self.json()).unwrap_or_default()
    }
}

pub fn short(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_LINE_BYTES)].to_owned()
}

pub fn ask(
    kind: RequestKind,
    tool: Option<&str>,
    summary: &str,
    format: Format,
    body: &str,
) -> Ask {
    let end = body.floor_char_boundary(MAX_BODY_BYTES);
    Ask {
        kind: kind.into(),
        tool: tool.map(short),
        summary: Some(crate::text::line(&short(summary))).filter(|summary| !summary.is_empty()),
        body: Some(Body {
            format: format.into(),
            text: body[..end].to_owned(),
            cut: end < body.len(),
        }),
    }
}

pub fn plan(tool: Option<&str>, text: &str) -> Ask {
    let mut lines = text.lines().map(|line| line.trim_start_matches(['#', ' ']));
    let heading = lines.find(|line| !line.is_empty() && !line.eq_ignore_ascii_case("plan"));
    let summary =
        heading.map_or("Proposes a plan".to_owned(), |heading| format!("Plan: {heading}"));
    ask(RequestKind::Plan, tool, &summary, Format::Text, text)
}

/// Reads the input of either agent's tool for asking questions.
pub fn questions(tool: &str, json: &str) -> Ask {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Item {
        #[serde(alias = "title", alias = "label")]
        question: Text,
        description: Text,
        #[serde(alias = "options")]
        questions: Vec<Raw>,
    }
    let input: Item = serde_json::from_str(json).unwrap_or_default();
    let mut paragraphs = Vec::new();
    for question in input.questions.iter().map(Raw::read::<Item>) {
        let mut lines = vec![question.question.word().to_owned()];
        for (option, number) in question.questions.iter().zip(1..) {
            let (plain, full) = (option.read::<Text>(), option.read::<Item>());
            let label = plain.get().or(full.question.get()).unwrap_or_default();
            let about =
                full.description.get().map(|about| format!(": {about}")).unwrap_or_default();
            lines.push(format!("  {number}. {label}{about}"));
        }
        paragraphs.push(lines.join("\n"));
    }
    let body = paragraphs.join("\n\n");
    ask(
        RequestKind::Question,
        Some(tool),
        body.lines().next().unwrap_or_default(),
        Format::Text,
        &body,
    )
}

/// Reads a prompt, which may be the report of a background task.
pub fn prompt(text: &str) -> Prompt {
    let text = text.trim_start();
    if text.starts_with("<task-notification>") {
        let id = text.split_once("<task-id>").and_then(|(_, rest)| rest.split_once("</task-id>"));
        return Prompt {
            by: Prompter::Task.into(),
            text: None,
            task_id: id.map(|(id, _)| short(id)),
        };
    }
    // Context that an agent wraps in tags, or takes from AGENTS.md, makes no title.
    let tag = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    let injected = tag.is_some_and(|tag| tag.contains(['_', '-']) || tag == "permissions")
        || text.starts_with("# AGENTS.md");
    Prompt { by: Prompter::Person.into(), text: (!injected).then(|| short(text)), task_id: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_agents_questions_read_alike() {
        let full = r#"{"questions":[{"question":"Which?","options":[{"label":"A","description":"first"}]}]}"#;
        let plain = r#"{"questions":[{"title":"Which?","options":["A"]}]}"#;
        assert_eq!(questions("t", full).body.unwrap().text, "Which?\n  1. A: first");
        assert_eq!(questions("t", plain).body.unwrap().text, "Which?\n  1. A");
        assert_eq!(questions("t", plain).summary.as_deref(), Some("Which?"));
    }

    #[test]
    fn half_an_emoji_or_a_changed_shape_is_no_error() {
        let texts: Vec<Text> = serde_json::from_str(r#"["a\ud83d", 7, {"a":1}, null]"#).unwrap();
        assert!(texts[0].word().starts_with('a'));
        assert!(texts[1..].iter().all(|text| text.get().is_none()));
    }

    #[test]
    fn injected_context_makes_no_title() {
        for text in
            ["<environment_context>x", "<permissions instructions>", "# AGENTS.md instructions"]
        {
            assert_eq!(prompt(text).text, None);
        }
        assert_eq!(prompt("<div> is off centre").text.as_deref(), Some("<div> is off centre"));
    }
}
