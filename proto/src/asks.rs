//! Builds what a request shows the person.

use beacon_system::json::{Lenient, Raw, Text};
use beacon_system::text::{self, truncated};
use serde::Deserialize;

use crate::v1::{Ask, Body, Format, Question, QuestionOption, RequestKind};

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
        questions: Vec::new(),
    }
}

/// Adds what else a request asks for. If that does not fit, the request counts as cut.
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
        header: Text,
        #[serde(alias = "multiSelect")]
        multiple: Lenient<bool>,
        #[serde(alias = "options")]
        questions: Vec<Raw>,
    }
    let option = |option: &Raw| {
        let plain = option.read::<Text>();
        let full = option.read::<Item>();
        QuestionOption {
            label: plain.get().or(full.question.get()).unwrap_or_default().to_owned(),
            description: full.description.or_empty().to_owned(),
        }
    };
    let question = |item: Item| Question {
        text: item.question.or_empty().to_owned(),
        multiple: item.multiple.0.unwrap_or_default(),
        options: item.questions.iter().map(option).collect(),
        header: item.header.or_empty().to_owned(),
    };
    let input: Item = serde_json::from_str(json).unwrap_or_default();
    with_questions(tool, input.questions.iter().map(Raw::read).map(question).collect())
}

/// Questions that are too long to show whole can be answered only in the pane.
pub fn with_questions(tool: &str, questions: Vec<Question>) -> Ask {
    let paragraph = |question: &Question| {
        let line = |(option, number): (&QuestionOption, u32)| match &*option.description {
            "" => format!("\n  {number}. {}", option.label),
            about => format!("\n  {number}. {}: {about}", option.label),
        };
        question.text.clone() + &String::from_iter(question.options.iter().zip(1..).map(line))
    };
    let body = Vec::from_iter(questions.iter().map(paragraph)).join("\n\n");
    let summary = body.lines().next().unwrap_or_default();
    let questions = if body.len() <= MAX_BODY_BYTES { questions } else { Vec::new() };
    Ask { questions, ..ask(RequestKind::Question, Some(tool), summary, Format::Text, &body) }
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
