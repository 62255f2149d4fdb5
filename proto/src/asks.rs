//! Builds what a request shows the person.

use beacon_system::json::{Raw, Text};
use beacon_system::text::{self, truncated};
use serde::Deserialize;

use crate::v1::{Ask, Body, Format, RequestKind};

pub const MAX_BODY_BYTES: usize = 256 << 10;
const MAX_TERMS: usize = 16;
const MAX_TERM_BYTES: usize = 4 << 10;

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
        tool: tool.map(truncated),
        summary: Some(text::line(&truncated(summary))).filter(|summary| !summary.is_empty()),
        body: Some(Body {
            format: format.into(),
            text: body[..end].to_owned(),
            cut: end < body.len(),
            terms: Vec::new(),
        }),
    }
}

/// Adds what else a request asks for. If that does not fit, the request counts as cut.
#[doc(hidden)]
pub fn with_terms(mut ask: Ask, terms: impl IntoIterator<Item = String>) -> Ask {
    let Some(body) = &mut ask.body else { return ask };
    for term in terms {
        if body.terms.len() < MAX_TERMS && term.len() <= MAX_TERM_BYTES {
            body.terms.push(text::line(&term));
        } else {
            body.cut = true;
        }
    }
    ask
}

pub fn plan(tool: Option<&str>, text: &str) -> Ask {
    let mut lines = text.lines().map(|line| line.trim_start_matches(['#', ' ']));
    let heading = lines.find(|line| !line.is_empty() && !line.eq_ignore_ascii_case("plan"));
    let summary =
        heading.map_or("Proposes a plan".to_owned(), |heading| format!("Plan: {heading}"));
    ask(RequestKind::Plan, tool, &summary, Format::Text, text)
}

/// Reads the input of a tool that asks questions. An option may be a string or an object.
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
        let mut lines = vec![question.question.or_empty().to_owned()];
        for (option, number) in question.questions.iter().zip(1..) {
            let plain = option.read::<Text>();
            let full = option.read::<Item>();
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
}
