//! Clockify's REST API, as <https://docs.clockify.me> describes it.

use std::ops::Range;
use std::time::Duration;

use beacon_proto::v1::ClockifySettings;
use beacon_system::text;
use jiff::Timestamp;
use reqwest::header::{HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::error::{Error, Result};

const USUAL_URL: &str = "https://api.clockify.me/api/v1";
const DEADLINE: Duration = Duration::from_secs(30);
const PAGE_SIZE: u32 = 1000;
const MAX_PAGES: u32 = 1000;
/// Enough for the limit of a second. No pause outlasts that of an hour.
const MAX_TRIES: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// The API filters entries by their start, and reads the filter in the time zone of the profile.
const MARGIN_SECONDS: i64 = 2 * 86_400;
const AGAIN: &str = "run this again later; nothing is sent twice";

type Answer<T> = std::result::Result<T, Failure>;

pub struct Api {
    client: Client,
    url: String,
    workspace: String,
    user: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct User {
    id: String,
    active_workspace: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Workspace {
    id: String,
    name: String,
    #[serde(default)]
    workspace_settings: Required,
}

/// What a workspace insists on in each entry.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Required {
    pub force_tasks: bool,
    pub force_tags: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum List {
    /// Those of the project with this id.
    Tasks(String),
    Tags,
}

/// The ids of an entry's task and tags.
#[derive(Clone, Default)]
pub struct Fields {
    pub task: Option<String>,
    pub tags: Vec<String>,
}

/// A task or a tag.
#[derive(Clone, Deserialize)]
pub struct Choice {
    pub id: String,
    pub name: String,
    #[serde(default)]
    archived: bool,
    status: Option<String>,
}

pub enum Failure {
    /// The request lacks something, or has what Clockify does not take.
    Invalid(Error),
    /// Other requests may still succeed.
    Refused(Error),
    /// No more should be made for now.
    Stop(Error),
}

impl From<Failure> for Error {
    fn from(
        (Failure::Invalid(error) | Failure::Refused(error) | Failure::Stop(error)): Failure,
    ) -> Error {
        error
    }
}

#[derive(Clone, Deserialize)]
pub struct Project {
    pub id: String,
    pub name: String,
    #[serde(default)]
    pub archived: bool,
    #[serde(default)]
    pub billable: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    project_id: Option<String>,
    time_interval: Interval,
}

#[derive(Deserialize)]
struct Interval {
    start: Timestamp,
    /// Absent while its timer runs.
    end: Option<Timestamp>,
}

impl Api {
    pub async fn connect(settings: &ClockifySettings, key: &str) -> Result<Api> {
        let mut key = HeaderValue::from_str(key).map_err(|_| {
            Error::new("the API key has characters that no key has", "copy it again from Clockify")
        })?;
        key.set_sensitive(true);
        #[allow(deprecated, reason = "the other provider takes minutes to compile")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder()
            .default_headers(HeaderMap::from_iter([(
                reqwest::header::HeaderName::from_static("x-api-key"),
                key,
            )]))
            // The key would follow one to any host.
            .redirect(reqwest::redirect::Policy::none())
            .timeout(DEADLINE);
        let url = base_url(settings.url.as_deref().unwrap_or(USUAL_URL))?;
        let mut api = Api {
            client: client.build().map_err(unreached)?,
            url,
            workspace: String::new(),
            user: String::new(),
        };
        let user: User = api.get("user").await?;
        api.user = user.id;
        api.workspace = match (&settings.workspace, user.active_workspace) {
            (None, Some(active)) => active,
            (wanted, _) => workspace(api.get("workspaces").await?, wanted.as_deref())?,
        };
        Ok(api)
    }

    pub async fn projects(&self) -> Result<Vec<Project>> {
        Ok(self.all(&format!("workspaces/{}/projects", self.workspace), &[]).await?)
    }

    /// Nothing, if Clockify does not say.
    pub async fn required(&self) -> Required {
        let all: Vec<Workspace> = self.get("workspaces").await.unwrap_or_default();
        all.iter()
            .find(|it| it.id == self.workspace)
            .map(|it| it.workspace_settings)
            .unwrap_or_default()
    }

    /// Those that an entry can have.
    pub async fn choices(&self, list: &List) -> Answer<Vec<Choice>> {
        let mut all: Vec<Choice> = self.all(&self.path_of(list), &[]).await?;
        all.retain(|it| !it.archived && it.status.as_deref() != Some("DONE"));
        Ok(all)
    }

    pub async fn make_choice(&self, list: &List, name: &str) -> Answer<Choice> {
        let url = format!("{}/{}", self.url, self.path_of(list));
        let made = send(|| self.client.post(&url).json(&json!({"name": name}))).await?;
        made.json().await.map_err(unreached)
    }

    fn path_of(&self, list: &List) -> String {
        match list {
            List::Tasks(project) => {
                format!("workspaces/{}/projects/{project}/tasks", self.workspace)
            }
            List::Tags => format!("workspaces/{}/tags", self.workspace),
        }
    }

    /// The user's entries around these seconds, each with its project's id.
    pub async fn entries(&self, around: Range<i64>) -> Result<Vec<(String, Range<i64>)>> {
        let path = format!("workspaces/{}/user/{}/time-entries", self.workspace, self.user);
        let window = [
            ("start", iso(around.start - MARGIN_SECONDS)),
            ("end", iso(around.end + MARGIN_SECONDS)),
        ];
        let seconds = |Entry { project_id, time_interval: Interval { start, end } }| {
            Some((project_id?, start.as_second()..end.unwrap_or_else(Timestamp::now).as_second()))
        };
        Ok(self.all(&path, &window).await?.into_iter().filter_map(seconds).collect())
    }

    pub async fn create(
        &self,
        project: &Project,
        seconds: &Range<i64>,
        description: &str,
        fields: &Fields,
    ) -> Answer<()> {
        let mut entry = json!({"start": iso(seconds.start), "end": iso(seconds.end), "projectId": project.id, "description": description, "billable": project.billable});
        if let Some(task) = &fields.task {
            entry["taskId"] = json!(task);
        }
        if !fields.tags.is_empty() {
            entry["tagIds"] = json!(fields.tags);
        }
        let url = format!("{}/workspaces/{}/time-entries", self.url, self.workspace);
        send(|| self.client.post(&url).json(&entry)).await.map(drop)
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Answer<T> {
        send(|| self.client.get(format!("{}/{path}", self.url)))
            .await?
            .json()
            .await
            .map_err(unreached)
    }

    /// A short page is no sign of the end, since the server may cut the size that was asked for.
    async fn all<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, String)],
    ) -> Answer<Vec<T>> {
        let mut all = Vec::new();
        for page in 1..=MAX_PAGES {
            let request = || {
                self.client
                    .get(format!("{}/{path}", self.url))
                    .query(query)
                    .query(&[("page", page), ("page-size", PAGE_SIZE)])
            };
            let response = send(request).await?;
            let is_last = response.headers().get("last-page").is_some_and(|it| it == "true");
            let items: Vec<T> = response.json().await.map_err(unreached)?;
            let is_last = is_last || items.is_empty();
            all.extend(items);
            if is_last {
                return Ok(all);
            }
        }
        Err(Failure::Stop(Error::new(
            format!("Clockify's list has over {MAX_PAGES} pages"),
            "send a shorter time, with --since and --until",
        )))
    }
}

/// Only a request that the rate limit turned away is repeated. Any other may have taken effect.
async fn send(request: impl Fn() -> RequestBuilder) -> Answer<Response> {
    for attempt in 0..MAX_TRIES {
        let response = request().send().await.map_err(unreached)?;
        match response.status() {
            status if status.is_success() => return Ok(response),
            StatusCode::TOO_MANY_REQUESTS => {}
            _ => return Err(refusal(response).await),
        }
        let asked =
            response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
        let pause = Duration::from_secs(asked.unwrap_or(1 << attempt));
        if pause > LONGEST_PAUSE || attempt + 1 == MAX_TRIES {
            break;
        }
        tokio::time::sleep(pause).await;
    }
    let message = "Clockify's rate limit is reached; a Free workspace takes 30 requests an hour";
    Err(Failure::Stop(Error::new(message, "run this again in an hour; nothing is sent twice")))
}

async fn refusal(response: Response) -> Failure {
    let status = response.status();
    let body: serde_json::Value = response.json().await.unwrap_or_default();
    let words = body["message"].as_str().map(|words| format!(": {}", text::fit(words, 300)));
    let hint = match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => {
            "check the key; for a workspace in a data region, run `beacon config set clockify.url ADDRESS`"
        }
        _ => AGAIN,
    };
    let error =
        Error::new(format!("Clockify answered {status}{}", words.unwrap_or_default()), hint);
    match status {
        StatusCode::UNAUTHORIZED => Failure::Stop(error),
        StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY => Failure::Invalid(error),
        _ => Failure::Refused(error),
    }
}

fn unreached(error: reqwest::Error) -> Failure {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    let cause = causes.last().unwrap_or(&error);
    Failure::Stop(Error::new(format!("Clockify gave no usable answer: {cause}"), AGAIN))
}

/// A regional host may be given with or without its path.
fn base_url(given: &str) -> Result<String> {
    let given = given.trim().trim_end_matches('/');
    let url = Url::parse(&if given.contains("://") {
        given.to_owned()
    } else {
        format!("https://{given}")
    });
    let is_safe = |url: &Url| {
        url.scheme() == "https"
            || matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
    };
    let Some(mut url) = url.ok().filter(is_safe) else {
        return Err(Error::new(
            format!("`{}` is no https address", text::fit(given, 80)),
            "run `beacon config set clockify.url https://euc1.clockify.me`, with your own region",
        ));
    };
    if matches!(url.path(), "/" | "/api") {
        url.set_path("/api/v1");
    }
    Ok(url.into())
}

fn workspace(all: Vec<Workspace>, wanted: Option<&str>) -> Result<String> {
    let is_it = |it: &&Workspace| {
        wanted.is_none_or(|name| {
            it.id == name || it.name.to_lowercase() == name.trim().to_lowercase()
        })
    };
    if let [only] = Vec::from_iter(all.iter().filter(is_it))[..] {
        return Ok(only.id.clone());
    }
    let names = Vec::from_iter(all.iter().map(|it| format!("{} ({})", it.name, it.id))).join(", ");
    Err(Error::new(
        format!(
            "`clockify.workspace` does not name one of your workspaces: {}",
            text::line(&names)
        ),
        "run `beacon config set clockify.workspace NAME`",
    ))
}

pub fn iso(second: i64) -> String {
    Timestamp::from_second(second).unwrap_or_default().to_string()
}
