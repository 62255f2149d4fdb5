//! Publishes to an ntfy server, as <https://docs.ntfy.sh/publish/> describes.

use std::time::Duration;

use beacon_system::files::Style;
use beacon_system::text;
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, RequestBuilder, StatusCode, Url};

use crate::base::blocking;
use crate::config::Phone;

const DEADLINE: Duration = Duration::from_secs(10);
/// The server turns a message of over 4,096 bytes into a file.
const MAX_BODY_BYTES: usize = 4000;

pub struct Push {
    /// A push whose reply was lost is sent again under this id, and replaces the first.
    pub id: String,
    pub title: String,
    pub body: String,
    pub is_urgent: bool,
}

pub struct Failure {
    pub why: String,
    pub retry_after: Option<Duration>,
}

impl From<String> for Failure {
    fn from(why: String) -> Failure {
        Failure { why, retry_after: None }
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
    send(request.body(body), settings).await
}

/// Whether the server answers and knows the token. It publishes nothing.
pub async fn check(topic: &Url, settings: &Phone) -> Result<(), Failure> {
    let account = topic.join("v1/account").map_err(|error| error.to_string())?;
    send(client().await?.get(account), settings).await
}

/// Each push has its own, so that the certificates take no memory in between.
async fn client() -> Result<Client, String> {
    let build = || {
        #[allow(deprecated, reason = "the other provider takes minutes to compile")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would turn the request into one that publishes nothing, and succeeds.
        Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(DEADLINE)
            .build()
            .map_err(cause)
    };
    tokio::task::spawn_blocking(build).await.map_err(|error| error.to_string())?
}

async fn send(mut request: RequestBuilder, settings: &Phone) -> Result<(), Failure> {
    if let Some(file) = &settings.token_file {
        let file =
            std::env::home_dir().unwrap_or_default().join(file.strip_prefix("~").unwrap_or(file));
        let token = blocking::look(&file, |file| std::fs::read_to_string(file)).await;
        let token = token.map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        request = request.bearer_auth(Style::split(&token).1.trim());
    }
    let response = request.send().await.map_err(cause)?;
    let seconds = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
    let why = match response.status() {
        status if status.is_success() => return Ok(()),
        status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
            format!("the server answered {status}, so it needs a token that may write to the topic")
        }
        status => format!("the server answered {status}"),
    };
    Err(Failure { why, retry_after: seconds.map(Duration::from_secs) })
}

/// Without the address, since whoever knows the topic can read it.
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    text::fit(&causes.last().unwrap_or(&error).to_string(), 200)
}
