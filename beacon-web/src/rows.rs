//! A session as the page shows it. Its words, and what may be done with it, are those of `client/`.

use beacon_client::offers::{ARMING, RequestOffers, SessionOffers};
use beacon_client::words::{GroupWords, SessionWords};
use beacon_client::work::SessionWork;
use beacon_proto::time;
use beacon_proto::v1::{self, RequestKind, Session, Settings, State};
use beacon_system::{duration, text};
use serde::Serialize;

#[derive(Clone, PartialEq, Serialize)]
pub struct Row {
    pub id: String,
    first_id: Option<String>,
    heading: &'static str,
    label: String,
    agent: String,
    state: String,
    state_word: String,
    is_unread: bool,
    age: String,
    about: String,
    marks: Vec<String>,
    /// The end of the turn whose answer can be asked for.
    answered_at: Option<i64>,
    requests: Vec<Request>,
    has_check: bool,
    has_diff: bool,
    can_reply: bool,
    can_stop: bool,
    is_snoozed: bool,
}

#[derive(Clone, PartialEq, Serialize)]
struct Request {
    id: String,
    kind: String,
    heading: String,
    terms: Vec<String>,
    format: String,
    text: String,
    questions: Vec<Question>,
    /// Why it cannot be answered here.
    obstacle: Option<&'static str>,
    takes_words: bool,
    arming_ms: u128,
}

#[derive(Clone, PartialEq, Serialize)]
struct Question {
    text: String,
    takes_several: bool,
    /// Each label as the agent takes it, and its words for the person.
    options: Vec<(String, String)>,
}

impl Row {
    pub fn of(session: &Session, settings: &Settings, now: i64) -> Row {
        let marks = [session.blind_mark(), session.snooze(), session.waiting_prompts()];
        let is_live = !matches!(session.state(), State::Ended | State::Unreachable);
        let turn = session.turn.as_ref().filter(|turn| turn.result() == Some(State::Ready));
        let host = session.host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
        Row {
            id: session.id.clone(),
            first_id: session.first_id.clone(),
            heading: session.group().heading(),
            label: text::line(&session.label),
            agent: text::line(&(beacon_agents::label(&session.agent) + &host)),
            state: session.shown_state().word(),
            state_word: session.state_word(),
            is_unread: session.unread,
            age: duration::rough(session.clock(now)),
            about: text::line(&session.about().unwrap_or_default()),
            marks: marks.into_iter().flatten().chain(session.work_marks()).collect(),
            answered_at: turn.and_then(|turn| turn.end_time).map(time::ms),
            requests: session.requests.iter().map(|it| request(session, it, settings)).collect(),
            has_check: session.check.is_some(),
            has_diff: session.branch.is_some() || session.changes.is_some(),
            can_reply: is_live && session.can_reply() && session.requests.is_empty(),
            can_stop: matches!(session.state(), State::Working | State::Attention)
                || session.checking,
            is_snoozed: session.snooze_end_time.is_some(),
        }
    }
}

fn request(session: &Session, request: &v1::Request, settings: &Settings) -> Request {
    let ask = request.ask.clone().unwrap_or_default();
    let is_whole = ask.body.as_ref().is_some_and(|body| !body.cut);
    let obstacle = if !session.is_answering_on(settings) {
        Some("To answer from here, run `beacon config set answering true` at your desk.")
    } else if !is_whole || !session.can_answer(request, settings) {
        Some("This one can be answered only in its pane.")
    } else {
        None
    };
    let body = ask.body.clone().unwrap_or_default();
    let heading = match (ask.kind(), &ask.tool) {
        (RequestKind::Permission, Some(tool)) => format!("{} · {tool}", ask.kind().word()),
        (kind, _) => kind.word(),
    };
    Request {
        id: request.id.clone(),
        kind: ask.kind().word(),
        heading: text::line(&heading),
        terms: body.terms.iter().map(|term| text::printable(term)).collect(),
        format: body.format().word(),
        text: text::printable(&body.text),
        questions: ask.questions.iter().map(question).collect(),
        obstacle,
        takes_words: request.takes_words(),
        arming_ms: ARMING.as_millis(),
    }
}

fn question(question: &v1::Question) -> Question {
    let option = |option: &v1::QuestionOption| {
        let colon = if option.description.is_empty() { "" } else { ": " };
        (
            option.label.clone(),
            text::line(&format!("{}{colon}{}", option.label, option.description)),
        )
    };
    Question {
        text: text::printable(&question.text),
        takes_several: question.multiple,
        options: question.options.iter().map(option).collect(),
    }
}
