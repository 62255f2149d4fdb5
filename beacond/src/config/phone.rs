//! `[phone]`: the ntfy topic that alerts go to while the person is away.

use std::path::PathBuf;
use std::time::Duration;

use beacon_system::duration;
use reqwest::Url;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Phone {
    #[serde(deserialize_with = "topic")]
    pub ntfy: Option<Url>,
    pub token_file: Option<PathBuf>,
    #[serde(deserialize_with = "length")]
    pub away_after: Duration,
}

impl Default for Phone {
    fn default() -> Self {
        Phone { ntfy: None, token_file: None, away_after: Duration::from_mins(5) }
    }
}

fn topic<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    let is_topic = |name: &str| {
        (1..=64).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let url = Url::parse(String::deserialize(deserializer)?.trim().trim_end_matches('/')).ok();
    let url = url.filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.path().rsplit('/').next().is_some_and(is_topic)
    });
    url.map(Some).ok_or_else(|| {
        Error::custom(
            "expected https://HOST/TOPIC, with up to 64 letters, digits, - and _ in the topic",
        )
    })
}

fn length<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    duration::parse(&String::deserialize(deserializer)?).map_err(Error::custom)
}
