//! Checks an answer against what was asked, before anything is sent.

use beacon_core::{Ask, RequestKind};
use beacon_proto::v1::Answer;
use beacon_system::text;

/// The error says what does not fit.
pub fn check(ask: &Ask, answer: &Answer) -> Result<(), String> {
    if ask.kind != RequestKind::Question {
        let message = "that request is no question, so approve or deny it";
        return answer.choices.is_empty().then_some(()).ok_or(message.to_owned());
    }
    if answer.choices.len() != ask.questions.len() {
        let asked = text::count(ask.questions.len(), "question");
        return Err(format!("that request has {asked}, and each needs its answer"));
    }
    for (question, choice) in ask.questions.iter().zip(&answer.choices) {
        let about = text::fit(&question.text, 60);
        let is_option = |label: &&String| question.options.iter().any(|it| it.label == **label);
        if let Some(label) = choice.labels.iter().find(|label| !is_option(label)) {
            return Err(format!("`{}` is no option of `{about}`", text::fit(label, 60)));
        }
        match (choice.labels.len(), choice.text.as_deref().map(str::trim)) {
            (0, Some(words)) if !words.is_empty() => {}
            (1, None) => {}
            (2.., None) if question.multiple => {}
            (2.., None) => return Err(format!("`{about}` takes only one option")),
            _ => return Err(format!("`{about}` needs either options or some words")),
        }
    }
    Ok(())
}
