//! Publishes to an ntfy server, as <https://docs.ntfy.sh/publish/> describes.

use std::time::Duration;

use beacon_system::files::Style;
use beacon_system::text;
use reqwest::header::RETRY_AFTER;
use reqwest::{RequestBuilder, StatusCode, Url};
use serde_json::Value;

use crate::base::blocking;
use crate::base::http::{cause, client};
use crate::config::Phone;

/// The server turns a message of over 4,096 bytes into a file.
const MAX_BODY_BYTES: usize = 4000;

/// The most that is read of an answer.
const MAX_ANSWER_BYTES: usize = 64 << 10;
const INVALID_PRIORITY: u64 = 40007;

/// How many messages the server takes in a day.
pub struct Quota {
    pub limit: u64,
    pub left: u64,
}

pub struct Push {
    /// A push whose reply was lost is sent again under this id, and replaces the first.
    pub id: String,
    pub title: String,
    pub body: String,
    pub is_urgent: bool,
    /// Where a tap on it leads.
    pub link: Option<Url>,
}

pub struct Failure {
    pub why: String,
    pub retry_after: Option<Duration>,
    /// The server's own.
    code: Option<u64>,
}

impl From<String> for Failure {
    fn from(why: String) -> Failure {
        Failure { why, retry_after: None, code: None }
    }
}

pub async fn publish(topic: &Url, settings: &Phone, push: &Push) -> Result<(), Failure> {
    let priority = if push.is_urgent { "high" } else { "default" };
    let body = push.body[..push.body.floor_char_boundary(MAX_BODY_BYTES)].to_owned();
    let request = client().await?.post(topic.clone()).query(&[
        ("title", &*push.title),
        ("priority", priority),
        ("sid", &push.id),
    ]);
    let request = request.query(&Vec::from_iter(push.link.iter().map(|it| ("click", it.as_str()))));
    send(request.body(body), settings).await.map(drop)
}

/// Whether the server would take a push. It checks the sender's rights before it reads a priority,
/// so with a wrong one it tells that, and publishes nothing.
pub async fn check(topic: &Url, settings: &Phone) -> Result<(), Failure> {
    let request = client().await?.post(topic.clone()).query(&[("priority", "none")]);
    match send(request, settings).await {
        Err(failure) if failure.code != Some(INVALID_PRIORITY) => Err(failure),
        _ => Ok(()),
    }
}

/// `None` if the server does not tell.
pub async fn quota(topic: &Url, settings: &Phone) -> Option<Quota> {
    let request = client().await.ok()?.get(topic.join("v1/account").ok()?);
    let account = send(request, settings).await.ok()?;
    let limit = account["limits"]["messages"].as_u64().filter(|limit| *limit > 0)?;
    Some(Quota { limit, left: account["stats"]["messages_remaining"].as_u64()? })
}

async fn send(mut request: RequestBuilder, settings: &Phone) -> Result<Value, Failure> {
    if let Some(file) = &settings.token_file {
        let file =
            std::env::home_dir().unwrap_or_default().join(file.strip_prefix("~").unwrap_or(file));
        let token = blocking::look(&file, |file| std::fs::read_to_string(file)).await;
        let token = token.map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        request = request.bearer_auth(Style::split(&token).1.trim());
    }
    let mut response = request.send().await.map_err(cause)?;
    let seconds = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
    let mut body = Vec::new();
    while body.len() < MAX_ANSWER_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
    let status = response.status();
    let words = answer["error"].as_str().map(|words| format!(" (“{}”)", text::fit(words, 200)));
    let refusal = format!("the server answered {status}{}", words.unwrap_or_default());
    let why = match status {
        _ if status.is_success() => return Ok(answer),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            format!("{refusal}, so it needs a token that may write to the topic")
        }
        _ => refusal,
    };
    Err(Failure {
        why,
        retry_after: seconds.map(Duration::from_secs),
        code: answer["code"].as_u64(),
    })
}
