//! `[web]`: the page for a phone.

use std::num::NonZeroU16;

use reqwest::Url;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

const USUAL_PORT: NonZeroU16 = NonZeroU16::new(7433).expect("it is not 0");

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Web {
    pub on: bool,
    pub port: NonZeroU16,
    #[serde(deserialize_with = "address")]
    pub url: Option<Url>,
}

impl Default for Web {
    fn default() -> Self {
        Web { on: false, port: USUAL_PORT, url: None }
    }
}

impl Web {
    /// Those by which it may be asked for, with the one for a phone first. None while it is off.
    pub fn addresses(&self) -> Vec<Url> {
        let own = ["127.0.0.1", "localhost"].map(|host| format!("http://{host}:{}", self.port));
        let all = self.url.clone().into_iter().chain(own.iter().flat_map(|own| Url::parse(own)));
        all.filter(|_| self.on).collect()
    }
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    let typed = String::deserialize(deserializer)?;
    let scheme = if typed.contains("://") { "" } else { "https://" };
    let is_bare = |url: &Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
    let url = Url::parse(&format!("{scheme}{}", typed.trim())).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https") && is_bare(url));
    url.map(Some)
        .ok_or_else(|| Error::custom("expected https://HOST or http://HOST:PORT, with no path"))
}
