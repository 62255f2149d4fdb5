//! Claude Code ignores a bare approval of a question or a plan, and wants the tool's input back.

use beacon_proto::v1::{Answer, Ask, Choice, Question, RequestKind};
use serde_json::{Map, Value, json};

pub fn input(ask: &Ask, answer: &Answer) -> Option<Value> {
    match ask.kind() {
        RequestKind::Plan if answer.approve => Some(json!({})),
        RequestKind::Question if !answer.choices.is_empty() => {
            let answers = ask.questions.iter().zip(&answer.choices);
            let answers =
                answers.map(|(question, choice)| (question.text.clone(), words(choice).into()));
            let questions = Vec::from_iter(ask.questions.iter().map(question));
            Some(json!({"questions": questions, "answers": Map::from_iter(answers)}))
        }
        _ => None,
    }
}

fn question(question: &Question) -> Value {
    let options =
        question.options.iter().map(|it| json!({"label": it.label, "description": it.description}));
    json!({
        "question": question.text, "header": question.header, "multiSelect": question.multiple,
        "options": Vec::from_iter(options),
    })
}

fn words(choice: &Choice) -> String {
    choice.text.clone().unwrap_or_else(|| choice.labels.join(", "))
}
