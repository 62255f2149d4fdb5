//! Pairing, and what a paired device looks at and does.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use beacon_client::{Calls, markdown};
use beacon_proto::v1;
use beacon_system::text;
use serde::{Deserialize, Serialize};

use crate::Site;
use crate::guard::Refusal;

const WRONG_CODE_PAUSE: Duration = Duration::from_secs(1);
const SNOOZE: Duration = Duration::from_hours(1);

type Reply<T> = Result<Json<T>, Refusal>;

#[derive(Deserialize)]
pub struct Pairing {
    code: String,
    name: String,
}

#[derive(Serialize)]
pub struct Paired {
    token: String,
}

#[derive(Deserialize)]
#[serde(tag = "at", content = "session", rename_all = "snake_case")]
pub enum Look {
    Answer(String),
    Check(String),
    Diff(String),
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    Lines(Vec<Line>),
    Text(String),
}

#[derive(Serialize)]
pub struct Line {
    margin: String,
    is_row: bool,
    /// Each with the names of its styles.
    runs: Vec<(String, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Act {
    key: String,
    deed: Deed,
}

#[derive(Deserialize)]
#[serde(tag = "is", rename_all = "snake_case", deny_unknown_fields)]
enum Deed {
    Reply { session: String, text: String },
    Stop { session: String },
    MarkRead { session: String },
    Snooze { session: String },
    Wake { session: String },
    Approve { request: String },
    Deny { request: String, reason: String },
    Choose { request: String, choices: Vec<Choice> },
}

#[derive(Deserialize)]
struct Choice {
    labels: Vec<String>,
    text: String,
}

#[derive(Serialize)]
pub struct Acted {
    said: &'static str,
}

pub async fn pair(State(site): State<Arc<Site>>, Json(pairing): Json<Pairing>) -> Reply<Paired> {
    site.rates.admit(None)?;
    let paired = site.page.devices.pair(&pairing.code, &pairing.name).await;
    let unstored =
        |_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "the device could not be stored");
    let Some((device, token)) = paired.map_err(unstored)? else {
        tokio::time::sleep(WRONG_CODE_PAUSE).await;
        return Err(Refusal::new(StatusCode::FORBIDDEN, "that code is wrong, used or too old"));
    };
    (site.page.on_paired)(&device);
    Ok(Json(Paired { token }))
}

pub async fn look(State(site): State<Arc<Site>>, Json(look): Json<Look>) -> Reply<Seen> {
    let mut calls = site.calls();
    Ok(Json(match look {
        Look::Answer(session) => {
            let answer = calls.read(session).await?.unwrap_or_default();
            Seen::Lines(markdown::lines(&answer).into_iter().map(line).collect())
        }
        Look::Check(session) => Seen::Text(text::printable(&calls.check_output(session).await?)),
        Look::Diff(session) => Seen::Text(text::printable(&calls.diff(session).await?)),
    }))
}

pub async fn act(State(site): State<Arc<Site>>, Json(act): Json<Act>) -> Reply<Acted> {
    Ok(Json(Acted { said: site.done.once(act.key, perform(site.calls(), act.deed)).await? }))
}

async fn perform(mut calls: Calls, deed: Deed) -> Result<&'static str, Refusal> {
    let written = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let no_answer = v1::Answer::default();
    Ok(match deed {
        Deed::Reply { session, text } => match calls.reply(session, text).await? {
            true => "It gets your reply once it is at rest.",
            false => "Sent.",
        },
        Deed::Stop { session } => match calls.stop(session).await? {
            0 => "Stopped.",
            _ => "Stopped. What was held for it has been dropped.",
        },
        Deed::MarkRead { session } => {
            calls.acknowledge(Some(session)).await.map(|()| "Marked read.")?
        }
        Deed::Snooze { session } => {
            calls.snooze(session, Some(SNOOZE)).await.map(|()| "Snoozed for an hour.")?
        }
        Deed::Wake { session } => {
            calls.snooze(session, None).await.map(|()| "The snooze has ended.")?
        }
        Deed::Approve { request } => calls
            .answer(request, v1::Answer { approve: true, ..no_answer })
            .await
            .map(|()| "Approved.")?,
        Deed::Deny { request, reason } => {
            let answer = v1::Answer { reason: written(reason), ..no_answer };
            calls.answer(request, answer).await.map(|()| "Denied.")?
        }
        Deed::Choose { request, choices } => {
            let choice = |it: Choice| v1::Choice { labels: it.labels, text: written(it.text) };
            let answer =
                v1::Answer { choices: choices.into_iter().map(choice).collect(), ..no_answer };
            calls.answer(request, answer).await.map(|()| "Answered.")?
        }
    })
}

fn line(line: markdown::Line) -> Line {
    let run = |(words, look): (String, markdown::Look)| {
        let styles = [
            (look.is_strong, "strong"),
            (look.is_italic, "italic"),
            (look.is_code, "code"),
            (look.is_faint, "faint"),
            (look.is_struck, "struck"),
        ];
        let names = styles.into_iter().filter_map(|(applies, name)| applies.then_some(name));
        (words, Vec::from_iter(names).join(" "))
    };
    Line {
        margin: line.margin,
        is_row: line.is_row,
        runs: line.runs.into_iter().map(run).collect(),
    }
}
