//! What the keys do to the request on show.

use beacon_client::offers::{ARMING, RequestOffers, SessionOffers};
use beacon_proto::v1::{Answer, RequestKind};

use crate::model::{Action, Effect, Mode, Model};

pub const ARMING_MS: i64 = ARMING.as_millis() as i64;

pub fn act(model: &mut Model, action: &Action) -> Option<Effect> {
    let method = model.answer_method();
    let kind = model.shown_request()?.kind();
    let questions = model.shown_request()?.questions().to_vec();
    let now = model.now;
    let (request, since) = model.request.as_mut()?;
    if now - *since < ARMING_MS {
        // A key that is held down, or hammered, must not answer once the time is up.
        *since = now;
        return refuse(model, "This request has only just appeared. Read it, then press again.");
    }
    let request = request.clone();
    match (action, method, kind) {
        (Action::Dismiss, ..) => return Some(Effect::Dismiss(request)),
        (_, None, _) if !model.session()?.is_answering_on(&model.inbox.settings) => {
            return refuse(model, "To answer from here, run `beacon config set answering true`.");
        }
        (_, None, _) => return refuse(model, "Answer this one in its pane: Ctrl-] types there."),
        (Action::Pick(index), ..) => model.choosing.pick(&questions, *index),
        (Action::ConfirmTicks, ..) => model.choosing.confirm(),
        (Action::Approve | Action::Deny, _, RequestKind::Question) => {
            return refuse(model, "Choose an option by its number, or press r to write an answer.");
        }
        (Action::Write, ..) if !model.shown_request()?.takes_words() => {
            return refuse(model, "This dialog takes no reason. Deny it, then type with Ctrl-].");
        }
        (Action::Write, ..) => {
            model.mode = Mode::Reason { request: request.clone(), text: String::new() }
        }
        _ => {
            let answer = Answer { approve: *action == Action::Approve, ..Answer::default() };
            return Some(Effect::Answer(request, answer));
        }
    }
    Some(Effect::Answer(request, model.choosing.take_answer(&questions)?))
}

/// The person's own words: the answer to a question, or else why the request is denied.
pub fn written(model: &mut Model, request: String, words: &str) -> Option<Effect> {
    let shown = model.shown_request().filter(|shown| shown.id == request).cloned();
    if let Some(shown) = shown.filter(|shown| shown.kind() == RequestKind::Question) {
        model.choosing.write(words);
        return Some(Effect::Answer(request, model.choosing.take_answer(shown.questions())?));
    }
    let reason = Some(words.trim().to_owned()).filter(|reason| !reason.is_empty());
    Some(Effect::Answer(request, Answer { reason, ..Answer::default() }))
}

fn refuse(model: &mut Model, why: &str) -> Option<Effect> {
    model.notice = Some(why.to_owned());
    None
}
