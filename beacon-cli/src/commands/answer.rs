//! `beacon approve`, `beacon deny` and `beacon answer`

use beacon_proto::v1::{
    Answer, AnswerRequestRequest, Choice, GetSessionRequest, ListSessionsRequest, Question,
    Request, RequestKind, Target,
};
use beacon_proto::{Reason, client};
use beacon_system::text;

use crate::args::AnswerArgs;
use crate::context::Context;
use crate::error::{Error, Result};

pub async fn decide(
    context: &Context,
    name: String,
    approve: bool,
    reason: Option<String>,
) -> Result {
    let request = find(context, &name).await?.map_or(name, |request| request.id);
    let json = serde_json::json!({"request": request, "approved": approve});
    send(context, request, Answer { approve, reason, choices: Vec::new() }).await?;
    context.print_result(json, if approve { "Approved." } else { "Denied." });
    Ok(())
}

pub async fn choose(context: &Context, args: AnswerArgs) -> Result {
    let request = find(context, &args.target).await?.ok_or_else(|| {
        let message = format!("no session or request matches `{}`", text::fit(&args.target, 80));
        Error::new(message, "list them with `beacon status`")
    })?;
    let questions = request.questions();
    let answer = match request.kind() {
        RequestKind::Plan if args.choices.is_empty() => {
            Answer { reason: Some(args.text.join("\n")), ..Answer::default() }
        }
        RequestKind::Question => {
            let unasked = Question::default();
            let asked = questions.iter().chain(std::iter::repeat(&unasked));
            let chosen =
                args.choices.iter().zip(asked).map(|(typed, question)| choice(typed, question));
            let own = args
                .text
                .into_iter()
                .map(|text| Ok(Choice { labels: Vec::new(), text: Some(text) }));
            Answer { choices: chosen.chain(own).collect::<Result<_>>()?, ..Answer::default() }
        }
        _ => {
            return Err(Error::new(
                "that request is no question",
                "use `beacon approve` or `beacon deny`",
            ));
        }
    };
    send(context, request.id.clone(), answer).await?;
    context.print_result(serde_json::json!({"request": request.id, "answered": true}), "Answered.");
    Ok(())
}

async fn send(context: &Context, request: String, answer: Answer) -> Result {
    let request = AnswerRequestRequest { request, answer: Some(answer) };
    context.call_at_length(async |daemon| daemon.answer_request(request).await).await.map(drop)
}

/// The request with this id, or the only one of the session with this name.
async fn find(context: &Context, name: &str) -> Result<Option<Request>> {
    let all = context
        .call(async |daemon| daemon.list_sessions(ListSessionsRequest::default()).await)
        .await?;
    let mut requests = all.sessions.into_iter().flat_map(|session| session.requests);
    if let Some(request) = requests.find(|request| request.id.eq_ignore_ascii_case(name.trim())) {
        return Ok(Some(request));
    }
    let request = GetSessionRequest {
        target: Some(Target { name: name.to_owned() }),
        caller: Some(client::caller()),
    };
    let mut session = match context.call(async |daemon| daemon.get_session(request).await).await {
        Ok(found) => found.session.unwrap_or_default(),
        Err(error) if error.reason() == Some(Reason::TargetAmbiguous) => return Err(error),
        Err(_) => return Ok(None),
    };
    let label = text::fit(session.label.as_str(), 60);
    let row = |request: &Request| {
        let summary = request.ask.as_ref().map_or("", |ask| ask.summary());
        format!("\n  {}  {}", request.id, text::fit(summary, 60))
    };
    match session.requests.len() {
        0 => Err(Error::new(
            format!("{label} has no request"),
            "see what waits with `beacon status`",
        )),
        1 => Ok(session.requests.pop()),
        number => {
            let rows = String::from_iter(session.requests.iter().map(row));
            Err(Error::new(format!("{label} has {number} requests:{rows}"), "name one by its id"))
        }
    }
}

/// A label wins over a number, unless it is the label of another option than that number's.
fn choice(typed: &str, question: &Question) -> Result<Choice> {
    let hint = || {
        let options = question
            .options
            .iter()
            .zip(1..)
            .map(|(option, number)| format!("{number}. {}", option.label));
        format!("the options are: {}", Vec::from_iter(options).join(", "))
    };
    let labelled = |word: &str| {
        question.options.iter().find(|it| it.label.to_lowercase() == word.trim().to_lowercase())
    };
    let option = |word: &str| {
        let number = word.trim().parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match (labelled(word), number.and_then(|index| question.options.get(index))) {
            (Some(one), Some(other)) if one != other => Err(Error::usage(
                format!("`{word}` is one option's label and another's number"),
                "give it with --text",
            )),
            (Some(option), _) | (_, Some(option)) => Ok(option.label.clone()),
            // The daemon says what is wrong with the whole answer.
            _ if question.options.is_empty() => Ok(word.to_owned()),
            _ => Err(Error::usage(format!("`{}` is no option", text::fit(word, 60)), hint())),
        }
    };
    let words = if labelled(typed).is_some() { vec![typed] } else { typed.split(',').collect() };
    let mut labels = Vec::new();
    for label in words.into_iter().map(option) {
        let label = label?;
        labels.retain(|other| *other != label);
        labels.push(label);
    }
    Ok(Choice { labels, text: None })
}

#[cfg(test)]
mod tests {
    use beacon_proto::v1::QuestionOption;

    use super::*;

    #[test]
    fn an_option_goes_by_number_or_label_and_never_by_a_guess() {
        let option = |label: &str| QuestionOption { label: label.to_owned(), ..Default::default() };
        let question =
            Question { options: ["Yes, now", "No", "2"].map(option).into(), ..Default::default() };
        let labels = |typed| choice(typed, &question).ok().map(|choice| choice.labels.join("|"));
        assert_eq!(labels("yes, NOW").unwrap(), "Yes, now");
        assert_eq!(labels("1, no,1").unwrap(), "No|Yes, now");
        assert_eq!(["2", "4", "0", ""].map(labels), [None, None, None, None]);
    }
}
